"""Who is calling, and what is done around every call: secrets are taken out, keys looked up and refusals recorded."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import Operation
from freezeproof_contracts.problems import INVALID_REQUEST, KEY_CONFLICT, Refusal
from freezeproof_contracts.values import Command, Request, Shape
from freezeproof_contracts.versions import V2
from freezeproof_packs.delegation.contracts.operations import INPUT_HASH, OUTSIDE_GRANT, RECORDED
from freezeproof_packs.delegation.contracts.records import Origin, State
from freezeproof_packs.delegation.reference.redaction import redacted, scrub
from freezeproof_packs.delegation.reference.rules import Post
from freezeproof_packs.delegation.reference.store import TEAM, CommandedRow, ExecutionRow, GrantRow, RefusalRow, TaskRow
from freezeproof_reference.kit import (
    Context,
    Handlers,
    Key,
    Unit,
)

_Reply = TypeVar("_Reply", bound=Shape)
_Row = TypeVar("_Row", bound=CommandedRow)
Handler = Callable[[Context, Any], _Reply]
_WORKER = "delegation-worker"


def as_worker(ctx: Context, execution_id: str) -> Context:
    """A worker has no token. It is whoever speaks on the channel that it was started with."""
    return replace(ctx, identity=Identity(ctx.tenant, execution_id, actor=_WORKER))


def attribution(ctx: Context) -> dict[str, str]:
    return {"origin": Origin.WORKER if ctx.identity.actor == _WORKER else Origin.USER, "requested_by": ctx.principal}


def post_of(ctx: Context, db: Unit) -> Post | None:
    if ctx.identity.actor != _WORKER:
        return None
    execution = db.get(ExecutionRow, ctx.principal)
    if execution.state is not State.RUNNING:
        raise OUTSIDE_GRANT("the execution has ended")
    return Post(execution, db.get(TaskRow, execution.task_id), db.get(GrantRow, execution.grant_id))


def stamp(ctx: Context, command: Command) -> dict[str, str]:
    """The columns that every commanded row has."""
    input_hash = ctx.hash(INPUT_HASH, {**attribution(ctx), "input": command})
    return {**attribution(ctx), "idempotency_key": command.idempotency_key, "input_hash": input_hash}


def stamped_before(ctx: Context, db: Unit, table: type[_Row], command: Command) -> _Row | None:
    caller = attribution(ctx)
    key = Key(table, lambda row, _: INPUT_HASH.matches(row.input_hash, {**caller, "input": command}))
    return key.replayed(db, command)


class GuardedHandlers(Handlers):
    def __call__(self, operation: Operation[..., _Reply]) -> Callable[[Handler[_Reply]], Handler[_Reply]]:
        def bind(handler: Handler[_Reply]) -> Handler[_Reply]:
            self.by_operation[operation.id] = partial(_guarded, operation.name, handler)
            return handler

        return bind


def _guarded(name: str, handler: Handler[Shape], ctx: Context, request: Request) -> Shape:
    key = request.idempotency_key if isinstance(request, Command) else None
    real = ctx.speaks(V2)
    require_plain_key(ctx, key)
    with recording_refusals(ctx, name, key):
        try:
            return handler(ctx, redacted(request, real))
        except Refusal as refusal:
            if not (real and refusal.is_(KEY_CONFLICT)):
                raise
        # The key may date from 1.0, which hashed the input with less taken out. It is spent, so this stores nothing.
        return handler(ctx, redacted(request))


def require_plain_key(ctx: Context, key: str | None) -> None:
    if key and scrub(key, ctx.speaks(V2)) != key:  # Redacted, two keys would become one.
        raise INVALID_REQUEST("idempotency_key: it holds a secret")


@contextmanager
def recording_refusals(ctx: Context, attempted: str, key: str | None = None) -> Iterator[None]:
    """The refused transaction has rolled back, so the record needs one of its own."""
    try:
        yield
    except Refusal as refusal:
        if refusal.is_(*RECORDED):
            record_refusal(ctx, attempted, key, refusal)
        raise


def record_refusal(ctx: Context, attempted: str, key: str | None, refusal: Refusal) -> None:
    code, detail = refusal.problem.code, refusal.problem.detail or refusal.problem.title
    with ctx.write(TEAM) as db:
        db.add(RefusalRow(**attribution(ctx), attempted=attempted, idempotency_key=key, code=code, detail=detail))
