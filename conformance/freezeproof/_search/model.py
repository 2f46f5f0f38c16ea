"""The two halves of a state machine: a pure model, and a driver that makes its moves on a backend."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Generic, TypeVar

from freezeproof._checks.stage import Stage
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.problems import Cause
from freezeproof_contracts.versions import V1

State = TypeVar("State", bound=Hashable)
Move = tuple[Any, ...]
"""A name, then strings and integers. It holds no id, so that it means the same on any stage."""
Pair = tuple[str, str]
"""A lifecycle's state, and an operation tried in it."""


def pairs_of(lifecycle: Lifecycle, *events: str, version: str | None = None) -> frozenset[Pair]:
    """Every state of a lifecycle with every one of these events, or with all of its own.

    They are those of the lifecycle as it was first published, unless `version` names a later one.
    """
    lifecycle = lifecycle.at(version or lifecycle.since or V1)
    chosen = events or {transition.event for transition in lifecycle.transitions}
    return frozenset((str(state), event) for state in lifecycle.states for event in chosen)


@dataclass(frozen=True)
class Step(Generic[State]):
    """What a move must do."""

    state: State
    refused: tuple[Cause, ...] = ()
    """It must be refused for one of these; with none, it must succeed."""
    covers: tuple[Pair, ...] = ()
    """The pairs that it exercises. Leave out one whose operation is refused for a cause other than that state."""


@dataclass(frozen=True)
class Intent:
    """What a move is, in the contract's terms. Records go by their names in `Model.lifecycle_states`."""

    event: str | None = None
    """By default, the move's name."""
    _: KW_ONLY
    operation: AnyOperation | None = None
    """The one that it calls. By default, that of its event in a lifecycle that it is aimed at."""
    at: Collection[str] | None = None
    """The records that it is aimed at. By default, all whose lifecycles have its event."""
    then: Collection[str] = ()
    """Events that may follow on those records, within the move."""
    also: Collection[str] = ()
    """Events that may befall the other records, besides its own."""
    makes: Collection[str] = ()
    """The records in whose place it may put new ones."""


class Model(ABC, Generic[State]):
    """A small pure value and its rules. It shares no code with any backend."""

    initial: State
    pairs: ClassVar[frozenset[Pair]]
    """Those that every run must reach."""
    only_counted: ClassVar[tuple[str, ...]] = ()
    """Fields of the state, a dataclass, that are added to and never read. They would make its states endless."""
    changed_by_refusals: ClassVar[tuple[str, ...]] = ()
    """Fields of the state that a refusal may change, such as a log of refusals."""

    @abstractmethod
    def moves(self, state: State) -> Sequence[Move]:
        """All that may be tried now, moves that must be refused included."""

    @abstractmethod
    def step(self, state: State, move: Move) -> Step[State]: ...

    def at(self, version: str) -> "Model[State]":
        """The model for a backend that speaks this version of the module's contract, if the rules were other then."""
        return self

    def view(self, state: State) -> object:
        """What `Driver.observe` must see in this state."""
        return state

    def repeatable(self, move: Move) -> bool:
        """Whether sending the move's call again, even at once or after a crash, must end as one unbroken call does."""
        return False

    def stride(self, move: Move) -> int:
        """Mishaps fall at one of a move's first eight boundaries. For a long move, they fall this many apart."""
        return 1

    def interrupted(self, state: State, move: Move) -> Collection[State]:
        """The states in which a kill in the middle of the move may leave the backend."""
        return (state, self.step(state, move).state)

    def overlapped(self, state: State, first: Move, second: Move) -> Collection[State]:
        """The states in which two moves, both prepared in `state` and sent at once, may end. Empty: do not try it."""
        return ()

    def lifecycle_states(self, state: State) -> Mapping[str, tuple[Lifecycle, str | None]]:
        """For `contracts check`: by a name for each record, its lifecycle and its state, or None if it is absent."""
        return {}

    def intent_of(self, state: State, move: Move) -> Intent:
        """For `contracts check`. The default fits a move that is named for its event, and brings about no other."""
        return Intent()


class Driver(ABC):
    """Turns moves into calls. Replies get lost, so it learns ids from reads and never sees a move's reply."""

    def __init__(self, s: Stage) -> None:
        self.s = s

    @abstractmethod
    def prepare(self, move: Move) -> Call[Any] | Callable[[], object]:
        """Do what must come first, and return the move itself: one call, or a function such as work or a clock jump."""

    @abstractmethod
    def observe(self) -> object:
        """Read the backend and the world's ledgers. It is called before the first move and after each."""
