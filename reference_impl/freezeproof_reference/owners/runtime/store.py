"""The runtime's tables. Every write to a run's rows is made under the lock named by the run's id."""

from datetime import datetime

from pydantic import JsonValue
from sqlalchemy import CheckConstraint, ForeignKey, Index, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from freezeproof_contracts.domain.operations import Write
from freezeproof_contracts.ids import (
    AuthorizationId,
    BudgetId,
    InvocationId,
    MatterId,
    PlanVersionId,
    RunId,
    StepRunId,
    VersionId,
)
from freezeproof_contracts.runtime.records import (
    AnswerPolicy,
    BranchResult,
    BranchState,
    ControllerLease,
    DecisionKind,
    EffectReport,
    FailureClass,
    InputVersion,
    InterruptState,
    PlanState,
    Premise,
    Resume,
    RunOutcome,
    RunState,
    StepRefs,
    StepState,
    Wait,
)
from freezeproof_contracts.runtime.steps import StepDefinition
from freezeproof_reference.kit import Listed, Row, Scheduled, json_of, owner_metadata

Object = dict[str, JsonValue]


class RuntimeRow(Row):
    __abstract__ = True
    metadata = owner_metadata()


class RunRow(RuntimeRow, Scheduled, Listed):
    """Due while it has no budget, and again when its calls in flight must be told that it is stopping."""

    __tablename__ = "runtime_runs"
    listed_by = ("tenant", "matter_id", "invocation_id")
    __table_args__ = (
        UniqueConstraint("tenant", "principal", "idempotency_key"),
        Index(None, "tenant", "state"),
    )

    idempotency_key: Mapped[str]
    command_hash: Mapped[str]
    matter_id: Mapped[MatterId]
    invocation_id: Mapped[InvocationId | None]
    agent_version_id: Mapped[str | None]
    document_version_ids: Mapped[list[VersionId]] = json_of(list[str])
    input: Mapped[Object] = json_of(Object)
    state: Mapped[RunState]
    active_plan_version_id: Mapped[PlanVersionId]
    barrier: Mapped[bool] = mapped_column(default=False)
    checkpoints: Mapped[int] = mapped_column(default=0)
    budget_limit: Mapped[str]
    budget_id: Mapped[BudgetId | None]
    answer_policy: Mapped[AnswerPolicy]
    principal: Mapped[str]
    authorization_id: Mapped[AuthorizationId]
    security_epoch: Mapped[int]
    trace_id: Mapped[str]
    stop_reason: Mapped[FailureClass | None]
    outcome: Mapped[RunOutcome | None] = json_of(RunOutcome)


class PlanRow(RuntimeRow, Listed):
    __tablename__ = "runtime_plans"
    listed_by = ("run_id",)
    __table_args__ = (UniqueConstraint("run_id", "number"), UniqueConstraint("run_id", "idempotency_key"))

    run_id: Mapped[RunId] = mapped_column(ForeignKey(RunRow.id))
    idempotency_key: Mapped[str | None]
    command_hash: Mapped[str | None]
    number: Mapped[int]
    status: Mapped[PlanState]
    planner_attempt: Mapped[int] = mapped_column(default=1)
    steps: Mapped[list[StepDefinition]] = json_of(list[StepDefinition], remembered=True)
    plan_hash: Mapped[str]
    previous_version_id: Mapped[PlanVersionId | None] = mapped_column(Text, ForeignKey("runtime_plans.id"))
    reason: Mapped[str | None]
    document_version_ids: Mapped[list[VersionId]] = json_of(list[str])
    expected_domain_version: Mapped[int]

    def definition(self, name: str) -> StepDefinition:
        return next(step for step in self.steps if step.name == name)


class DispatchRow(RuntimeRow, Scheduled):
    """Due whenever its attempt needs a turn from a worker."""

    __tablename__ = "runtime_dispatches"

    step_run_id: Mapped[StepRunId] = mapped_column(ForeignKey("runtime_step_runs.id"), unique=True)
    plan_version_id: Mapped[PlanVersionId] = mapped_column(ForeignKey(PlanRow.id))
    group: Mapped[int]
    ready_snapshot: Mapped[list[str]] = json_of(list[str])
    conflict_keys: Mapped[list[str]] = json_of(list[str])
    branch: Mapped[str]
    fencing_token: Mapped[int | None]
    begun_at: Mapped[datetime | None]
    parked_at_fence: Mapped[int | None]  # While this is the fence, no worker is in the middle of a turn.
    state: Mapped[BranchState]
    result: Mapped[BranchResult | None] = json_of(BranchResult)
    differences: Mapped[list[Premise]] = json_of(list[Premise])

    @property
    def lease(self) -> ControllerLease | None:
        if self.worker is None:
            return None
        return ControllerLease(holder=self.worker, fencing_token=self.fence, expires_at=self.due_at)


class DecisionRow(RuntimeRow):
    __tablename__ = "runtime_decisions"
    __table_args__ = (UniqueConstraint("step_run_id", "kind"),)

    step_run_id: Mapped[StepRunId] = mapped_column(ForeignKey("runtime_step_runs.id"))
    kind: Mapped[DecisionKind]
    failure_class: Mapped[FailureClass | None]
    budget_left: Mapped[str | None]
    attempts_left: Mapped[int | None]
    backoff_seconds: Mapped[int | None]
    broken_assumption: Mapped[str | None]
    affected_steps: Mapped[list[str]] = json_of(list[str])
    action_id: Mapped[str | None]


class StepRow(RuntimeRow, Listed):
    __tablename__ = "runtime_step_runs"
    listed_by = ("run_id",)
    __table_args__ = (
        UniqueConstraint("plan_version_id", "step", "attempt"),
        CheckConstraint("attempt >= 1", name="counted_from_one"),
    )

    run_id: Mapped[RunId] = mapped_column(ForeignKey(RunRow.id))
    plan_version_id: Mapped[PlanVersionId] = mapped_column(ForeignKey(PlanRow.id))
    step: Mapped[str]
    attempt: Mapped[int]
    not_before: Mapped[datetime]
    state: Mapped[StepState]
    waits_for: Mapped[Wait | None]
    inputs: Mapped[Object | None] = json_of(Object)
    input_hash: Mapped[str | None]
    input_versions: Mapped[list[InputVersion]] = json_of(list[InputVersion])
    refs: Mapped[StepRefs] = json_of(StepRefs)
    effects: Mapped[list[EffectReport]] = json_of(list[EffectReport])
    output: Mapped[Object | None] = json_of(Object)
    output_hash: Mapped[str | None]
    accepted_at: Mapped[datetime | None]
    failure_class: Mapped[FailureClass | None]
    detail: Mapped[str | None]
    sources: Mapped[list[VersionId] | None] = json_of(list[str])

    dispatch: Mapped[DispatchRow | None] = relationship()
    decisions: Mapped[list[DecisionRow]] = relationship(order_by=DecisionRow.position, viewonly=True)

    @property
    def branch(self) -> DispatchRow:
        assert self.dispatch, "only a step run that was dispatched has a branch"
        return self.dispatch


class InterruptRow(RuntimeRow, Listed):
    __tablename__ = "runtime_interrupts"
    listed_by = ("run_id",)
    __table_args__ = (UniqueConstraint("run_id", "resume_key"),)

    run_id: Mapped[RunId] = mapped_column(ForeignKey(RunRow.id))
    step_run_id: Mapped[StepRunId] = mapped_column(ForeignKey(StepRow.id), unique=True)
    step: Mapped[str]
    state: Mapped[InterruptState]
    prompt: Mapped[str]
    subject: Mapped[Object] = json_of(Object)
    proposal: Mapped[str | None]
    resume_key: Mapped[str | None]
    resume_hash: Mapped[str | None]
    resume: Mapped[Resume | None] = json_of(Resume)
    mutation: Mapped[Write | None] = json_of(Write)
    content_hash: Mapped[str | None]


class CheckpointRow(RuntimeRow, Listed):
    __tablename__ = "runtime_checkpoints"
    listed_by = ("run_id",)
    __table_args__ = (UniqueConstraint("run_id", "number"),)

    run_id: Mapped[RunId] = mapped_column(ForeignKey(RunRow.id))
    number: Mapped[int]
    plan_version_id: Mapped[PlanVersionId] = mapped_column(ForeignKey(PlanRow.id))
    state: Mapped[RunState]
    pending_writes: Mapped[list[str]] = json_of(list[str])
