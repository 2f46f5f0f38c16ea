"""A step that invokes a capability."""

from pydantic_core import to_jsonable_python

from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.records import (
    Advice,
    CapabilityInvocation,
    CapabilityOutput,
    CapabilityRequirement,
    Evidence,
    Failure,
    InvocationState,
)
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.runtime.records import FailureClass, Premise
from freezeproof_contracts.runtime.steps import CapabilityTask
from freezeproof_contracts.values import Shape
from freezeproof_contracts.versions import V2
from freezeproof_reference.owners.runtime import turn_taking
from freezeproof_reference.owners.runtime.tasks import model, refusals, tool
from freezeproof_reference.owners.runtime.turns import (
    Dropped,
    Ending,
    Output,
    Pause,
    Setback,
    Turn,
    broken,
    poll_later,
    step_key,
)


class _Retrieved(Shape):
    candidates: list[Evidence] = []


def prepare(turn: Turn) -> None:
    if turn.ctx.speaks(V2):
        turn.keys = turn_taking.keys_of_tools(turn.ctx, turn.definition.tools)


def perform(turn: Turn) -> Ending:
    task, inputs = turn.definition.task, dict(turn.inputs)
    assert isinstance(task, CapabilityTask)
    evidence = _Retrieved.model_validate(inputs.pop("evidence", {})).candidates
    turn.note(generation_id=next((each.generation_id for each in evidence), None))
    invocation = turn.ctx.call(
        capability.invoke(
            idempotency_key=step_key(turn),
            requirement=requirement_of(task),
            matter_id=turn.run.matter_id,
            input={**task.input, **inputs},
            evidence=evidence,
            run_id=turn.run.id,
            plan_version_id=turn.plan.id,
            step_run_id=turn.step.id,
            budget_id=turn.budget_id,
            sources=turn.labels,
        )
    )
    if waiting := take_stock(turn, invocation):
        return waiting
    if invocation.advice in (Advice.WAIT, Advice.RECONCILE):
        return poll_later(turn)
    if invocation.advice is Advice.USE and invocation.output:
        return output_of(turn, invocation, invocation.output)
    return setback_for(invocation)


def recover(turn: Turn) -> Ending:
    """If the repeat is refused, what the first call did must still be accounted for."""
    try:
        return perform(turn)
    except Refusal as refusal:
        setback = refusals.setback_for(refusal)
    ending = abandon(turn)
    return setback if isinstance(ending, Dropped) else ending


def requirement_of(task: CapabilityTask) -> CapabilityRequirement:
    return CapabilityRequirement(
        capability=task.capability,
        task_class=task.task_class,
        version_id=task.capability_version_id,
        quality_floor=task.quality_floor,
        allowed_side_effects=task.tools,
    )


def take_stock(turn: Turn, invocation: CapabilityInvocation) -> Pause | None:
    """Record the invocation and its effects, and wait while one of them is unknown."""
    turn.note(capability_invocation_id=invocation.id, capability_version_id=invocation.version_id)
    actions = [child.action_id for child in invocation.children if child.action_id]
    waits = [tool.account_for(turn, turn.ctx.call(effects.action(action_id=action))) for action in actions]
    return next((wait for wait in waits if wait), None)


def output_of(turn: Turn, invocation: CapabilityInvocation, output: CapabilityOutput) -> Output:
    differences = version_difference(turn, invocation)
    for child in invocation.children:
        if child.model_request_id and Premise.MODEL_VERSION not in differences:
            result = turn.ctx.call(gateway.request(request_id=child.model_request_id)).result
            differences += model.model_difference(turn, result) if result else []
    proposal = {"text": output.text, "citations": output.citations, "payload": output.payload}
    return Output(to_jsonable_python(proposal, exclude_none=True), differences=differences)


def version_difference(turn: Turn, invocation: CapabilityInvocation) -> list[Premise]:
    try:
        turn.ctx.call(capability.use_output(invocation_id=invocation.id))
    except Refusal as refusal:
        if refusal.is_(capability.CAPABILITY_DRIFT):
            return [Premise.CAPABILITY_VERSION]
        if refusal.is_(capability.STALE_EVIDENCE):
            return [Premise.DOCUMENT]
        raise
    return []


def setback_for(invocation: CapabilityInvocation) -> Setback:
    detail = f"the invocation ended as {invocation.failure or invocation.state}"
    if invocation.state is InvocationState.INSUFFICIENT_EVIDENCE:
        return Setback(FailureClass.INSUFFICIENT_EVIDENCE, detail)
    if invocation.failure is Failure.NOT_AUTHORIZED:
        return Setback(FailureClass.FORBIDDEN, detail)
    if invocation.advice is Advice.RETRY:
        return Setback(FailureClass.PASSING_FAULT, detail)
    return Setback(FailureClass.REFUSED, detail) if invocation.advice is Advice.STOP else broken(detail)


def recall(turn: Turn) -> CapabilityInvocation | None:
    found = turn.ctx.items(capability.invocations(idempotency_key=step_key(turn), run_id=turn.run.id))
    return turn.ctx.call(capability.cancel(invocation_id=found[0].id)) if found else None


def abandon(turn: Turn) -> Ending:
    invocation = recall(turn)
    return (invocation and take_stock(turn, invocation)) or Dropped()
