"""The domain owner's contract, as one value."""

from freezeproof_contracts.domain import lifecycles, operations, records
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.requirements import load_requirements
from freezeproof_contracts.tracing import load_trace
from freezeproof_contracts.versions import V1, V2

LATEST_CONTRACT = Contract(
    routes=operations.ROUTES,
    purpose="The only writer of formal legal facts. Its proof is a domain version together with the admission receipt "
    "that matches the cause; a checkpoint, a trace or a higher version number is none.",
    records=(
        operations.AdmissionCommand,
        records.AdmissionReceipt,
        records.Matter,
        records.ObjectVersion,
        records.HumanDecision,
        records.Dependency,
        records.CitationBinding,
        records.InvalidationFact,
    ),
    lifecycles=(lifecycles.VERSION,),
    hashes=(TEXT_HASH, operations.ADMISSION_HASH, operations.CONTENT_HASH),
    requirements=load_requirements("freezeproof_contracts.domain"),
    key_namespaces=("matter: (tenant)", "admission: (tenant, matter)", "human decision: (tenant, matter)"),
    leases=("the notice of an invalidated work product",),
    version=V2,
    earlier=(V1,),
    trace=load_trace("freezeproof_contracts.domain"),
)
CONTRACT = LATEST_CONTRACT.at(V1)
