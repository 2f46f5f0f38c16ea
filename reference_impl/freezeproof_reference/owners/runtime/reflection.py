"""Asks a model for advice on an attempt, when a trigger holds. The advice can only hold a result back."""

from contextlib import suppress

import rfc8785
from pydantic import ValidationError

from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import EffectClass
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.ids import VersionId
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import ModelRequest, RequestState
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.runtime.assessments import Reflection, ReflectionAdvice
from freezeproof_contracts.runtime.policies import ReflectionPolicy, Trigger
from freezeproof_contracts.runtime.records import FailureClass
from freezeproof_contracts.runtime.steps import AdmitTask, InterruptTask, StepDefinition
from freezeproof_contracts.values import Shape, Text
from freezeproof_reference.owners.runtime import lineage, rules
from freezeproof_reference.owners.runtime.store import Object, RunRow
from freezeproof_reference.owners.runtime.tasks import model, refusals
from freezeproof_reference.owners.runtime.turns import Dropped, Ending, Output, Setback, Turn, poll_later, try_again

_PROMPT = (
    "A step of a plan has been tried. Advise the controller, as JSON with `advice` and `reason`: `proceed` to let it "
    "go on, `retry` for another attempt, `replan` if the plan no longer fits, or `abstain` to give no answer."
)
_VERSION = "runtime.reflection/1"


class _Answer(Shape):
    advice: ReflectionAdvice
    reason: Text = ""


_SCHEMA = _Answer.model_json_schema()


def consider(turn: Turn, ending: Ending) -> Ending:
    policy = turn.definition.reflection
    if policy is None or not isinstance(ending, Output | Setback) or ending.differences:
        return ending
    triggers = triggered(turn, policy, ending)
    if not triggers:
        return ending
    if is_halted(turn):
        call_off(turn)
        return Dropped()
    request = ask(turn, policy, triggers, ending)
    if request and request.state is RequestState.PENDING:
        return poll_later(turn)
    turn.reflection = reflection_of(triggers, request)
    return follow(turn, turn.reflection.advice, ending)


def is_halted(turn: Turn) -> bool:
    """Read afresh, since the step's own call may have taken long."""
    with turn.ctx.read() as db:
        return rules.is_halted(db.get(RunRow, turn.run.id), turn.step)


def call_off(turn: Turn) -> None:
    for request in turn.ctx.items(gateway.requests(step_run_id=turn.step.id, state=RequestState.PENDING)):
        turn.ctx.call(gateway.cancel(request_id=request.id))


def triggered(turn: Turn, policy: ReflectionPolicy, ending: Output | Setback) -> list[Trigger]:
    return [each for each in dict.fromkeys(policy.triggers) if holds(turn, each, ending)]


def holds(turn: Turn, trigger: Trigger, ending: Output | Setback) -> bool:
    if trigger is Trigger.REPEATED_FAILURE:
        return isinstance(ending, Setback) and ending.failure is FailureClass.PASSING_FAULT and turn.step.attempt > 1
    if ending.output is None:
        return False
    match trigger:
        case Trigger.CRITERIA_UNMET:
            return isinstance(ending, Setback)
        case Trigger.EVIDENCE_CONFLICT:
            return any(map(_has_conflicts, [ending.output, ending.output.get("payload"), *turn.inputs.values()]))
        case Trigger.KEY_DECISION:
            deciding = filter(_decides, turn.plan.steps)
            return any(selector.step == turn.step.step for step in deciding for selector in step.inputs.values())
        case Trigger.HIGH_RISK:
            done = (turn.ctx.call(effects.action(action_id=each.action_id)) for each in turn.effects if each.executed)
            return any(EffectClass.HIGH_RISK in (each.action.effect_class, each.action.raised_class) for each in done)
        case Trigger.PARTIAL_JOIN:
            return bool(turn.step.left_out)
    return len(turn.plan.steps) > 1 and turn.plan.steps[-1].name == turn.step.step


def _has_conflicts(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("conflicts"), list) and bool(value["conflicts"])


def _decides(step: StepDefinition) -> bool:
    return isinstance(step.task, AdmitTask) or (isinstance(step.task, InterruptTask) and step.task.needs_decision)


def ask(turn: Turn, policy: ReflectionPolicy, triggers: list[Trigger], ending: Output | Setback) -> ModelRequest | None:
    """The key names what is shown, so advice on one ending is never taken for advice on another."""
    shown: Object = {
        "step": turn.step.step,
        "triggers": [each.value for each in triggers],
        "inputs": turn.inputs,
        "output": ending.output,
        "fault": ending.detail if isinstance(ending, Setback) else None,
    }
    content = f"{_PROMPT}\n\n{rfc8785.dumps(shown).decode()}"
    key = f"reflect/{turn.step.id}/{TEXT_HASH.of({'text': content})}"
    fields = {"quality_floor": policy.quality_floor, "prompt_template_version": _VERSION, "output_schema": _SCHEMA}
    try:
        return model.ask(turn, key, policy.role, content, sources=sources_shown(turn, ending), **fields)
    except Refusal as refusal:
        refusals.setback_for(refusal)  # It raises what settles nothing.
    except ValidationError:
        pass  # It is too long to be shown.
    return None


def sources_shown(turn: Turn, ending: Output | Setback) -> list[VersionId] | None:
    """The model sees the output too, which may quote more than the inputs did."""
    if turn.sources is None:
        return None
    known = [*turn.sources, *lineage.cited_in(ending.output or {})]
    return list(dict.fromkeys(known or turn.plan.document_version_ids)) or None


def reflection_of(triggers: list[Trigger], request: ModelRequest | None) -> Reflection:
    said = {}
    if request and request.result:
        with suppress(ValidationError):
            said = dict(_Answer.model_validate_json(request.result.text))
    return Reflection(triggers=triggers, model_request_id=request.id if request else None, **said)


def follow(turn: Turn, advice: ReflectionAdvice | None, ending: Output | Setback) -> Ending:
    detail = f"reflection advised to {advice}" if advice else "no model gave the reflection that it needs"
    match advice:
        case ReflectionAdvice.PROCEED:
            return ending
        case ReflectionAdvice.RETRY:
            return try_again(turn, detail, ending.output)
        case ReflectionAdvice.ABSTAIN:
            return Setback(FailureClass.INSUFFICIENT_EVIDENCE, detail, output=ending.output)
    return Setback(FailureClass.BROKEN_ASSUMPTION, detail, output=ending.output)
