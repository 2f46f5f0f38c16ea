"""Stands in for pausing the workers of a backend that cannot: their calls wait until work is asked for."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from freezeproof_contracts.security.operations import barred, verify_read
from freezeproof_faults._boundaries.traps import Hold, Traps

_STUCK_SECONDS = 3
_DOUBT_SECONDS = 0.25


@dataclass(eq=False)
class _Errand:
    """A request that an owner is serving, or a check's order that it work."""

    module: str
    is_work: bool
    behind: list[Hold] = field(default_factory=list)
    """It is taken to stand still until one of these lets go."""
    has_call_in_doubt: bool = False
    may_ask_what_is_barred: bool = False

    @property
    def moves(self) -> bool:
        return not (self.behind and all(hold.holding for hold in self.behind))


def _is_for_a_reply(path: str, requests: list[_Errand]) -> bool:
    """Only a request asks whether its caller may read, and it then asks what is barred. These need no timing."""
    if path == verify_read.path:
        for each in requests:
            each.may_ask_what_is_barred = True
        return bool(requests)
    asker = next((each for each in requests if each.may_ask_what_is_barred and path == barred.path), None)
    if asker:
        asker.may_ask_what_is_barred = False
    return asker is not None


class Pause:
    """A call is taken for a worker's unless a request that its owner is serving can have made it."""

    def __init__(self, traps: Traps) -> None:
        self.processes: Mapping[str, frozenset[str]] = {}
        """The modules of each process whose workers run although they should not."""
        self.tells_callers_apart = True
        """False where owners call each other in process, unseen."""
        self._traps = traps
        self._errands: list[_Errand] = []
        self._waiting: list[frozenset[str]] = []
        self._rested: Counter[str] = Counter()
        """How many commits each owner had made when its workers last came to rest."""
        self._vetted: Counter[str] = Counter()
        """And how many when that happened, or a call in doubt was let through."""
        self._changed = threading.Condition()

    def stands_in_for(self, module: str) -> bool:
        return any(module in modules for modules in self.processes.values())

    def keeps_waiting(self, module: str) -> bool:
        return any(module in owners for owners in list(self._waiting))

    def is_busy(self, module: str) -> bool:
        return any(each.moves for each in self._errands_of([module]))

    def has_stirred(self, module: str) -> bool:
        return self._rested[module] != self._traps.committers[module]

    def note_rest(self, module: str) -> None:
        self._rested[module] = self._vetted[module] = self._traps.committers[module]

    def note_jump(self) -> None:
        """Time is about to move. Work that falls due must not get through on the errand of something that is held."""
        with self._changed:
            for each in self._errands:
                each.behind = self._traps.holds

    @contextmanager
    def attending(self, module: str, *, to_work: bool = False) -> Iterator[None]:
        """While the owner serves a request its new calls pass. While it is asked to work, those that wait do too."""
        errand = _Errand(module, to_work)
        with self._changed:
            self._errands.append(errand)
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._errands.remove(errand)
                self._changed.notify_all()

    def wait(self, process: str, caller: str | None, abandoned: Callable[[], bool], path: str = "") -> None:
        """Returns when the call may go on. One whose caller is not known may be from any module of its process."""
        modules = self.processes.get(process, frozenset())
        owners = (self.tells_callers_apart and modules & {caller}) or modules
        if not owners:
            return
        with self._changed:
            claimants = self._errands_of(owners)
            if self._are_at_work(owners) or _is_for_a_reply(path, claimants) or self._is_of_a_request(owners):
                return
            self._waiting.append(owners)
            events = self._traps.history.events
            steps, since = -1, time.monotonic()
            while not (abandoned() or self._are_at_work(owners)):
                claimed = any(each in self._errands for each in claimants)
                awaited = claimed or (not self._traps.holds and any(map(self.is_busy, modules)))
                if steps != len(events) or not awaited:
                    steps, since = len(events), time.monotonic()
                elif time.monotonic() - since > _STUCK_SECONDS:
                    break  # A request that gets nowhere must be waiting for this very call.
                self._changed.wait(0.1)
            self._waiting.remove(owners)

    def _errands_of(self, owners: Collection[str]) -> list[_Errand]:
        return [each for each in list(self._errands) if each.module in owners]

    def _are_at_work(self, owners: Collection[str]) -> bool:
        return any(each.is_work and each.moves for each in self._errands_of(owners))

    def _is_of_a_request(self, owners: Collection[str]) -> bool:
        """A commit may have woken a worker. So the next call waits a moment, to see if the request ends without it."""
        requests, commits = [each for each in self._errands_of(owners) if each.moves], self._traps.committers
        if all(self._vetted[each] == commits[each] for each in owners):
            return bool(requests)
        request = next((each for each in requests if not each.has_call_in_doubt), None)
        if request is None:
            return False
        request.has_call_in_doubt = True
        ended = self._changed.wait_for(lambda: not any(each in self._errands for each in requests), _DOUBT_SECONDS)
        request.has_call_in_doubt = False
        if not ended:
            for each in owners:
                self._vetted[each] = commits[each]
        return not ended
