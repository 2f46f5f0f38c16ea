"""Two ways to look for a program's bug, each timed from nothing to its first failure, one run at a time."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from benchmarks.crash.forms import file_of
from benchmarks.speed.options import Spoilt
from freezeproof._crash.file import Program
from freezeproof._crash.learning import learn
from freezeproof._crash.planning import Wish, set_up
from freezeproof._crash.playing import Order, play, prepared
from freezeproof._crash.points import Crossing
from freezeproof._crash.running import planned, try_points
from freezeproof._crash.supervisor import State
from freezeproof._engine.jobs import open_workspace
from freezeproof._evidence.runs import Grade, RunHistory, Verdict
from freezeproof_faults._workspace import Workspace

_TRIES_PER_TIMING = 5

Fell = Literal["before", "among", "after"]


@dataclass(frozen=True)
class Try:
    where: str
    seconds: float
    failed: bool
    fell: Fell = "among"
    """Beside the program's steps: before the first, among them, or after the last."""


@dataclass(frozen=True)
class Search:
    preparation: float
    """Seconds to start PostgreSQL, set the program up and run it unharmed."""
    tries: Sequence[Try]
    """They end with the first that failed, if one did."""

    @property
    def found(self) -> bool:
        return self.tries[-1].failed

    @property
    def seconds(self) -> float:
        return self.preparation + sum(each.seconds for each in self.tries)


def at_crash_points(form: str, seed: int) -> dict[str, Search]:
    """In the order that `crash` takes, and in the program's own. A point that both need is run once."""
    began = time.monotonic()
    with planned(_wish(form, seed), 1) as (plan, jobs):
        if plan.obstacle:
            raise Spoilt(plan.obstacle)
        preparation, tried = time.monotonic() - began, dict[str, Try]()

        def until_failure(points: Sequence[str]) -> None:
            results = try_points(plan, jobs, [each for each in plan.points if str(each) in points])
            next(results)  # The unharmed run.
            start = time.monotonic()
            for histories in results:
                where = histories[0].run.task.point or ""
                tried[where] = Try(where, time.monotonic() - start, _has_failed(histories))
                if tried[where].failed:
                    break
                start = time.monotonic()

        names = [str(each) for each in plan.points]
        until_failure(names)
        as_crash_does, in_own_order = list(tried.values()), []
        for name in names:
            if name not in tried:
                until_failure([name])
            in_own_order.append(tried[name])
            if tried[name].failed:
                break
    return {"crash": Search(preparation, as_crash_does), "own-order": Search(preparation, in_own_order)}


def at_random_times(form: str, seed: int, most_tries: int) -> dict[str, Search]:
    """The work lies at the end of the span, so one short timing on a busy machine could put it out of reach.

    The span is therefore timed afresh every few tries. Only the first timing counts towards the search's time.
    """
    began, wish, chance, tries = time.monotonic(), _wish(form, seed), random.Random(f"{form} {seed}"), list[Try]()
    with open_workspace(wish.grade, postgres=True) as workspace:
        start = set_up(workspace, wish)
        if isinstance(start, str):
            raise Spoilt(start)
        while len(tries) < most_tries and not (tries and tries[-1].failed):
            if len(tries) % _TRIES_PER_TIMING == 0:
                unharmed = _Unharmed(workspace, start)
            if not tries:
                preparation = time.monotonic() - began
            tries.append(unharmed.killed_at(chance.uniform(0, unharmed.span)))
    return {"random": Search(preparation, tries)}


class _Unharmed:
    def __init__(self, workspace: Workspace, start: Order) -> None:
        played = play(workspace, start)
        if played.blocked or played.breaches:
            raise Spoilt(played.blocked or f"a normal run broke {', '.join(played.breaches)}")
        self.span, self._workspace, self._usual = (
            played.done_at,
            workspace,
            learn([played], 0, start.program.file.services),
        )
        self._order = replace(start, usual_seconds=self._usual.seconds, start_seconds=self._usual.work[0].seconds)

    def killed_at(self, moment: float) -> Try:
        start = time.monotonic()
        with prepared(self._workspace, self._order) as run:
            crossed: list[Crossing] = []

            def drive() -> State:
                run.supervisor.start()
                before_the_kill = run.observer.crossings
                time.sleep(max(0, run.observer.began + moment - time.monotonic()))
                run.kill("at a random time")
                crossed.extend(before_the_kill)
                return run.recover()

            run.drive = drive  # type: ignore[method-assign]
            played = run.play()
        if played.blocked:
            raise Spoilt(played.blocked)
        failed = bool(played.breaches or self._usual.compare_calls(played.effects))
        fell: Fell = "before" if not crossed else "among" if len(crossed) < len(self._usual.work) else "after"
        return Try(f"{moment:.3f} s of {self.span:.3f}", time.monotonic() - start, failed, fell)


def _wish(form: str, seed: int) -> Wish:
    return Wish(Program.read(file_of(form)), Grade.QUICK, seed)


def _has_failed(histories: Sequence[RunHistory]) -> bool:
    if blocked := next((each.run for each in histories if each.run.verdict is Verdict.BLOCKED), None):
        raise Spoilt(f"{blocked.task.point}: {blocked.reason}")
    return any(each.run.verdict is Verdict.FAIL for each in histories)
