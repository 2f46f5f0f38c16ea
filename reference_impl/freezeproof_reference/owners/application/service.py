"""Takes requests in, and cancels them."""

from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.lifecycles import INVOCATION
from freezeproof_contracts.application.operations import BAD_SCOPE, TASK_HASH, Cancellation, StandingEffect, Submit
from freezeproof_contracts.application.records import AgentState, Invocation, InvocationState, RequestState, Target
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.ids import MatterId, RunId, VersionId
from freezeproof_contracts.problems import NOT_FOUND, Refusal
from freezeproof_reference.kit import (
    Context,
    Handlers,
    Key,
    Unit,
    same_hash,
)
from freezeproof_reference.owners.application import reading, retiring, rules, states, work
from freezeproof_reference.owners.application.store import (
    INTAKE,
    AgentRow,
    DeliveryRow,
    InvocationRow,
    RequestRow,
    ScopeRow,
)

handles = Handlers()

CANCELLABLE = {t.source for t in INVOCATION.transitions if t.event == "cancel" and t.source is not t.target}
REQUESTS = Key(RequestRow, same_hash(TASK_HASH, "task_hash"), per=("principal",))


@handles(application.submit)
def submit(ctx: Context, command: Submit) -> Invocation:
    with ctx.read() as db:
        row = submitted(ctx, db, command)
    if row is None:
        check_scope(ctx, command)  # Remote, so it comes before the lock.
        with ctx.write(INTAKE) as db:  # One lock for the tenant keeps the count of its backlog exact.
            row = submitted(ctx, db, command) or store_request(ctx, db, command)
    return reading.with_visible_result(reading.Reader(ctx), Invocation.model_validate(row))


def submitted(ctx: Context, db: Unit, command: Submit) -> InvocationRow | None:
    request = REQUESTS.replayed(db, command, principal=ctx.principal)
    return db.find(InvocationRow, request_id=request.id) if request else None


def check_scope(ctx: Context, command: Submit) -> None:
    if command.matter_id:
        ctx.call(domain.matter(matter_id=command.matter_id))
    for version_id in dict.fromkeys(command.document_version_ids):
        if not is_document_of(ctx, command.matter_id, version_id):
            raise BAD_SCOPE(f"{version_id} is no document version of the matter")


def is_document_of(ctx: Context, matter_id: MatterId | None, version_id: VersionId) -> bool:
    try:
        version = ctx.call(domain.version(version_id=version_id))
    except Refusal as refusal:
        if refusal.is_(NOT_FOUND):
            return False
        raise
    return version.kind is Kind.DOCUMENT and version.matter_id == matter_id


def store_request(ctx: Context, db: Unit, command: Submit) -> InvocationRow:
    contract = rules.host_contract(command.host_contract_version)
    rules.require_served(retiring.state_of(db, command.host_contract_version))
    agent = db.find(AgentRow, agent=command.agent, state=AgentState.ACTIVE)
    if agent is None:
        raise NOT_FOUND("the agent has no active version")
    rules.require_compatible(agent.definition, command.host_contract_version)
    rules.require_supported(agent.definition, command)
    unfinished = db.count(InvocationRow, InvocationRow.state.in_(states.UNFINISHED))
    rules.require_room(unfinished, ctx.limits.backlog, ctx.limits.retry_seconds)
    request = RequestRow(
        **command.model_dump(
            include={"idempotency_key", "host", "host_contract_version", "matter_id", "task_class", "wanted"}
        ),
        task_hash=ctx.hash(TASK_HASH, command),
        identity_assertion=ctx.identity.actor or "bearer",
        principal=ctx.principal,
        agent_version_id=agent.id,
        raw_input=command.input,
        normalised_input=rules.normalise(command.input, contract),
        state=RequestState.NORMALISED,
    )
    scope = new_scope(db, command, db.add(request), agent)
    target = Target(host=command.host, host_contract_version=command.host_contract_version, tool=command.delivery_tool)
    row = db.add(
        InvocationRow(
            request=request,
            scope=scope,
            agent=agent,
            matter_id=command.matter_id,
            target=target,
            missing_document_version_ids=[],
            eligibility_ids=[],
            state=InvocationState.ROUTING,
            due_at=db.now,
        )
    )
    db.session.refresh(row)
    return row


def new_scope(db: Unit, command: Submit, request: RequestRow, agent: AgentRow) -> ScopeRow:
    earlier = db.get(InvocationRow, command.widens).scope if command.widens else None
    return db.add(
        ScopeRow(
            request_id=request.id,
            matter_id=command.matter_id,
            document_version_ids=rules.documents_in_scope(command, earlier),
            allowed_result=command.wanted,
            locale=request.normalised_input.locale,
            security_scopes=[agent.definition.security_profile],
            constraints=command.constraints,
            widens_scope_id=earlier.id if earlier else None,
        )
    )


@handles(application.cancel)
def cancel(ctx: Context, command: application.InvocationRef) -> Cancellation:
    with ctx.write(command.invocation_id) as db:
        row = db.locked(InvocationRow, command.invocation_id)
        if row.state in CANCELLABLE:
            # The new fence stops a worker that is under way. The job then stops the run, should this call die first.
            states.enter(ctx, row, InvocationState.CANCELLED)
            row.fence, row.due_at = row.fence + 1, db.now
        deliveries = db.all(DeliveryRow, invocation_id=row.id)
    reader, ctx = reading.Reader(ctx), ctx.acting_for(row.request.principal)
    if row.state is InvocationState.CANCELLED:
        work.stop(ctx, row)
    runs = work.runs_of(ctx, row)
    return Cancellation(
        invocation=reading.shown_invocation(reader, Invocation.model_validate(row)),
        admission_receipt_ids=[
            receipt.id for run in runs for receipt in ctx.items(domain.receipts(matter_id=row.matter, run_id=run))
        ],
        effects=[effect for run in runs for effect in standing_effects(ctx, run)],
        delivery_ids=[each.id for each in deliveries],
    )


def standing_effects(ctx: Context, run_id: RunId) -> list[StandingEffect]:
    return [StandingEffect(action_id=each.id, effect=each.effect) for each in ctx.items(effects.actions(run_id=run_id))]
