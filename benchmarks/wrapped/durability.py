"""The last acknowledged write survives a crash of the store."""

from collections.abc import Iterator
from contextvars import ContextVar
from functools import partial

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchmarks.wrapped.calls import Call, Reply
from benchmarks.wrapped.document import Operation
from benchmarks.wrapped.fault import Fault, fault
from benchmarks.wrapped.reference import Reference
from freezeproof_contracts.operations import Role

# It follows the call into the thread that serves it, and never reaches a worker.
_HASTY = ContextVar("hasty", default=False)


def faults(operation: Operation) -> Iterator[Fault]:
    if operation.stores and operation.role != Role.SERVICE:
        yield fault("durability", operation, "commits-without-flush", partial(_hurries, module=operation.module))


async def _hurries(reference: Reference, call: Call, module: str) -> Reply:
    if module not in reference.memory and (store := call.scope["app"].state.backend.stores.get(module)):
        reference.memory[module] = store
        sa.event.listen(store.sessions, "before_commit", _skip_flush)
    before = _HASTY.set(True)
    try:
        return await reference.ask(call)
    finally:
        _HASTY.reset(before)


def _skip_flush(session: Session) -> None:
    if _HASTY.get():
        session.execute(sa.text("SET LOCAL synchronous_commit = off"))
