"""The operations on requests."""

from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.operations import (
    GENERATION_HASH,
    INPUT_HASH,
    OUTPUT_SCHEMA_HASH,
    REQUEST_HASH,
    Complete,
    Embed,
    Message,
)
from freezeproof_contracts.model_gateway.records import CancelState, ModelRequest, RequestState
from freezeproof_reference.kit import (
    Context,
    Handlers,
    Key,
    Unit,
    same_hash,
)
from freezeproof_reference.owners.model_gateway import attempts, erasing, provider, rules, showing
from freezeproof_reference.owners.model_gateway.store import LOCK, AttemptRow, BudgetRow, Embedding, RequestRow

handles = Handlers()
REQUESTS = Key(RequestRow, same_hash(REQUEST_HASH, "request_hash"))


@handles(gateway.complete)
def complete(ctx: Context, command: Complete) -> ModelRequest:
    if command.output_schema is not None:
        rules.validator_for(command.output_schema)
    return ask(ctx, command)


@handles(gateway.embed)
def embed(ctx: Context, command: Embed) -> ModelRequest:
    return ask(ctx, command)


def ask(ctx: Context, command: Complete | Embed) -> ModelRequest:
    with ctx.write(LOCK) as db:
        earlier = REQUESTS.replayed(db, command)
        row, due = (earlier, resume(db, earlier)) if earlier else (accept(ctx, db, command), True)
    if due and not row.command.stream:
        attempts.advance(ctx, row.id)
    return showing.guarded(ctx, showing.read_request(ctx, row.id), just_asked=not earlier)


def as_chat(command: Complete | Embed) -> Complete:
    if isinstance(command, Complete):
        return command
    messages = [Message(role="user", content=text) for text in command.texts]
    return Embedding(**command.model_dump(exclude={"texts"}), messages=messages, embeds=True)


def accept(ctx: Context, db: Unit, given: Complete | Embed) -> RequestRow:
    command = as_chat(given)
    db.get(BudgetRow, command.budget_id)
    rules.require_room(db.count(RequestRow, state=RequestState.PENDING), ctx.limits)
    return erasing.add_request(
        db,
        RequestRow(
            **{name: value for name, value in command if name in RequestRow.__table__.columns},
            command=command,
            principal=ctx.principal,
            request_hash=ctx.hash(REQUEST_HASH, given),
            input_hash=ctx.hash(INPUT_HASH, given),
            output_schema_hash=None if command.output_schema is None else ctx.hash(OUTPUT_SCHEMA_HASH, command),
            generation_config_hash=ctx.hash(GENERATION_HASH, given),
            deadline=ctx.after(command.deadline_seconds) if command.deadline_seconds else None,
            state=RequestState.PENDING,
            # A worker takes a stream at once, and any other request if this call does not see it through.
            due_at=db.now if command.stream else ctx.after(ctx.limits.lease_seconds),
        ),
    )


def resume(db: Unit, request: RequestRow) -> bool:
    due = request.state is RequestState.PENDING and (request.not_before or db.now) <= db.now
    if due and not request.command.stream:
        request.fence = RequestRow.fence + 1  # In SQL, since a worker raises it under another lock.
    return due


@handles(gateway.cancel)
def cancel(ctx: Context, ref: gateway.RequestRef) -> ModelRequest:
    with ctx.write(LOCK) as db:
        request = db.get(RequestRow, ref.request_id)
        attempt = request.in_flight
        if request.state is RequestState.PENDING:
            mark_cancelled(db, request, attempt)
    if attempt and attempt.cancel_state is CancelState.REQUESTED:
        outcome = provider.stop(ctx, attempt)
        with ctx.write(LOCK) as db:
            note_cancel_outcome(db.get(AttemptRow, attempt.id), outcome)
    return showing.censored(ctx, [showing.read_request(ctx, ref.request_id)])[0]


def mark_cancelled(db: Unit, request: RequestRow, in_flight: AttemptRow | None) -> None:
    """With an attempt in flight the request stays due, in case its sender never comes back."""
    request.state = RequestState.CANCELLED
    if in_flight:
        in_flight.cancel_state = CancelState.REQUESTED
    else:
        request.due_at = None


def note_cancel_outcome(attempt: AttemptRow, outcome: CancelState) -> None:
    """The call may have ended meanwhile. An answer outweighs the provider's word that it stopped."""
    if attempt.cancel_state in (CancelState.REQUESTED, CancelState.UNKNOWN):
        attempt.cancel_state = outcome
