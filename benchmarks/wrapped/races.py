"""A write that overlaps its own twin ends as it would have after it."""

from collections.abc import Awaitable, Callable, Iterator
from functools import partial

from benchmarks.wrapped.calls import Call, Reply
from benchmarks.wrapped.document import Operation
from benchmarks.wrapped.fault import Fault, fault
from benchmarks.wrapped.keys import as_new
from benchmarks.wrapped.reference import Reference
from freezeproof_contracts.operations import Role
from freezeproof_contracts.problems import KEY_CONFLICT


def faults(operation: Operation) -> Iterator[Fault]:
    if operation.stores and operation.role != Role.SERVICE:
        kinds = {"twin-is-new": as_new, "twin-conflicts": _conflicts} if operation.keyed else {"twin-crashes": _crashes}
        for kind, second in kinds.items():
            yield fault("races", operation, kind, partial(_overlaps, second=second))


async def _overlaps(reference: Reference, call: Call, second: Callable[[Reference, Call], Awaitable[Reply]]) -> Reply:
    twin = call.identity, call.body
    if twin in reference.memory:
        return await second(reference, call)
    reference.memory[twin] = call
    try:
        return await reference.ask(call)
    finally:
        del reference.memory[twin]


async def _conflicts(reference: Reference, call: Call) -> Reply:
    return Reply.refusal(KEY_CONFLICT)


async def _crashes(reference: Reference, call: Call) -> Reply:
    return Reply(500, {"content-type": "text/plain"}, b"Internal Server Error")
