"""Waits for workers that cannot be paused, so that a check meets them at the same point on every run."""

import time
from collections.abc import Callable

from freezeproof._checks.scene import Scene
from freezeproof_contracts.control import Worked
from freezeproof_faults._boundaries.traps import Hold
from freezeproof_faults.errors import Blocked
from freezeproof_faults.waiting import wait_until

Poll = Callable[[str], Worked]
"""Asks whether a module has work that is due or under way."""
_Held = set[tuple[Hold, int]]

_BRIEF_SECONDS = 0.2
_LONG_SECONDS = 1.5
_RECOVERY_SECONDS = 10  # A workflow engine may take a second or more to resume what a crash interrupted.
_MOST_REPLY_TIMES = 10


def let_rest(scene: Scene, poll: Poll, *, everyone: bool = False, restarted: bool = False) -> None:
    """Until the workers of each owner that has committed have finished, or have come to a call, which then waits."""
    pause = scene.deployment.link.pause
    for module in filter(pause.stands_in_for, scene.deployment.link.owners):
        if (everyone or pause.has_stirred(module)) and not pause.is_busy(module):
            _rest(scene, poll, module, _RECOVERY_SECONDS if restarted else _LONG_SECONDS)


def _rest(scene: Scene, poll: Poll, module: str, patience: float) -> None:
    """What stops under a hold is not at rest, since it goes on when that lets go."""
    pause, silence = scene.deployment.link.pause, Silence(scene)
    holds: list[Hold] = []

    def stopped() -> bool:
        holds[:] = scene.deployment.traps.holds
        if any(each.exchange is None for hold in holds for each in hold.sprung):
            return True  # A correct store may make the poll wait for the commit.
        seconds = _BRIEF_SECONDS if holds or pause.keeps_waiting(module) else patience
        return not poll(module).more or silence.lasts(seconds)

    wait_until(stopped, scene.trial.subject.reply_seconds)
    if not holds:
        pause.note_rest(module)


def let_work(scene: Scene, poll: Poll, module: str) -> Worked:
    """Let the owner's calls through until it has no more to do, or only what is held for another worker.

    A boundary is held for the order that was the latest when it came.
    """
    deployment, silence, order = scene.deployment, Silence(scene), object()
    before, orders = len(deployment.history.events), scene.orders[module]
    answers: list[Worked] = []

    def own(held: _Held) -> _Held:
        now = orders.copy()
        later = list(now.values())[list(now).index(order) + 1 :]
        return (held & later[0] if later else held) - now[order]

    def finished() -> bool:
        answers[:] = [poll(module)]
        held = _held(scene)
        if held and not own(held):
            return not answers[0].more or silence.lasts(_LONG_SECONDS)
        if not held and silence.lasts(scene.trial.subject.reply_seconds):
            raise Blocked(f"the background work of {module} never ends")
        return not answers[0].more

    orders[order] = _held(scene)
    try:
        with deployment.link.pause.attending(module, to_work=True):
            if not wait_until(finished, scene.trial.subject.reply_seconds * _MOST_REPLY_TIMES):
                raise Blocked(f"the background work of {module} never ends")
    finally:
        del orders[order]
    if not answers[0].more:
        deployment.link.pause.note_rest(module)
    let_rest(scene, poll)
    steps = int(len(deployment.history.events) > before)
    return Worked(steps=steps, more=False, next_due_seconds=answers[0].next_due_seconds)


def _held(scene: Scene) -> _Held:
    return {(hold, number) for hold in scene.deployment.traps.holds for number in range(len(hold.sprung))}


class Silence:
    def __init__(self, scene: Scene) -> None:
        self._events = scene.deployment.history.events
        self._steps, self._since = len(self._events), time.monotonic()

    def lasts(self, seconds: float) -> bool:
        if self._steps != len(self._events):
            self._steps, self._since = len(self._events), time.monotonic()
        return time.monotonic() - self._since > seconds
