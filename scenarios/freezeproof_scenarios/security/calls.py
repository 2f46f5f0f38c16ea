"""Valid calls to security, not yet sent. A check changes what it is about with `.but`."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from freezeproof.checks import Stage
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.ids import ActionId, ToolVersionId
from freezeproof_contracts.operations import Call
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.purging import ERASERS
from freezeproof_contracts.security.records import (
    Action,
    ApprovalDecision,
    AuditReceipt,
    AuditRequirement,
    AuthorizationDecision,
    Destination,
    EgressDecision,
    Fact,
    LifecycleDecision,
    Outcome,
    PolicyVersion,
    Rule,
    SecretLease,
)
from freezeproof_contracts.values import Shape
from freezeproof_contracts.versions import V2
from freezeproof_scenarios._named_fields import fields_of

ACTION_HASH = TEXT_HASH.of({"text": "pay 100"})
OTHER_HASH = TEXT_HASH.of({"text": "pay 50"})
NEAR = Destination(provider="near", region="eu", processing_class="no_retention")
FAR = Destination(provider="far", region="us", processing_class="training")
_CLOCK_SLACK = timedelta(seconds=1)


def propose(s: Stage, *rules: Rule) -> Call[PolicyVersion]:
    return security.propose_policy(idempotency_key=s.key(), rules=list(rules))


def authorize(s: Stage, action: Action = Action.READ, **changes: Any) -> Call[AuthorizationDecision]:
    return security.authorize(idempotency_key=s.key(), action=action, resource="contract").but(**changes)


def verify(decision: AuthorizationDecision) -> Call[AuthorizationDecision]:
    use = ("action", "resource", "resource_version", "purpose", "provider", "region", "tool_class")
    return security.verify_authorization(authorization_id=decision.id, **fields_of(decision, *use))


def request_approval(s: Stage, **changes: Any) -> Call[ApprovalDecision]:
    return security.request_approval(
        idempotency_key=s.key(),
        action_id=ActionId(s.key("action")),
        action_hash=ACTION_HASH,
        tool_version_id=ToolVersionId("bank-1"),
        operation="pay",
        target="landlord",
    ).but(**changes)


def grant(s: Stage, approval: ApprovalDecision, **changes: Any) -> Call[ApprovalDecision]:
    granting = security.decide_approval(idempotency_key=s.key(), approval_id=approval.id, outcome=Outcome.ALLOW)
    return granting.but(**changes)


def verify_approval(approval: ApprovalDecision) -> Call[ApprovalDecision]:
    action = fields_of(approval, "action_id", "action_hash", "tool_version_id")
    return security.verify_approval(approval_id=approval.id, **action)


def decide_egress(s: Stage, **changes: Any) -> Call[EgressDecision]:
    return security.decide_egress(idempotency_key=s.key(), candidates=[NEAR, FAR]).but(**changes)


def verify_egress(decision: EgressDecision, place: Destination = NEAR) -> Call[EgressDecision]:
    data = fields_of(decision, "data_class", "purpose")
    return security.verify_egress(egress_decision_id=decision.id, **dict(place), **data)


def lease(s: Stage, **changes: Any) -> Call[SecretLease]:
    return security.lease_secret(
        idempotency_key=s.key(),
        credential="bank-key",
        consumer="effects",
        operation_class="call_tool",
        lifetime_seconds=86_400,
    ).but(**changes)


def use(held: SecretLease) -> Call[SecretLease]:
    return security.use_lease(lease_id=held.id, consumer=held.consumer, operation_class=held.operation_class)


def require_audit(s: Stage, **changes: Any) -> Call[AuditRequirement]:
    facts = [Fact(name="payee", value="房东")]
    return security.require_audit(idempotency_key=s.key(), action_hash=ACTION_HASH, facts=facts).but(**changes)


def commit_audit(requirement: AuditRequirement) -> Call[AuditReceipt]:
    return security.commit_audit(requirement_id=requirement.id)


def verify_audit(receipt: AuditReceipt) -> Call[AuditReceipt]:
    return security.verify_audit(
        requirement_id=receipt.requirement_id, receipt_id=receipt.id, action_hash=receipt.action_hash
    )


def decide_lifecycle(s: Stage, subject: str, **changes: Any) -> Call[LifecycleDecision]:
    deciding = security.decide_lifecycle(
        idempotency_key=s.key(), subject=subject, may_be_recalled=True, reason="the client asked"
    )
    return deciding.but(**changes)


def purge(s: Stage, subject: str, **changes: Any) -> Call[LifecycleDecision]:
    return decide_lifecycle(s, subject, may_be_recalled=False, must_be_purged=True).but(**changes)


def owners(s: Stage, *, but: str | None = None) -> list[str]:
    """The owners that a purge reaches, by their names as stores."""
    return [name for name, erase in ERASERS.items() if s.speaks(V2) and erase.party != but]


def small_purge(s: Stage, subject: str) -> Call[LifecycleDecision]:
    """One owner stands for all, where a run is made for each boundary."""
    return purge(s, subject, exceptions=owners(s, but="domain"))


def later(s: Stage) -> datetime:
    """A time that the check can wait for."""
    return s.now().replace(microsecond=0) + timedelta(seconds=s.lifetime * 4)


def but_for_its_state(record: Shape) -> dict[str, Any]:
    """What must read the same once the record has been ended."""
    ending = ("state", "updated_at", "revoked_at", "revocation_reason", "invalidation_reason")
    return {name: value for name, value in record if name not in ending}


def expect_moment(s: Stage, clause: str, seen: datetime | None, since: datetime, *, plus: int = 0) -> None:
    """That a time is `plus` seconds after some moment between `since` and now."""
    later = timedelta(seconds=plus)
    s.expect(clause, seen, at_least=since + later - _CLOCK_SLACK, at_most=s.now() + later + _CLOCK_SLACK)


def fields(record: Shape, names: Sequence[str]) -> dict[str, Any]:
    return fields_of(record, *names)


def expect_fields(s: Stage, clause: str, record: Shape, **wanted: object) -> None:
    s.expect(clause, fields(record, list(wanted)), equals=wanted)
