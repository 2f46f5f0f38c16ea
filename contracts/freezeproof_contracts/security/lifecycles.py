"""How security's records change."""

from freezeproof_contracts.lifecycles import Lifecycle, on
from freezeproof_contracts.security import records
from freezeproof_contracts.security.records import ApprovalState as Approval
from freezeproof_contracts.security.records import AuthorizationState as Authorization
from freezeproof_contracts.security.records import EnforcementState as Enforcement
from freezeproof_contracts.security.records import LeaseState as Lease
from freezeproof_contracts.security.records import PolicyState as Policy

POLICY = Lifecycle(
    "policy",
    records.PolicyVersion,
    "state",
    Policy.SHADOW,
    (
        *on("activate_policy", [Policy.SHADOW, Policy.ACTIVE], Policy.ACTIVE),
        *on("raise_epoch", [Policy.ACTIVE], Policy.SUPERSEDED),
        *on("retire_policy", [Policy.SHADOW, Policy.SUPERSEDED, Policy.RETIRED], Policy.RETIRED),
    ),
    final=(Policy.RETIRED,),
    background=("raise_epoch",),
)

AUTHORIZATION = Lifecycle(
    "authorization",
    records.AuthorizationDecision,
    "state",
    Authorization.ALLOWED,
    (
        *on("verify_authorization", [Authorization.ALLOWED], Authorization.ALLOWED),
        *on("revoke_authorization", [Authorization.ALLOWED, Authorization.REVOKED], Authorization.REVOKED),
        *on("expire", [Authorization.ALLOWED], Authorization.EXPIRED),
        *on("raise_epoch", [Authorization.ALLOWED], Authorization.SUPERSEDED),
    ),
    final=(Authorization.DENIED, Authorization.EXPIRED, Authorization.REVOKED, Authorization.SUPERSEDED),
    also_initial=(Authorization.DENIED,),
    background=("expire", "raise_epoch"),
)

APPROVAL = Lifecycle(
    "approval",
    records.ApprovalDecision,
    "state",
    Approval.REQUIRED,
    (
        *on("submit_approval", [Approval.REQUIRED, Approval.PENDING], Approval.PENDING),
        *on("decide_approval", [Approval.PENDING], Approval.GRANTED, Approval.DENIED),
        *on("verify_approval", [Approval.GRANTED], Approval.GRANTED),
        *on("revoke_approval", [Approval.GRANTED, Approval.REVOKED], Approval.REVOKED),
        *on("expire", [Approval.GRANTED], Approval.EXPIRED),
        *on("raise_epoch", [Approval.GRANTED], Approval.INVALIDATED),
        *on("drift", [Approval.REQUIRED, Approval.PENDING, Approval.GRANTED], Approval.INVALIDATED),
    ),
    final=(Approval.DENIED, Approval.EXPIRED, Approval.REVOKED, Approval.INVALIDATED),
    background=("expire", "raise_epoch", "drift"),
)

LEASE = Lifecycle(
    "lease",
    records.SecretLease,
    "state",
    Lease.ISSUED,
    (
        *on("use_lease", [Lease.ISSUED, Lease.ACTIVE], Lease.ACTIVE),
        *on("revoke_lease", [Lease.ISSUED, Lease.ACTIVE, Lease.REVOKED], Lease.REVOKED),
        *on("expire", [Lease.ISSUED, Lease.ACTIVE], Lease.EXPIRED),
        *on("raise_epoch", [Lease.ISSUED, Lease.ACTIVE], Lease.REVOKED),
        *on("rotate", [Lease.ISSUED, Lease.ACTIVE], Lease.REVOKED),
    ),
    final=(Lease.EXPIRED, Lease.REVOKED),
    background=("expire", "raise_epoch", "rotate"),
)

ENFORCEMENT = Lifecycle(
    "enforcement",
    records.EnforcementFact,
    "state",
    Enforcement.PENDING,
    (
        *on("purge", [Enforcement.PENDING], Enforcement.ENFORCED, Enforcement.FAILED),
        *on("retry_purge", [Enforcement.FAILED], Enforcement.PENDING),
        *on("hold", [Enforcement.PENDING, Enforcement.FAILED], Enforcement.BLOCKED_BY_HOLD),
        *on("release", [Enforcement.BLOCKED_BY_HOLD], Enforcement.PENDING),
        # A hold cannot call back a purge that is already on its way, and what the store did is recorded.
        *on("late_purge", [Enforcement.BLOCKED_BY_HOLD], Enforcement.ENFORCED),
    ),
    final=(Enforcement.ENFORCED,),
    background=("purge", "hold", "release", "late_purge"),
)
