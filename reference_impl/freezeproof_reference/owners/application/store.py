"""Application's tables."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from freezeproof_contracts.application.hosts import Subject
from freezeproof_contracts.application.records import (
    AgentDefinition,
    AgentState,
    AnswerPolicy,
    Awaited,
    DeliveryError,
    DeliveryState,
    Disposition,
    HostContractState,
    InvocationState,
    NormalisedInput,
    Observed,
    PublicationReason,
    PublicationState,
    Removal,
    RequestState,
    Result,
    ResultType,
    Route,
    Target,
    TaskClass,
)
from freezeproof_contracts.domain.operations import Citation
from freezeproof_contracts.domain.records import Validity
from freezeproof_contracts.ids import (
    ActionId,
    AdmissionReceiptId,
    AgentVersionId,
    AuthorizationId,
    DeliveryId,
    EligibilityId,
    InvalidationId,
    InvocationId,
    MatterId,
    PublicationId,
    ReadinessId,
    RequestId,
    RunId,
    VersionId,
)
from freezeproof_contracts.model_gateway.records import QualificationId
from freezeproof_reference.kit import Listed, Row, Scheduled, Unit, json_of, owner_metadata
from freezeproof_reference.kit.store import Condition

INTAKE = "requests"
"""The lock of every write that opens new work, and of those that must be sure that none is being opened."""


def oldest_ids(db: Unit, table: type[Row], most: int, *where: Condition) -> list[Any]:
    return list(
        db.session.scalars(db.select(table, *where).with_only_columns(table.id).order_by(table.position).limit(most))
    )


def _unique_where(name: str, condition: str, *columns: str) -> Index:
    return Index(name, *columns, unique=True, postgresql_where=text(condition), sqlite_where=text(condition))


class ApplicationRow(Row):
    __abstract__ = True
    metadata = owner_metadata()


class AgentRow(ApplicationRow):
    __tablename__ = "application_agent_versions"
    __table_args__ = (
        UniqueConstraint("tenant", "agent", "version"),
        _unique_where("application_one_active_version", "state = 'active'", "tenant", "agent"),
    )

    agent: Mapped[str]
    version: Mapped[str]
    definition: Mapped[AgentDefinition] = json_of(AgentDefinition)
    state: Mapped[AgentState]
    activated_at: Mapped[datetime | None]
    retired_at: Mapped[datetime | None]


class RequestRow(ApplicationRow):
    __tablename__ = "application_requests"
    __table_args__ = (UniqueConstraint("tenant", "principal", "idempotency_key"),)

    idempotency_key: Mapped[str]
    task_hash: Mapped[str]
    host: Mapped[str]
    host_contract_version: Mapped[str]
    identity_assertion: Mapped[str]
    principal: Mapped[str]
    matter_id: Mapped[MatterId | None]
    task_class: Mapped[str]
    wanted: Mapped[ResultType]
    agent_version_id: Mapped[AgentVersionId] = mapped_column(ForeignKey(AgentRow.id))
    raw_input: Mapped[dict[str, str]] = json_of(dict[str, str])
    normalised_input: Mapped[NormalisedInput] = json_of(NormalisedInput)
    state: Mapped[RequestState]


class ScopeRow(ApplicationRow):
    __tablename__ = "application_scopes"

    request_id: Mapped[RequestId] = mapped_column(ForeignKey(RequestRow.id), unique=True)
    matter_id: Mapped[MatterId | None]
    document_version_ids: Mapped[list[VersionId]] = json_of(list[str])
    allowed_result: Mapped[ResultType]
    locale: Mapped[str]
    security_scopes: Mapped[list[str]] = json_of(list[str])
    constraints: Mapped[list[str]] = json_of(list[str])
    widens_scope_id: Mapped[str | None] = mapped_column(ForeignKey("application_scopes.id"))


class InvocationRow(ApplicationRow, Scheduled, Listed):
    __tablename__ = "application_invocations"
    listed_by = ("tenant", "matter_id")
    __table_args__ = (Index(None, "tenant", "state"),)

    request_id: Mapped[RequestId] = mapped_column(ForeignKey(RequestRow.id), unique=True)
    scope_id: Mapped[str] = mapped_column(ForeignKey(ScopeRow.id))
    agent_version_id: Mapped[AgentVersionId] = mapped_column(ForeignKey(AgentRow.id))
    matter_id: Mapped[MatterId | None]
    target: Mapped[Target] = json_of(Target)
    route: Mapped[Route | None]
    authorization_id: Mapped[AuthorizationId | None]
    readiness_id: Mapped[ReadinessId | None]
    missing_document_version_ids: Mapped[list[VersionId]] = json_of(list[str])
    run_id: Mapped[RunId | None]
    state: Mapped[InvocationState]
    failure: Mapped[str | None]
    result: Mapped[Result | None] = json_of(Result)
    publication_id: Mapped[PublicationId | None]
    waits_for: Mapped[Awaited | None]
    eligibility_ids: Mapped[list[EligibilityId]] = json_of(list[str])
    qualification_ids: Mapped[list[QualificationId] | None] = json_of(list[str])
    plan_agent_version_id: Mapped[AgentVersionId | None]
    replanned_task: Mapped[TaskClass | None] = json_of(TaskClass)
    unsent_replanning_id: Mapped[str | None]
    accepted_at: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]

    request: Mapped[RequestRow] = relationship(lazy="joined", innerjoin=True)
    scope: Mapped[ScopeRow] = relationship(lazy="joined", innerjoin=True)
    agent: Mapped[AgentRow] = relationship(lazy="joined", innerjoin=True)

    @property
    def task(self) -> TaskClass:
        own = (each for each in self.agent.definition.task_classes if each.name == self.request.task_class)
        return self.replanned_task or next(own)

    @property
    def matter(self) -> MatterId:
        assert self.matter_id, "a request with no matter is never worked on"
        return self.matter_id

    @property
    def covered(self) -> list[VersionId]:
        return [each for each in self.scope.document_version_ids if each not in self.missing_document_version_ids]


class PublicationRow(ApplicationRow, Listed):
    __tablename__ = "application_publications"
    listed_by = ("invocation_id",)
    __table_args__ = (
        UniqueConstraint("invocation_id", "idempotency_key"),
        _unique_where("application_one_publication", "outcome = 'published'", "invocation_id"),
    )

    invocation_id: Mapped[InvocationId] = mapped_column(ForeignKey(InvocationRow.id))
    idempotency_key: Mapped[str | None]
    draft_hash: Mapped[str]
    answer_policy: Mapped[AnswerPolicy] = json_of(AnswerPolicy)
    authorization_id: Mapped[AuthorizationId]
    readiness_id: Mapped[ReadinessId]
    missing_document_version_ids: Mapped[list[VersionId]] = json_of(list[str])
    citations: Mapped[list[Citation]] = json_of(list[Citation])
    admission_receipt_id: Mapped[AdmissionReceiptId | None]
    version_id: Mapped[VersionId | None]
    outcome: Mapped[PublicationState]
    reason: Mapped[PublicationReason]


class DeliveryRow(ApplicationRow, Scheduled, Listed):
    """The outbox: a delivery is waiting to be sent while it is due."""

    __tablename__ = "application_deliveries"
    listed_by = ("tenant", "invocation_id", "version_id")
    __table_args__ = (UniqueConstraint("publication_id", "command_key"), UniqueConstraint("invalidation_id", "host"))

    subject: Mapped[Subject]
    invocation_id: Mapped[InvocationId] = mapped_column(ForeignKey(InvocationRow.id))
    publication_id: Mapped[PublicationId] = mapped_column(ForeignKey(PublicationRow.id))
    version_id: Mapped[VersionId | None]
    invalidation_id: Mapped[InvalidationId | None]
    principal: Mapped[str]
    command_key: Mapped[str | None]
    host: Mapped[str]
    host_contract_version: Mapped[str]
    tool: Mapped[str | None]
    payload_schema_version: Mapped[int]
    payload: Mapped[dict[str, Any]] = json_of(dict[str, Any])
    payload_hash: Mapped[str]
    state: Mapped[DeliveryState]
    attempt_number: Mapped[int]
    action_id: Mapped[ActionId | None]
    remote_correlation: Mapped[str | None]
    last_error: Mapped[DeliveryError | None]
    observation: Mapped[Observed]
    text_removed: Mapped[Removal | None]

    @property
    def idempotency_key(self) -> str:
        return f"delivery/{self.id}"

    @property
    def target(self) -> Target:
        return Target(host=self.host, host_contract_version=self.host_contract_version, tool=self.tool)

    @property
    def next_retry_at(self) -> datetime | None:
        return self.due_at


class AckRow(ApplicationRow, Listed):
    __tablename__ = "application_acknowledgements"
    listed_by = ("delivery_id",)
    __table_args__ = (UniqueConstraint("delivery_id", "idempotency_key"),)

    delivery_id: Mapped[DeliveryId] = mapped_column(ForeignKey(DeliveryRow.id))
    idempotency_key: Mapped[str]
    remote_correlation: Mapped[str]
    received: Mapped[bool]
    observed: Mapped[Observed]
    raw_hash: Mapped[str | None]


class AttemptRow(ApplicationRow, Listed):
    __tablename__ = "application_attempts"
    listed_by = ("delivery_id",)
    __table_args__ = (UniqueConstraint("delivery_id", "number"),)

    delivery_id: Mapped[DeliveryId] = mapped_column(ForeignKey(DeliveryRow.id))
    number: Mapped[int]
    authorization_id: Mapped[AuthorizationId | None]
    version_id: Mapped[VersionId | None]
    validity: Mapped[Validity | None]
    domain_version: Mapped[int | None]


class SettlementRow(ApplicationRow, Listed):
    __tablename__ = "application_settlements"
    listed_by = ("delivery_id",)
    __table_args__ = (UniqueConstraint("delivery_id", "idempotency_key"),)

    delivery_id: Mapped[DeliveryId] = mapped_column(ForeignKey(DeliveryRow.id))
    idempotency_key: Mapped[str]
    disposition: Mapped[Disposition]
    evidence: Mapped[str]
    settled_by: Mapped[str]


class ReplanningRow(ApplicationRow):
    __tablename__ = "application_replannings"
    __table_args__ = (UniqueConstraint("invocation_id", "idempotency_key"),)

    invocation_id: Mapped[InvocationId] = mapped_column(ForeignKey(InvocationRow.id))
    idempotency_key: Mapped[str]
    agent_version_id: Mapped[AgentVersionId] = mapped_column(ForeignKey(AgentRow.id))
    decided_by: Mapped[str]


class HostContractRow(ApplicationRow):
    """A version with no row is served."""

    __tablename__ = "application_host_contracts"
    __table_args__ = (UniqueConstraint("tenant", "version"),)

    version: Mapped[str]
    state: Mapped[HostContractState]


class ErasureRow(ApplicationRow):
    __tablename__ = "application_erasures"
    __table_args__ = (UniqueConstraint("tenant", "subject"),)

    subject: Mapped[str]
