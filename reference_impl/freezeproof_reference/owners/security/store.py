"""Security's tables. None has a column for a secret.

A `state` column holds what was last done to the row. Expiry and a rising epoch end many rows at once and write none:
`states.py` applies them when a row is read.
"""

from datetime import datetime

from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from freezeproof_contracts.effects.records import EffectClass
from freezeproof_contracts.ids import PolicyVersionId
from freezeproof_contracts.security.records import (
    OWNER_PREFIX,
    Action,
    ApprovalState,
    AuditFloor,
    AuditOutcome,
    AuthorizationState,
    Classification,
    Destination,
    Durability,
    EnforcementState,
    Fact,
    FailureClass,
    InvalidationReason,
    LeaseState,
    LifecycleReason,
    Outcome,
    PolicyState,
    ReasonCode,
    Rule,
    Timing,
)
from freezeproof_reference.kit import Listed, Row, Scheduled, json_of, owner_metadata


class SecurityRow(Row):
    __abstract__ = True
    metadata = owner_metadata()


class KeyedRow(SecurityRow):
    """Made by a command, whose key belongs to the principal who sent it."""

    __abstract__ = True

    principal: Mapped[str]
    idempotency_key: Mapped[str]
    input_hash: Mapped[str]


class RevocableRow(KeyedRow):
    __abstract__ = True

    revoked_at: Mapped[datetime | None]
    revocation_reason: Mapped[str | None]


def _one_per_key() -> UniqueConstraint:
    return UniqueConstraint("tenant", "principal", "idempotency_key")


class PolicyRow(KeyedRow, Listed):
    __tablename__ = "security_policies"
    __table_args__ = (_one_per_key(), UniqueConstraint("tenant", "number"))

    number: Mapped[int]
    rules: Mapped[list[Rule]] = json_of(list[Rule])
    state: Mapped[PolicyState]
    classifications: Mapped[list[Classification] | None] = json_of(list[Classification])
    audit_floor: Mapped[AuditFloor | None] = json_of(AuditFloor)
    max_approval_seconds: Mapped[int | None]


class EpochRow(SecurityRow):
    """One activation. The newest is the current epoch."""

    __tablename__ = "security_epochs"
    __table_args__ = (UniqueConstraint("tenant", "epoch"),)

    epoch: Mapped[int]
    policy_version_id: Mapped[PolicyVersionId] = mapped_column(ForeignKey(PolicyRow.id), unique=True)


class AuthorizationRow(RevocableRow, Listed):
    __tablename__ = "security_authorizations"
    listed_by = ("tenant", "resource")
    __table_args__ = (_one_per_key(), CheckConstraint("(outcome = 'deny') = (state = 'denied')", name="deny_is_final"))

    matter_id: Mapped[str | None]
    resource: Mapped[str]
    resource_version: Mapped[str | None]
    action: Mapped[Action]
    purpose: Mapped[str]
    data_class: Mapped[str]
    provider: Mapped[str | None]
    region: Mapped[str | None]
    tool_class: Mapped[str | None]
    policy_version_id: Mapped[PolicyVersionId | None] = mapped_column(ForeignKey(PolicyRow.id))
    epoch: Mapped[int]
    outcome: Mapped[Outcome]
    reason: Mapped[str]
    expires_at: Mapped[datetime]
    state: Mapped[AuthorizationState]
    least_effect_class: Mapped[EffectClass | None]
    approval_required: Mapped[bool | None]
    reason_code: Mapped[ReasonCode | None]
    classified_as: Mapped[list[str] | None] = json_of(list[str])


class DifferenceRow(SecurityRow, Listed):
    __tablename__ = "security_shadow_differences"
    listed_by = ("policy_version_id",)
    __table_args__ = (UniqueConstraint("policy_version_id", "authorization_id"),)

    policy_version_id: Mapped[str] = mapped_column(ForeignKey(PolicyRow.id))
    authorization_id: Mapped[str] = mapped_column(ForeignKey(AuthorizationRow.id))
    enforced_outcome: Mapped[Outcome]
    shadow_outcome: Mapped[Outcome]


class ApprovalRow(RevocableRow, Listed):
    __tablename__ = "security_approvals"
    listed_by = ("tenant", "action_id")
    __table_args__ = (_one_per_key(), CheckConstraint("(approver IS NULL) = (outcome IS NULL)", name="someone_decided"))

    action_id: Mapped[str]
    action_hash: Mapped[str]
    tool_version_id: Mapped[str]
    operation: Mapped[str]
    target: Mapped[str]
    epoch: Mapped[int]
    state: Mapped[ApprovalState]
    approver: Mapped[str | None]
    outcome: Mapped[Outcome | None]
    expires_at: Mapped[datetime | None]
    decision_key: Mapped[str | None]
    decision_hash: Mapped[str | None]
    policy_version_id: Mapped[PolicyVersionId | None]
    decided_at: Mapped[datetime | None]
    invalidation_reason: Mapped[InvalidationReason | None]

    @property
    def requested_by(self) -> str:
        return self.principal


class EgressRow(KeyedRow):
    __tablename__ = "security_egress_decisions"
    __table_args__ = (_one_per_key(),)

    data_class: Mapped[str]
    scope: Mapped[str | None]
    purpose: Mapped[str]
    allowed: Mapped[list[Destination]] = json_of(list[Destination])
    policy_version_id: Mapped[PolicyVersionId | None] = mapped_column(ForeignKey(PolicyRow.id))
    epoch: Mapped[int]
    expires_at: Mapped[datetime]
    matter_id: Mapped[str | None]
    sources: Mapped[list[str] | None] = json_of(list[str])
    classified_as: Mapped[list[str] | None] = json_of(list[str])


class EgressDifferenceRow(SecurityRow, Listed):
    __tablename__ = "security_egress_differences"
    listed_by = ("policy_version_id",)

    policy_version_id: Mapped[str] = mapped_column(ForeignKey(PolicyRow.id))
    egress_decision_id: Mapped[str] = mapped_column(ForeignKey(EgressRow.id))
    enforced_allowed: Mapped[list[Destination]] = json_of(list[Destination])
    shadow_allowed: Mapped[list[Destination]] = json_of(list[Destination])


class LeaseRow(RevocableRow, Listed):
    __tablename__ = "security_secret_leases"
    listed_by = ("tenant", "credential")
    __table_args__ = (_one_per_key(), Index(None, "tenant", "credential", "expires_at"))

    credential: Mapped[str]
    credential_version: Mapped[str]
    rotation_epoch: Mapped[int]
    consumer: Mapped[str]
    operation_class: Mapped[str]
    epoch: Mapped[int]
    expires_at: Mapped[datetime]
    state: Mapped[LeaseState]


class AuditReceiptRow(SecurityRow):
    __tablename__ = "security_audit_receipts"

    requirement_id: Mapped[str] = mapped_column(ForeignKey("security_audit_requirements.id"), unique=True)
    audit_record_id: Mapped[str]
    action_hash: Mapped[str]
    epoch: Mapped[int]
    location: Mapped[str]
    committed_at: Mapped[datetime]
    outcome: Mapped[AuditOutcome | None]
    digest: Mapped[str | None]


class RequirementRow(KeyedRow, Scheduled):
    """Due while a record that may follow its effect has no receipt."""

    __tablename__ = "security_audit_requirements"
    __table_args__ = (_one_per_key(),)

    action_hash: Mapped[str]
    epoch: Mapped[int]
    facts: Mapped[list[Fact]] = json_of(list[Fact])
    durability: Mapped[Durability]
    timing: Mapped[Timing]
    minimum_facts: Mapped[list[str] | None] = json_of(list[str])

    receipt: Mapped[AuditReceiptRow | None] = relationship(viewonly=True, lazy="selectin")


class LifecycleRow(KeyedRow, Listed):
    __tablename__ = "security_lifecycle_decisions"
    listed_by = ("tenant", "subject")
    __table_args__ = (_one_per_key(), UniqueConstraint("tenant", "subject", "number"))

    subject: Mapped[str]
    number: Mapped[int]
    policy_version_id: Mapped[PolicyVersionId | None] = mapped_column(ForeignKey(PolicyRow.id))
    retention_ends_at: Mapped[datetime | None]
    may_be_recalled: Mapped[bool]
    must_be_purged: Mapped[bool]
    legal_holds: Mapped[list[str]] = json_of(list[str])
    exceptions: Mapped[list[str]] = json_of(list[str])
    reason: Mapped[str]
    reason_code: Mapped[LifecycleReason | None]
    exception_refs: Mapped[list[str] | None] = json_of(list[str])

    @property
    def decided_by(self) -> str:
        return self.principal


class EnforcementRow(SecurityRow, Scheduled):
    __tablename__ = "security_enforcements"
    __table_args__ = (
        UniqueConstraint("tenant", "subject", "store"),
        CheckConstraint("(state = 'failed') = (failure_class IS NOT NULL)", name="failure_is_classed"),
    )

    store: Mapped[str]
    subject: Mapped[str]
    decision_id: Mapped[str] = mapped_column(ForeignKey(LifecycleRow.id))
    state: Mapped[EnforcementState]
    attempt: Mapped[int]
    failure_class: Mapped[FailureClass | None]
    completed_at: Mapped[datetime | None]
    failed_at: Mapped[datetime | None]

    @property
    def owner(self) -> str | None:
        return self.store.removeprefix(OWNER_PREFIX) if self.store.startswith(OWNER_PREFIX) else None
