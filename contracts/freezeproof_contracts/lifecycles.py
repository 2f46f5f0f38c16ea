"""Lifecycles as data: every pair of state and operation is either listed here or refused."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from freezeproof_contracts.values import Shape
from freezeproof_contracts.versions import exists_at, includes


@dataclass(frozen=True)
class Transition:
    source: StrEnum
    event: str
    """The operation that causes it, or a word for what does, such as `expire`."""
    target: StrEnum
    since: str | None = None


@dataclass(frozen=True)
class Lifecycle:
    """The keywords before `since` are for `contracts check`. They are in no published file, and change no digest."""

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
    since: str | None = None
    _version: str | None = None

    @property
    def states(self) -> tuple[StrEnum, ...]:
        return tuple(each for each in type(self.initial) if self._version is None or exists_at(self._version, each))

    def at(self, version: str) -> "Lifecycle":
        """Without the states and transitions that came later."""
        transitions = tuple(each for each in self.transitions if includes(version, each.since))
        if transitions == self.transitions and all(exists_at(version, each) for each in self.states):
            return self
        return dataclasses.replace(self, transitions=transitions, _version=version)

    def allows(self, source: str, event: str) -> bool:
        return any(t.source == source and t.event == event for t in self.transitions)


def on(event: str, sources: Iterable[StrEnum], *targets: StrEnum, since: str | None = None) -> tuple[Transition, ...]:
    """The transitions by which `event` leads from any of `sources` to one of `targets`."""
    return tuple(Transition(source, event, target, since) for source in sources for target in targets)
