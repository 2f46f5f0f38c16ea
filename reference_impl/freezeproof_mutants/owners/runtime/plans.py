"""Mistakes in plans, and in the records that running one leaves."""

from typing import Any

from freezeproof_contracts.runtime.records import (
    PlanState,
    PlanVersion,
    StepState,
)
from freezeproof_contracts.runtime.steps import StepDefinition
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Context
from freezeproof_reference.owners.runtime import control, endings, jobs, rules, service
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import PlanRow, RunRow, StepRow
from freezeproof_reference.owners.runtime.tasks import tool
from freezeproof_reference.owners.runtime.turns import Setback, Turn


@mutant(
    "runtime.plan-immutable/edit-refused", replaces=rules.require_draft, violates="an activated plan cannot be edited"
)
def active_plan_is_editable(original: Original, plan: PlanRow) -> None:
    """Only a superseded plan is protected from edits."""
    if plan.status == "superseded":
        original(plan)


@mutant(
    "runtime.plan-immutable/cycle-refused",
    replaces=rules.require_sound_plan,
    also={rules.require_reviewable: lambda original, steps: None},
    violates="a plan with a cycle is refused",
)
def cycle_through_inputs_is_missed(original: Original, steps: Any) -> None:
    """Cycles are looked for in `depends_on`, and not through the outputs that steps select."""
    original([each.model_copy(update={"inputs": {}}) if each.task.type != "admit" else each for each in steps])


@mutant("runtime.plan-immutable/new-version", replaces=service.draft_plan, violates="a third version names the second")
def every_replan_names_the_first_plan(original: Original, c: Control, *args: Any) -> Any:
    """A new version names the plan with which the run began, and not the one that it replaces."""
    row = c.db.get(PlanRow, original(c, *args).id)
    row.previous_version_id = c.db.all(PlanRow, run_id=c.run.id)[0].id
    return PlanVersion.model_validate(row)


@mutant(
    "runtime.model/allowed-or-refused",
    replaces=rules.require_going_on,
    violates="each operation is allowed or refused as the model says",
)
def ended_run_can_be_replanned(original: Original, run: RunRow) -> None:
    """A run that has failed or abstained can be given a new plan."""
    if run.state not in ("failed", "abstained"):
        original(run)


@mutant(
    "runtime.steps-name-their-inputs/inputs-recorded",
    replaces=control.input_versions,
    violates="right names a result for each dependency",
)
def only_selected_inputs_are_named(original: Original, definition: StepDefinition, current: Any) -> Any:
    """A step run names the results that it selects from, but not those that it only waits for."""
    return original(definition.model_copy(update={"depends_on": []}), current)


@mutant(
    "runtime.steps-name-their-inputs/receipts-recorded",
    replaces=tool.ending_for,
    violates="the tool step names its action, tool version and receipt",
)
def effect_receipt_is_not_kept(original: Original, turn: Turn, report: Any, receipt: Any) -> Any:
    """An action's receipt goes into the step's output, and not among its references."""
    ending = original(turn, report, receipt)
    turn.note(effect_receipt_id=None)
    return ending


@mutant(
    "runtime.steps-name-their-inputs/attempt-recorded",
    replaces=endings.retry,
    violates="a branch that times out has a step run for each attempt",
)
def retry_reuses_its_step_run(original: Original, c: Control, step: StepRow, setback: Setback) -> None:
    """A retry counts up the attempt of the step run that failed, which is then lost."""
    step.attempt += 1
    step.branch.begun_at = step.branch.due_at = c.db.now


def _first_to_arrive(original: Original, definition: StepDefinition, current: Any) -> Any:
    ready = {name: each for name, each in definition.inputs.items() if each.step and current[each.step].output}
    return original(definition.model_copy(update={"inputs": ready}), current)


def _what_there_is(original: Original, run: RunRow, definition: StepDefinition, current: Any) -> Any:
    return original(run, definition, current) or {}


@mutant(
    "runtime.steps-name-their-inputs/dependencies-first",
    replaces=rules.has_joined,
    violates="the join waits for its second branch",
    also={control.input_versions: _first_to_arrive, rules.select_inputs: _what_there_is},
)
def join_fires_on_its_first_branch(original: Original, definition: StepDefinition, states: Any) -> bool:
    """A step goes out when any of its dependencies is accepted."""
    return not definition.dependencies or any(states[name] is StepState.ACCEPTED for name in definition.dependencies)


def _selected_only(original: Original, definition: StepDefinition, current: Any) -> Any:
    return original(definition.model_copy(update={"depends_on": []}) if definition.inputs else definition, current)


@mutant(
    "runtime.join-is-idempotent/result-stands",
    replaces=rules.has_joined,
    violates="two arrivals of one branch are no join",
    also={control.input_versions: _selected_only},
)
def join_fires_on_its_inputs(original: Original, definition: StepDefinition, current: Any) -> Any:
    """A join that selects inputs goes out as soon as it has them, without its other branches."""
    return _selected_only(original, definition, current)


@mutant("runtime.single-step/trace", replaces=control.write_checkpoint, violates="it has checkpoints")
def short_run_has_no_checkpoints(original: Original, c: Control, steps: Any) -> None:
    """A plan of one step takes a fast path that writes no checkpoint."""
    if len(c.plan.steps) > 1:
        original(c, steps)


@mutant("runtime.single-step/plan", replaces=rules.outcome_of, violates="it has a plan")
def finished_plan_is_put_away(original: Original, run: RunRow, plan: PlanRow, steps: Any) -> Any:
    """When a run ends its plan is superseded, so that it has none."""
    plan.status = PlanState.SUPERSEDED
    return original(run, plan, steps)


@mutant("runtime.single-step/budget", replaces=jobs.open_run, violates="of its own, with its limit")
def budget_gets_the_default_limit(original: Original, ctx: Context, claim: Claim, run: RunRow) -> None:
    """The run's limit is stored, and its budget is opened with the default."""
    run.budget_limit = "10"
    original(ctx, claim, run)


@mutant("runtime.single-step/outcome", replaces=rules.outcome_of, violates="it has an outcome")
def outcome_needs_a_join(original: Original, run: RunRow, plan: PlanRow, steps: Any) -> Any:
    """The final step is taken to be one that depends on another, so a lone step leaves the outcome without one."""
    outcome = original(run, plan, steps)
    return outcome if plan.steps[-1].dependencies else outcome.model_copy(update={"final_step": None})
