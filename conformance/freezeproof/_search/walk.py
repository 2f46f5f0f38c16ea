"""One example: a backend and a model, moved together."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from typing import Any, Literal

from freezeproof._checks.stage import Action, Stage
from freezeproof._search.model import Driver, Model, Move, Pair, Step
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import Problem
from freezeproof_faults.boundaries import EVERYWHERE

_WORK = "work"
Mishap = Literal["none", "lose", "repeat", "kill", "overlap"]
CLAUSES = {
    "agrees-with-model": "After each step of a generated sequence, the backend's state is one that a pure model allows",
    "allowed-or-refused": "Each operation is tried in each state, and is allowed or refused as the model says",
}


@dataclass(frozen=True)
class Turn:
    """One recorded step of an example."""

    move: Move
    mishap: Mishap = "none"
    boundary: int = 0
    """For a kill or an overlap, how many boundaries pass first."""
    rival: Move | None = None
    """For an overlap, the other move. None: the same call again."""

    def __str__(self) -> str:
        words = {
            "none": "",
            "lose": ", and its reply is lost",
            "repeat": ", sent twice",
            "kill": f", killed at boundary {self.boundary + 1}",
            "overlap": f", held at boundary {self.boundary + 1} under {spoken(self.rival or self.move)}",
        }
        return spoken(self.move) + words[self.mishap]


def spoken(move: Move) -> str:
    return f"{move[0]}({', '.join(map(str, move[1:]))})"


class Walk:
    def __init__(self, s: Stage, model: Model[Any], make_driver: Callable[[Stage], Driver]) -> None:
        self.s, self.model = s.clause("agrees-with-model"), model
        self.turns: list[Turn] = []
        self.covered: set[Pair] = set()
        self._driver = make_driver(self.s)
        self._possible: list[Hashable] = [model.initial]
        """More than one while a lost reply or a kill has left the state in doubt, and no read has settled it."""
        self._is_over = False
        self._compare([model.initial])

    @property
    def moves(self) -> list[Move]:
        if self._is_over:
            return []
        offered = [self.model.moves(state) for state in self._possible]
        return [move for move in offered[0] if all(move in others for others in offered[1:])]

    def succeeds(self, move: Move) -> bool:
        return not self.model.step(self._possible[0], move).refused

    def take(self, turn: Turn) -> None:
        """A turn whose move is not on offer, as after shrinking, is skipped."""
        if turn.move not in self.moves:
            return
        self.turns.append(turn)
        self.s.annotate(f"step {len(self.turns)}: {turn}")
        action = self._driver.prepare(turn.move)
        steps = [self.model.step(state, turn.move) for state in self._possible]
        repeatable = self.model.repeatable(turn.move)
        if turn.mishap == "kill":
            self._kill(turn, action, steps, repeatable)
        elif turn.mishap == "lose" and isinstance(action, Call):
            self.s.lose_reply(action)
            self._after_doubt(action, steps, repeatable, [*self._possible, *(step.state for step in steps)])
        elif turn.mishap == "overlap" and turn.rival in self.moves and (ends := self._rival_ends(turn)):
            assert turn.rival
            self._overlap(turn, action, self._driver.prepare(turn.rival))
            self._compare(ends)
        elif turn.mishap == "overlap" and repeatable:
            first, second = self._overlap(turn, action, action)
            self._judge(second, self._judge(first, steps))
        else:
            agreed = self._judge(self._do(action), steps)
            if turn.mishap == "repeat" and repeatable:
                self._judge(self._do(action), agreed)

    def _kill(self, turn: Turn, action: Action, steps: list[Step[Any]], repeatable: bool) -> None:
        with self.s.hold(EVERYWHERE, skip=turn.boundary) as held:
            started = self.s.start(lambda: self._do(action))
            reached = held.was_reached()
            outcome = None if reached else started.result()
            self.s.kill()
        self.s.restart()
        if reached:
            ends = [end for state in self._possible for end in self.model.interrupted(state, turn.move)]
            self._after_doubt(action, steps, repeatable, ends)
        else:
            self._judge(outcome, steps)

    def _after_doubt(self, action: Action, steps: list[Step[Any]], repeatable: bool, ends: list[Hashable]) -> None:
        self._compare(ends)
        if repeatable:
            self._judge(self._do(action), steps)

    def _rival_ends(self, turn: Turn) -> list[Hashable]:
        assert turn.rival
        each = [self.model.overlapped(state, turn.move, turn.rival) for state in self._possible]
        return [end for ends in each for end in ends] if all(each) else []

    def _overlap(self, turn: Turn, first: Action, second: Action) -> tuple[object, object]:
        with self.s.hold(EVERYWHERE, skip=turn.boundary) as held:
            one = self.s.start(lambda: self._do(first))
            if not held.was_reached():
                held.release()
            other = self.s.start(lambda: self._do(second))
            other.settle()
        return one.result(), other.result()

    def _do(self, action: Action) -> object:
        return self.s.attempt(action) if isinstance(action, Call) else action()

    def _judge(self, outcome: object, steps: list[Step[Any]]) -> list[Step[Any]]:
        """Keep the steps that explain the outcome, and then the state."""
        seen = outcome.code if isinstance(outcome, Problem) else "success"
        allowed = [[cause.code for cause in step.refused] or ["success"] for step in steps]
        clause = "each operation is allowed or refused as the model says"
        self.s.clause("allowed-or-refused").expect(
            clause, seen, one_of=sorted({code for codes in allowed for code in codes})
        )
        agreed = [step for step, codes in zip(steps, allowed, strict=True) if seen in codes]
        self._compare([step.state for step in agreed])
        self.covered |= set.intersection(*(set(step.covers) for step in agreed))
        return agreed

    def _compare(self, candidates: Collection[Hashable]) -> None:
        seen, states = self._driver.observe(), list(dict.fromkeys(candidates))
        clause = "the backend agrees with the model at each step"
        if not self._explain(states, seen) and (ahead := self._explain(self._with_workers_ahead(states), seen)):
            self.s.annotate("Workers that cannot be paused went ahead during the overlap, so this example ends here.")
            states, self._is_over = ahead, True
        if len(states) == 1:
            self.s.expect(clause, seen, equals=self.model.view(states[0]))
        else:
            self.s.expect(clause, seen, one_of=[self.model.view(state) for state in states])
        self._possible = self._explain(states, seen)

    def _explain(self, states: list[Hashable], seen: object) -> list[Hashable]:
        return [state for state in states if self.model.view(state) == seen]

    def _with_workers_ahead(self, states: list[Hashable]) -> list[Hashable]:
        """While two requests are served, timing cannot tell a worker's call from theirs, so it may get through."""
        last = self.turns[-1] if self.turns else None
        if not last or last.mishap != "overlap" or last.move[0] == _WORK:
            return []
        if all(node.description.workers_pausable for node in self.s._scene.deployment.nodes.values()):
            return []
        work = [(state, move) for state in states for move in self.model.moves(state) if move[0] == _WORK]
        return list(dict.fromkeys(end for each in work for end in self.model.interrupted(*each)))
