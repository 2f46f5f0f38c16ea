"""The tables of effects."""

from datetime import datetime

from pydantic import JsonValue
from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from freezeproof_contracts.effects.records import (
    ActionReport,
    ActionState,
    Confirmation,
    Effect,
    EffectClass,
    ErrorClass,
    Finding,
    Gate,
    Method,
    Outcome,
    Phase,
    RetrySafety,
    ToolOperation,
)
from freezeproof_contracts.ids import (
    ActionId,
    ApprovalId,
    AuditReceiptId,
    AuthorizationId,
    MatterId,
    SecretLeaseId,
    ToolVersionId,
    VersionId,
)
from freezeproof_reference.kit import Listed, Row, Scheduled, Unit, json_of, owner_metadata


class EffectsRow(Row):
    __abstract__ = True
    metadata = owner_metadata()


class ToolRow(EffectsRow):
    __tablename__ = "effects_tools"
    __table_args__ = (UniqueConstraint("tenant", "tool", "version"),)

    tool: Mapped[str]
    version: Mapped[str]
    operations: Mapped[list[ToolOperation]] = json_of(list[ToolOperation])
    retired_at: Mapped[datetime | None]


class ActionRow(EffectsRow, Scheduled, Listed):
    """It is due while its outcome is in doubt and the remote may still be asked."""

    __tablename__ = "effects_actions"
    listed_by = ("tenant", "run_id", "step_run_id", "tool", "idempotency_key")
    __table_args__ = (
        UniqueConstraint("tenant", "tool", "operation", "idempotency_key"),
        Index(None, "tenant", "state"),
        CheckConstraint(
            "(state = 'attempting') = (effect IN ('unknown', 'reconciling', 'manual'))", name="attempting_in_doubt"
        ),
        CheckConstraint("(state = 'blocked') = (blocked_by IS NOT NULL)", name="blocked_by_a_gate"),
    )

    idempotency_key: Mapped[str]
    principal: Mapped[str]
    tool: Mapped[str]
    tool_version: Mapped[str]
    tool_version_id: Mapped[ToolVersionId] = mapped_column(ForeignKey(ToolRow.id))
    operation: Mapped[str]
    target: Mapped[str]
    parameters: Mapped[dict[str, JsonValue]] = json_of(dict[str, JsonValue])
    action_hash: Mapped[str]
    effect_class: Mapped[EffectClass]
    retry_safety: Mapped[RetrySafety]
    reconcile_by: Mapped[Method]
    needs_approval: Mapped[bool]
    needs_audit: Mapped[bool]
    credential: Mapped[str | None]
    run_id: Mapped[str | None]
    plan_version_id: Mapped[str | None]
    step_run_id: Mapped[str | None]
    compensates: Mapped[ActionId | None] = mapped_column(ForeignKey("effects_actions.id"))
    state: Mapped[ActionState]
    effect: Mapped[Effect]
    approval_id: Mapped[ApprovalId | None]
    blocked_by: Mapped[Gate | None]
    blocked_code: Mapped[str | None]
    cancel_requested: Mapped[bool]
    raised_class: Mapped[EffectClass | None]
    sources: Mapped[list[VersionId] | None] = json_of(list[VersionId])
    draws_on: Mapped[list[VersionId] | None] = json_of(list[VersionId])
    matter_id: Mapped[MatterId | None]
    withheld: Mapped[bool | None]
    """True once its text is erased."""

    @property
    def class_in_force(self) -> EffectClass:
        return self.raised_class or self.effect_class


class AttemptRow(EffectsRow):
    __tablename__ = "effects_attempts"
    __table_args__ = (UniqueConstraint("action_id", "number"),)

    action_id: Mapped[ActionId] = mapped_column(ForeignKey(ActionRow.id))
    number: Mapped[int]
    phase: Mapped[Phase]
    effect_before: Mapped[Effect]
    """What is known again if this attempt turns out not to have been sent."""
    sent_at: Mapped[datetime | None]
    answered_at: Mapped[datetime | None]
    remote_reference: Mapped[str | None]
    transport_status: Mapped[int | None]
    business_status: Mapped[str | None]
    error_class: Mapped[ErrorClass | None]
    authorization_id: Mapped[AuthorizationId]
    approval_id: Mapped[ApprovalId | None]
    audit_receipt_id: Mapped[AuditReceiptId | None]
    secret_lease_id: Mapped[SecretLeaseId | None]
    remote_request_id: Mapped[str | None]


class ReceiptRow(EffectsRow):
    __tablename__ = "effects_receipts"

    action_id: Mapped[ActionId] = mapped_column(ForeignKey(ActionRow.id), unique=True)
    action_hash: Mapped[str]
    outcome: Mapped[Outcome]
    confirmed_by: Mapped[Confirmation]
    remote_reference: Mapped[str | None]
    remote_version: Mapped[str | None]
    result: Mapped[object | None] = json_of(JsonValue)
    attempt_ids: Mapped[list[str]] = json_of(list[str])


class ReconciliationRow(EffectsRow):
    __tablename__ = "effects_reconciliations"
    __table_args__ = (UniqueConstraint("action_id", "idempotency_key"),)

    action_id: Mapped[ActionId] = mapped_column(ForeignKey(ActionRow.id))
    attempt_id: Mapped[str] = mapped_column(ForeignKey(AttemptRow.id))
    method: Mapped[Method]
    evidence: Mapped[str]
    outcome: Mapped[Finding]
    authorization_id: Mapped[AuthorizationId | None]
    manual_actor: Mapped[str | None]
    idempotency_key: Mapped[str | None]
    remote_reference: Mapped[str | None]
    remote_request_id: Mapped[str | None]


class ErasureRow(EffectsRow):
    """A subject whose text may never be stored again."""

    __tablename__ = "effects_erasures"
    __table_args__ = (UniqueConstraint("tenant", "subject"),)

    subject: Mapped[str]


def latest_attempt(db: Unit, action: ActionRow) -> AttemptRow:
    return db.all(AttemptRow, action_id=action.id)[-1]


def report(db: Unit, action: ActionRow) -> ActionReport:
    db.session.flush()
    return ActionReport.model_validate(
        {
            "action": action,
            "attempts": db.all(AttemptRow, action_id=action.id),
            "reconciliations": db.all(ReconciliationRow, action_id=action.id),
            "receipt": db.find(ReceiptRow, action_id=action.id),
        }
    )
