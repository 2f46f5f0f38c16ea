"""Mistakes in what work is routed to, and in plans that no longer fit."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from freezeproof_contracts.application.records import AgentState, Awaited, RequestState, Route
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Context, Unit
from freezeproof_reference.owners.application import agents, gates, replanning, routing, rules, states, work
from freezeproof_reference.owners.application.store import AgentRow, InvocationRow

_ASKS, _TERMS = "application.routing-asks-eligibility", "application.model-call-terms"
_MISFIT = "application.plan-no-longer-fits"


@mutant(f"{_ASKS}/waits-for-capability", replaces=routing.find_means, violates="with no provider it waits")
def the_run_will_find_out_about_capabilities(original: Original, *args: Any) -> Any:
    """Only models are asked about. A run is started for a capability that nobody provides."""
    means = original(*args)
    return routing.Means() if means.lacking is Awaited.CAPABILITY else means


@mutant(f"{_ASKS}/waits-for-model", replaces=routing.fit_for, violates="with no model it waits")
def a_qualification_never_lapses(original: Original, known: Any, role: str, floor: int, now: datetime) -> Any:
    """Its state is looked at, and its period of validity is not."""
    return original(known, role, floor, now.replace(year=1))


@mutant(f"{_ASKS}/through-subgraphs", replaces=routing.with_subgraphs, violates="a subgraph's model is waited for")
def a_subgraph_is_the_runtimes_affair(original: Original, ctx: Context, plan: Any) -> Any:
    """Only the plan's own steps are asked about."""
    return list(plan)


@mutant(f"{_ASKS}/no-lesser-route", replaces=routing.choose_route, violates="nor is it answered")
def a_model_stands_in_for_a_capability(original: Original, ctx: Context, *args: Any) -> Any:
    """With no provider for its plan, a task is answered by any model that will do."""
    chosen = original(ctx, *args)
    if chosen.means.lacking is Awaited.CAPABILITY and routing.qualified_models(ctx, [("drafter", 0)]):
        return replace(chosen, route=Route.SIMPLE, means=routing.Means())
    return chosen


@mutant(f"{_ASKS}/names-eligibility", replaces=routing.find_means, violates="it names the eligibility")
def eligibility_is_asked_and_not_kept(original: Original, *args: Any) -> Any:
    """Capability's answer decides the route, and is then dropped."""
    return replace(original(*args), eligibility_ids=[])


@mutant(f"{_ASKS}/asks-again", replaces=gates.authorize, violates="one whose access has gone is rejected")
def a_waiting_request_keeps_its_allow(
    original: Original, ctx: Context, invocation: InvocationRow, action: Action, resource: str
) -> Any:
    """The allow from its first routing is read back at each later one."""
    if action is Action.REQUEST and invocation.authorization_id:
        return ctx.call(security.authorization(authorization_id=invocation.authorization_id))
    return original(ctx, invocation, action, resource)


@mutant(f"{_ASKS}/times-stored", replaces=states.note_acceptance, violates="it was accepted once")
def each_routing_accepts_anew(original: Original, ctx: Context, row: InvocationRow, state: RequestState) -> None:
    """The time of acceptance is that of the latest routing."""
    row.request.state = RequestState.NORMALISED
    original(ctx, row, state)


def _terms_without(name: str, original: Original, *args: Any) -> dict[str, Any]:
    return {term: value for term, value in original(*args).items() if term != name}


@mutant(f"{_TERMS}/floor-sent", replaces=work.model_terms, violates="so the weaker model is not called")
def the_floor_is_for_routing_only(original: Original, *args: Any) -> Any:
    """Routing finds that a good enough model exists, and the gateway is then left to take any."""
    return _terms_without("quality_floor", original, *args)


@mutant(f"{_TERMS}/prompt-named", replaces=work.model_terms, violates="it names its prompt")
def the_prompt_has_no_version(original: Original, *args: Any) -> Any:
    """The prompt is in the code, so nobody thinks of it as a template."""
    return _terms_without("prompt_template_version", original, *args)


@mutant(f"{_TERMS}/sources-sent", replaces=work.model_terms, violates="it names its sources")
def excerpts_travel_without_their_documents(original: Original, *args: Any) -> Any:
    """The gateway is not told whose words it holds, so no purge can reach them."""
    return _terms_without("sources", original, *args)


@mutant(f"{_MISFIT}/says-so", replaces=work.run_result, violates="each says that it waits for a replan")
def a_run_that_needs_a_plan_looks_busy(original: Original, *args: Any) -> Any:
    """Any run that has not ended is taken to be working."""
    found = original(*args)
    return None if found is Awaited.REPLAN else found


@mutant(f"{_MISFIT}/not-rebound", replaces=routing.choose_route, violates="neither takes the new plan")
def a_misfit_takes_the_active_plan(original: Original, ctx: Context, claim: Claim, invocation: InvocationRow) -> Any:
    """A plan that no longer fits is quietly swapped for that of the active version."""
    chosen = original(ctx, claim, invocation)
    if chosen.means.lacking is not Awaited.REPLAN:
        return chosen
    with ctx.write(claim.id) as db:
        (active,) = db.all(AgentRow, agent=invocation.agent.agent, state=AgentState.ACTIVE)
        invocation = db.claimed(InvocationRow, claim)
        invocation.replanned_task = rules.replacement_task(invocation, active)
    return original(ctx, claim, invocation)


@mutant(f"{_MISFIT}/replanned", replaces=replanning.take_plan, violates="it ends on its own version")
def a_replan_moves_the_whole_invocation(
    original: Original, db: Unit, invocation: InvocationRow, version: AgentRow, *args: Any
) -> None:
    """With the plan it takes the version too, and so that version's budget and policies."""
    original(db, invocation, version, *args)
    invocation.agent = version


@mutant(f"{_MISFIT}/replan-guarded", replaces=rules.require_misfit, violates="one that fits is not replanned")
def anything_may_be_replanned(original: Original, invocation: InvocationRow) -> None:
    """Nobody asks whether the invocation needs another plan."""


@mutant(f"{_MISFIT}/drained", replaces=agents.open_on, violates="a drained version names its open work")
def only_runs_count_as_open(original: Original, db: Unit, version: AgentRow) -> Any:
    """A request that has no run yet is overlooked, so the version seems to drain too soon."""
    return [each for each in original(db, version) if db.get(InvocationRow, each).run_id]
