"""Stops a call at one of its steps, so that something else happens meanwhile."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from freezeproof._backend.deployment import BACKEND, REPLICA
from freezeproof._checks.pending import Held, Pending
from freezeproof._checks.scene import Scene
from freezeproof._checks.stage import Stage
from freezeproof._checks.unpaused import Silence
from freezeproof_contracts.operations import Call
from freezeproof_faults._boundaries.boundary import EVERYWHERE, STATEMENTS, Boundary
from freezeproof_faults._boundaries.traps import Hold
from freezeproof_faults.waiting import wait_until

_SECONDS_ON_POSTGRES = 3.0  # There a wait for a lock is seen, so silence is only the last resort.
_LEAST_SECONDS, _MOST_SECONDS = 0.1, 1.0


@dataclass(frozen=True)
class Step:
    """Where a call can be held: at a boundary, or before an SQL statement."""

    name: str
    occurrence: int
    commits: bool
    """Its owner is about to commit."""
    inside: bool
    """It is a statement, and not the first of its transaction."""


@dataclass(frozen=True)
class Course:
    """How a call went when nothing was in its way."""

    steps: list[Step]
    seconds: float

    @property
    def first_write(self) -> list[Step]:
        """From the last step before the transaction in which it first writes, up to that commit."""
        end = next((place for place, step in enumerate(self.steps) if step.commits), len(self.steps) - 1)
        outside = [place for place, step in enumerate(self.steps[: max(end, 0)]) if not step.inside]
        return self.steps[max(outside, default=0) : end + 1]


@dataclass(frozen=True)
class Overlap:
    outcome: Any
    other: Any
    reached: bool = True
    """If not, the other began only when the call had ended."""
    overtaken: bool = False
    """The other finished while the call was held."""


class _Steps(Hold):
    """Names the steps of the next call up to its reply, and holds it at one. What a peer does for it is left out."""

    def __init__(self, scene: Scene, module: str, target: Step | None) -> None:
        super().__init__(EVERYWHERE | STATEMENTS)
        self.taken: list[tuple[Step, Boundary]] = []
        self._scene, self._module, self._target = scene, module, target
        self._replies, self._calls_under_way = len(scene.replies), 0
        self._seen: Counter[str] = Counter()

    def springs_at(self, boundary: Boundary) -> bool:
        if self.sprung or len(self._scene.replies) != self._replies or not self._is_its_own(boundary):
            return False
        query, own_commit = boundary.query, bool(boundary.commit) and boundary.owner == self._module
        name = str(query or boundary)
        self._seen[name] += 1
        step = Step(
            name, self._seen[name], own_commit and boundary.phase == "before", bool(query and not query.is_first)
        )
        self.taken.append((step, boundary))
        if step == self._target:
            self.sprung.append(boundary)
        return step == self._target

    def _is_its_own(self, boundary: Boundary) -> bool:
        if boundary.process == REPLICA:
            return False
        exchange = boundary.exchange
        self._calls_under_way -= bool(exchange and boundary.phase == "after")
        own = self._calls_under_way <= 0 or (exchange.caller if exchange else boundary.owner) == self._module
        self._calls_under_way += bool(exchange and boundary.phase == "before")
        return own


def follow(s: Stage, call: Call[Any]) -> tuple[Any, Course]:
    """Attempt a call, and note its steps. Of neighbours with nothing between them, one stands for all."""
    scene, start = s._scene, time.monotonic()
    s._let_rest()
    with scene.deployment.traps.set(_Steps(scene, call.operation.party, None)) as trap:
        (outcome,) = results(s, s.start(call))
    steps, nothing_since = list[Step](), True
    for step, boundary in trap.taken:
        ends_a_read = boundary.phase == "after" and boundary.exchange and boundary.exchange.request.method == "GET"
        same_moment = nothing_since and (boundary.query or (steps and shows_statements(s)))
        if step.commits or not (ends_a_read or same_moment):
            steps.append(step)
        nothing_since = boundary.phase == "after"
    return outcome, Course(steps, time.monotonic() - start)


def shows_statements(s: Stage) -> bool:
    return s._scene.trial.subject.spec.on_postgres


def held_at(s: Stage, call: Call[Any], step: Step, course: Course, meanwhile: Callable[[], object]) -> Overlap:
    """The call is let go once the other has finished, or is taken to be waiting for it."""
    scene = s._scene
    s._let_rest()
    with scene.deployment.traps.set(_Steps(scene, call.operation.party, step)) as hold:
        first = s.start(call)
        reached = Held(scene, hold).was_reached()
        second = s.start(meanwhile)
        overtaken = _finishes(scene, second, course)
    outcome, other = results(s, first, second)
    return Overlap(outcome, other, reached, reached and overtaken)


def together(s: Stage, call: Call[Any], other: Callable[[], object]) -> Overlap:
    gate = threading.Barrier(2)

    def at_the_signal(action: Callable[[], object]) -> object:
        gate.wait()
        return action()

    s._let_rest()
    return Overlap(*results(s, *(s.start(partial(at_the_signal, each)) for each in (partial(s.attempt, call), other))))


def results(s: Stage, *started: Pending[Any]) -> Sequence[Any]:
    """All have ended before any raises, and the stage forgets them, so that a law can go on."""
    for each in started:
        each.wait()
        s._scene.pending.remove(each)
    return [each.result() for each in started]


def _finishes(scene: Scene, other: Pending[Any], course: Course) -> bool:
    stores, silence = scene.deployment.nodes[BACKEND].stores, Silence(scene)
    seconds = _SECONDS_ON_POSTGRES if stores.postgres else min(max(_LEAST_SECONDS, 3 * course.seconds), _MOST_SECONDS)

    def waits() -> bool:
        return silence.lasts(seconds) or bool(stores.postgres and stores.postgres.waits_on_a_lock(stores.database))

    wait_until(lambda: other.wait(0.01) or waits(), scene.trial.subject.reply_seconds)
    return other.done
