"""Lifecycles as data: every pair of state and operation is either listed here or refused."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from freezeproof_contracts.values import Shape


@dataclass(frozen=True)
class Transition:
    source: StrEnum
    event: str
    """The operation that causes it, or a word for what does, such as `expire`."""
    target: StrEnum


@dataclass(frozen=True)
class Lifecycle:
    """The keyword arguments are for `contracts check`. They are in no published file, and change no digest."""

    name: str
    record: type[Shape]
    field: str
    """The field of `record` that holds the state."""
    initial: StrEnum
    transitions: tuple[Transition, ...]
    _: dataclasses.KW_ONLY
    final: tuple[StrEnum, ...] | None = None
    """The states that a record never leaves. Empty if there are none, and None if nobody has said."""
    also_initial: tuple[StrEnum, ...] = ()
    """Other states in which a record may begin."""
    background: tuple[str, ...] | None = None
    """The events that no caller asks for by name, such as `expire`. None if nobody has said."""
    caused_by: Mapping[str, str] = dataclasses.field(default_factory=dict, hash=False)
    """For an event that is a call under another name, the name of the operation."""

    @property
    def states(self) -> tuple[StrEnum, ...]:
        return tuple(type(self.initial))

    def allows(self, source: str, event: str) -> bool:
        return any(t.source == source and t.event == event for t in self.transitions)


def on(event: str, sources: Iterable[StrEnum], *targets: StrEnum) -> tuple[Transition, ...]:
    """The transitions by which `event` leads from any of `sources` to one of `targets`."""
    return tuple(Transition(source, event, target) for source in sources for target in targets)
