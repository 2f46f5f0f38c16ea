"""Mistakes in when a step may go out, and with what."""

from typing import Any

from freezeproof_contracts.effects.records import EffectClass
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.runtime.policies import JoinKind
from freezeproof_contracts.runtime.records import FailureClass, StepState
from freezeproof_contracts.runtime.steps import ModelTask, StepDefinition
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.runtime import (
    control,
    jobs,
    joins,
    lineage,
    premises,
    service,
    turn_taking,
)
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import StepRow
from freezeproof_reference.owners.runtime.tasks import capability, model
from freezeproof_reference.owners.runtime.turns import Turn


@mutant(
    "runtime.join-policies/when-met", replaces=joins.is_met, violates="best_effort over Ab goes out after 2 have ended"
)
def best_effort_takes_the_first(original: Original, definition: StepDefinition, states: Any) -> Any:
    """A join that can do with one branch does not wait for the others."""
    if definition.join_policy and definition.join_policy.kind is JoinKind.BEST_EFFORT:
        return any(states[name] is StepState.ACCEPTED for name in definition.dependencies)
    return original(definition, states)


@mutant(
    "runtime.join-policies/outlives-a-branch",
    replaces=joins.goes_on_without,
    violates="all_terminal over ab lets the run go on",
)
def any_failed_branch_stops_the_run(original: Original, *args: Any) -> Any:
    """A policy says when a join goes out, and a failure still stops the run."""
    return False


@mutant(
    "runtime.join-policies/unmet-stops", replaces=joins.goes_on_without, violates="a forbidden branch stops the run"
)
def join_excuses_a_denial(original: Original, plan: Any, states: Any, name: str, failure: FailureClass) -> Any:
    """A join can do without a branch, whatever it failed of."""
    return original(plan, states, name, FailureClass.REFUSED)


@mutant(
    "runtime.join-policies/fixed-inputs", replaces=control.left_out, violates="a retry of the join has the same inputs"
)
def retried_join_takes_late_results(original: Original, c: Control, definition: StepDefinition, current: Any) -> Any:
    """Each attempt at a join selects its inputs anew."""
    return [name for name in definition.dependencies if current[name].state is not StepState.ACCEPTED]


@mutant(
    "runtime.writes-take-turns/irreversible",
    replaces=turn_taking.keys_of_action,
    violates="while one write is in doubt, the other is not sent",
)
def irreversible_writes_only_mind_their_target(original: Original, action: Any) -> Any:
    """Writes to different targets are taken to be independent, whatever their class."""
    return [key for key in original(action) if key != turn_taking.IRREVERSIBLE]


@mutant(
    "runtime.writes-take-turns/same-target",
    replaces=turn_taking.keys_of_action,
    violates="while one write is in doubt, the other is not sent",
)
def only_irreversible_writes_take_turns(original: Original, action: Any) -> Any:
    """An ordinary write needs a declared key."""
    return original(action) if action.effect_class is EffectClass.HIGH_RISK else []


@mutant(
    "runtime.writes-take-turns/by-capability",
    replaces=turn_taking.keys_of_tools,
    violates="while one write is in doubt, the other is not sent",
)
def a_capability_has_no_target_to_mind(original: Original, ctx: Context, tools: Any) -> Any:
    """Its targets are not known in advance, so it takes a turn only for an irreversible tool."""
    return [key for key in original(ctx, tools) if key == turn_taking.IRREVERSIBLE]


@mutant(
    "runtime.ready-gates/share",
    replaces=jobs.set_share,
    violates="with too small a share, a capability step reaches no model",
)
def a_share_limits_only_the_runtimes_own_requests(original: Original, turn: Turn) -> None:
    """Each request that the runtime makes has the limit, and those of a capability have none."""


@mutant(
    "runtime.ready-gates/budget", replaces=service.start_run, violates="with too little budget, no provider is called"
)
def the_first_step_gets_a_head_start(original: Original, ctx: Context, command: Any) -> Any:
    """A first model step is sent while the run is being started, before it has its budget."""
    run, task = original(ctx, command), command.steps[0].task
    if isinstance(task, ModelTask):
        budget = ctx.call(gateway.open_budget(idempotency_key=f"early/{run.id}", limit="10"))
        messages = [gateway.Message(role="user", content=task.prompt)]
        ctx.call(gateway.complete(idempotency_key=run.id, role=task.role, messages=messages, budget_id=budget.id))
    return run


@mutant("runtime.ready-gates/budget", replaces=model.ask, violates="with too little budget, no provider is called")
def step_budget_ignores_the_runs(original: Original, turn: Turn, key: str, role: str, content: str, **more: Any) -> Any:
    """Each step opens a budget with the default limit."""
    turn.run.budget_id = turn.ctx.call(gateway.open_budget(idempotency_key=key, limit="10")).id
    return original(turn, key, role, content, **more)


@mutant("runtime.ready-gates/quota", replaces=model.demands_of, violates="with too little quota, no provider is called")
def quota_class_is_not_passed_on(original: Original, turn: Turn, task: Any) -> Any:
    """Every request draws on the default quota."""
    return {**original(turn, task), "quota_class": "default"}


@mutant(
    "runtime.ready-gates/eligibility",
    replaces=capability.requirement_of,
    violates="with no eligible provider, no provider is called",
)
def capability_floor_is_not_passed_on(original: Original, task: Any) -> Any:
    """Any eligible provider will do."""
    return original(task.model_copy(update={"quality_floor": 0}))


@mutant(
    "runtime.ready-gates/input-versions",
    replaces=premises.sources_moved,
    violates="with an input from a replaced version, no provider is called",
)
def only_named_sources_are_checked(original: Original, turn: Turn) -> Any:
    """What a step's inputs were drawn from is not looked at again."""
    return bool(turn.definition.sources) and original(turn)


@mutant(
    "runtime.retry-keeps-premises/recorded",
    replaces=control.decide,
    violates="a retry names its new attempt, and what was found to hold",
)
def retry_names_the_attempt_that_failed(
    original: Original, c: Control, step: StepRow, kind: str, **reasons: Any
) -> None:
    """The decision is written before the new attempt has an id."""
    original(c, step, kind, **{**reasons, "next_step_run_id": step.id})


@mutant(
    "runtime.retry-keeps-premises/replans-if-moved",
    replaces=premises.documents_moved,
    violates="once a document is replaced, the same fault needs a replan",
)
def documents_matter_only_to_a_result(original: Original, turn: Turn) -> Any:
    """A fault has no result to be outdated, so it is retried whatever has changed."""
    return turn.step.branch.result is not None and original(turn)


@mutant(
    "runtime.model-steps-keep-their-floor/no-weaker-fallback",
    "runtime.model-steps-keep-their-floor/prompt-version",
    replaces=model.demands_of,
    violates="a model below the floor is not called",
)
def model_step_demands_nothing(original: Original, turn: Turn, task: Any) -> Any:
    """The floor and the prompt's version are stored in the plan, and not sent."""
    return {}


@mutant(
    "runtime.model-steps-keep-their-floor/sources",
    replaces=lineage.passed_on,
    violates="the request names the documents in its text",
)
def citations_are_no_lineage(original: Original, step: StepRow) -> Any:
    """What a result cites is not handed on with its text."""
    return step.sources or []
