"""Takes one module's writes through their harms on one stage, and says what was tried."""

import random
from dataclasses import dataclass, field

from freezeproof._checks.stage import Stage
from freezeproof._checks.trial import Trial
from freezeproof._evidence.runs import FailureSweep, Grade
from freezeproof._laws.failures.choosing import MANY_ATTEMPTS, Choice, Rank, choices
from freezeproof._laws.failures.endings import CLAUSES, Endings
from freezeproof._laws.failures.harms import Once
from freezeproof._laws.law import Law
from freezeproof._search.situations import Situations

_SAMPLE = {Grade.QUICK: 2, Grade.FREEZE: 16}
_WARM_UPS = 2


@dataclass(eq=False)
class _Work:
    endings: Endings
    choices: list[Choice]
    chosen: list[Choice] = field(default_factory=list)
    tried: dict[str, str] = field(default_factory=dict)
    not_reached: list[str] = field(default_factory=list)
    on_new_connections: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, endings: Endings, s: Stage) -> "_Work":
        return cls(endings, choices(endings.write, endings.steps, s.limits, s.grade))

    def evidence(self) -> FailureSweep:
        done = {*self.tried, *self.not_reached}
        return FailureSweep(
            work=self.endings.name,
            tried=self.tried,
            not_reached=self.not_reached,
            not_tried=[name for name in map(str, self.choices) if name not in done],
            on_new_connections=self.on_new_connections,
            not_compared=self.endings.not_compared,
        )


def _run(trial: Trial, situations: Situations) -> None:
    with trial.stage() as s:
        works, left_out = _record(s, situations)
        _choose(trial, works)
        trial.left_out |= dict.fromkeys(left_out, "quick grade fails the calls of only some writes")
        never_reused: set[str] = set()
        try:
            for lasts in (False, True):
                turns = [(work, each) for work in works for each in work.chosen if each.lasts is lasts]
                if lasts and turns:
                    _allow_many_attempts(s)
                for work, each in turns:
                    _try(work, each, never_reused)
        finally:
            _report(trial, works)
        tried, found = sum(len(each.tried) for each in works), sum(len(each.choices) for each in works)
        s.require("a call that was recorded came again, and was failed", tried or not found)
        why = (
            "none of the failures that were tried tests it"
            if found
            else "no write was seen to call another module or a fake service"
        )
        s.clause(*CLAUSES).not_applicable(why)
        s.note(f"Failures of the calls of {situations.module}: {found} found, {tried} tried.")
        if found and situations.failures is None:
            s.note("The outcomes were not judged, since the check has no `failures` to say which the contract allows.")
        if found and not trial.has_clock:
            s.note("With no clock, nothing that takes many retries was tried, such as a long outage.")
        if fresh := sum(len(each.on_new_connections) for each in works):
            s.note(f"{fresh} of the cuts fell on a new connection, since the backend did not use an old one.")


def _record(s: Stage, situations: Situations) -> tuple[list[_Work], list[str]]:
    """At quick grade, the work that the module names and one more write that makes a call; with none named, all."""
    named = situations.failures.work if situations.failures else {}
    works = [_Work.of(Endings(s, situations, *each), s) for each in named.items()]
    begun, waiting = {each.endings.write.call.operation for each in works}, list(situations.writes)
    sampling = s.grade is Grade.QUICK and bool(works)
    if sampling:
        random.Random(s.seed).shuffle(waiting)
    for operation in [each for each in waiting if not (sampling and each in begun)]:
        waiting.remove(operation)
        works.append(_Work.of(Endings(s, situations, operation.id, situations.writes[operation]), s))
        if sampling and works[-1].choices:
            break
    return works, sorted(each.id for each in waiting if each not in begun)


def _choose(trial: Trial, works: list[_Work]) -> None:
    """The chief work is the first that makes a call."""
    possible = [(work, each) for work in works for each in work.choices if trial.has_clock or not each.lasts]
    chief, quick = next((each for each in works if each.choices), None), trial.grade is Grade.QUICK

    def least(work: _Work) -> Rank:
        return (Rank.FOR_CHIEF_WORK if work is chief else Rank.ALWAYS) if quick else Rank.AT_FREEZE_GRADE

    sure = [(work, each) for work, each in possible if each.rank >= least(work)]
    others = [pair for pair in possible if pair not in sure and not (quick and pair[1].lasts)]
    for work, each in sure + random.Random(trial.seed).sample(others, min(len(others), _SAMPLE[trial.grade])):
        work.chosen.append(each)


def _report(trial: Trial, works: list[_Work]) -> None:
    trial.failures = [each.evidence() for each in works if each.choices]
    trial.left_out |= {each.endings.name: "it was seen to make no call" for each in works if not each.choices}
    for each in trial.failures:
        if each.tried:
            trial.tried[each.work] = None
        if missed := len(each.not_tried) + len(each.not_reached):
            trial.left_out[each.work] = f"{missed} of its {missed + len(each.tried)} faults, which report.json lists"


def _allow_many_attempts(s: Stage) -> None:
    """Every process starts again, so that borrowed owners have the same limits."""
    deployment = s._scene.deployment
    s.kill("while idle, to raise max_attempts")
    limits = deployment.config.limits.model_copy(update={"max_attempts": MANY_ATTEMPTS})
    deployment.config = deployment.config.model_copy(update={"limits": limits})
    s.restart()


def _try(work: _Work, choice: Choice, never_reused: set[str]) -> None:
    """A call that comes on a new connection is let through, which leaves a used one for the next run."""
    for turn in range(_WARM_UPS + 1):
        harm = choice.make()
        once = harm if isinstance(harm, Once) and harm.then is None else None
        if once:
            once.needs_used_connection = turn < _WARM_UPS and once.step.party not in never_reused
        ending = work.endings.expect_under(harm)
        if ending or not (once and once.met_new_connection):
            break
    if ending is None:
        work.not_reached.append(str(harm))
        return
    work.tried[str(harm)] = ending
    if once and once.met_new_connection:
        never_reused.add(once.step.party)
        work.on_new_connections.append(str(harm))


FAILURES = Law(name="failures", clauses=CLAUSES, body=_run)
