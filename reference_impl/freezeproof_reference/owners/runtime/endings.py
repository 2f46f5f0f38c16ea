"""What each ending of a turn does to the step run, and to its run."""

from datetime import timedelta

from freezeproof_contracts.runtime.records import (
    ENDED,
    OUTPUT_HASH,
    BranchResult,
    BranchState,
    DecisionKind,
    FailureClass,
    InterruptState,
    Premise,
    StepState,
    Wait,
)
from freezeproof_contracts.runtime.steps import Acceptance
from freezeproof_contracts.versions import V2
from freezeproof_reference.owners.runtime import control, joins, planning, reviews, rules, subgraphs
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import InterruptRow, Object, RunRow, StepRow
from freezeproof_reference.owners.runtime.turns import Ask, Descend, Ending, Output, Pause, Setback

_STALE = {Premise.CAUSE, Premise.PLAN, Premise.INPUT}


def apply(c: Control, step: StepRow, ending: Ending) -> None:
    match ending:
        case Output():
            arrive(c, step, ending)
        case Pause():
            pause(c, step, ending)
        case Setback() if ending.output is not None and plan_difference(c, step):
            arrive(c, step, Output(ending.output))
        case Setback():
            set_back(c, step, ending)
        case Ask():
            ask(c, step, ending)
        case Descend():
            descend(c, step)
        case _:
            control.end_step(c, step, StepState.WITHDRAWN)


def result_of(c: Control, step: StepRow, output: Object) -> BranchResult:
    return BranchResult(
        output=output,
        output_hash=c.ctx.hash(OUTPUT_HASH, {"output": output}),
        input_hash=step.input_hash or "",
        admission_receipt_id=step.refs.admission_receipt_id,
    )


def arrive(c: Control, step: StepRow, arrived: Output) -> None:
    branch, acceptance = step.branch, c.definition(step).acceptance
    branch.result = branch.result or result_of(c, step, arrived.output)
    branch.state = BranchState.ARRIVED
    if differences := [*plan_difference(c, step), *arrived.differences]:
        branch.state = BranchState.REJECTED_STALE if _STALE.intersection(differences) else BranchState.REEVALUATE
        detail = f"its result came after a change of {', '.join(differences)}"
        set_back(c, step, Setback(FailureClass.BROKEN_ASSUMPTION, detail, differences))
    elif lacks_receipt(acceptance, step, arrived):
        set_back(c, step, Setback(FailureClass.NO_RECEIPT, "the domain holds no such receipt for this step run"))
    elif acceptance is Acceptance.CONFIRMATION:
        ask(c, step, Ask(f"Confirm the result of {step.step}.", arrived.output))
    elif arrived.planned and rules.is_halted(c.run, step):
        control.end_step(c, step, StepState.WITHDRAWN)
    else:
        accept(c, step)
        if arrived.planned:
            planning.adopt(c, step, arrived.planned)


def plan_difference(c: Control, step: StepRow) -> list[Premise]:
    """The one premise that the runtime owns, so it is judged under the lock."""
    return [] if step.plan_version_id == c.run.active_plan_version_id else [Premise.PLAN]


def lacks_receipt(acceptance: Acceptance, step: StepRow, arrived: Output) -> bool:
    needed = acceptance is Acceptance.ADMISSION or arrived.claimed_receipt_id is not None
    return needed and step.refs.admission_receipt_id is None


def accept(c: Control, step: StepRow) -> None:
    result = step.branch.result
    assert result, "only a result can be accepted"
    step.branch.state = BranchState.ACCEPTED
    control.end_step(c, step, StepState.ACCEPTED)
    step.output, step.output_hash, step.accepted_at = result.output, result.output_hash, c.db.now


def pause(c: Control, step: StepRow, paused: Pause) -> None:
    step.branch.due_at, step.branch.parked_at_fence = paused.until, step.branch.fence
    if paused.waits_for:
        step.state, step.waits_for = StepState.WAITING, paused.waits_for
    if paused.waits_for is Wait.RECONCILIATION:
        control.decide(c, step, DecisionKind.RECONCILE, action_id=paused.action_id)


def ask(c: Control, step: StepRow, question: Ask) -> None:
    if rules.is_halted(c.run, step):
        control.end_step(c, step, StepState.WITHDRAWN)
        return
    pause(c, step, Pause(None, Wait.INPUT))
    c.db.add(
        InterruptRow(
            run_id=step.run_id,
            step_run_id=step.id,
            step=step.step,
            state=InterruptState.OPEN,
            prompt=question.prompt,
            subject=question.subject,
            proposal=question.proposal,
            payload_version=question.payload_version,
            **(reviews.content_for(c, step) if question.proposal else {}),
        )
    )


def descend(c: Control, step: StepRow) -> None:
    child = c.db.find(RunRow, parent_step_run_id=step.id)
    if child is None and rules.is_halted(c.run, step):
        control.end_step(c, step, StepState.WITHDRAWN)
    elif child := child or subgraphs.start_child(c, step):
        step.refs = step.refs.model_copy(update={"subgraph_run_id": child.id})
        pause(c, step, Pause(c.db.now if child.state in ENDED else None))
    else:
        fail(c, step, FailureClass.REFUSED, "its inputs and memory nest too deeply")


def set_back(c: Control, step: StepRow, setback: Setback) -> None:
    step.branch.differences = setback.differences
    if setback.output is not None:
        step.branch.result = step.branch.result or result_of(c, step, setback.output)
    if rules.is_halted(c.run, step):
        control.end_step(c, step, StepState.WITHDRAWN, setback.failure, setback.detail)
    elif setback.failure is FailureClass.BROKEN_ASSUMPTION:
        control.require_replan(c, step, setback.detail)
    elif setback.failure is FailureClass.PASSING_FAULT:
        retry(c, step, setback)
    else:
        fail(c, step, setback.failure, setback.detail)


def retry(c: Control, step: StepRow, setback: Setback) -> None:
    left = rules.attempts_left(c.definition(step), step, c.ctx.limits.max_attempts)
    if not left:
        fail(c, step, FailureClass.ATTEMPTS_EXHAUSTED, setback.detail)
        return
    backoff = rules.backoff_seconds(step, c.ctx.limits.retry_seconds)
    control.end_step(c, step, StepState.RETRYABLE, setback.failure, setback.detail)
    again = control.add_attempt(c.db, c.plan, step.step, step.attempt + 1, c.db.now + timedelta(seconds=backoff))
    held = [Premise.PLAN, Premise.INPUT, Premise.DOCUMENT]
    control.decide(
        c,
        step,
        DecisionKind.RETRY,
        failure_class=setback.failure,
        budget_left=setback.budget_left,
        attempts_left=left,
        backoff_seconds=backoff,
        **({"next_step_run_id": again.id, "still_holds": held} if c.ctx.speaks(V2) else {}),
    )


def fail(c: Control, step: StepRow, failure: FailureClass, detail: str) -> None:
    control.end_step(c, step, StepState.FAILED, failure, detail)
    if not joins.goes_on_without(c.plan.steps, c.states(), step.step, failure):
        control.stop(c, failure)
