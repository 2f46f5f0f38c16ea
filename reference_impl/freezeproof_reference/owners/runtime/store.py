"""The runtime's tables. Every write to a run's rows is made under the lock named by the run's `root_id`."""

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
from freezeproof_contracts.runtime.assessments import ActionEvaluation, Reflection, StepAcceptance
from freezeproof_contracts.runtime.graphs import Persistence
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
    Redaction,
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
    ended_at: Mapped[datetime | None]
    parent_run_id: Mapped[RunId | None] = mapped_column(index=True)
    parent_step_run_id: Mapped[StepRunId | None] = mapped_column(unique=True, index=True)
    subgraph_version_id: Mapped[str | None]
    redacted: Mapped[Redaction | None]

    @property
    def root_id(self) -> str:
        """A run shares its lock and its sources with the runs of its subgraphs."""
        return str(self.parent_run_id or self.id)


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
    activated_at: Mapped[datetime | None]
    superseded_at: Mapped[datetime | None]
    planner_role: Mapped[str | None]
    planner_step_run_id: Mapped[StepRunId | None]
    sources: Mapped[list[VersionId] | None] = json_of(list[str])  # Of the step run that made it, for each of its own.
    redacted: Mapped[Redaction | None]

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
    next_step_run_id: Mapped[StepRunId | None]
    still_holds: Mapped[list[Premise] | None] = json_of(list[Premise])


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
    left_out: Mapped[list[str] | None] = json_of(list[str])
    started_at: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]
    evaluation: Mapped[ActionEvaluation | None] = json_of(ActionEvaluation)
    reflection: Mapped[Reflection | None] = json_of(Reflection)
    acceptance: Mapped[StepAcceptance | None] = json_of(StepAcceptance)
    redacted: Mapped[Redaction | None]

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
    payload_version: Mapped[int | None]
    redacted: Mapped[Redaction | None]


class CheckpointRow(RuntimeRow, Listed):
    __tablename__ = "runtime_checkpoints"
    listed_by = ("run_id",)
    __table_args__ = (UniqueConstraint("run_id", "number"),)

    run_id: Mapped[RunId] = mapped_column(ForeignKey(RunRow.id))
    number: Mapped[int]
    plan_version_id: Mapped[PlanVersionId] = mapped_column(ForeignKey(PlanRow.id))
    state: Mapped[RunState]
    pending_writes: Mapped[list[str]] = json_of(list[str])
    nodes: Mapped[list[str] | None] = json_of(list[str])


class SubgraphRow(RuntimeRow, Listed):
    __tablename__ = "runtime_subgraphs"
    listed_by = ("tenant", "name")
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"), UniqueConstraint("tenant", "name", "number"))

    idempotency_key: Mapped[str]
    command_hash: Mapped[str]
    name: Mapped[str]
    number: Mapped[int]
    steps: Mapped[list[StepDefinition]] = json_of(list[StepDefinition])
    persistence: Mapped[Persistence]


class SourceRow(RuntimeRow):
    """A version on which a run, or a child of it, draws. A seal or a purge finds the run by it."""

    __tablename__ = "runtime_sources"
    __table_args__ = (UniqueConstraint("run_id", "subject"), Index(None, "tenant", "subject"))

    run_id: Mapped[RunId] = mapped_column(ForeignKey(RunRow.id))
    subject: Mapped[str]


class TombstoneRow(RuntimeRow):
    """A subject that was erased, whose text is never stored again."""

    __tablename__ = "runtime_tombstones"
    __table_args__ = (UniqueConstraint("tenant", "subject"),)

    subject: Mapped[str]
