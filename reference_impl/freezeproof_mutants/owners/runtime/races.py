"""Mistakes with branches that are in flight while something else happens."""

from typing import Any

from freezeproof_contracts.runtime.records import (
    FailureClass,
    StepState,
    Wait,
)
from freezeproof_contracts.runtime.steps import StepDefinition
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim
from freezeproof_reference.owners.runtime import control, endings, jobs, rules
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import StepRow
from freezeproof_reference.owners.runtime.tasks import capability
from freezeproof_reference.owners.runtime.turns import Turn


@mutant("runtime.late-branch/judged", replaces=endings.plan_difference, violates="the late result is not accepted")
def late_result_is_accepted(original: Original, c: Control, step: StepRow) -> Any:
    """A result's plan is checked when it is dispatched, and not when it arrives."""
    return []


@mutant("runtime.late-branch/not-carried-over", replaces=endings.arrive, violates="the new plan does its own work")
def late_result_is_filed_by_step_name(original: Original, c: Control, step: StepRow, arrived: Any) -> None:
    """A result goes to the step of that name in whichever plan is active."""
    current = rules.current_attempts(c.run, c.steps()).get(step.step, step)
    if current is not step and current.dispatch:
        original(c, current, arrived)
    original(c, step, arrived)


@mutant(
    "runtime.resource-conflict/never-overlap",
    replaces=rules.conflict_keys,
    violates="while one is in flight, the other is not sent",
)
def only_the_first_key_is_held(original: Original, definition: StepDefinition) -> Any:
    """A step is taken to have one conflict key."""
    return original(definition)[:1]


@mutant(
    "runtime.resource-conflict/never-overlap",
    replaces=rules.held_keys,
    violates="while one waits, the other is not sent out",
)
def step_awaiting_approval_gives_up_its_keys(original: Original, steps: Any) -> Any:
    """A step that waits for approval is taken to be idle, so that it need not keep others waiting."""
    return original([step for step in steps if step.waits_for is not Wait.APPROVAL])


@mutant(
    "runtime.resource-conflict/never-overlap",
    replaces=rules.held_keys,
    violates="while one waits, the other is not sent out",
)
def step_awaiting_reconciliation_gives_up_its_keys(original: Original, steps: Any) -> Any:
    """A step's keys are released when its call returns, even if nobody knows what the call did."""
    return original([step for step in steps if step.waits_for is not Wait.RECONCILIATION])


@mutant(
    "runtime.resource-conflict/never-overlap",
    replaces=rules.held_keys,
    violates="while one waits, the other is not sent out",
)
def keys_belong_to_one_plan(original: Original, steps: Any) -> Any:
    """A new plan begins with all keys free, although a step of the old one is still out."""
    return original([step for step in steps if step.plan_version_id == steps[-1].plan_version_id])


@mutant("runtime.replan-barrier/nothing-more", replaces=jobs.begin, violates="only what was in flight has acted")
def barrier_is_not_checked_at_the_start(original: Original, turn: Turn, claim: Claim) -> Any:
    """A worker that holds its lease makes its call, although the step was withdrawn meanwhile."""
    original(turn, claim)
    return True


@mutant(
    "runtime.cancel-in-flight/reconciled",
    "runtime.cancel-in-flight/reported",
    replaces=control.stop,
    violates="it claims no outcome with an effect in flight",
)
def cancel_ends_the_run_at_once(original: Original, c: Control, reason: FailureClass) -> None:
    """Cancelling withdraws every step, those with a call in flight too."""
    for step in c.steps():
        if step.state in rules.OUT:
            control.end_step(c, step, StepState.WITHDRAWN)
    original(c, reason)


@mutant(
    "runtime.cancel-in-flight/nothing-new", replaces=capability.recall, violates="the capability starts nothing new"
)
def cancel_stops_only_between_steps(original: Original, turn: Turn) -> None:
    """A cancel is not passed on to a capability that is at work."""
