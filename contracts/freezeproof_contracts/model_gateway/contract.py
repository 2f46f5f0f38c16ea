"""The model gateway's contract, as one value."""

from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.model_gateway import lifecycles, operations, records
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.requirements import load_requirements
from freezeproof_contracts.tracing import load_trace
from freezeproof_contracts.versions import V1, V2, later

LATEST_CONTRACT = Contract(
    routes=operations.ROUTES,
    purpose="Turns a request for a model role into calls to providers, and accounts for them. Its proof is the "
    "routing, attempt and usage records; none of them shows that an answer is good, accepted or admitted.",
    records=(
        records.ModelRequest,
        records.RoutingDecision,
        records.ModelCallAttempt,
        records.UsageReceipt,
        records.Qualification,
        records.PriceVersion,
        records.Budget,
        records.Quota,
        records.Retirement,
        records.Share,
    ),
    lifecycles=(
        lifecycles.QUALIFICATION,
        lifecycles.REQUEST,
        lifecycles.ATTEMPT,
        lifecycles.CANCELLATION,
        lifecycles.USAGE,
        lifecycles.RETIREMENT,
    ),
    hashes=(
        TEXT_HASH,
        operations.REQUEST_HASH,
        operations.INPUT_HASH,
        operations.OUTPUT_SCHEMA_HASH,
        operations.GENERATION_HASH,
        operations.CONFIGURATION_HASH,
    ),
    requirements=load_requirements("freezeproof_contracts.model_gateway"),
    key_namespaces=(
        "request: (tenant)",
        "attempt and settlement: (request, number)",
        "budget: (tenant)",
        "model registration: (tenant)",
        "price: (tenant)",
        later(V2, "settlement by hand: (tenant)"),
    ),
    leases=("a pending request", "the settlement of an attempt"),
    version=V2,
    earlier=(V1,),
    trace=load_trace("freezeproof_contracts.model_gateway"),
)
CONTRACT = LATEST_CONTRACT.at(V1)
