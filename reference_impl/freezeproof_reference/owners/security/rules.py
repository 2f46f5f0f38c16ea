"""Security's guards. None does any I/O."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.security import requests
from freezeproof_contracts.security.operations import (
    APPROVAL_MISMATCH,
    AUDIT_MISMATCH,
    AUTHORIZATION_EXPIRED,
    AUTHORIZATION_REVOKED,
    EGRESS_DENIED,
    NOT_AUTHORIZED,
    SECRET_LEASE_ENDED,
    STALE_EPOCH,
)
from freezeproof_contracts.security.records import (
    AUDIT_RECORD_HASH,
    AuditOutcome,
    AuthorizationState,
    Destination,
    InvalidationReason,
    LeaseState,
    Outcome,
    ReasonCode,
    Rule,
    SecretLease,
)
from freezeproof_contracts.world.audit import Appended
from freezeproof_contracts.world.vault import CurrentVersion
from freezeproof_reference.owners.security.store import (
    ApprovalRow,
    AuditReceiptRow,
    AuthorizationRow,
    EgressRow,
    LeaseRow,
    LifecycleRow,
    RequirementRow,
)

Question = Mapping[str, object]
"""Values for the fields that a rule may have. `within` is a second resource, which holds the first."""

_BOUND_FIELDS = ("action", "resource", "resource_version", "purpose", "provider", "region", "tool_class")
_CONDITIONS = (
    "principal",
    "action",
    "resource",
    "matter_id",
    "purpose",
    "data_class",
    "provider",
    "region",
    "tool_class",
    "processing_class",
)
_WHY_NOT = {
    AuthorizationState.DENIED: NOT_AUTHORIZED,
    AuthorizationState.EXPIRED: AUTHORIZATION_EXPIRED,
    AuthorizationState.REVOKED: AUTHORIZATION_REVOKED,
    AuthorizationState.SUPERSEDED: STALE_EPOCH,
}


@dataclass(frozen=True)
class Ruling:
    outcome: Outcome
    reason: str
    code: ReasonCode
    allowing: tuple[Rule, ...] = ()
    """The rules whose terms bind an allow."""


def matches(rule: Rule, question: Question) -> bool:
    conditions = ((name, getattr(rule, name)) for name in _CONDITIONS)
    return all(value in answers(question, name) for name, value in conditions if value is not None)


def answers(question: Question, name: str) -> tuple[object, ...]:
    """The values with which a rule's field matches."""
    if name == "matter_id":
        return question.get("matter_id"), question.get("resource")
    if name == "resource":
        return question.get("resource"), question.get("within")
    return (question.get(name),)


def judge(rules: Sequence[Rule], question: Question, *, suspended: bool) -> Ruling:
    if suspended:
        return Ruling(Outcome.DENY, "the policy source has suspended the principal", ReasonCode.PRINCIPAL_SUSPENDED)
    matching = {number: rule for number, rule in enumerate(rules, 1) if matches(rule, question)}
    for number, rule in matching.items():
        if rule.effect is Outcome.DENY:
            return Ruling(Outcome.DENY, f"rule {number} says deny", ReasonCode.RULE_DENIES)
    if not matching:
        return Ruling(Outcome.DENY, "no rule matches", ReasonCode.NO_RULE_MATCHES)
    return Ruling(Outcome.ALLOW, f"rule {min(matching)} says allow", ReasonCode.RULE_ALLOWS, tuple(matching.values()))


def require_same_use(
    row: AuthorizationRow | None, principal: str, use: requests.VerifyAuthorization
) -> AuthorizationRow:
    if (
        row is None
        or row.principal != principal
        or any(getattr(row, name) != getattr(use, name) for name in _BOUND_FIELDS)
        or use.data_class not in (None, row.data_class)
        or use.matter_id not in (None, row.matter_id, row.resource)
    ):
        raise NOT_AUTHORIZED()
    return row


def require_allowed(state: AuthorizationState) -> None:
    if state is not AuthorizationState.ALLOWED:
        raise _WHY_NOT[state]()


def has_drifted(row: ApprovalRow, action: requests.ExactAction) -> bool:
    return row.action_hash != action.action_hash or row.tool_version_id != action.tool_version_id


def drift_reason(row: ApprovalRow, action: requests.ExactAction) -> InvalidationReason:
    same_tool = row.tool_version_id == action.tool_version_id
    return InvalidationReason.ACTION_CHANGED if same_tool else InvalidationReason.TOOL_VERSION_CHANGED


def require_same_action(row: ApprovalRow, action: requests.ExactAction) -> None:
    if row.action_id != action.action_id or has_drifted(row, action):
        raise APPROVAL_MISMATCH()


def require_destination(row: EgressRow | None, principal: str, use: requests.VerifyEgress) -> EgressRow:
    if (
        row is None
        or (row.principal, row.data_class, row.purpose) != (principal, use.data_class, use.purpose)
        or Destination.model_validate(use) not in row.allowed
        or use.matter_id not in (None, row.matter_id)
    ):
        raise EGRESS_DENIED()
    return row


def require_same_consumer(row: LeaseRow | None, principal: str, use: requests.UseLease) -> LeaseRow:
    if row is None or (row.principal, row.consumer, row.operation_class) != (
        principal,
        use.consumer,
        use.operation_class,
    ):
        raise NOT_AUTHORIZED()
    return row


def require_live_lease(lease: SecretLease) -> None:
    if lease.state not in (LeaseState.ISSUED, LeaseState.ACTIVE):
        raise SECRET_LEASE_ENDED(f"it is {lease.state}; take a new one")


def require_unrotated(lease: SecretLease, current: CurrentVersion) -> None:
    if lease.credential_version != current.version:
        raise SECRET_LEASE_ENDED("the secret has rotated; take a new lease")


def require_confirmed(requirement: RequirementRow, kept: Appended) -> None:
    if kept.action_hash != requirement.action_hash:
        raise AUDIT_MISMATCH("the audit store confirmed another action")


def require_committed(kept: Appended) -> None:
    if kept.outcome is not AuditOutcome.COMMITTED:
        raise AUDIT_MISMATCH("the audit store did not say that it committed the record")


def require_whole(requirement: RequirementRow, kept: Appended) -> None:
    required = {name: getattr(requirement, name) for name in AUDIT_RECORD_HASH.fields}
    if not AUDIT_RECORD_HASH.matches(kept.digest or "", required):
        raise AUDIT_MISMATCH("the audit store's digest is not that of the record that was sent")


def require_receipt_for(receipt: AuditReceiptRow | None, use: requests.VerifyAudit) -> AuditReceiptRow:
    if receipt is None or receipt.requirement_id != use.requirement_id or receipt.action_hash != use.action_hash:
        raise AUDIT_MISMATCH()
    return receipt


def require_receipt_of_epoch(receipt: AuditReceiptRow, epoch: int) -> None:
    if receipt.epoch != epoch:
        raise STALE_EPOCH(f"the receipt is from epoch {receipt.epoch}; it is now {epoch}")


def require_purge_stands(earlier: LifecycleRow | None, command: requests.DecideLifecycle) -> None:
    if earlier and earlier.must_be_purged and not command.must_be_purged:
        raise WRONG_STATE("a purge that was ordered can be held, but not withdrawn")


def holds_after(earlier: LifecycleRow | None, command: requests.DecideLifecycle) -> list[str]:
    kept = set(earlier.legal_holds if earlier else ()) - set(command.release_holds)
    return sorted(kept | set(command.place_holds))
