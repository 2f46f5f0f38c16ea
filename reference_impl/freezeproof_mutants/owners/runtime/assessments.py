"""Mistakes in judging an attempt, by rule or by a model."""

from dataclasses import replace
from typing import Any

from freezeproof_contracts.runtime.assessments import ActionVerdict, ReflectionAdvice
from freezeproof_contracts.runtime.policies import Trigger
from freezeproof_contracts.runtime.records import FailureClass, StepState
from freezeproof_contracts.runtime.steps import StepDefinition
from freezeproof_mutants import Original, mutant
from freezeproof_reference.owners.runtime import (
    assessments,
    control,
    endings,
    reflection,
    turns,
)
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import StepRow
from freezeproof_reference.owners.runtime.turns import Output, Setback, Turn


@mutant(
    "runtime.steps-are-assessed/evaluated", replaces=assessments.evaluate, violates="the action of late 1 is evaluated"
)
def any_result_is_a_success(original: Original, definition: StepDefinition, step: StepRow) -> Any:
    """An evaluation looks at the output, and not at its premises."""
    made = original(definition, step)
    return made.model_copy(update={"verdict": ActionVerdict.SUCCEEDED}) if made.verdict is ActionVerdict.STALE else made


@mutant(
    "runtime.steps-are-assessed/acceptance-recorded", replaces=control.conclude, violates="write 1 has its acceptance"
)
def only_success_has_an_acceptance(original: Original, c: Control, step: StepRow) -> None:
    """An attempt that is turned down leaves no record of that."""
    if step.state is StepState.ACCEPTED:
        original(c, step)


@mutant(
    "runtime.steps-are-assessed/criteria",
    replaces=endings.set_back,
    violates="a result that lacks what the step asks for is tried again",
)
def poor_result_is_accepted_with_a_note(original: Original, c: Control, step: StepRow, setback: Setback) -> None:
    """Unmet criteria are recorded, and stop nothing."""
    if setback.output is None:
        original(c, step, setback)
    else:
        endings.arrive(c, step, Output(setback.output))


@mutant("runtime.steps-are-assessed/timed", replaces=control.end_step, violates="write 1 says when it began and ended")
def only_success_has_an_end(
    original: Original, c: Control, step: StepRow, state: StepState, failure: Any = None, detail: Any = None
) -> None:
    """The time is noted on acceptance alone."""
    original(c, step, state, failure, detail)
    if state is not StepState.ACCEPTED:
        step.ended_at = None


@mutant(
    "runtime.steps-are-assessed/effect-not-repeated",
    "runtime.reflection/no-override",
    replaces=turns.try_again,
    violates={
        "runtime.steps-are-assessed": "an effect whose result falls short needs a replan, and is not repeated",
        "runtime.reflection": "advice never has an effect tried again",
    },
)
def poor_result_is_retried_even_after_an_effect(original: Original, turn: Turn, detail: str, output: Any) -> Any:
    """A result that is not good enough is a passing fault, whatever its step has done."""
    return replace(original(turn, detail, output), failure=FailureClass.PASSING_FAULT)


@mutant(
    "runtime.reflection/only-on-trigger", replaces=reflection.triggered, violates="with no trigger, no model is asked"
)
def every_result_is_reflected_on(original: Original, turn: Turn, policy: Any, ending: Any) -> Any:
    """A step with a policy always has its model asked."""
    return original(turn, policy, ending) or [Trigger.KEY_DECISION]


@mutant(
    "runtime.reflection/triggered",
    replaces=reflection.holds,
    violates="partial_join has a model asked, on the run's budget",
)
def branch_still_out_is_no_partial_join(original: Original, turn: Turn, trigger: Trigger, ending: Any) -> Any:
    """A join that has met its policy is taken to be whole."""
    return trigger is not Trigger.PARTIAL_JOIN and original(turn, trigger, ending)


@mutant("runtime.reflection/advice-followed", replaces=reflection.follow, violates="advice to abstain fails the step")
def advice_is_only_recorded(original: Original, turn: Turn, advice: Any, ending: Any) -> Any:
    """Reflection is stored for people to read."""
    return ending


def _as_advised(original: Original, definition: StepDefinition, step: StepRow) -> Any:
    return original(definition.model_copy(update={"criteria": None}), step)


@mutant(
    "runtime.reflection/no-override",
    replaces=reflection.follow,
    violates="advice accepts nothing that a rule refused",
    also={assessments.evaluate: _as_advised},
)
def advice_overrules_the_criteria(original: Original, turn: Turn, advice: Any, ending: Any) -> Any:
    """A model that says to proceed has the last word."""
    return (
        Output(ending.output)
        if advice is ReflectionAdvice.PROCEED and ending.output
        else original(turn, advice, ending)
    )


@mutant(
    "runtime.reflection/fails-closed",
    replaces=reflection.follow,
    violates="with no advice to be had, it needs a replan",
)
def no_advice_is_no_objection(original: Original, turn: Turn, advice: Any, ending: Any) -> Any:
    """A critic that cannot be reached holds nothing up."""
    return original(turn, advice or ReflectionAdvice.PROCEED, ending)


@mutant(
    "runtime.reflection/names-sources",
    replaces=reflection.sources_shown,
    violates="the request names what the output cites",
)
def reflection_names_only_the_inputs_sources(original: Original, turn: Turn, ending: Any) -> Any:
    """A request for advice has the step's own sources, although the model is shown its output too."""
    return turn.labels


@mutant(
    "runtime.steps-are-assessed/evaluated",
    "runtime.steps-are-assessed/acceptance-recorded",
    replaces=control.assess,
    violates="an attempt ended by a cancel is evaluated",
)
def a_withdrawn_attempt_is_forgotten(original: Original, c: Control, step: StepRow) -> None:
    """Only an attempt that runs to its own end is assessed."""
    if step.state is not StepState.WITHDRAWN:
        original(c, step)
