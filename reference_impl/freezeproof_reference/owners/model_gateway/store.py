"""The model gateway's tables. Money is a decimal string, since SQLite has no exact type."""

from datetime import datetime
from decimal import Decimal
from typing import Literal

from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from freezeproof_contracts.ids import BudgetId, ModelAttemptId, ModelRequestId, VersionId
from freezeproof_contracts.model_gateway.operations import Complete, RegisterModel, SettleByHand
from freezeproof_contracts.model_gateway.records import (
    AttemptState,
    CancelState,
    Candidate,
    Dispute,
    ErrorClass,
    Failure,
    Measurement,
    ModelSettings,
    Price,
    QualificationState,
    QuotaLevel,
    RequestState,
    Result,
    RetirementState,
    RoutingReason,
    SchemaStatus,
    Tokens,
    UsageSource,
    UsageState,
)
from freezeproof_reference.kit import Listed, Row, Scheduled, json_of, owner_metadata

LOCK = "accounts"
"""One lock for a tenant's writes: an attempt touches a budget, a quota and a qualification that others share."""


def money(amount: Decimal) -> str:
    return f"{amount.normalize():f}"


class Embedding(Complete):
    """An `Embed`, kept as a chat of its texts with no answer, so that it is routed and priced by the same rules."""

    embeds: Literal[True]
    max_output_tokens: int = 0


class GatewayRow(Row):
    __abstract__ = True
    metadata = owner_metadata()


class QualificationRow(GatewayRow, Listed):
    __tablename__ = "model_gateway_qualifications"
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"),)

    idempotency_key: Mapped[str]
    command: Mapped[RegisterModel] = json_of(RegisterModel)
    provider: Mapped[str]
    model: Mapped[str]
    model_version: Mapped[str]
    roles: Mapped[list[str]] = json_of(list[str])
    structured_output: Mapped[bool]
    tool_support: Mapped[bool]
    context_limit: Mapped[int]
    region: Mapped[str]
    security_class: Mapped[str]
    credential: Mapped[str]
    evidence_id: Mapped[str | None]
    quality: Mapped[int]
    preference: Mapped[int]
    measurement: Mapped[Measurement]
    probes: Mapped[int] = mapped_column(default=0)
    valid_from: Mapped[datetime | None]
    valid_until: Mapped[datetime | None]
    state: Mapped[QualificationState]

    @property
    def dimensions(self) -> int | None:
        return self.command.dimensions

    @property
    def provider_version(self) -> str | None:
        return self.command.provider_version

    @property
    def settings(self) -> ModelSettings | None:
        return self.command.settings


class RetirementRow(GatewayRow, Listed):
    __tablename__ = "model_gateway_retirements"
    __table_args__ = (UniqueConstraint("tenant", "provider"),)

    provider: Mapped[str]
    state: Mapped[RetirementState]


class PriceRow(GatewayRow):
    __tablename__ = "model_gateway_prices"
    __table_args__ = (
        UniqueConstraint("tenant", "idempotency_key"),
        UniqueConstraint("tenant", "provider", "model", "number"),
    )

    idempotency_key: Mapped[str | None]
    provider: Mapped[str]
    model: Mapped[str]
    number: Mapped[int]
    price: Mapped[Price] = json_of(Price)


class BudgetRow(GatewayRow):
    __tablename__ = "model_gateway_budgets"
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"),)

    idempotency_key: Mapped[str]
    limit: Mapped[str]
    currency: Mapped[str]
    run_id: Mapped[str | None]
    reserved: Mapped[str] = mapped_column(default="0")
    spent: Mapped[str] = mapped_column(default="0")

    @property
    def remaining(self) -> str:
        return money(Decimal(self.limit) - Decimal(self.reserved) - Decimal(self.spent))


class ShareRow(GatewayRow):
    __tablename__ = "model_gateway_shares"
    __table_args__ = (UniqueConstraint("tenant", "budget_id", "step_run_id"),)

    budget_id: Mapped[str]
    step_run_id: Mapped[str]
    limit: Mapped[str]


class QuotaRow(GatewayRow):
    __tablename__ = "model_gateway_quotas"
    __table_args__ = (
        UniqueConstraint("tenant", "quota_class"),
        CheckConstraint("reserved_tokens >= 0 AND used_tokens >= 0", name="not_negative"),
    )

    quota_class: Mapped[str]
    token_limit: Mapped[int]
    reserved_tokens: Mapped[int] = mapped_column(default=0)
    used_tokens: Mapped[int] = mapped_column(default=0)


class RoutingRow(GatewayRow):
    __tablename__ = "model_gateway_routings"

    request_id: Mapped[ModelRequestId] = mapped_column(ForeignKey("model_gateway_requests.id"), index=True)
    candidates: Mapped[list[Candidate]] = json_of(list[Candidate])
    chosen: Mapped[Candidate | None] = json_of(Candidate)
    reason: Mapped[RoutingReason]
    egress_decision_id: Mapped[str | None]
    secret_lease_id: Mapped[str | None]
    security_epoch: Mapped[int | None]
    quota: Mapped[QuotaLevel | None] = json_of(QuotaLevel)
    reserved_budget: Mapped[str] = mapped_column(default="0")
    fallback_policy_version: Mapped[str]


class UsageRow(GatewayRow, Scheduled):
    """Due while its bill has yet to be read."""

    __tablename__ = "model_gateway_usages"

    attempt_id: Mapped[ModelAttemptId] = mapped_column(ForeignKey("model_gateway_attempts.id"), unique=True)
    budget_id: Mapped[BudgetId] = mapped_column(ForeignKey(BudgetRow.id), index=True)
    quota_id: Mapped[str | None] = mapped_column(ForeignKey(QuotaRow.id))
    price_version_id: Mapped[str] = mapped_column(ForeignKey(PriceRow.id))
    currency: Mapped[str]
    state: Mapped[UsageState]
    source: Mapped[UsageSource]
    dispute: Mapped[Dispute]
    reserved_input: Mapped[int]
    reserved_output: Mapped[int]
    reserved_cost: Mapped[str]
    tokens: Mapped[Tokens] = json_of(Tokens)
    billed_tokens: Mapped[Tokens | None] = json_of(Tokens)
    cost: Mapped[str | None]
    reported_cost: Mapped[str | None]
    billed_cost: Mapped[str | None]
    reported_at: Mapped[datetime | None]
    settled_at: Mapped[datetime | None]
    settled_by: Mapped[str | None]
    settled_from: Mapped[str | None]

    @property
    def reserved_tokens(self) -> int:
        return self.reserved_input + self.reserved_output


class HandSettlementRow(GatewayRow):
    __tablename__ = "model_gateway_hand_settlements"
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"),)

    idempotency_key: Mapped[str]
    command: Mapped[SettleByHand] = json_of(SettleByHand)


class AttemptRow(GatewayRow):
    __tablename__ = "model_gateway_attempts"
    __table_args__ = (UniqueConstraint("request_id", "number"),)

    request_id: Mapped[ModelRequestId] = mapped_column(ForeignKey("model_gateway_requests.id"))
    routing_id: Mapped[str] = mapped_column(ForeignKey(RoutingRow.id))
    qualification_id: Mapped[str] = mapped_column(ForeignKey(QualificationRow.id))
    number: Mapped[int]
    provider: Mapped[str]
    model: Mapped[str]
    model_version: Mapped[str]
    provider_request_id: Mapped[str | None]
    deadline: Mapped[datetime]
    state: Mapped[AttemptState]
    transport_status: Mapped[int | None]
    schema_status: Mapped[SchemaStatus]
    result_hash: Mapped[str | None]
    error_class: Mapped[ErrorClass | None]
    retry_at: Mapped[datetime | None]
    cancel_state: Mapped[CancelState]
    ended_at: Mapped[datetime | None]
    streamed: Mapped[str | None]

    usage: Mapped[UsageRow] = relationship(viewonly=True, lazy="joined")


class RequestRow(GatewayRow, Scheduled, Listed):
    """Due while it is pending, or has an attempt in flight."""

    __tablename__ = "model_gateway_requests"
    listed_by = (
        "tenant",
        "matter_id",
        "invocation_id",
        "run_id",
        "step_run_id",
        "capability_invocation_id",
        "eval_run_id",
        "budget_id",
        "plan_version_id",
    )
    __table_args__ = (
        UniqueConstraint("tenant", "idempotency_key"),
        Index(None, "tenant", "state"),
        Index(None, "tenant", "input_hash"),
    )

    idempotency_key: Mapped[str]
    command: Mapped[Complete] = json_of(Embedding | Complete)
    principal: Mapped[str]
    role: Mapped[str]
    operation: Mapped[str]
    prompt_template_version: Mapped[str | None]
    request_hash: Mapped[str]
    input_hash: Mapped[str]
    output_schema_hash: Mapped[str | None]
    generation_config_hash: Mapped[str]
    quality_floor: Mapped[int]
    deadline: Mapped[datetime | None]
    budget_id: Mapped[BudgetId] = mapped_column(ForeignKey(BudgetRow.id))
    budget_limit: Mapped[str | None]
    quota_class: Mapped[str]
    data_class: Mapped[str]
    egress_decision_id: Mapped[str | None]
    credential: Mapped[str | None]
    matter_id: Mapped[str | None]
    invocation_id: Mapped[str | None]
    run_id: Mapped[str | None]
    step_run_id: Mapped[str | None]
    capability_invocation_id: Mapped[str | None]
    eval_run_id: Mapped[str | None]
    plan_version_id: Mapped[str | None]
    erased_at: Mapped[datetime | None]
    state: Mapped[RequestState]
    not_before: Mapped[datetime | None]
    failure: Mapped[Failure | None]
    result: Mapped[Result | None] = json_of(Result)
    answered_by: Mapped[str | None] = mapped_column(ForeignKey(QualificationRow.id))

    routings: Mapped[list[RoutingRow]] = relationship(order_by=RoutingRow.position, viewonly=True)
    attempts: Mapped[list[AttemptRow]] = relationship(order_by=AttemptRow.number, viewonly=True)

    @property
    def sources(self) -> list[VersionId] | None:
        return self.command.sources

    @property
    def retry_at(self) -> datetime | None:
        return (self.not_before or self.due_at) if self.state is RequestState.PENDING else None

    @property
    def in_flight(self) -> AttemptRow | None:
        return next((each for each in self.attempts if each.state is AttemptState.IN_FLIGHT), None)


class SourceRow(GatewayRow):
    """A request holds text of a subject."""

    __tablename__ = "model_gateway_sources"
    __table_args__ = (Index(None, "tenant", "subject"),)

    request_id: Mapped[ModelRequestId] = mapped_column(ForeignKey(RequestRow.id))
    subject: Mapped[str]


class TombstoneRow(GatewayRow):
    """A subject whose text may never be stored again."""

    __tablename__ = "model_gateway_tombstones"
    __table_args__ = (UniqueConstraint("tenant", "subject"),)

    subject: Mapped[str]
