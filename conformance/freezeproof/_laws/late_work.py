"""The work that a write leaves for its owner, such as a notice, is done although later work was committed first."""

from collections import Counter
from enum import Enum
from functools import partial

from freezeproof._checks.stage import Stage
from freezeproof._checks.trial import Trial
from freezeproof._evidence.runs import Grade
from freezeproof._laws.fields import all_places
from freezeproof._laws.late_lists import ONE_WRITER
from freezeproof._laws.law import Law
from freezeproof._laws.omissions import Omitted, off_its_path, trying
from freezeproof._laws.overlapping import Course, follow, held_at
from freezeproof._laws.precedents import Precedents
from freezeproof._search.likeness import Outline
from freezeproof._search.situations import Situation, Situations, Write, set_up
from freezeproof_contracts.operations import AnyOperation
from freezeproof_contracts.problems import Problem
from freezeproof_faults._boundaries.boundary import EVERYWHERE
from freezeproof_faults._boundaries.traps import Trap
from freezeproof_faults.errors import Blocked, Unresponsive

_CLAUSE = "late-work-is-done"


def _run(trial: Trial, situations: Situations) -> None:
    module = situations.module
    with trial.stage() as s:
        if s.description(module).single_writer and trial.grade is Grade.QUICK:
            s.clause(_CLAUSE).not_applicable(ONE_WRITER)
            return
        elsewhere: list[str] = []
        for operation, situation in situations.writes.items():
            with trying(trial, operation.id):
                if (course := _if_it_leaves_work(s, operation, situation)) is None:
                    continue
                try:
                    overtaken = _LateWrite(trial, s, operation, situation, same_tenant=True).overtaken(course)
                except Omitted:
                    overtaken = False
                if not overtaken:
                    elsewhere.append(operation.id)
                    _LateWrite(trial, s, operation, situation, same_tenant=False).overtaken(course)
                trial.tried[operation.id] = None
        if not trial.tried:
            s.clause(_CLAUSE).not_applicable("no write leaves background work")
        if elsewhere:
            s.note(f"No write of the same tenant got ahead of a late {', '.join(elsewhere)}, so another's was sent.")


def _if_it_leaves_work(stage: Stage, operation: AnyOperation, situation: Situation) -> Course | None:
    s, write = set_up(stage, operation, situation, "to see whether it leaves work")
    s.settle(operation.party)
    outcome, course = follow(s, write.call)
    leaves_work = s.points_of(partial(s.settle, operation.party)) or write.starts_work
    return course if leaves_work and not isinstance(outcome, Problem) and any(e.commits for e in course.steps) else None


class _LateWrite:
    """The other write is the same situation, set up once more."""

    def __init__(
        self, trial: Trial, s: Stage, operation: AnyOperation, situation: Situation, *, same_tenant: bool
    ) -> None:
        self._trial, self._stage, self._operation, self._situation = trial, s, operation, situation
        self._same_tenant, self._module = same_tenant, operation.party
        self._calls_in_turn: list[set[str]] = []

    def overtaken(self, course: Course) -> bool:
        precedents = Precedents(lambda: [self._in_turn()])
        precedents.observe()
        (s, write), (other, rival) = self._set_up("to commit late")
        of_the_other: list[range] = []

        def overtake() -> None:
            first = len(trap.sprung)
            other.attempt(rival.call)
            try:
                other.work(self._module)
            except Unresponsive:
                raise
            except Blocked:  # It may rightly keep later work back, and say that work is due, until the commit.
                pass
            of_the_other.append(range(first, len(trap.sprung)))

        with s._scene.deployment.traps.set(Trap(EVERYWHERE.before)) as trap:
            overlap = held_at(s, write.call, next(each for each in course.steps if each.commits), course, overtake)
            if isinstance(overlap.outcome, Problem):
                raise Omitted("the late write was refused")
            s.settle(self._module, *write.waits_for)
        other.settle(self._module, *write.waits_for)
        calls, states = _calls(trap, but=of_the_other[0] if overlap.overtaken else range(0)), _states(write)
        s, text = s.clause(_CLAUSE), f"the work of {self._operation.id} is done, although it commits late"
        if self._calls_in_turn[0] - calls:
            precedents.observe()
        missing = sorted(set.intersection(*self._calls_in_turn) - calls)
        s.expect(text, {"calls never made": missing}, equals={"calls never made": []}, by=self._module)
        if not missing:
            seen, expected = precedents.beside(states)
            s.expect(text, seen, equals=expected, by=self._module)
        return overlap.overtaken

    def _in_turn(self) -> Outline:
        with off_its_path(self._trial, "its situation cannot be set up twice"):
            (s, write), (other, rival) = self._set_up("to follow another")
            other.call(rival.call)
            other.work(self._module)
            with s._scene.deployment.traps.set(Trap(EVERYWHERE.before)) as trap:
                s.call(write.call)
                s.settle(self._module, *write.waits_for)
            other.settle(self._module, *write.waits_for)
            self._calls_in_turn.append(_calls(trap))
            return _states(write)

    def _set_up(self, purpose: str) -> list[tuple[Stage, Write]]:
        """The late one is set up last, so that nothing outdates its call. No work is left from either."""
        if self._same_tenant:
            first = set_up(self._stage, self._operation, self._situation, purpose)
            s = self._stage.as_(tenant=first[0].tenant)
            write = self._situation(s)
            both = [(s.as_(write.principal), write), first]
        else:
            both = [set_up(self._stage, self._operation, self._situation, purpose) for _ in range(2)]
        for s, _ in both:
            s.settle(self._module)
        return both


def _calls(trap: Trap, but: range = range(0)) -> set[str]:
    """The kinds of write that were sent to peers and the world."""
    sent = (each.exchange for place, each in enumerate(trap.sprung) if place not in but)
    return {f"{each.party}.{each.operation}" for each in sent if each and each.request.method != "GET"}


def _states(write: Write) -> Outline:
    """How many records stand in each state. Two writes that overlap may be listed in either order."""
    places = [each for each in all_places((write.ending or write.records)()) if isinstance(each.value, Enum)]
    counts = Counter(f"{type(each.value).__name__} {each.value.value}" for each in places)
    return {f"{times} of {state}": True for state, times in counts.items()}


LATE_WORK = Law(
    name="late_work",
    clauses={
        _CLAUSE: "The notices and other work that a write leaves are done, also if later ones were committed first"
    },
    body=_run,
)
