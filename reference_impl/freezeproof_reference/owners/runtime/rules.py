"""The runtime's guards and choices. None does any I/O."""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter

from pydantic import TypeAdapter, ValidationError

from freezeproof_contracts.domain.operations import CONTENT_HASH
from freezeproof_contracts.domain.records import AdmissionReceipt, HumanDecision, Judgement
from freezeproof_contracts.problems import IMMUTABLE, LEASE_LOST, WRONG_STATE
from freezeproof_contracts.runtime.bounds import review_fault
from freezeproof_contracts.runtime.operations import (
    DECISION_REQUIRED,
    INVALID_PLAN,
    RESULT_CONFLICT,
    WRONG_PAYLOAD_VERSION,
    ReportResult,
    ResumeRun,
)
from freezeproof_contracts.runtime.records import (
    ENDED,
    OUTPUT_HASH,
    BranchResult,
    FailureClass,
    InterruptState,
    PlanState,
    RunOutcome,
    RunState,
    StepState,
    Wait,
)
from freezeproof_contracts.runtime.steps import AdmitTask, StepDefinition, plan_fault
from freezeproof_contracts.values import JsonObject
from freezeproof_reference.owners.runtime.store import DispatchRow, InterruptRow, Object, PlanRow, RunRow, StepRow

OUT = (StepState.DISPATCHED, StepState.RUNNING, StepState.WAITING)
NOT_BEGUN = (StepState.PENDING, StepState.READY, StepState.DISPATCHED)

_OBJECT = TypeAdapter[Object](JsonObject)
_WAITS = {
    Wait.RECONCILIATION: RunState.WAITING_FOR_RECONCILIATION,
    Wait.APPROVAL: RunState.WAITING_FOR_APPROVAL,
    Wait.INPUT: RunState.WAITING_FOR_INPUT,
}
_ENDS = {
    FailureClass.CANCELLED: RunState.CANCELLED,
    FailureClass.INSUFFICIENT_EVIDENCE: RunState.ABSTAINED,
    FailureClass.DECLINED: RunState.ABSTAINED,
}


def require_sound_plan(steps: Sequence[StepDefinition]) -> None:
    if fault := plan_fault(steps):
        raise INVALID_PLAN(fault)


def require_reviewable(steps: Sequence[StepDefinition]) -> None:
    if fault := review_fault(steps):
        raise INVALID_PLAN(fault)


def require_draft(plan: PlanRow) -> None:
    if plan.status is not PlanState.DRAFT:
        raise IMMUTABLE(f"the plan is {plan.status}; replan instead")


def require_going_on(run: RunRow) -> None:
    if run.stop_reason or run.state in ENDED or run.state is RunState.CREATED:
        raise WRONG_STATE("the run has not begun, is stopping or has ended")


def require_own_plan(run: RunRow) -> None:
    if run.parent_run_id:
        raise WRONG_STATE("the run is a subgraph's; replan its parent instead")


def require_cancellable(run: RunRow) -> None:
    if run.stop_reason or run.state in ENDED:
        raise WRONG_STATE("the run has completed, or stopped for another reason")


def require_answerable(run: RunRow, interrupt: InterruptRow, command: ResumeRun) -> None:
    if interrupt.state is not InterruptState.OPEN:
        raise WRONG_STATE(f"the interrupt is {interrupt.state}")
    if command.expected_state not in (None, run.state):
        raise WRONG_STATE(f"the run is {run.state}")


def require_payload_version(interrupt: InterruptRow, command: ResumeRun) -> None:
    if interrupt.payload_version not in (None, command.payload_version):
        raise WRONG_PAYLOAD_VERSION(f"it takes version {interrupt.payload_version}")


def goes_ahead(decision: HumanDecision) -> bool:
    return decision.judgement in (Judgement.ACCEPT, Judgement.MODIFY)


def require_same_content(interrupt: InterruptRow, decision: HumanDecision) -> None:
    judged = CONTENT_HASH.matches(decision.content_hash or "", {"mutation": interrupt.mutation})
    if interrupt.mutation and goes_ahead(decision) and not judged:
        raise DECISION_REQUIRED("the decision must have the interrupt's content_hash")


def require_token(dispatch: DispatchRow, report: ReportResult) -> None:
    if report.fencing_token != dispatch.fencing_token:
        raise LEASE_LOST("the attempt did not begin under that token")


def require_same_result(first: BranchResult, report: ReportResult) -> None:
    same_claims = (first.input_hash, first.admission_receipt_id) == (report.input_hash, report.admission_receipt_id)
    if not (same_claims and OUTPUT_HASH.matches(first.output_hash, report)):
        raise RESULT_CONFLICT()


def is_halted(run: RunRow, step: StepRow) -> bool:
    """Whether the step run may start nothing more."""
    return run.barrier or run.stop_reason is not None or step.plan_version_id != run.active_plan_version_id


def current_attempts(run: RunRow, steps: Sequence[StepRow]) -> dict[str, StepRow]:
    """The latest attempt at each step of the active plan."""
    return {step.step: step for step in steps if step.plan_version_id == run.active_plan_version_id}


def has_joined(definition: StepDefinition, states: Mapping[str, StepState]) -> bool:
    return all(states[name] is StepState.ACCEPTED for name in definition.dependencies)


def conflict_keys(definition: StepDefinition) -> list[str]:
    """Each admission moves the version that the next must expect, so they take turns."""
    return [*definition.conflict_keys, *(["domain.admit"] if isinstance(definition.task, AdmitTask) else [])]


def held_keys(steps: Sequence[StepRow]) -> set[str]:
    return {key for step in steps if step.state in OUT for key in step.branch.conflict_keys}


def select_inputs(run: RunRow, definition: StepDefinition, current: Mapping[str, StepRow]) -> Object | None:
    """None if a selected field is not there, or the whole would nest too deeply to be sent."""
    inputs: Object = {}
    for name, selector in definition.inputs.items():
        source = (current[selector.step].output or {}) if selector.step else run.input
        if selector.field is not None and selector.field not in source:
            return None
        inputs[name] = source if selector.field is None else source[selector.field]
    return inputs if fits_the_contract(inputs) else None


def fits_the_contract(value: Object) -> bool:
    try:
        _OBJECT.validate_python(value)
    except ValidationError:
        return False
    return True


def affected_steps(plan: PlanRow, name: str) -> list[str]:
    graph = {step.name: step.dependencies for step in plan.steps}
    affected = {name}
    for each in TopologicalSorter(graph).static_order():
        if affected.intersection(graph[each]):
            affected.add(each)
    return [each for each in graph if each in affected]


def attempts_left(definition: StepDefinition, step: StepRow, default: int) -> int:
    return max(0, (definition.max_attempts or default) - step.attempt)


def backoff_seconds(step: StepRow, base: int) -> int:
    return base * min(step.attempt, 10)


def receipt_matches(receipt: AdmissionReceipt, run: RunRow, step: StepRow) -> bool:
    cause = (receipt.matter_id, receipt.run_id, receipt.plan_version_id, receipt.step_run_id)
    return cause == (run.matter_id, run.id, step.plan_version_id, step.id)


def state_of(run: RunRow, out: Sequence[StepRow]) -> RunState:
    if run.barrier and not run.stop_reason:
        return RunState.PLANNING
    if not out:
        return _ENDS.get(run.stop_reason, RunState.FAILED) if run.stop_reason else RunState.COMPLETED
    waits = {step.waits_for for step in out}
    return RunState.RUNNING if None in waits else next(state for wait, state in _WAITS.items() if wait in waits)


def outcome_of(run: RunRow, plan: PlanRow, steps: Sequence[StepRow]) -> RunOutcome:
    current = current_attempts(run, steps)
    admitted = sorted(steps, key=lambda step: step.accepted_at or step.updated_at)
    return RunOutcome(
        outputs={name: step.output for name, step in current.items() if step.output is not None},
        final_step=None if run.stop_reason else plan.steps[-1].name,
        admission_receipt_ids=[s.refs.admission_receipt_id for s in admitted if s.refs.admission_receipt_id],
        effects=[effect for step in steps for effect in step.effects],
    )
