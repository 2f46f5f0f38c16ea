"""What may happen to a program at a boundary: it is noted, held, cut off or answered from a script."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import Enum, auto
from typing import TypeVar

from freezeproof_faults._boundaries.boundary import Abort, At, Boundary, Commit, Point
from freezeproof_faults.history import History
from freezeproof_faults.messages import HttpReply


class Fate(Enum):
    GO = auto()
    DROP = auto()
    """The process died while it was held."""
    CUT = auto()


class Trap:
    """Notes each crossing of a boundary in its set. Points count occurrences from when the trap was set."""

    def __init__(self, at: At, *, times: int | None = None, skip: int = 0, only: str | None = None) -> None:
        self.at = at
        self.points: list[Point] = []
        self.sprung: list[Boundary] = []
        self._times, self._skip, self._only = times, skip, only
        self._occurrences: Counter[Point] = Counter()

    @property
    def names(self) -> list[str]:
        return [str(point) for point in self.points]

    def springs_at(self, boundary: Boundary) -> bool:
        if len(self.sprung) == self._times or not self.at.matches(boundary):
            return False
        place = boundary.point(0)
        self._occurrences[place] += 1
        self.points.append(boundary.point(self._occurrences[place]))
        if len(self.points) <= self._skip or self._only not in (None, str(self.points[-1])):
            return False
        self.sprung.append(boundary)
        return True

    def spring(self, boundary: Boundary, history: History) -> Fate | HttpReply:
        return Fate.GO

    def retract(self, commit: Commit) -> None:
        """It crossed the side before, and then failed."""

    def disarm(self) -> None:
        """It springs no more."""
        self._times = len(self.sprung)


class Cut(Trap):
    def spring(self, boundary: Boundary, history: History) -> Fate:
        return Fate.CUT


class Script(Trap):
    def __init__(self, at: At, reply: HttpReply, *, times: int | None, skip: int) -> None:
        super().__init__(at, times=times, skip=skip)
        self._reply = reply

    def spring(self, boundary: Boundary, history: History) -> HttpReply:
        return self._reply


class Hold(Trap):
    def __init__(self, at: At, *, times: int | None = 1, skip: int = 0, only: str | None = None) -> None:
        super().__init__(at, times=times, skip=skip, only=only)
        self.outlives_caller = False
        """If set, a call that is held before it is applied still lands, on release, after its sender has died."""
        self._released = threading.Event()
        self._fate = Fate.GO

    @property
    def holding(self) -> bool:
        return bool(self.sprung) and not self._released.is_set()

    def spring(self, boundary: Boundary, history: History) -> Fate:
        history.record("hold", boundary.owner, f"held {boundary}")
        self._released.wait()
        return self._fate

    def disarm(self) -> None:
        super().disarm()
        self._released.set()

    def abandon(self) -> None:
        if self.holding and not self.outlives_caller:
            self._fate = Fate.DROP
            self.disarm()


_Trap = TypeVar("_Trap", bound=Trap)


class Traps:
    """The traps that are set on one stage. Every boundary passes through here."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.committers: Counter[str] = Counter()
        """How many commits of each owner have been seen."""
        self.watches_statements = False
        """While no trap does, the relay spends nothing on them."""
        self._set: list[Trap] = []
        self._lock = threading.Lock()

    @contextmanager
    def set(self, trap: _Trap) -> Iterator[_Trap]:
        with self._lock:
            self._set.append(trap)
            self.watches_statements |= trap.at.statements
        try:
            yield trap
        finally:
            with self._lock:
                self._set.remove(trap)
                self.watches_statements = any(each.at.statements for each in self._set)
                trap.disarm()

    @property
    def holds(self) -> list[Hold]:
        """Those that are holding something now."""
        return [trap for trap in list(self._set) if isinstance(trap, Hold) and trap.holding]

    def pass_through(self, boundary: Boundary) -> Fate | HttpReply:
        """Blocks for as long as the boundary is held."""
        with self._lock:
            asked = [trap for trap in self._set if trap.at.statements] if boundary.query else self._set
            sprung = [trap for trap in asked if trap.springs_at(boundary)]
        for trap in sprung:
            if (fate := trap.spring(boundary, self.history)) is not Fate.GO:
                return fate
        return Fate.GO

    def retract(self, commit: Commit) -> None:
        for trap in list(self._set):
            trap.retract(commit)

    def abort_at(self, boundary: Boundary) -> Abort | None:
        """The abort that stands for the cut which sprang at this crossing, if one does."""
        cuts = (each for each in list(self._set) if isinstance(each, Cut))
        return next((cut.at.abort for cut in cuts if any(each is boundary for each in cut.sprung)), None)

    def pass_commit(self, boundary: Boundary, tables: Sequence[str]) -> Fate:
        if boundary.phase == "after":
            self.committers[boundary.owner] += 1
            self.history.record("commit", boundary.owner, f"commit {', '.join(tables)}".strip())
        fate = self.pass_through(boundary)
        return fate if isinstance(fate, Fate) else Fate.GO
