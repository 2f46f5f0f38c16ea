"""The capability owner's contract, as one value."""

from freezeproof_contracts.capability import definition, lifecycles, operations, records
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.requirements import load_requirements
from freezeproof_contracts.tracing import load_trace
from freezeproof_contracts.versions import V1, V2

LATEST_CONTRACT = Contract(
    routes=operations.ROUTES,
    purpose="Gives each professional skill a stable, versioned meaning, apart from the providers that implement it. "
    "Its proof is a contract, conformance, eligibility and a typed output, which is only ever a proposal; a "
    "provider's 2xx, or the domain's acceptance, is none.",
    records=(
        records.CapabilityVersion,
        records.ProviderBinding,
        records.ConformanceResult,
        records.EligibilityDecision,
        records.CapabilityInvocation,
        records.CapabilityOutput,
        records.CapabilityRequirement,
    ),
    lifecycles=(lifecycles.VERSION, lifecycles.BINDING, lifecycles.ELIGIBILITY, lifecycles.INVOCATION),
    hashes=(definition.SCHEMA_HASH, operations.INVOCATION_HASH, records.PAYLOAD_HASH, records.CONFIG_HASH),
    requirements=load_requirements("freezeproof_contracts.capability"),
    key_namespaces=(
        "version: (tenant, capability)",
        "binding: (tenant, version)",
        "conformance run: (tenant, binding)",
        "eligibility decision: (tenant, binding)",
        "capability invocation: (tenant)",
    ),
    leases=("an open invocation",),
    version=V2,
    earlier=(V1,),
    trace=load_trace("freezeproof_contracts.capability"),
)
CONTRACT = LATEST_CONTRACT.at(V1)
