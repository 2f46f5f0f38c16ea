"""A state machine, as a check."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter

from freezeproof._checks.check import Check
from freezeproof._checks.outcomes import Violated
from freezeproof._checks.stage import Stage
from freezeproof._checks.trial import Trial
from freezeproof._evidence.runs import Grade
from freezeproof._search.model import Driver, Model, Pair
from freezeproof._search.tours import plan_tours
from freezeproof._search.walk import CLAUSES, Mishap, Turn, Walk
from freezeproof_faults.errors import Blocked

_TURNS = TypeAdapter(list[Turn])
_EXAMPLES = {Grade.QUICK: 3, Grade.FREEZE: 8}
_TOURS_WITH_MISHAPS = {Grade.QUICK: 1, Grade.FREEZE: 4}
_STEPS = 12
_MOST_SHRINKS = 40
_CONFIRMATIONS = 2
_MISHAPS: tuple[Mishap, ...] = ("kill", "lose", "none", "overlap", "repeat", "none")


def machine(
    requirement: str,
    model: Model[Any],
    driver: Callable[[Stage], Driver],
    *,
    limits: Mapping[str, int] | None = None,
    since: str | None = None,
) -> Check:
    """Declare the check that holds a backend to a model. Assign it to a name in a module of checks."""
    return Check(
        name=f"{requirement}:{type(model).__name__}",
        requirements=(requirement,),
        body=_Machine(model, driver, requirement.partition(".")[0]),
        limits=limits or {},
        searches=True,
        brings=CLAUSES,
        since=since,
    )


def model_of(check: Check) -> Model[Any] | None:
    """The model of a check that `machine` declared."""
    return check.body.model if isinstance(check.body, _Machine) else None


@dataclass(frozen=True, eq=False)
class _Machine:
    model: Model[Any]
    driver: Callable[[Stage], Driver]
    module: str

    def __call__(self, trial: Trial) -> None:
        contract = trial.contracts.get(self.module)
        _Search(trial, self.model.at(contract.version) if contract else self.model, self.driver).run()


class _Search:
    def __init__(self, trial: Trial, model: Model[Any], driver: Callable[[Stage], Driver]) -> None:
        self.trial, self.model, self.driver = trial, model, driver
        trial.goes_on = False  # Once the backend and the model have parted, no later step means anything.
        self.covered: set[Pair] = set()
        self.latest: list[Turn] = []

    def run(self) -> None:
        if self.trial.steps is not None:
            self.follow(_TURNS.validate_python(self.trial.steps))
            return
        try:
            self.search()
        except Violated as failure:
            raise self.shrunk(failure) from None
        if missing := self.model.pairs - self.covered:
            raise Blocked(f"these pairs of state and operation were not reached: {sorted(missing)}")
        self.trial.held("every pair of state and operation is reached", None)
        pairs, examples = len(self.model.pairs), len(self.trial.histories)
        self.trial.notes.append(f"{pairs} of {pairs} pairs of state and operation reached, in {examples} examples.")

    def search(self) -> None:
        from freezeproof._search.generate import explore  # Hypothesis is slow to import.

        tours, chance = plan_tours(self.model), random.Random(self.trial.seed)
        for tour in tours:
            self.follow([Turn(move) for move in tour])
        for tour in chance.sample(tours, min(len(tours), _TOURS_WITH_MISHAPS[self.trial.grade])):
            mishaps = (_MISHAPS[index % len(_MISHAPS)] for index in range(len(tour)))
            places = (chance.randrange(6) * self.model.stride(move) for move in tour)
            self.follow([Turn(*each) for each in zip(tour, mishaps, places, strict=True)])
        explore(self.walk, examples=_EXAMPLES[self.trial.grade], steps=_STEPS, random_seed=self.trial.seed)

    @contextmanager
    def walk(self) -> Iterator[Walk]:
        self.latest = []
        with self.trial.stage() as s:
            walk = Walk(s, self.model, self.driver)
            self.latest = walk.turns
            yield walk
            self.covered |= walk.covered

    def follow(self, turns: Sequence[Turn]) -> None:
        with self.walk() as walk:
            for turn in turns:
                walk.take(turn)

    def shrunk(self, failure: Violated) -> Violated:
        """Drop steps and mishaps for as long as the same clause still fails. A failure that is rare stays a failure."""
        trial = self.trial
        turns, history, tries = self.latest, trial.histories[-1], 0
        if trial.shrinks:
            tried: set[tuple[Turn, ...]] = set()
            while tries < _MOST_SHRINKS and (simpler := next((c for c in _simpler(turns) if c not in tried), None)):
                tried.add(simpler)
                tries += 1
                if again := self.fails(simpler, failure):
                    failure, turns, history = again, self.latest, trial.histories[-1]
            times = sum(bool(self.fails(turns, failure)) for _ in range(_CONFIRMATIONS))
            trial.notes.append(f"These steps failed again in {times} of {_CONFIRMATIONS} more runs.")
        trial.notes += [f"{number}. {turn}" for number, turn in enumerate(turns, 1)]
        trial.histories, trial.steps = [history], _TURNS.dump_python(turns, mode="json")
        return failure

    def fails(self, turns: Sequence[Turn], like: Violated) -> Violated | None:
        try:
            self.follow(turns)
        except Violated as failure:
            return failure if failure.violation.clause == like.violation.clause else None
        except Blocked:
            return None
        return None


def _simpler(turns: list[Turn]) -> Iterator[tuple[Turn, ...]]:
    if any(turn.mishap != "none" for turn in turns):
        yield tuple(Turn(turn.move) for turn in turns)
    size = len(turns) // 2
    while size:
        for start in reversed(range(0, len(turns) - size, size)):
            yield (*turns[:start], *turns[start + size :])
        size //= 2
    for index, turn in enumerate(turns):
        if turn.mishap != "none":
            yield (*turns[:index], replace(turn, mishap="none", boundary=0, rival=None), *turns[index + 1 :])
