"""The generations of one matter and its serving pointer, as a state machine."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from freezeproof.checks import Driver, Intent, Model, Move, Stage, Step, machine, pairs_of
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.lifecycles import (
    CANCELLED,
    DECLARED,
    FAILED,
    GENERATION,
    PARTLY_BUILT,
    PROCESSING,
    SERVING,
    STAGED,
    STALE,
    SUPERSEDED,
)
from freezeproof_contracts.knowledge.operations import ACTIVATION_CONFLICT, STALE_READINESS
from freezeproof_contracts.knowledge.records import (
    GenerationState,
    KnowledgeGeneration,
    ProcessingSpec,
    ReadinessDecision,
)
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import BACKLOG_FULL, KEY_CONFLICT, WRONG_STATE
from freezeproof_contracts.versions import V1
from freezeproof_faults.world.index import Index
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.texts import CHINESE_LEASE, LEASE

_MOST_GENERATIONS = 4
_BUILDING = (DECLARED, PROCESSING)
#: What the index does with one of the two documents while workers run, and where that leaves the build.
_BUILDS = {"takes": STAGED, "balks": PROCESSING, "refuses": PARTLY_BUILT, "drops": FAILED}


@dataclass(frozen=True)
class Matter:
    """Generations are numbered in the order of their declaration."""

    states: tuple[GenerationState, ...] = ()
    current: int | None = None
    previous: int | None = None
    version: int = 0

    @property
    def building(self) -> int | None:
        """The backlog has room for one."""
        return next((number for number, state in enumerate(self.states) if state in _BUILDING), None)

    @property
    def seen(self) -> dict[str, object]:
        """The contract does not say which invalid builds are partly built and which have failed."""
        states = ["failed or partly_built" if each in (FAILED, PARTLY_BUILT) else each for each in self.states]
        return {"states": states, "current": self.current, "previous": self.previous, "version": self.version}

    def with_state(self, number: int, state: GenerationState) -> "Matter":
        return replace(self, states=(*self.states[:number], state, *self.states[number + 1 :]))


class Generations(Model[Matter]):
    initial = Matter()
    pairs = pairs_of(GENERATION, "activate", "cancel", "process") | {
        (str(transition.source), transition.event) for transition in GENERATION.at(V1).transitions
    }

    def moves(self, state: Matter) -> Sequence[Move]:
        moves: list[Move] = [("work", "takes")]
        if len(state.states) < _MOST_GENERATIONS:
            moves.append(("declare", len(state.states)))
        if state.building is not None:
            moves += [("work", "refuses"), ("work", "drops")]
        if DECLARED in state.states:
            moves.append(("work", "balks"))
        if state.states:
            moves.append(("redeclare", len(state.states) - 1))
        for number, now in enumerate(state.states):
            moves += [("activate", number, state.version), ("cancel", number)]
            if now is STAGED:
                moves.append(("activate", number, state.version + 1))
            if now is SERVING:
                moves.append(("corrupt", number))
            if now in (SERVING, STALE, SUPERSEDED):
                moves.append(("retrieve", number))
        return moves

    def step(self, state: Matter, move: Move) -> Step[Matter]:
        match move:
            case ("declare", _) if state.building is not None:
                return Step(state, (BACKLOG_FULL,))
            case ("declare", number):
                return Step(state.with_state(number, DECLARED))
            case ("redeclare", _):
                return Step(state, (KEY_CONFLICT,) if state.building is None else (KEY_CONFLICT, BACKLOG_FULL))
            case ("work", index_does):
                return _work(state, _BUILDS[index_does])
            case ("activate", number, expected):
                return _activate(state, number, expected)
            case ("cancel", number):
                covers = ((str(state.states[number]), "cancel"),)
                if state.states[number] in (*_BUILDING, STAGED, CANCELLED):
                    return Step(state.with_state(number, CANCELLED), covers=covers)
                return Step(state, (WRONG_STATE,), covers)
            case ("corrupt", number):
                return Step(state.with_state(number, STALE), covers=((str(SERVING), "find_corrupt"),))
            case ("retrieve", number):
                return Step(state, () if state.states[number] is SERVING else (STALE_READINESS,))
        raise ValueError(move)

    def view(self, state: Matter) -> object:
        return state.seen

    def repeatable(self, move: Move) -> bool:
        return True

    def interrupted(self, state: Matter, move: Move) -> Collection[Matter]:
        ends = [state, self.step(state, move).state]
        if move[0] == "work" and state.building is not None:
            ends.append(state.with_state(state.building, PROCESSING))
        return ends

    def overlapped(self, state: Matter, first: Move, second: Move) -> Collection[Matter]:
        if not {first[0], second[0]} <= {"activate", "cancel"}:
            return ()
        return [
            self.step(self.step(state, one).state, other).state for one, other in ((first, second), (second, first))
        ]

    def lifecycle_states(self, state: Matter) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {f"generation {number}": (GENERATION, each) for number, each in enumerate(state.states)}

    def intent_of(self, state: Matter, move: Move) -> Intent:
        if move[0] == "work":
            return Intent("process", then=["validate"])
        aimed = [f"generation {move[1]}"]
        return {
            "activate": Intent(at=aimed, also=["supersede"]),
            "cancel": Intent(at=aimed),
            "corrupt": Intent("find_corrupt", at=aimed),
            "retrieve": Intent(operation=knowledge.retrieve),
        }.get(move[0], Intent(operation=knowledge.declare))


def _work(state: Matter, end: GenerationState) -> Step[Matter]:
    """Workers visit every generation, and must leave all but the one that is building as they are."""
    covers = tuple((str(each), "process") for each in state.states)
    if state.building is None:
        return Step(state, covers=covers)
    validated = () if end is PROCESSING else ((str(PROCESSING), "validate"),)
    return Step(state.with_state(state.building, end), covers=covers + validated)


def _activate(state: Matter, number: int, expected: int) -> Step[Matter]:
    covers = [(str(state.states[number]), "activate")]
    if state.states[number] is not STAGED:
        return Step(state, (WRONG_STATE,), tuple(covers))
    if expected != state.version:
        return Step(state, (ACTIVATION_CONFLICT,))
    after = replace(state.with_state(number, SERVING), current=number, previous=state.current, version=expected + 1)
    if state.current is not None:
        covers.append((str(state.states[state.current]), "supersede"))
        after = after.with_state(state.current, SUPERSEDED)
    return Step(after, covers=tuple(covers))


class KnowledgeDriver(Driver):
    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        s.require("the backlog is limited to one build", s.limits.backlog == 1)
        self.corpus = given.corpus(s, LEASE, CHINESE_LEASE)
        self.generations: list[KnowledgeGeneration] = []
        self.decisions: dict[int, ReadinessDecision] = {}
        """For each generation that has served, one from when it began to."""

    def prepare(self, move: Move) -> Call[Any] | Callable[[], object]:
        s, matter_id = self.s, self.corpus.matter_id
        match move:
            case ("declare" | "redeclare" as name, number):
                spec = ProcessingSpec(revision=name)
                return knowledge.declare(idempotency_key=f"number-{number}", matter_id=matter_id, spec=spec)
            case ("work", index_does):
                return self._work(index_does)
            case ("activate", number, expected):
                id = self.generations[number].id
                return knowledge.activate(
                    idempotency_key=s.key(), generation_id=id, expected_activation_version=expected
                )
            case ("cancel", number):
                return knowledge.cancel(generation_id=self.generations[number].id)
            case ("corrupt", number):
                s.world(Index).lose(s.world(Index).held(s.tenant, self.generations[number].id)[0])
                return knowledge.decide_readiness(idempotency_key=s.key(), matter_id=matter_id)
            case ("retrieve", number):
                return given.retrieval(s, self.decisions[number], "押金")
        raise ValueError(move)

    def _work(self, index_does: str) -> Callable[[], object]:
        world, document = self.s.world(Index), self.corpus.ids[1]
        world.behave()
        if index_does == "drops":
            world.keep_only(0, document=document)
        elif index_does != "takes":
            world.refuse(document=document)

        def has_begun() -> bool:
            return given.state_of(self.s, self.generations[-1]) is not DECLARED

        return lambda: self.s.settle("knowledge", until=has_begun if index_does == "balks" else None)

    def observe(self) -> object:
        s, matter_id = self.s, self.corpus.matter_id
        self.generations = s.items(knowledge.generations(matter_id=matter_id))
        numbers: dict[str | None, int] = {each.id: number for number, each in enumerate(self.generations)}
        pointer = s.call(knowledge.serving(matter_id=matter_id))
        current = numbers.get(pointer.generation_id)
        if current is not None and current not in self.decisions:
            self.decisions[current] = given.readiness(s, matter_id)
        states = tuple(each.state for each in self.generations)
        return Matter(states, current, numbers.get(pointer.previous_generation_id), pointer.activation_version).seen


MACHINE = machine("knowledge.model", Generations(), KnowledgeDriver, limits={"backlog": 1})
