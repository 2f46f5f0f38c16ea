"""Mistakes in plans that a model or a subgraph brings."""

from typing import Any

from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.runtime.bounds import call_fault, review_fault
from freezeproof_contracts.runtime.steps import StepDefinition, plan_fault
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Unit
from freezeproof_reference.owners.runtime import (
    control,
    planning,
    rules,
    subgraphs,
)
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import PlanRow, RunRow, StepRow
from freezeproof_reference.owners.runtime.tasks import model, plan, subgraph
from freezeproof_reference.owners.runtime.turns import Turn


@mutant(
    "runtime.planner/through-gateway",
    replaces=model.ask,
    violates="each attempt is a request of the gateway, on the run's budget",
)
def planning_is_off_the_budget(original: Original, turn: Turn, key: str, role: str, content: str, **more: Any) -> Any:
    """Planning is thought of as overhead, and has a budget of its own."""
    turn.run.budget_id = turn.ctx.call(gateway.open_budget(idempotency_key=key, limit="10")).id
    return original(turn, key, role, content, **more)


@mutant(
    "runtime.planner/validated",
    replaces=plan.fault_of,
    violates="an answer with a review that sees nothing becomes no plan",
)
def planner_skips_a_rule_for_plans(original: Original, planner: StepDefinition, steps: Any) -> Any:
    """A model's plan has a validator of its own, which lacks the newest rule."""
    return plan_fault(steps) or call_fault(planner, steps)


@mutant("runtime.planner/bounded", replaces=plan.fault_of, violates="an answer with another tool becomes no plan")
def bounds_are_only_in_the_prompt(original: Original, planner: StepDefinition, steps: Any) -> Any:
    """The model is told its bounds, and trusted to keep them."""
    return plan_fault(steps) or review_fault(steps)


@mutant("runtime.planner/repaired", replaces=plan.last_fault, violates="the model is told what was wrong")
def planner_is_asked_the_same_again(original: Original, turn: Turn) -> None:
    """A second attempt has the prompt of the first."""


@mutant("runtime.planner/recorded", replaces=planning.add_draft, violates="the plan names its planner")
def plan_forgets_its_planner(original: Original, c: Control, steps: Any, **fields: Any) -> Any:
    """A model's plan is stored as a caller's would be."""
    return original(c, steps, **{**fields, "planner_step_run_id": None})


@mutant(
    "runtime.planner/draft-waits", replaces=planning.adopt, violates="a plan that a person is to activate does nothing"
)
def planned_draft_is_activated_at_once(original: Original, c: Control, step: StepRow, planned: Any) -> None:
    """A plan that passes the rules is thought to need nobody."""
    original(c, step, planned)
    if draft := c.db.find(PlanRow, run_id=c.run.id, status="draft"):
        planning.activate(c, draft)


@mutant("runtime.subgraphs/inherits", replaces=subgraphs.inheritance, violates="the child has its parent's")
def child_has_a_trace_of_its_own(original: Original, c: Control) -> Any:
    """A child run begins a new trace."""
    return {**original(c), "trace_id": "5" * 32}


@mutant(
    "runtime.subgraphs/no-more-rights",
    replaces=subgraphs.require_callable,
    violates="a step that is held to no side effects cannot escape by a subgraph",
)
def subgraph_is_trusted_once_registered(original: Original, db: Unit, caller: StepDefinition) -> None:
    """A subgraph was checked when it was registered, and is not compared with its caller."""


@mutant(
    "runtime.subgraphs/no-more-rights", replaces=rules.require_own_plan, violates="a child cannot be given another plan"
)
def child_can_be_replanned(original: Original, run: RunRow) -> None:
    """A child is a run like any other, so it can be given steps that its caller may not have."""


@mutant(
    "runtime.subgraphs/reports-back",
    replaces=subgraph.ending_of_child,
    violates="the step has the child's output, and its effect",
)
def effects_stay_in_the_child(original: Original, turn: Turn) -> Any:
    """Only the child's output goes back to its parent."""
    ending = original(turn)
    turn.effects = []
    return ending


@mutant("runtime.subgraphs/stops-with-parent", replaces=control.cancel_children, violates="a cancel reaches the child")
def cancel_waits_for_the_child(original: Original, c: Control) -> None:
    """A child is treated as a call in flight, and left to finish."""


@mutant(
    "runtime.subgraphs/persistence",
    replaces=subgraphs.remembered_call,
    violates="a per_invocation subgraph remembers as its version says",
)
def every_subgraph_keeps_its_thread(original: Original, c: Control, called: Any) -> Any:
    """A subgraph inherits its parent's thread, whatever its version says."""
    return c.db.find(RunRow, parent_run_id=c.run.id, subgraph_version_id=called.id, state="completed")
