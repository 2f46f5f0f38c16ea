"""One way to break one law on one operation."""

import random
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from benchmarks.wrapped.calls import Call, Reply
from benchmarks.wrapped.document import Field, Operation
from benchmarks.wrapped.reference import Reference


@dataclass(frozen=True)
class Fault:
    name: str
    law: str
    operation: str
    needs_postgres: bool
    answer: Callable[[Reference, Call], Awaitable[Reply]] = field(compare=False, repr=False)


def fault(
    law: str, operation: Operation, kind: str, answer: Callable[..., Awaitable[Reply]], on: Field | None = None
) -> Fault:
    """With a field to act `on`, `answer` gets its path as `path`."""
    name = f"{law}/{operation.id}/{kind}" + (f"/{on}" if on else "")
    return Fault(name, law, operation.id, law == "durability", partial(answer, path=on.path) if on else answer)


def some(kinds: Iterable[str], count: int, place: str) -> list[str]:
    """A fixed draw for each place. Every kind in every place would let one law crowd the others out of a sample."""
    every = sorted(kinds)
    return sorted(random.Random(place).sample(every, min(count, len(every))))
