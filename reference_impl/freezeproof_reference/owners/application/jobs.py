"""Carries an invocation from its request to the first decision on its result."""

from freezeproof_contracts.application.records import Awaited, InvocationState, RequestState, Route
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.problems import LEASE_LOST, Refusal
from freezeproof_reference.kit import Claim, Context
from freezeproof_reference.owners.application import publishing, replanning, routing, rules, states, work
from freezeproof_reference.owners.application.routing import Routing
from freezeproof_reference.owners.application.store import InvocationRow

_STATES = {
    Route.REVIEW: (RequestState.NEEDS_CLARIFICATION, InvocationState.DECLINED),
    Route.REJECT: (RequestState.REJECTED, InvocationState.DECLINED),
    Route.WAIT: (RequestState.ACCEPTED, InvocationState.WAITING),
    Route.SIMPLE: (RequestState.ACCEPTED, InvocationState.WORKING),
    Route.RUNTIME: (RequestState.ACCEPTED, InvocationState.WORKING),
}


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
        invocation = store_routing(ctx, claim, routing.choose_route(ctx, claim, invocation))
    if invocation.state is InvocationState.WORKING:
        try:
            carry_on(ctx, claim, invocation)
        except Refusal as refusal:
            if rules.is_passing(refusal) or refusal.is_(LEASE_LOST):
                raise
            if refusal.is_(knowledge.STALE_READINESS):
                store_routing(ctx, claim, Routing(Route.WAIT, invocation.authorization_id, means=routing.NO_DOCUMENTS))
            else:
                fail(ctx, claim, refusal.problem.code)


def store_routing(ctx: Context, claim: Claim, chosen: Routing) -> InvocationRow:
    (request_state, state), means = _STATES[chosen.route], chosen.means
    with ctx.write(claim.id) as db:
        row = db.claimed(InvocationRow, claim)
        row.route, row.authorization_id = chosen.route, chosen.authorization_id
        row.eligibility_ids, row.qualification_ids = means.eligibility_ids, means.qualification_ids
        states.note_acceptance(ctx, row, request_state)
        states.enter(ctx, row, state, means.lacking)
        if chosen.readiness:
            row.readiness_id = chosen.readiness.id
            covered = chosen.readiness.covered
            row.missing_document_version_ids = [each for each in row.scope.document_version_ids if each not in covered]
        if row.state is not InvocationState.WORKING:
            may_pass = state is InvocationState.WAITING and means.lacking is not Awaited.REPLAN
            row.due_at = ctx.after(ctx.limits.retry_seconds) if may_pass else None
    return row


def carry_on(ctx: Context, claim: Claim, invocation: InvocationRow) -> None:
    found: work.Draft | work.Failure | Awaited | None
    if invocation.route is Route.SIMPLE:
        found = work.simple_answer(ctx, invocation)
    elif invocation.run_id:
        if invocation.unsent_replanning_id:
            replanning.pass_on(ctx, claim, invocation, invocation.run_id)
        found = work.run_result(ctx, invocation, invocation.run_id)
    else:
        begin_run(ctx, claim, invocation)
        return
    if isinstance(found, work.Draft):
        decision = publishing.judge(ctx, invocation, found)
        with ctx.write(claim.id) as db:
            publishing.store_decision(ctx, db, db.claimed(InvocationRow, claim), found, decision)
    elif isinstance(found, work.Failure):
        fail(ctx, claim, found.cause)
    else:
        with ctx.write(claim.id) as db:
            row = db.claimed(InvocationRow, claim)
            states.enter(ctx, row, InvocationState.WORKING, found)
            row.due_at = ctx.after(ctx.limits.retry_seconds)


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
        states.enter(ctx, row, InvocationState.FAILED)
        row.failure, row.due_at = cause, None
