"""The controller: all that changes a run's control state, inside one transaction under the run's lock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlalchemy.orm import joinedload

from freezeproof_contracts.runtime.assessments import StepAcceptance
from freezeproof_contracts.runtime.records import (
    ENDED,
    INPUT_HASH,
    BranchState,
    DecisionKind,
    FailureClass,
    InputVersion,
    InterruptState,
    StepRefs,
    StepState,
    Wait,
)
from freezeproof_contracts.runtime.steps import DelegatedTask, StepDefinition
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.kit.store import Condition
from freezeproof_reference.owners.runtime import assessments, formats, joins, lineage, rules
from freezeproof_reference.owners.runtime.store import (
    CheckpointRow,
    DecisionRow,
    DispatchRow,
    InterruptRow,
    PlanRow,
    RunRow,
    StepRow,
)

_IS_OUT = StepRow.state.in_(rules.OUT)


@dataclass
class Control:
    ctx: Context
    db: Unit
    run: RunRow

    @cached_property
    def plan(self) -> PlanRow:
        return self.db.get(PlanRow, self.run.active_plan_version_id)

    @property
    def stamp(self) -> datetime | None:
        """The time, for the fields that contract 1.0 lacks."""
        return self.db.now if self.ctx.speaks(V2) else None

    def steps(self, *where: Condition) -> Sequence[StepRow]:
        """Loading them all at each change would make a run's cost grow as the square of its plan."""
        chosen = self.db.select(StepRow, *where, run_id=self.run.id).options(joinedload(StepRow.dispatch))
        return self.db.session.scalars(chosen.order_by(StepRow.position)).all()

    def states(self) -> dict[str, StepState]:
        """Of the latest attempt at each step of the active plan."""
        chosen = self.db.select(StepRow, plan_version_id=self.run.active_plan_version_id).order_by(StepRow.attempt)
        rows = self.db.session.execute(chosen.with_only_columns(StepRow.step, StepRow.state))
        return {name: state for name, state in rows}  # noqa: C416 (`dict` would take a result for a mapping)

    def definition(self, step: StepRow) -> StepDefinition:
        plan = self.plan if step.plan_version_id == self.plan.id else self.db.get(PlanRow, step.plan_version_id)
        return plan.definition(step.step)


def add_attempt(db: Unit, plan: PlanRow, name: str, attempt: int, not_before: datetime) -> StepRow:
    return db.add(
        StepRow(
            run_id=plan.run_id,
            plan_version_id=plan.id,
            step=name,
            attempt=attempt,
            not_before=not_before,
            state=StepState.PENDING,
            input_versions=[],
            refs=StepRefs(),
            effects=[],
        )
    )


def add_first_attempts(db: Unit, plan: PlanRow) -> None:
    for definition in plan.steps:
        add_attempt(db, plan, definition.name, 1, db.now)


def advance(c: Control) -> None:
    """Send out what is ready, work out the run's state, and write a checkpoint. Every change ends with this."""
    if not c.run.stop_reason and not formats.can_resume(c.ctx, c.db, c.run):
        stop(c, FailureClass.INCOMPATIBLE_BUILD)
    c.run.checkpoints += 1
    if not c.run.barrier and not c.run.stop_reason:
        dispatch_ready(c)
    if c.run.parent_run_id and c.run.barrier and not c.run.stop_reason:
        stop(c, FailureClass.BROKEN_ASSUMPTION)  # Only its parent can be replanned.
    out = c.steps(_IS_OUT)
    for step in out:
        if step.state is StepState.DISPATCHED:
            wake(c, step)  # Its turn may have come.
    c.run.state = rules.state_of(c.run, out)
    if c.run.state in ENDED:
        c.run.outcome = rules.outcome_of(c.run, c.plan, c.steps())
        c.run.ended_at = c.stamp
        if c.run.parent_step_run_id:
            wake(c, c.db.get(StepRow, c.run.parent_step_run_id))
    write_checkpoint(c, out)


def wake(c: Control, step: StepRow) -> None:
    """A step run whose worker is in the middle of a turn is left to that worker."""
    if step.state in rules.OUT and step.branch.parked_at_fence == step.branch.fence:
        step.branch.due_at = c.db.now


def write_checkpoint(c: Control, out: Sequence[StepRow]) -> None:
    nodes = sorted({formats.node_for(c.ctx, c.definition(step).task.type) for step in out})
    checkpoint = c.db.add(
        CheckpointRow(
            run_id=c.run.id,
            number=c.run.checkpoints,
            plan_version_id=c.run.active_plan_version_id,
            state=c.run.state,
            pending_writes=[step.id for step in out],
            nodes=nodes if c.ctx.speaks(V2) else None,
        )
    )
    checkpoint.schema_version = c.run.schema_version


def dispatch_ready(c: Control) -> None:
    states = c.states()
    ready = [
        definition
        for definition in c.plan.steps
        if states[definition.name] in (StepState.PENDING, StepState.READY) and joins.is_met(definition, states)
    ]
    if not ready:
        return
    needed = {name for definition in ready for name in (definition.name, *definition.dependencies)}
    steps = c.steps(StepRow.step.in_(needed) | _IS_OUT)
    current, held = rules.current_attempts(c.run, steps), rules.held_keys(steps)
    for definition in ready:
        if c.run.barrier:
            return
        current[definition.name].state = StepState.READY
        if held.isdisjoint(keys := rules.conflict_keys(definition)):
            held.update(keys)
            dispatch(c, definition, current, [each.name for each in ready])


def dispatch(c: Control, definition: StepDefinition, current: Mapping[str, StepRow], snapshot: list[str]) -> None:
    step = current[definition.name]
    if definition.join_policy:
        step.left_out = left_out(c, definition, current)
        definition = joins.without(definition, step.left_out)
    inputs = rules.select_inputs(c.run, definition, current)
    if inputs is None:
        require_replan(c, step, "an input that it selects is missing, or nests too deeply")
        return
    step.state, step.inputs = StepState.DISPATCHED, inputs
    step.input_hash = c.ctx.hash(INPUT_HASH, {"inputs": inputs})
    step.input_versions = input_versions(definition, current)
    if c.ctx.speaks(V2):
        step.sources = lineage.sources_of(c.run, c.plan, definition, current)
    step.dispatch = c.db.add(
        DispatchRow(
            step_run_id=step.id,
            plan_version_id=step.plan_version_id,
            group=c.run.checkpoints,
            ready_snapshot=snapshot,
            conflict_keys=rules.conflict_keys(definition),
            branch=step.step,
            state=BranchState.IN_FLIGHT,
            differences=[],
            due_at=max(c.db.now, step.not_before),
        )
    )


def left_out(c: Control, definition: StepDefinition, current: Mapping[str, StepRow]) -> list[str]:
    step = current[definition.name]
    if step.attempt > 1:
        first = c.db.find(StepRow, plan_version_id=step.plan_version_id, step=step.step, attempt=1)
        return list(first.left_out or []) if first else []
    return [name for name in definition.dependencies if current[name].state is not StepState.ACCEPTED]


def input_versions(definition: StepDefinition, current: Mapping[str, StepRow]) -> list[InputVersion]:
    used = [current[name] for name in definition.dependencies]
    return [InputVersion(step=each.step, step_run_id=each.id, output_hash=each.output_hash or "") for each in used]


def end_step(
    c: Control, step: StepRow, state: StepState, failure: FailureClass | None = None, detail: str | None = None
) -> None:
    step.state, step.waits_for, step.failure_class, step.detail = state, None, failure, detail
    step.ended_at = c.stamp
    if step.dispatch:
        step.dispatch.due_at = None
        if step.dispatch.state in (BranchState.IN_FLIGHT, BranchState.ARRIVED):
            step.dispatch.state = BranchState.CLOSED
    assess(c, step)


def assess(c: Control, step: StepRow) -> None:
    """Every attempt that went out is evaluated in the commit that ends it, or that asks for its confirmation."""
    if not c.ctx.speaks(V2) or not step.dispatch:
        return
    to_confirm = step.waits_for is Wait.INPUT and step.branch.result is not None
    if (to_confirm or step.state not in rules.OUT) and not step.evaluation:
        step.evaluation = assessments.evaluate(c.definition(step), step)
    conclude(c, step)


def conclude(c: Control, step: StepRow) -> None:
    if step.evaluation and step.state not in rules.OUT:
        step.acceptance = StepAcceptance(
            accepted=step.state is StepState.ACCEPTED,
            policy=c.definition(step).acceptance,
            evaluation_id=step.evaluation.id,
            decided_at=c.db.now,
        )


def decide(c: Control, step: StepRow, kind: DecisionKind, **reasons: Any) -> None:
    if not c.db.find(DecisionRow, step_run_id=step.id, kind=kind):
        c.db.add(DecisionRow(**{"affected_steps": [], **reasons}, step_run_id=step.id, kind=kind))


def require_replan(c: Control, step: StepRow, assumption: str) -> None:
    end_step(c, step, StepState.REPLAN_REQUIRED, FailureClass.BROKEN_ASSUMPTION, assumption)
    decide(
        c,
        step,
        DecisionKind.REPLAN,
        failure_class=FailureClass.BROKEN_ASSUMPTION,
        broken_assumption=assumption,
        affected_steps=rules.affected_steps(c.plan, step.step),
    )
    raise_barrier(c)


def raise_barrier(c: Control) -> None:
    c.run.barrier = True
    halt_steps(c)


def stop(c: Control, reason: FailureClass) -> None:
    c.run.stop_reason = reason
    halt_steps(c)
    c.run.due_at = c.db.now if any(step.state in rules.OUT for step in c.steps()) else None


def halt_steps(c: Control) -> None:
    """Withdraw what has not begun. A call that is in flight is left to its worker, which must record how it ends."""
    asked = set()
    for interrupt in c.db.all(InterruptRow, run_id=c.run.id, state=InterruptState.OPEN):
        interrupt.state = InterruptState.WITHDRAWN
        asked.add(interrupt.step_run_id)
    for step in c.steps():
        is_idle = step.state in rules.NOT_BEGUN and not step.refs.action_id  # A worker must cancel what it prepared.
        if is_idle or step.id in asked or awaits_outside_worker(c, step):
            end_step(c, step, StepState.WITHDRAWN)
        else:
            wake(c, step)
    cancel_children(c)


def cancel_children(c: Control) -> None:
    for child in c.db.all(RunRow, parent_run_id=c.run.id, stop_reason=None):
        if child.state not in ENDED:
            below = Control(c.ctx, c.db, child)
            stop(below, FailureClass.CANCELLED)
            advance(below)


def awaits_outside_worker(c: Control, step: StepRow) -> bool:
    if step.state is not StepState.RUNNING or step.branch.result:
        return False
    return isinstance(c.definition(step).task, DelegatedTask)
