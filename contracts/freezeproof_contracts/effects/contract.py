"""The effects owner's contract, as one value."""

from freezeproof_contracts.effects import lifecycles, operations, records
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.requirements import load_requirements
from freezeproof_contracts.tracing import load_trace
from freezeproof_contracts.versions import V1, V2

LATEST_CONTRACT = Contract(
    routes=operations.ROUTES,
    purpose="Does things to the outside world, and knows whether they happened. Its proof is an effect or "
    "reconciliation receipt; an HTTP 2xx, a finished attempt or a checkpoint is none.",
    records=(
        operations.ActionProposal,
        records.ToolVersion,
        records.PreparedAction,
        records.ToolAttempt,
        records.EffectReceipt,
        records.ReconciliationReceipt,
    ),
    lifecycles=(lifecycles.ACTION, lifecycles.ATTEMPT, lifecycles.EFFECT, lifecycles.TOOL),
    hashes=(records.ACTION_HASH,),
    requirements=load_requirements("freezeproof_contracts.effects"),
    key_namespaces=("action: (tenant, tool, operation)", "manual finding: (tenant, action)"),
    leases=("an attempt in flight", "the reconciliation of an action"),
    version=V2,
    earlier=(V1,),
    trace=load_trace("freezeproof_contracts.effects"),
)
CONTRACT = LATEST_CONTRACT.at(V1)
