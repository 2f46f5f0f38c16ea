"""Two generations that take turns at the pointer, are withdrawn and are retired, as a state machine."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from freezeproof.checks import Driver, Intent, Model, Move, Stage, Step, machine
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.lifecycles import (
    CANCELLED,
    GENERATION,
    RETIRED,
    RETIRING,
    SERVING,
    STAGED,
    STALE,
    SUPERSEDED,
)
from freezeproof_contracts.knowledge.operations import PROFILE_UNMET
from freezeproof_contracts.knowledge.records import GenerationState, ProcessingSpec
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.versions import V2
from freezeproof_faults.world.index import Index
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.texts import NOTICE


@dataclass(frozen=True)
class Build:
    state: GenerationState
    withdrawn: bool = False
    was_stale: bool = False


@dataclass(frozen=True)
class Pair:
    builds: tuple[Build, ...] = (Build(SERVING), Build(STAGED))
    current: int = 0

    def changed(self, number: int, **changes: Any) -> "Pair":
        builds = tuple(replace(each, **changes) if at == number else each for at, each in enumerate(self.builds))
        return replace(self, builds=builds)

    def switched(self) -> "Pair":
        other = 1 - self.current
        return replace(self.changed(self.current, state=SUPERSEDED).changed(other, state=SERVING), current=other)


class Turns(Model[Pair]):
    initial = Pair()
    pairs = frozenset(
        {(str(each), "retire") for each in (STAGED, SERVING, STALE, SUPERSEDED, CANCELLED, RETIRING, RETIRED)}
        | {(each, "roll_back") for each in (str(STAGED), str(SUPERSEDED), "once stale", str(RETIRING), str(RETIRED))}
        | {(str(SERVING), "outdate"), (str(STALE), "supersede")}
    )

    def moves(self, state: Pair) -> Sequence[Move]:
        moves: list[Move] = [("roll_back",)]
        if state.builds[1].state is STAGED:
            moves += [("activate", 1), ("cancel", 1)]
        for number, build in enumerate(state.builds):
            moves += [("retire", number, "removes"), ("retire", number, "keeps")]
            if not build.withdrawn:
                moves.append(("withdraw", number))
        return moves

    def step(self, state: Pair, move: Move) -> Step[Pair]:
        match move:
            case ("activate", number) if state.builds[number].withdrawn:
                return Step(state, (PROFILE_UNMET,))
            case ("activate", _):
                return Step(state.switched(), covers=((str(state.builds[0].state), "supersede"),))
            case ("cancel", number):
                return Step(state.changed(number, state=CANCELLED))
            case ("withdraw", number) if state.builds[number].state is SERVING:
                stale = state.changed(number, state=STALE, withdrawn=True, was_stale=True)
                return Step(stale, covers=((str(SERVING), "outdate"),))
            case ("withdraw", number):
                return Step(state.changed(number, withdrawn=True))
            case ("retire", number, index_does):
                return _retire(state, number, index_does)
        return _roll_back(state)

    def repeatable(self, move: Move) -> bool:
        return True

    def interrupted(self, state: Pair, move: Move) -> Collection[Pair]:
        step = self.step(state, move)
        if move[0] == "retire" and not step.refused and state.builds[move[1]].state is not RETIRED:
            return state, state.changed(move[1], state=RETIRING), step.state
        return state, step.state

    def overlapped(self, state: Pair, first: Move, second: Move) -> Collection[Pair]:
        if {first[0], second[0]} not in ({"roll_back", "retire"}, {"roll_back", "withdraw"}, {"activate", "withdraw"}):
            return ()
        return [self.step(self.step(state, a).state, b).state for a, b in ((first, second), (second, first))]

    def lifecycle_states(self, state: Pair) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {f"generation {number}": (GENERATION, each.state) for number, each in enumerate(state.builds)}

    def intent_of(self, state: Pair, move: Move) -> Intent:
        if move[0] == "roll_back":
            aimed = [] if state.builds[1 - state.current].was_stale else [f"generation {1 - state.current}"]
            return Intent(operation=knowledge.roll_back, at=aimed, also=["supersede"])
        return Intent("outdate" if move[0] == "withdraw" else None, at=[f"generation {move[1]}"], also=["supersede"])


def _retire(state: Pair, number: int, index_does: str) -> Step[Pair]:
    now = state.builds[number].state
    covers = ((str(now), "retire"),)
    if now in (STAGED, SERVING, STALE):
        return Step(state, (WRONG_STATE,), covers)
    gone = index_does == "removes" or now is RETIRED
    return Step(state.changed(number, state=RETIRED if gone else RETIRING), covers=covers)


def _roll_back(state: Pair) -> Step[Pair]:
    other = state.builds[1 - state.current]
    covers = ((str(other.state), "roll_back"),)
    if other.state is not SUPERSEDED:
        return Step(state, (WRONG_STATE,), covers)
    if other.was_stale:
        return Step(state, (WRONG_STATE,), (("once stale", "roll_back"),))
    return Step(state, (PROFILE_UNMET,)) if other.withdrawn else Step(state.switched(), covers=covers)


class TurnsDriver(Driver):
    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        self.matter_id = given.corpus(s, NOTICE).matter_id
        self.generations = [
            given.serving(s, self.matter_id, spec=ProcessingSpec(revision="0")),
            given.staged(s, self.matter_id, spec=ProcessingSpec(revision="1")),
        ]
        self.withdrawn: list[str] = []

    def prepare(self, move: Move) -> Call[Any] | Callable[[], object]:
        match move:
            case ("activate", number):
                return given.activation(self.s, self.generations[number])
            case ("cancel", number):
                return knowledge.cancel(generation_id=self.generations[number].id)
            case ("withdraw", number):
                revisions = [*self.withdrawn, str(number)]
                return knowledge.set_profile(matter_id=self.matter_id, withdrawn_revisions=revisions)
            case ("retire", number, index_does):
                world = self.s.world(Index)
                (world.behave if index_does == "removes" else world.ignore_removals)()
                return knowledge.retire(generation_id=self.generations[number].id)
        return given.rollback(self.s, self.matter_id)

    def observe(self) -> object:
        s = self.s
        self.withdrawn = s.call(knowledge.profile(matter_id=self.matter_id)).withdrawn_revisions
        listed = s.items(knowledge.generations(matter_id=self.matter_id))
        builds = [Build(g.state, g.spec.revision in self.withdrawn, bool(g.stale_reason)) for g in listed]
        current = s.call(knowledge.serving(matter_id=self.matter_id)).generation_id
        return Pair(tuple(builds), next((at for at, each in enumerate(listed) if each.id == current), -1))


MACHINE = machine("knowledge.model", Turns(), TurnsDriver, since=V2)
