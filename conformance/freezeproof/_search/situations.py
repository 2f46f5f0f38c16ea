"""The real calls from which sweeps and laws are made."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from freezeproof._checks.stage import Stage
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.problems import Cause


@dataclass(frozen=True)
class Write:
    """A call that would succeed now, and how to see what it does."""

    call: Call[Any]
    records: Callable[[], object]
    """Reads the owner's records: shapes, in lists and in a dict by name."""
    principal: str | None = None
    elsewhere: Callable[[], object] = tuple
    """Reads the world's ledgers and other owners. Only how they end is compared."""
    waits_for: tuple[str, ...] = ()
    """The other owners whose background work finishes what it begins."""
    midway: Callable[[], bool] | None = None
    """For an operation that takes several steps, whether it stands at one that its contract allows."""
    ending: Callable[[], object] | None = None
    """Reads what must end the same, if a crash may rightly leave a trace in `records`, such as one more attempt."""
    starts_work: bool = False
    """Whether workers that cannot be paused may change the records before the call has been answered."""
    repeat_refused: tuple[Cause, ...] = ()
    """For a call with no key, the causes for which a repeat may be refused. Its reply is then not compared."""


Situation = Callable[[Stage], Write]


@dataclass(frozen=True)
class Situations:
    """Those of one module."""

    module: str
    writes: Mapping[AnyOperation, Situation]


def set_up(stage: Stage, operation: AnyOperation, situation: Situation, purpose: str) -> tuple[Stage, Write]:
    """In a new tenant. The stage that is returned is that of the write's caller."""
    s = stage.as_(tenant=stage.key("tenant"))
    s.annotate(f"{operation.id}, {purpose}, in {s.tenant}")
    write = situation(s)
    if write.call.operation is not operation:
        raise TypeError(f"the situation for {operation.id} calls {write.call.operation.id}")
    return s.as_(write.principal), write
