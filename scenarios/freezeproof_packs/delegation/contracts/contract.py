"""The delegation server's contract, as one value."""

from freezeproof_contracts.modules import Contract
from freezeproof_contracts.requirements import load_requirements
from freezeproof_contracts.tracing import load_trace
from freezeproof_packs.delegation.contracts import lifecycles, operations, records, redaction

CONTRACT = Contract(
    routes=operations.ROUTES,
    purpose="Keeps a team of agents, their tasks and the authority that they hand to each other. Its proof of "
    "authority is a chain of grants that leads to the owner, and of work under way, a live process; a role, a "
    "worker's word or a stored state is none.",
    records=(*records.SHAPES.values(), operations.Archive, redaction.Redaction),
    lifecycles=(lifecycles.EXECUTION,),
    hashes=(operations.INPUT_HASH,),
    requirements=load_requirements("freezeproof_packs.delegation.contracts"),
    key_namespaces=("project, member, task, grant, execution and knowledge entry, each: (tenant)",),
    version="2.0",
    earlier=("1.0",),
    trace=load_trace("freezeproof_packs.delegation.contracts"),
)
