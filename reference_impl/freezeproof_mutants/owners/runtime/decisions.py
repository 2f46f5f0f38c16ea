"""Mistakes in what the controller does when a step does not simply succeed."""

from dataclasses import replace
from typing import Any

from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.runtime.records import (
    FailureClass,
    PlanState,
    StepState,
)
from freezeproof_contracts.runtime.steps import StepDefinition, ToolTask
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.runtime import control, endings, jobs, rules
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import PlanRow, StepRow
from freezeproof_reference.owners.runtime.tasks import refusals, tool
from freezeproof_reference.owners.runtime.turns import Setback, Turn


@mutant("runtime.retry-replan-reconcile/recorded", replaces=control.decide, violates="the reconcile is recorded")
def reconcile_is_not_recorded(original: Original, c: Control, step: StepRow, kind: str, **reasons: Any) -> None:
    """Waiting for reconciliation is thought of as no decision, so nothing records it."""
    if kind != "reconcile":
        original(c, step, kind, **reasons)


@mutant(
    "runtime.retry-replan-reconcile/reconcile", replaces=tool.account_for, violates="an unknown effect is waited for"
)
def unknown_effect_is_a_passing_fault(original: Original, turn: Turn, report: Any) -> Any:
    """A call with no answer is taken to have failed, and is retried."""
    return original(turn, report) and Setback(FailureClass.PASSING_FAULT, "the tool gave no answer")


@mutant(
    "runtime.retry-replan-reconcile/retry",
    replaces=endings.retry,
    violates="the steps before it are not repeated",
    report="https://github.com/agno-agi/agno/issues/10366",
)
def retry_repeats_the_tool_step_before_it(original: Original, c: Control, step: StepRow, setback: Setback) -> None:
    """A failed step is retried from the tool call that led up to it."""
    original(c, step, setback)
    for earlier in c.steps(StepRow.step.in_(c.definition(step).dependencies)):
        if earlier.refs.action_id:
            control.add_attempt(c.db, c.plan, earlier.step, earlier.attempt + 1, c.db.now)


@mutant("runtime.sibling-not-repeated/effect-once", replaces=endings.retry, violates="the other's effect happened once")
def whole_group_is_retried(original: Original, c: Control, step: StepRow, setback: Setback) -> None:
    """A retry sends out again every branch that was dispatched with the failed one."""
    original(c, step, setback)
    for other in c.steps():
        if other.state is StepState.ACCEPTED and other.branch.group == step.branch.group:
            control.add_attempt(c.db, c.plan, other.step, other.attempt + 1, c.db.now)


@mutant("runtime.bounded-retry/same-plan", replaces=endings.retry, violates="they stay in one plan")
def retry_makes_a_new_plan(original: Original, c: Control, step: StepRow, setback: Setback) -> None:
    """Each retry runs under a fresh copy of the plan."""
    old = c.plan
    kept = ("run_id", "status", "steps", "plan_hash", "document_version_ids", "expected_domain_version")
    copy = PlanRow(**{name: getattr(old, name) for name in kept}, number=old.number + 1, previous_version_id=old.id)
    c.plan, old.status = c.db.add(copy), PlanState.SUPERSEDED
    c.run.active_plan_version_id = c.plan.id
    original(c, step, setback)


@mutant(
    "runtime.bounded-retry/stops-at-limit",
    replaces=rules.attempts_left,
    violates="retries stop at success or the limit",
)
def one_retry_too_many(original: Original, definition: StepDefinition, step: StepRow, default: int) -> Any:
    """The limit on attempts is read as a limit on retries."""
    return max(0, (definition.max_attempts or default) + 1 - step.attempt)


@mutant("runtime.bounded-retry/charged", replaces=jobs.turn_at, violates="each is charged to the run's budget")
def retry_gets_a_fresh_budget(original: Original, ctx: Context, db: Unit, step: StepRow) -> Any:
    """Each retry opens a budget of its own."""
    turn = original(ctx, db, step)
    if step.attempt > 1:
        db.session.expunge(turn.run)
        turn.run.budget_id = turn.ctx.call(gateway.open_budget(idempotency_key=step.id, limit=turn.run.budget_limit)).id
    return turn


@mutant(
    "runtime.drift-replans/replans",
    "runtime.drift-replans/not-retried",
    "runtime.retry-replan-reconcile/replan",
    replaces=refusals.setback_for,
    violates={
        "runtime.drift-replans": "the run waits for a new plan",
        "runtime.retry-replan-reconcile": "a broken assumption stops the plan",
    },
)
def drift_is_retried(original: Original, refusal: Refusal) -> Any:
    """Every conflict is taken for a passing fault."""
    setback = original(refusal)
    return replace(setback, failure=FailureClass.PASSING_FAULT) if refusal.problem.status == 409 else setback


@mutant("runtime.drift-replans/replans", replaces=tool.planned_version, violates="the run waits for a new plan")
def planned_tool_version_is_ignored(original: Original, turn: Turn, task: ToolTask) -> Any:
    """An action is prepared for whichever version of the tool is current."""
    return None
