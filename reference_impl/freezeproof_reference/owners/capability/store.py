"""Capability's tables."""

from datetime import datetime

from pydantic import JsonValue
from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from freezeproof_contracts.capability.definition import Definition
from freezeproof_contracts.capability.records import (
    Advice,
    Aspect,
    BindingState,
    CapabilityRequirement,
    CaseResult,
    Child,
    ChildKind,
    EligibilityReason,
    EligibilityState,
    Evidence,
    Failure,
    InvocationState,
    ProviderType,
    VersionState,
)
from freezeproof_contracts.domain.operations import Citation
from freezeproof_contracts.ids import (
    ActionId,
    AuthorizationId,
    BindingId,
    BudgetId,
    CapabilityInvocationId,
    CapabilityVersionId,
    EgressDecisionId,
    EligibilityId,
    MatterId,
    ModelRequestId,
    PlanVersionId,
    RunId,
    StepRunId,
    VersionId,
)
from freezeproof_contracts.world.providers import Ask
from freezeproof_reference.kit import Listed, Row, Scheduled, json_of, owner_metadata

REGISTRY = "registry"
"""The lock of every write to a tenant's versions, bindings and decisions. They are few, and depend on each other."""

INTAKE = "intake"
"""One lock for a tenant's new invocations and erasures. The backlog is counted under it."""

OPEN = (InvocationState.CREATED, InvocationState.RUNNING)


class CapabilityRow(Row):
    __abstract__ = True
    metadata = owner_metadata()


class VersionRow(CapabilityRow, Listed):
    __tablename__ = "capability_versions"
    listed_by = ("capability",)
    __table_args__ = (
        UniqueConstraint("tenant", "capability", "idempotency_key"),
        UniqueConstraint("tenant", "capability", "number"),
        Index(
            "ix_capability_versions_one_active",
            "tenant",
            "capability",
            unique=True,
            sqlite_where=text("state = 'active'"),
            postgresql_where=text("state = 'active'"),
        ),
    )

    idempotency_key: Mapped[str]
    command_hash: Mapped[str]
    capability: Mapped[str]
    number: Mapped[int]
    definition: Mapped[Definition] = json_of(Definition)
    input_schema_hash: Mapped[str]
    output_schema_hash: Mapped[str]
    state: Mapped[VersionState]


class BindingRow(CapabilityRow, Listed):
    __tablename__ = "capability_bindings"
    listed_by = ("version_id",)
    __table_args__ = (UniqueConstraint("version_id", "idempotency_key"),)

    idempotency_key: Mapped[str]
    command_hash: Mapped[str]
    version_id: Mapped[CapabilityVersionId] = mapped_column(ForeignKey(VersionRow.id))
    provider: Mapped[str]
    provider_type: Mapped[ProviderType]
    provider_version: Mapped[str]
    skills: Mapped[list[str]] = json_of(list[str])
    config: Mapped[dict[str, JsonValue]] = json_of(dict[str, JsonValue])
    config_version: Mapped[str]
    conformance_profile: Mapped[str]
    supersedes_id: Mapped[BindingId | None] = mapped_column(ForeignKey("capability_bindings.id"), unique=True)
    superseded: Mapped[bool]
    state: Mapped[BindingState]
    conformance_result_id: Mapped[str | None]
    config_hash: Mapped[str | None]
    region: Mapped[str | None]
    processing_class: Mapped[str | None]
    retired_at: Mapped[datetime | None]

    version: Mapped[VersionRow] = relationship(lazy="joined", innerjoin=True)


class ConformanceRow(CapabilityRow):
    __tablename__ = "capability_conformance_results"
    __table_args__ = (UniqueConstraint("binding_id", "idempotency_key"),)

    idempotency_key: Mapped[str]
    binding_id: Mapped[BindingId] = mapped_column(ForeignKey(BindingRow.id))
    suite_version: Mapped[str]
    aspects: Mapped[dict[Aspect, bool]] = json_of(dict[Aspect, bool])
    cases: Mapped[list[CaseResult]] = json_of(list[CaseResult])
    passed: Mapped[bool]


class EligibilityRow(CapabilityRow, Listed):
    __tablename__ = "capability_eligibilities"
    listed_by = ("version_id",)
    __table_args__ = (
        UniqueConstraint("binding_id", "idempotency_key"),
        CheckConstraint("outcome <> 'eligible' OR conformance_result_id IS NOT NULL", name="rests_on_conformance"),
    )

    idempotency_key: Mapped[str]
    command_hash: Mapped[str]
    version_id: Mapped[CapabilityVersionId] = mapped_column(ForeignKey(VersionRow.id))
    binding_id: Mapped[BindingId] = mapped_column(ForeignKey(BindingRow.id))
    environment: Mapped[str]
    task_class: Mapped[str]
    quality_floor: Mapped[int]
    conformance_result_id: Mapped[str | None] = mapped_column(ForeignKey(ConformanceRow.id))
    release_evidence_id: Mapped[str | None]
    regression_at: Mapped[datetime | None]
    """When evaluation made the failing evidence, if this decision saw one."""
    decided_by: Mapped[str]
    security_epoch: Mapped[int]
    outcome: Mapped[EligibilityState]
    reason: Mapped[EligibilityReason]
    expires_at: Mapped[datetime]
    state: Mapped[EligibilityState]
    policy_version_id: Mapped[str | None]
    qualification_id: Mapped[str | None]


class ChildRow(CapabilityRow):
    """Stored before the call is made. Its id is the call's key, so no crash makes the call twice."""

    __tablename__ = "capability_children"
    __table_args__ = (UniqueConstraint("invocation_id", "number"),)

    invocation_id: Mapped[CapabilityInvocationId] = mapped_column(ForeignKey("capability_invocations.id"))
    number: Mapped[int]
    kind: Mapped[ChildKind]
    ask: Mapped[Ask] = json_of(Ask)
    model_request_id: Mapped[ModelRequestId | None]
    action_id: Mapped[ActionId | None]
    result: Mapped[str | None]
    labelled: Mapped[bool | None]
    """Whether its call has the fields of contract 2.0. It is fixed, so that a repeat is the same input."""


class OutputRow(CapabilityRow):
    __tablename__ = "capability_outputs"

    invocation_id: Mapped[CapabilityInvocationId] = mapped_column(ForeignKey("capability_invocations.id"), unique=True)
    output_schema_hash: Mapped[str]
    payload: Mapped[dict[str, JsonValue]] = json_of(dict[str, JsonValue])
    payload_hash: Mapped[str]
    text: Mapped[str]
    citations: Mapped[list[Citation]] = json_of(list[Citation])
    confidence: Mapped[int | None]
    insufficiency: Mapped[str | None]
    children: Mapped[list[Child]] = json_of(list[Child])
    withheld: Mapped[bool | None]

    standing = "proposal"


class InvocationRow(Scheduled, CapabilityRow, Listed):
    """Work is due while it is open, and after that until a child that it left unfinished has been stopped."""

    __tablename__ = "capability_invocations"
    listed_by = ("tenant", "run_id")
    __table_args__ = (
        UniqueConstraint("tenant", "idempotency_key"),
        Index(None, "tenant", "state"),
        CheckConstraint(
            "(failure IS NOT NULL) = (state IN ('provider_failure', 'semantic_failure'))", name="failure_has_a_cause"
        ),
    )

    idempotency_key: Mapped[str]
    input_hash: Mapped[str]
    matter_id: Mapped[MatterId]
    requirement: Mapped[CapabilityRequirement] = json_of(CapabilityRequirement)
    version_id: Mapped[CapabilityVersionId] = mapped_column(ForeignKey(VersionRow.id))
    binding_id: Mapped[BindingId] = mapped_column(ForeignKey(BindingRow.id))
    eligibility_id: Mapped[EligibilityId] = mapped_column(ForeignKey(EligibilityRow.id))
    provider: Mapped[str]
    provider_version: Mapped[str]
    input: Mapped[dict[str, JsonValue]] = json_of(dict[str, JsonValue])
    evidence: Mapped[list[Evidence]] = json_of(list[Evidence])
    run_id: Mapped[RunId | None]
    plan_version_id: Mapped[PlanVersionId | None]
    step_run_id: Mapped[StepRunId | None]
    principal: Mapped[str]
    authorization_id: Mapped[AuthorizationId]
    security_epoch: Mapped[int]
    deadline: Mapped[datetime | None]
    budget_id: Mapped[BudgetId | None]
    failed_attempts: Mapped[int]
    state: Mapped[InvocationState]
    failure: Mapped[Failure | None]
    detail: Mapped[str]
    advice: Mapped[Advice]
    sources: Mapped[list[VersionId] | None] = json_of(list[VersionId])
    egress_decision_id: Mapped[EgressDecisionId | None]
    fallback_for: Mapped[CapabilityInvocationId | None]
    completed_at: Mapped[datetime | None]
    withheld: Mapped[bool | None]
    """True once its text is erased."""

    binding: Mapped[BindingRow] = relationship(lazy="selectin")
    children: Mapped[list[ChildRow]] = relationship(lazy="selectin", order_by=ChildRow.number)
    output: Mapped[OutputRow | None] = relationship(lazy="selectin")

    @property
    def definition(self) -> Definition:
        return self.binding.version.definition

    @property
    def unfinished_child(self) -> ChildRow | None:
        return next((child for child in self.children if child.result is None), None)


class ErasureRow(CapabilityRow):
    """A subject whose text may never be stored again."""

    __tablename__ = "capability_erasures"
    __table_args__ = (UniqueConstraint("tenant", "subject"),)

    subject: Mapped[str]
