"""A write that has been answered survives a crash of PostgreSQL, with nothing after it to carry it to the log."""

import random
from typing import Any

from freezeproof._checks.stage import Stage
from freezeproof._checks.trial import Trial
from freezeproof._evidence.runs import Grade
from freezeproof._laws.fields import is_keyed
from freezeproof._laws.law import Law
from freezeproof._laws.omissions import nothing_applies, trying
from freezeproof._laws.overlapping import results
from freezeproof._laws.precedents import Precedents
from freezeproof._search.likeness import Outline, outline
from freezeproof._search.situations import Situation, Situations, Write, labels_for, set_up
from freezeproof_contracts.operations import AnyOperation
from freezeproof_faults._boundaries.boundary import At
from freezeproof_faults.errors import Blocked

_CLAUSE = "last-write-survives"
_LOG_WAIT_SECONDS = 5  # A backend may commit without waiting, and then wait for the log's writer before it answers.


def _run(trial: Trial, situations: Situations) -> None:
    if not trial.subject.spec.on_postgres:
        nothing_applies(trial, "the backend's store is not the harness's PostgreSQL, so it cannot be crashed")
        return
    if not situations.writes:
        nothing_applies(trial, "there is no write to try")
        return
    with trial.stage() as s:
        lasts: list[_LastWrite] = []
        for operation, situation in situations.writes.items():
            with trying(trial, operation.id):
                lasts.append(_LastWrite(s, operation, situation))
        if not lasts:
            raise Blocked(f"no write of {situations.module} could be made: {'; '.join(trial.left_out.values())}")
        sampled = random.Random(trial.seed).choice(lasts)
        for each in lasts:
            if trial.grade is Grade.FREEZE or each is sampled or each.is_suspect:
                with trying(trial, each.operation.id):
                    trial.tried[each.operation.id] = None
                    each.crash()
            else:
                trial.left_out[each.operation.id] = "quick grade did not sample it, and its reply left no log unwritten"


class _LastWrite:
    def __init__(self, s: Stage, operation: AnyOperation, situation: Situation) -> None:
        self._stage, self.operation, self._situation = s, operation, situation
        self.is_suspect = False
        self._spare_endings: list[Outline] = []
        self._answered = Precedents(lambda: [self._run_unharmed()])
        self._ended = Precedents(lambda: [self._unharmed_ending()])
        self._answered.observe()

    def crash(self) -> None:
        s, write = set_up(self._stage, self.operation, self._situation, "to be the last before a crash")
        name, module, labels = self.operation.id, self.operation.party, labels_for(s, write.call)
        reply = self._answer(s, write, then_kill=True)
        s.crash_store()
        s.restart()

        s, text = s.clause(_CLAUSE), f"what {name} has answered outlives a crash of the store"
        records = outline(write.records(), labels)
        try:  # All is read before any further unharmed run, which would add to the world's ledgers.
            if is_keyed(write.call):
                s.expect(text, _identity(s.attempt(write.call)), equals=_identity(reply), by=module)
            ending = self._ending(s, write, labels)
        finally:  # A situation may not be able to read the ending of a write that was lost.
            if not (write.starts_work and not s.description(module).workers_pausable):
                seen, expected = self._answered.beside(records)
                s.expect(text, seen, equals=expected, by=module)
        seen, expected = self._ended.beside(ending)
        s.expect(f"after a crash of the store, {name} ends as it would have", seen, equals=expected, by=module)

    def _answer(self, s: Stage, write: Write, *, then_kill: bool) -> Any:
        """Until it returns, the log is written only for a commit that waits, and none that follows the reply passes."""
        scene, cluster = s._scene, s._scene.deployment.cluster
        assert cluster
        s._let_rest()
        cluster.stall_log()
        replies = len(scene.replies)
        later = At("a commit after the reply", lambda each: bool(each.commit) and len(scene.replies) > replies)
        with s.hold(later.before, times=None):
            started = s.start(write.call)
            if not started.wait(_LOG_WAIT_SECONDS):
                cluster.resume_log()
            reply = s.succeeded(write.call, *results(s, started))
            self.is_suspect |= cluster.has_unwritten_log()
            if then_kill:
                s.kill(f"{self.operation.id}: after the reply, as PostgreSQL stopped")
            else:
                cluster.resume_log()
        return reply

    def _run_unharmed(self) -> Outline:
        s, write = set_up(self._stage, self.operation, self._situation, "unharmed")
        labels = labels_for(s, write.call)
        self._answer(s, write, then_kill=False)
        answered = outline(write.records(), labels)
        if is_keyed(write.call):
            s.attempt(write.call)
        self._spare_endings.append(self._ending(s, write, labels))
        return answered

    def _unharmed_ending(self) -> Outline:
        if not self._spare_endings:
            self._answered.observe()
        return self._spare_endings.pop()

    def _ending(self, s: Stage, write: Write, labels: dict[str, str]) -> Outline:
        s.settle(self.operation.party, *write.waits_for)
        return outline({"own": (write.ending or write.records)(), "elsewhere": write.elsewhere()}, labels)


def _identity(reply: object) -> dict[str, object]:
    """Where ids are counted or made from the key, only its time tells a record from one that was made again."""
    return {f"a repeat's {name}": getattr(reply, name, None) for name in ("id", "created_at")}


DURABILITY = Law(
    name="durability",
    clauses={
        _CLAUSE: "A write that has been answered survives a crash of the store, even if nothing was written after it"
    },
    body=_run,
    setup={"own_cluster": True},
)
