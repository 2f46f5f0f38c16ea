"""The security owner's contract, as one value."""

from freezeproof_contracts.modules import Contract
from freezeproof_contracts.requirements import load_requirements
from freezeproof_contracts.security import lifecycles, operations, records
from freezeproof_contracts.tracing import load_trace
from freezeproof_contracts.versions import V1, V2

LATEST_CONTRACT = Contract(
    routes=operations.ROUTES,
    purpose="Decides; others act. Its proof is a stored decision, which never shows that anything was read, sent, "
    "executed or purged.",
    records=(
        records.PolicyVersion,
        records.SecurityEpoch,
        records.AuthorizationDecision,
        records.ShadowDifference,
        records.ApprovalDecision,
        records.EgressDecision,
        records.EgressDifference,
        records.SecretLease,
        records.AuditRequirement,
        records.AuditReceipt,
        records.LifecycleDecision,
        records.EnforcementFact,
    ),
    lifecycles=(
        lifecycles.POLICY,
        lifecycles.AUTHORIZATION,
        lifecycles.APPROVAL,
        lifecycles.LEASE,
        lifecycles.ENFORCEMENT,
    ),
    hashes=(records.AUDIT_RECORD_HASH,),
    requirements=load_requirements("freezeproof_contracts.security"),
    key_namespaces=(
        "policy: (tenant, principal)",
        "authorization: (tenant, principal)",
        "approval request: (tenant, principal)",
        "approval decision: (tenant, approval)",
        "egress decision: (tenant, principal)",
        "secret lease: (tenant, principal)",
        "audit requirement: (tenant, principal)",
        "lifecycle decision: (tenant, principal)",
    ),
    leases=("one store's purge of one subject", "an audit record that may follow its effect"),
    version=V2,
    earlier=(V1,),
    trace=load_trace("freezeproof_contracts.security"),
)
CONTRACT = LATEST_CONTRACT.at(V1)
