"""The crash sweep of an owner's writing operations, as a check. One stage takes every kill, in new tenants."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from freezeproof._checks.check import Check
from freezeproof._checks.stage import Stage
from freezeproof._checks.trial import Trial
from freezeproof._evidence.runs import Grade, Swept
from freezeproof._search.likeness import Outline, accidents, compared, nearest, only_present, outline, without
from freezeproof._search.situations import Situation, Write, labels_for, set_up
from freezeproof_contracts.operations import AnyOperation
from freezeproof_contracts.problems import Problem
from freezeproof_faults._boundaries.boundary import Point
from freezeproof_faults.errors import Blocked

_QUICK_KILLS = 3
_ANSWERED = "after the reply"
_CLAUSES = {
    "answered-outlives-kill": "What a write has answered is still there after a kill",
    "all-or-nothing": "A killed write leaves all of its change or none, or stops at a step that its contract names",
    "retry-ends-the-same": "A killed write that is sent again ends as in a normal run",
}


def crash_sweep(requirement: str, situations: Mapping[AnyOperation, Situation]) -> Check:
    return Check(
        name=f"{requirement}:every_write_survives_a_kill",
        requirements=(requirement,),
        body=lambda trial: _run(trial, situations),
        searches=True,
        brings=_CLAUSES,
        sweeps=tuple(each.id for each in situations),
    )


def _run(trial: Trial, situations: Mapping[AnyOperation, Situation]) -> None:
    offered = [each for owner in {each.party for each in situations} for each in trial.contracts[owner].operations]
    situations = {each: situation for each, situation in situations.items() if each in offered}
    if missing := [each.id for each in offered if each.writes and each not in situations]:
        raise Blocked(f"the sweep leaves out {', '.join(missing)}")
    with trial.stage() as s:
        sweeps = [_Sweep(s, operation, situation) for operation, situation in situations.items()]
        points = [(each, point) for each in sweeps for point in each.points]
        if trial.grade is Grade.QUICK:
            sample = random.Random(trial.seed).sample(points, min(len(points), _QUICK_KILLS))
            sample += _one_of_each_kind(points, sample)
            points = [(each, point) for each, point in points if (each, point) in sample or each.is_suspect(point)]
        try:
            for each in sweeps:
                each.kill_at([point for other, point in points if other is each])
        finally:
            trial.swept = [each.account() for each in sweeps]
        for each in sweeps:
            s.require(f"the commit of {each.operation.id} is visible to the harness", not each.commits_unseen)
        if all(each.races_with_workers for each in sweeps):
            why = "every write starts work, which workers that cannot be paused begin at once"
            s.clause("answered-outlives-kill", "all-or-nothing").not_applicable(why)
        found = sum(len(each.points) for each in sweeps)
        s.note(f"Crash points of {len(sweeps)} writing operations: {found} found, {len(points)} killed.")


def _one_of_each_kind(
    points: list[tuple["_Sweep", str]], sample: list[tuple["_Sweep", str]]
) -> list[tuple["_Sweep", str]]:
    """What the sample needs so that each clause is asserted: a kill within a call, and one after its reply."""
    plain = [(each, point) for each, point in points if not each.races_with_workers]
    plain = [(each, point) for each, point in plain if each.shows_its_change] or plain
    kinds = ([pair for pair in plain if (pair[1] == _ANSWERED) is answered] for answered in (False, True))
    sampled = [each for each, _ in sample]
    return [
        min(kind, key=lambda pair: pair[0] not in sampled) for kind in kinds if kind and not set(kind) & set(sample)
    ]


@dataclass
class _Unharmed:
    write: Write
    boundaries: list[Point]
    before: Outline
    after: Outline
    ending: Outline = field(default_factory=dict)


class _Sweep:
    """Of one operation."""

    def __init__(self, s: Stage, operation: AnyOperation, situation: Situation) -> None:
        self._stage, self.operation, self._situation = s, operation, situation
        self._labels: dict[str, dict[str, str]] = {}
        self._first = self._run_unharmed()
        self._accidents: set[str] | None = None
        self.points = [*map(str, self._first.boundaries), _ANSWERED]
        self.killed: list[str] = []
        self._commits = [
            str(each)
            for each in self._first.boundaries
            if (each.phase, each.owner, each.operation) == ("after", operation.party, None)
        ]
        self.races_with_workers = self._workers_join_in(self._first.write)
        self.shows_its_change = self._first.before != self._first.after
        self.commits_unseen = not self._commits and self.shows_its_change

    def account(self) -> Swept:
        swept, first = Swept(operation=self.operation.id, found=self.points, killed=self.killed), self._first
        if self._accidents is None:
            return swept
        seen = without(self._accidents, {**first.after, **first.ending})
        return swept.model_copy(update={"compared": compared(seen), "not_compared": only_present(seen)})

    def is_suspect(self, point: str) -> bool:
        """Where a change that should be whole has several commits, or none, no sample may pass it by."""
        if self._first.write.midway or self._workers_join_in(self._first.write):
            return False
        return point in self._commits[:-1] or (point == _ANSWERED and self.commits_unseen)

    def kill_at(self, points: list[str]) -> None:
        """A kill that came before anything was stored or done leaves the tenant as it was set up, for the next."""
        untouched = None
        for point in points:
            varying = self._learn_accidents()
            s, write = untouched or self._set_up("to be killed")
            changes = s.changes()
            answered = self._kill(s, write, point, varying)
            untouched = (
                (s, write) if changes == s.changes() and point != points[-1] and not self.commits_unseen else None
            )
            if not untouched:
                self._expect_the_same_ending(s, write, answered, varying)

    def _kill(self, s: Stage, write: Write, point: str, varying: set[str]) -> object:
        """Returns the reply, if the kill came after it."""
        first, name = self._first, self.operation.id
        if point == _ANSWERED:
            answered = s.call(write.call)
            s.kill(f"{name}: {point}")
        else:
            answered = None
            s.kill_at(write.call, point, within=name)
        s.restart()
        self.killed.append(point)

        seen, before, after = (
            without(varying, e) for e in (self._outline(s, write.records()), first.before, first.after)
        )
        if answered and not self._workers_join_in(write):
            s.clause("answered-outlives-kill").expect(f"what {name} has answered outlives a kill", seen, equals=after)
        elif write.midway:
            s.clause("all-or-nothing").expect(
                f"a killed {name} stops only where its contract allows", seen in (before, after) or write.midway()
            )
        elif not self._workers_join_in(write):
            s.clause("all-or-nothing").expect(
                f"a killed {name} is all or nothing", seen, equals=nearest(seen, before, after)
            )
        return answered

    def _expect_the_same_ending(self, s: Stage, write: Write, answered: object, varying: set[str]) -> None:
        s = s.clause("retry-ends-the-same")
        name, (reply, ending) = self.operation.id, self._retry(s, write)
        if reply and (first_id := getattr(answered, "id", None)):
            s.expect(f"a retry of {name} gives the first result", reply.id, equals=first_id)
        clause = f"after a retry, {name} ends as a normal run does"
        s.expect(clause, without(varying, ending), equals=without(varying, self._first.ending))

    def _workers_join_in(self, write: Write) -> bool:
        return write.starts_work and not self._stage.description(self.operation.party).workers_pausable

    def _set_up(self, fate: str) -> tuple[Stage, Write]:
        s, write = set_up(self._stage, self.operation, self._situation, fate)
        self._labels[s.tenant] = labels_for(s, write.call)
        return s, write

    def _outline(self, s: Stage, value: object) -> Outline:
        return outline(value, self._labels[s.tenant])

    def _run_unharmed(self) -> _Unharmed:
        s, write = self._set_up("unharmed")
        before = self._outline(s, write.records())
        run = _Unharmed(write, s.points_of(write.call), before, self._outline(s, write.records()))
        _, run.ending = self._retry(s, write)
        return run

    def _learn_accidents(self) -> set[str]:
        """A second unharmed run shows what varies by itself, and that the boundaries do not."""
        if self._accidents is None:
            one, other = self._first, self._run_unharmed()
            pairs = [(one.before, other.before), (one.after, other.after), (one.ending, other.ending)]
            self._accidents = accidents(pairs)
            alike = all(without(self._accidents, a) == without(self._accidents, b) for a, b in pairs)
            self._stage.require(
                f"two normal runs of {self.operation.id} have the same crash points and leave the same records",
                alike and set(one.boundaries) == set(other.boundaries),
            )
        return self._accidents

    def _retry(self, s: Stage, write: Write) -> tuple[Any, Outline]:
        """The first retry may find the dead process's lease in its way."""
        owners = (self.operation.party, *write.waits_for)
        s.attempt(write.call)
        s.settle(*owners)
        outcome = s.attempt(write.call)
        spent = isinstance(outcome, Problem) and any(outcome.code == each.code for each in write.repeat_refused)
        reply = None if spent else s.succeeded(write.call, outcome)
        if write.ending:
            s.settle(*owners)
        kept = (
            write.ending()
            if write.ending
            else {"reply": None if write.repeat_refused else reply, "records": write.records()}
        )
        return reply, self._outline(s, {"own": kept, "elsewhere": write.elsewhere()})
