"""The trap through which every boundary of a program passes. It names the step, and strikes if that is the aim."""

import hashlib
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping

from freezeproof._crash.points import Aim, Crossing, Kind, Manner, Step
from freezeproof._crash.requests import fields_of, shape_of
from freezeproof._crash.services import Witness
from freezeproof._crash.watching import Watch
from freezeproof_faults._boundaries.boundary import EVERYWHERE, Boundary, Commit
from freezeproof_faults._boundaries.traps import Fate, Trap
from freezeproof_faults.history import History
from freezeproof_faults.messages import HttpReply

_LITERAL = re.compile(r"'(?:[^']|'')*+'|\b\w*[0-9][\w.]*+")
_ERROR = HttpReply.json({"error": {"message": "The call was applied, and then the service failed."}}, 500)


class Observer(Trap):
    def __init__(
        self, watch: Watch | None, background: Collection[Kind] | None, witnesses: Mapping[str, Witness]
    ) -> None:
        """`background` is None while it is still to be learnt."""
        super().__init__(EVERYWHERE)
        self.watch = watch
        self.crossings: list[Crossing] = []
        """Since the program began, or was last killed."""
        self.unwatched: Counter[str] = Counter()
        """The commits that left the answer of `watch` as it was."""
        self.began = self.last_work = time.monotonic()
        self.reached = threading.Event()
        self.on_hold: Callable[[], object] = lambda: None
        """Called in the thread of the boundary, so that the program's other threads get no further."""
        self._background, self._witnesses = background, witnesses
        self._aim: Aim | None = None
        self._counts: Counter[Kind] = Counter()
        self._open: dict[int, tuple[object, Step | None]] = {}
        self._released, self._fate = threading.Event(), Fate.GO
        self._counting = threading.Lock()

    def aim(self, aim: Aim | None) -> None:
        """For the life that is about to begin."""
        self._aim, self.crossings, self._counts = aim, [], Counter()
        self._released, self._fate = threading.Event(), Fate.GO
        self.reached.clear()
        self.last_work = time.monotonic()

    def release(self, fate: Fate) -> None:
        """With DROP, whatever else the dead program had sent is dropped too, until the next `aim`."""
        self._fate, self.last_work = fate, time.monotonic()
        self._released.set()

    def springs_at(self, boundary: Boundary) -> bool:
        return True

    def spring(self, boundary: Boundary, history: History) -> Fate | HttpReply:
        if self._fate is Fate.DROP:
            return Fate.DROP
        step = self._identify(boundary)
        if step is None:
            return Fate.GO
        transaction = boundary.commit.transaction_id if boundary.commit else None
        with self._counting:
            self.crossings.append(
                Crossing(step, boundary.phase, time.monotonic() - self.began, transaction and transaction % 2**32)
            )
        if step.kind in (self._background or ()):
            return Fate.GO
        self.last_work = time.monotonic()
        if boundary.commit and boundary.phase == "after":
            history.record("commit", boundary.process, str(step.kind))
        aim = self._aim
        if aim is None or (aim.step, aim.phase) != (step, boundary.phase):
            return Fate.GO
        self._aim = None
        if aim.manner in (Manner.LOSS, Manner.ERROR):
            self.reached.set()
            return Fate.CUT if aim.manner is Manner.LOSS else _ERROR
        return self._hold(aim, boundary)

    def retract(self, commit: Commit) -> None:
        """A commit that fails, as one may that cannot be serialized, was no step."""
        if self.watch:
            self.watch.step_aside(commit)
        if step := self._open.pop(id(commit), (None, None))[1]:
            with self._counting:
                self.crossings[:] = [each for each in self.crossings if each.step != step]
                self._counts[step.kind] -= self._counts[step.kind] == step.occurrence

    def _hold(self, aim: Aim, boundary: Boundary) -> Fate:
        released = self._released
        self.on_hold()
        self.reached.set()
        if self.watch and boundary.commit:
            self._fate = Fate.DROP if aim.manner is Manner.KILL else self._fate  # Commits that wait their turn die too.
            self.watch.step_aside(boundary.commit)
        released.wait()
        return Fate.DROP if aim.manner is Manner.KILL else Fate.GO

    def _identify(self, boundary: Boundary) -> Step | None:
        subject = boundary.exchange or boundary.commit
        if boundary.phase == "after":
            _, step = self._open.pop(id(subject), (None, None))
            if self.watch and boundary.commit:
                self.watch.after(boundary.commit, expected=step is not None)
            return step
        kind, step = self._kind_of(boundary), None
        if kind:
            with self._counting:
                self._counts[kind] += 1
                step = Step(kind, self._counts[kind])
        self._open[id(subject)] = subject, step
        return step

    def _kind_of(self, boundary: Boundary) -> Kind | None:
        if exchange := boundary.exchange:
            shape, is_effect = (
                shape_of(fields_of(exchange.request)),
                self._witnesses[exchange.party].is_effect(exchange.request),
            )
            kind = Kind("call", f"{exchange.party} {exchange.operation}", shape, is_effect=is_effect)
            return kind if self._background is None or kind in self._background else kind.as_work()
        assert boundary.commit
        tables = f"to {', '.join(sorted(boundary.commit.tables)) or 'the schema'}"
        if self.watch is None:
            statements = sorted({" ".join(_LITERAL.sub("?", each).split()) for each in boundary.commit.statements})
            return Kind("commit", tables, hashlib.sha256(ascii(statements).encode()).hexdigest()[:16])
        if change := self.watch.before(boundary.commit):
            return Kind("commit", f"({change})", watched=True)
        self.unwatched[f"commit {tables}"] += 1
        return None
