"""Two writes that overlap end as they could have one after the other. Those orders are observed, never guessed."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from freezeproof._checks.replies import shapes_in
from freezeproof._checks.stage import Stage
from freezeproof._checks.trial import Trial
from freezeproof._evidence.runs import Grade
from freezeproof._laws.fields import is_keyed
from freezeproof._laws.law import Law
from freezeproof._laws.omissions import UNSAMPLED, Omitted, nothing_applies, off_its_path, trying
from freezeproof._laws.overlapping import Course, Overlap, Step, follow, held_at, shows_statements, together
from freezeproof._laws.precedents import Precedents
from freezeproof._laws.reading import shown
from freezeproof._laws.rivals import TWIN, Kind, Rival, aims_of, rivals_of
from freezeproof._search.likeness import Outline, outline
from freezeproof._search.situations import Situation, Situations, Write, labels_for, set_up
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.problems import BACKLOG_FULL, UNAVAILABLE, Problem
from freezeproof_contracts.values import Shape
from freezeproof_faults.errors import Blocked

_TWINS, _RIVALS, _ANSWERED = "twins-agree", "rivals-take-turns", "overlaps-are-answered"
_CLAUSES = {
    _TWINS: "A write that overlaps a repeat of itself ends as when one follows the other",
    _RIVALS: "Two different writes that overlap end as they would in one order or the other",
    _ANSWERED: "Writes that overlap are answered as the contract says, and never with an internal error",
}
_QUICK_RIVALS = 3
_STEPS_FOR_A_RIVAL = 3
_NO_RIVAL = "no such call was found that succeeds"


def _run(trial: Trial, situations: Situations) -> None:
    if not situations.writes:
        nothing_applies(trial, "there is no write to try")
        return
    with trial.stage() as s:
        arena = _Arena(trial, s, situations.module)
        entrants: list[_Entrant] = []
        for operation, situation in situations.writes.items():
            with trying(trial, operation.id):
                entrant = _Entrant(arena, operation, situation)
                twins = _Match(entrant, TWIN)
                entrants.append(entrant)
                twins.play()
        _meet_rivals(arena, entrants)
        arena.report()


def _meet_rivals(arena: "_Arena", entrants: list["_Entrant"]) -> None:
    """Quick grade samples each kind of rival, first among the writes whose outcomes can be compared."""
    trial, models = arena.trial, [each.model for each in entrants]
    contract, quick = trial.contracts[arena.module], trial.grade is Grade.QUICK
    pairs = [(each, ways) for each in entrants for ways in rivals_of(each.model.call, each.aims, models, contract)]
    random.Random(trial.seed).shuffle(pairs)
    played = Counter[Kind]()
    for entrant, ways in sorted(pairs, key=lambda pair: not pair[0].is_atomic):
        with trying(trial, f"{entrant.operation.id} against {ways[0]}"):
            if quick and played[ways[0].kind] == _QUICK_RIVALS:
                raise Omitted(UNSAMPLED)
            match = _first_that_works(entrant, ways)
            played[ways[0].kind] += 1
            match.play()


def _first_that_works(entrant: "_Entrant", ways: Sequence[Rival]) -> "_Match":
    for rival in ways[:-1]:
        try:
            return _Match(entrant, rival)
        except Omitted:
            continue
    return _Match(entrant, ways[-1])


class _Arena:
    """One module's stage, and the tally of what was tried on it."""

    def __init__(self, trial: Trial, s: Stage, module: str) -> None:
        self.trial, self.stage, self.module = trial, s, module
        self.tally = Counter[str]()
        self.replica = s.replica() if trial.needs_a_race else None

    def report(self) -> None:
        s, tally = self.stage, self.tally
        if not tally["pairs"]:
            raise Blocked(f"no write of {self.module} could be raced: {'; '.join(self.trial.left_out.values())}")
        if not tally[_RIVALS]:
            s.clause(_RIVALS).not_applicable("no write has a competing write with which its outcome can be compared")
        s.note(
            f"Races of {self.module}: {tally['pairs']} pairs in {'two processes' if self.replica else 'one process'}, "
            f"{tally['together']} times released together and {tally['held']} times held "
            + ("at a crash point or before a statement." if shows_statements(s) else "at a boundary.")
            + ("" if shows_statements(s) else " The commit hook shows no statements, so none was held.")
            + (f" {tally['missed']} more steps did not come again." if tally["missed"] else "")
            + (" Quick grade holds a write only up to its first commit." if s.grade is Grade.QUICK else "")
        )


class _Entrant:
    """One write. Its first run with a twin shows the rest."""

    model: Write
    aims: list[Shape]
    course: Course

    def __init__(self, arena: _Arena, operation: AnyOperation, situation: Situation) -> None:
        self.arena, self.operation, self.situation = arena, operation, situation
        self.varying: set[str] = set()

    @property
    def is_atomic(self) -> bool:
        return self.takes_one_step(self.model)

    def takes_one_step(self, write: Write) -> bool:
        """Otherwise its contract lets a second call find it half done, as no order of whole calls would."""
        workers_join_in = write.starts_work and not self.arena.stage.description(self.arena.module).workers_pausable
        return not (write.midway or workers_join_in)


@dataclass(frozen=True)
class _Pair:
    write: Write
    callers: tuple[Stage, Stage]
    calls: tuple[Call[Any], Call[Any]]
    labels: dict[str, str]


class _Match:
    """A write against one rival."""

    def __init__(self, entrant: _Entrant, rival: Rival) -> None:
        self._entrant, self._rival, self._arena = entrant, rival, entrant.arena
        self._title = f"{entrant.operation.id} against {rival}"
        self._replies: list[Sequence[Any]] = []
        orders = [(0, 1)] if rival is TWIN else [(1, 0), (0, 1)]
        self._precedents = Precedents(*(partial(self._in_turn, each) for each in orders), varying=entrant.varying)
        self._precedents.observe(0)
        if rival.kind is Kind.OTHER_INPUT and not self._contends(*self._replies[0]):
            raise Omitted(_NO_RIVAL)
        if rival is not TWIN and (self._is_comparable or isinstance(self._replies[0][1], Problem)):
            self._precedents.observe(1)
        if rival is not TWIN and all(isinstance(reply, Problem) for _, reply in self._replies):
            raise Omitted(_NO_RIVAL)

    @staticmethod
    def _contends(own: Any, rival: Any) -> bool:
        """The rival came first. Its input must be good, and must not have made it a call about something else."""
        return not isinstance(rival, Problem) and (isinstance(own, Problem) or _id(own) == _id(rival))

    @property
    def _is_atomic(self) -> bool:
        return self._entrant.is_atomic and self._entrant.takes_one_step(self._rival.model or self._entrant.model)

    @property
    def _is_comparable(self) -> bool:
        same_key = self._rival.kind is Kind.OTHER_INPUT and is_keyed(self._entrant.model.call)
        return self._is_atomic or self._rival is TWIN or same_key

    def play(self) -> None:
        arena, course = self._arena, self._entrant.course
        arena.tally["pairs"] += 1
        arena.trial.tried[self._entrant.operation.id] = None
        if not self._is_comparable:
            why = "one of the two takes several steps, so they only had to give valid answers"
            arena.trial.left_out[f"the ending of {self._title}"] = why
        waited = False
        for step in self._steps(course):
            if not (waited and step.inside):  # Its locks stay until the transaction ends, and its writes stay unseen.
                overlap = self._race(step)
                waited = overlap.reached and not overlap.overtaken
        self._race(None)

    def _steps(self, course: Course) -> Sequence[Step]:
        """The step before the first commit is where a check and its write are furthest apart, so it is always held."""
        trial, steps = self._arena.trial, course.first_write
        if trial.grade is Grade.QUICK or self._rival is TWIN:
            return steps if trial.grade is Grade.QUICK else course.steps
        others = [each for each in course.steps if each not in steps[-1:]]
        sample = random.Random(f"{trial.seed} {self._title}").sample(others, min(len(others), _STEPS_FOR_A_RIVAL))
        return [each for each in course.steps if each in (*sample, *steps[-1:])]

    def _set_up(self, purpose: str) -> _Pair:
        entrant, model = self._entrant, self._rival.model
        s, write = set_up(self._arena.stage, entrant.operation, entrant.situation, f"against {self._rival}, {purpose}")
        if not (call := self._rival.make(s, write.call)):
            raise Omitted(_NO_RIVAL)
        other = s.as_(model.principal or self._arena.stage.principal) if model else s
        return _Pair(write, (s, other), (write.call, call), labels_for(s, write.call))

    def _in_turn(self, order: tuple[int, int]) -> list[Outline]:
        entrant, pair, replies = self._entrant, self._set_up("in turn"), list[Any]([None, None])
        s, call = pair.callers[0], pair.write.call
        for place in order:
            if self._rival is TWIN and not self._replies and place == 0:
                entrant.model, entrant.aims = pair.write, aims_of(s, call)
                replies[0], entrant.course = follow(s, call)
                s.succeeded(call, replies[0])
            else:
                replies[place] = pair.callers[place].attempt(pair.calls[place])
        self._replies.append(replies)
        if self._rival is TWIN:
            ending = self._ending(pair)
        else:
            with off_its_path(self._arena.trial, "the situation cannot read what the two leave"):
                ending = self._ending(pair)
        later = list(replies)
        later[order[0]] = _as_last_shown(s, replies[order[0]], replies[order[1]])
        views = [replies, later, *([replies[::-1], later[::-1]] if self._rival is TWIN else [])]
        return [self._outline(pair, each, ending) for each in views]

    def _race(self, step: Step | None) -> Overlap:
        """A held write meets its rival in the other process, where no lock in memory can help."""
        arena, pair = self._arena, self._set_up("to overlap")
        s, other = (each.clause(_ANSWERED) for each in pair.callers)
        if arena.replica and (step or arena.tally["together"] % 2):
            other = arena.replica.as_(other.principal, tenant=other.tenant).clause(_ANSWERED)
        rival = partial(other.attempt, pair.calls[1])
        if step:
            overlap = held_at(s, pair.calls[0], step, self._entrant.course, rival)
        else:
            overlap = together(s, pair.calls[0], rival)
        arena.tally["together" if not step else "held" if overlap.reached else "missed"] += 1
        replies = [
            caller.attempt(call) if _is_put_off(reply) else reply
            for caller, call, reply in zip((s, other), pair.calls, (overlap.outcome, overlap.other), strict=True)
        ]
        arena.trial.held(f"{self._title}: both are answered as the contract says", arena.module, s._clauses)
        if self._is_comparable:
            self._judge(pair, replies)
        return overlap

    def _judge(self, pair: _Pair, replies: Sequence[Any]) -> None:
        arena, clause = self._arena, _TWINS if self._rival is TWIN else _RIVALS
        two_records = not any(isinstance(each, Problem) for each in replies) and _id(replies[0]) != _id(replies[1])
        outcome = self._outline(pair, replies, self._ending(pair))
        seen, expected = self._precedents.beside(outcome, in_any_order=two_records)
        arena.tally[clause] += 1
        assertion = f"{self._title} ends as when they take turns"
        pair.callers[0].clause(clause).expect(assertion, seen, equals=expected, by=arena.module)

    def _ending(self, pair: _Pair) -> dict[str, object]:
        if not self._is_comparable:
            return {}
        write, model = pair.write, self._rival.model
        pair.callers[0].settle(self._arena.module, *write.waits_for, *(model.waits_for if model else ()))
        kept = write.records if self._is_atomic else write.ending or write.records
        return {"own": kept(), "elsewhere": write.elsewhere()}

    def _outline(self, pair: _Pair, replies: Sequence[Any], ending: dict[str, object]) -> Outline:
        """A call that finds another half done may show it so, and with no key may be refused."""
        if not (self._is_atomic or is_keyed(self._entrant.model.call)):
            return outline(ending, pair.labels)
        own, rival = (
            each.code if isinstance(each, Problem) else each if self._is_atomic else "a reply" for each in replies
        )
        answers = {"the write's answer": own, "the rival's answer": rival}
        codes = {f"{name} is a refusal": isinstance(each, Problem) for name, each in zip(answers, replies, strict=True)}
        one_record = {"they name one record": _id(replies[0]) == _id(replies[1])}
        return outline({**answers, **codes, **one_record, **ending}, pair.labels)


def _id(reply: object) -> object:
    return getattr(reply, "id", None)


def _is_put_off(reply: object) -> bool:
    """A backend may give up on one of two that collide. Its caller then asks again."""
    return isinstance(reply, Problem) and reply.code in (UNAVAILABLE.code, BACKLOG_FULL.code)


def _as_last_shown(s: Stage, reply: Any, later: Any) -> Any:
    """A reply may be read after its commit, and so show the record as a later write has left it."""
    if isinstance(reply, Problem) or isinstance(later, Problem):
        return reply
    sightings = shapes_in([later, *(shown(s) if _id(reply) else ())], type(reply))
    return next((each for each in sightings if _id(each) == _id(reply)), reply)


RACES = Law(name="races", clauses=_CLAUSES, body=_run)
