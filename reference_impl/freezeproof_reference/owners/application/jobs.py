"""Carries an invocation from its request to the first decision on its result."""

from dataclasses import dataclass

from freezeproof_contracts.application.records import InvocationState, RequestState, Route
from freezeproof_contracts.ids import AuthorizationId
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import ReadinessDecision
from freezeproof_contracts.problems import LEASE_LOST, Refusal
from freezeproof_contracts.security.records import Action
from freezeproof_reference.kit import Claim, Context
from freezeproof_reference.owners.application import gates, publishing, rules, work
from freezeproof_reference.owners.application.store import InvocationRow

_STATES = {
    Route.REVIEW: (RequestState.NEEDS_CLARIFICATION, InvocationState.DECLINED),
    Route.REJECT: (RequestState.REJECTED, InvocationState.DECLINED),
    Route.WAIT: (RequestState.ACCEPTED, InvocationState.WAITING),
    Route.SIMPLE: (RequestState.ACCEPTED, InvocationState.WORKING),
    Route.RUNTIME: (RequestState.ACCEPTED, InvocationState.WORKING),
}


@dataclass(frozen=True)
class Routing:
    route: Route
    authorization_id: AuthorizationId | None = None
    readiness: ReadinessDecision | None = None


def advance(ctx: Context, claim: Claim) -> None:
    with ctx.read() as db:
        invocation = db.get(InvocationRow, claim.id)
    ctx = ctx.acting_for(invocation.request.principal)
    if invocation.state is InvocationState.CANCELLED:
        work.stop(ctx, invocation)
        with ctx.write(claim.id) as db:
            db.claimed(InvocationRow, claim).due_at = None
    if invocation.state in (InvocationState.ROUTING, InvocationState.WAITING):
        # The route commits first, so that after a crash the work is asked for again with the same input.
        invocation = store_routing(ctx, claim, choose_route(ctx, claim, invocation))
    if invocation.state is InvocationState.WORKING:
        try:
            carry_on(ctx, claim, invocation)
        except Refusal as refusal:
            if rules.is_passing(refusal) or refusal.is_(LEASE_LOST):
                raise
            if refusal.is_(knowledge.STALE_READINESS):
                store_routing(ctx, claim, Routing(Route.WAIT, invocation.authorization_id))
            else:
                fail(ctx, claim, refusal.problem.code)


def choose_route(ctx: Context, claim: Claim, invocation: InvocationRow) -> Routing:
    if rules.needs_clarification(invocation):
        return Routing(Route.REVIEW)
    decision = gates.authorize(ctx, invocation, Action.REQUEST, invocation.matter)
    if not gates.allows(decision):
        return Routing(Route.REJECT, decision.id)
    readiness = ctx.call(
        knowledge.decide_readiness(
            idempotency_key=f"invocation/{invocation.id}/{claim.fence}",
            matter_id=invocation.matter,
            scope=invocation.scope_id,
            document_version_ids=invocation.scope.document_version_ids,
        )
    )
    route = rules.route_for(readiness.outcome, invocation.agent.definition.answer_policy, invocation.task)
    return Routing(route, decision.id, readiness)


def store_routing(ctx: Context, claim: Claim, routing: Routing) -> InvocationRow:
    with ctx.write(claim.id) as db:
        row = db.claimed(InvocationRow, claim)
        row.route, row.authorization_id = routing.route, routing.authorization_id
        row.request.state, row.state = _STATES[routing.route]
        if routing.readiness:
            row.readiness_id = routing.readiness.id
            covered = routing.readiness.covered
            row.missing_document_version_ids = [each for each in row.scope.document_version_ids if each not in covered]
        if row.state is not InvocationState.WORKING:
            row.due_at = ctx.after(ctx.limits.retry_seconds) if row.state is InvocationState.WAITING else None
    return row


def carry_on(ctx: Context, claim: Claim, invocation: InvocationRow) -> None:
    if invocation.route is Route.SIMPLE:
        found = work.simple_answer(ctx, invocation)
    elif invocation.run_id:
        found = work.run_result(ctx, invocation, invocation.run_id)
    else:
        begin_run(ctx, claim, invocation)
        return
    if isinstance(found, work.Draft):
        decision = publishing.judge(ctx, invocation, found)
        with ctx.write(claim.id) as db:
            publishing.store_decision(ctx, db, db.claimed(InvocationRow, claim), found, decision)
    elif found:
        fail(ctx, claim, found.cause)
    else:
        with ctx.write(claim.id) as db:
            db.claimed(InvocationRow, claim).due_at = ctx.after(ctx.limits.retry_seconds)


def begin_run(ctx: Context, claim: Claim, invocation: InvocationRow) -> None:
    run_id = work.start_run(ctx, invocation)
    with ctx.write(claim.id) as db:
        row = db.locked(InvocationRow, claim.id)
        row.run_id = run_id  # The run exists, whoever holds the lease by now.
        if row.state is InvocationState.CANCELLED:
            row.fence, row.due_at = row.fence + 1, db.now  # The cancellation may have come too early to find it.
        elif row.fence == claim.fence:
            row.due_at = ctx.after(ctx.limits.retry_seconds)


def fail(ctx: Context, claim: Claim, cause: str) -> None:
    with ctx.write(claim.id) as db:
        row = db.claimed(InvocationRow, claim)
        row.state, row.failure, row.due_at = InvocationState.FAILED, cause, None
