"""Calls that are in flight, and the holds that stop them."""

import threading
import time
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from typing import Generic, TypeVar

from freezeproof._checks.outcomes import Interrupted
from freezeproof._checks.scene import Scene
from freezeproof_faults._boundaries.traps import Hold
from freezeproof_faults.errors import Blocked
from freezeproof_faults.messages import Exchange
from freezeproof_faults.waiting import wait_until

_Result = TypeVar("_Result", covariant=True)
IN_BACKGROUND = ContextVar("in_background", default=False)
"""Whether the running code was begun by `Stage.start`."""
_BLOCKED_AFTER_SECONDS = 1.0
_POLLING_AFTER_SECONDS = 5.0
"""A call that waits by polling is never silent, and a held call would time out if the wait for silence went on."""


class Pending(Generic[_Result]):
    """Something started with `Stage.start`."""

    def __init__(self, scene: Scene, action: Callable[[], _Result]) -> None:
        self._scene = scene
        self._results: list[_Result] = []
        self._error: Exception | None = None
        self._thread = threading.Thread(target=copy_context().run, args=(self._run, action), daemon=True)
        scene.pending.append(self)
        self._thread.start()

    def _run(self, action: Callable[[], _Result]) -> None:
        IN_BACKGROUND.set(True)
        try:
            self._results.append(action())
        except Exception as error:
            self._error = error

    @property
    def done(self) -> bool:
        return not self._thread.is_alive()

    def wait(self, seconds: float | None = None) -> bool:
        """Until it has ended, or for so long. True if it has ended."""
        self._thread.join(seconds)
        return self.done

    def result(self) -> _Result:
        """Wait for it, and return what it returned or raise what it raised."""
        self._thread.join()  # Every call in it has a time limit.
        if self._error:
            raise self._error
        return self._results[0]

    def finish(self) -> None:
        """Wait for it. It may have been cut short by a kill, but what else it raised is raised here."""
        try:
            self.result()
        except Interrupted:
            return

    def settle(self, *holds: "Held") -> bool:
        """Wait until it has finished, reached one of the holds, or is taken to be waiting. True if finished.

        It is taken to be waiting if it is on a lock, is silent, or only repeats steps that it has already taken.
        A correct backend may make a second call wait for a held one, so assert nothing that depends on the answer.
        """

        def stopped() -> bool:
            return self.done or any(hold.count for hold in holds)

        stores = [node.stores for node in self._scene.deployment.nodes.values()]
        events, quiet = self._scene.deployment.history.events, 0
        deadline = time.monotonic() + self._scene.trial.subject.reply_seconds
        taken: set[tuple[str, str]] = set()
        steps, patience = len(events), time.monotonic() + _POLLING_AFTER_SECONDS
        while quiet < 5 and time.monotonic() < min(deadline, patience):  # A slow call is not cut short.
            if wait_until(stopped, _BLOCKED_AFTER_SECONDS / 5):
                break
            latest = events[steps:]
            steps, quiet = steps + len(latest), 0 if latest else quiet + 1
            if new := {(each.party, each.summary) for each in latest} - taken:
                taken, patience = taken | new, time.monotonic() + _POLLING_AFTER_SECONDS
            if any(each.postgres and each.postgres.waits_on_a_lock(each.database) for each in stores):
                break
        return self.done

    def finishes(self) -> bool:
        """Whether it finishes within the backend's reply time. For a row that says that it must not wait."""
        return wait_until(lambda: self.done, self._scene.trial.subject.reply_seconds)


class Held:
    """What `Stage.hold` yields."""

    def __init__(self, scene: Scene, hold: Hold) -> None:
        self._scene, self._hold = scene, hold

    @property
    def count(self) -> int:
        return len(self._hold.sprung)

    @property
    def calls(self) -> list[Exchange]:
        """The calls that it has held."""
        return [boundary.exchange for boundary in self._hold.sprung if boundary.exchange]

    def was_reached(self, count: int = 1) -> bool:
        """Wait until it holds that many. False once nothing that was started can still get there."""
        scene = self._scene
        spontaneous = scene.deployment.config.workers_run or not scene.pending

        def decided() -> bool:
            return self.count >= count or (not spontaneous and all(each.done for each in scene.pending))

        steps = -1
        while steps != len(scene.deployment.history.events):  # The limit is on silence, however long the action is.
            steps = len(scene.deployment.history.events)
            if wait_until(decided, scene.trial.subject.reply_seconds) or spontaneous:
                break
        return self.count >= count

    def reached(self, count: int = 1) -> None:
        """Wait until it holds that many, or end the check as BLOCKED."""
        if self.was_reached(count):
            return
        for each in self._scene.pending:
            if each.done:
                each.finish()
        raise not_reached(self._scene, self._hold.at.words, self._hold.at.committers)

    def release(self) -> None:
        """Let go now, and hold no more. Leaving the block does this too."""
        self._scene.deployment.history.record("hold", "check", f"released {self._hold.at}")
        self._hold.disarm()


def not_reached(scene: Scene, where: str, committers: frozenset[str]) -> Blocked:
    unseen = sorted(owner for owner in committers if not scene.deployment.traps.committers[owner])
    if unseen:
        return Blocked(
            f"no commit of {', '.join(unseen)} was visible. Call FREEZEPROOF_COMMIT_HOOK_URL around each commit, or "
            'keep the data in FREEZEPROOF_DATABASE_URL with store = "postgres"'
        )
    return Blocked(f"the backend never came to the crash point `{where}`")
