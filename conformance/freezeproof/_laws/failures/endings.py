"""Holds the endings of one write's harmed runs to that of its unharmed one."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from pydantic import BaseModel

from freezeproof._checks.replies import shapes_in
from freezeproof._checks.stage import Stage
from freezeproof._laws.failures.harms import Harm, Once, Outage
from freezeproof._laws.failures.playing import LONGEST_WAIT, Play
from freezeproof._search.likeness import Outline, accidents, only_present, outline, without
from freezeproof._search.situations import Situation, Situations, Write, labels_for
from freezeproof_contracts.values import Shape

CLAUSES = {
    "refused-as-unavailable": "A write that cannot do without a failed call is refused as unavailable",
    "survives-a-failed-call": "When a call fails, the work ends as a normal run does, or as its contract names",
    "survives-a-second-fault": "A failed call or a kill during the recovery from another fault leaves the ending right",
    "outage-bounds-work": "While a party is down, it is called only so often between two retries",
    "resumes-after-outage": "After an outage, the work ends as a normal run does, or as its contract names",
    "outage-spares-other-work": "While a party is down, work that does not need it gets done",
    "times-follow-the-clock": "A new record bears the time of the test clock, whatever the time zone",
}
UNHARMED = "as normal"
_COUNTERS = ("attempt", "attempts", "attempt_number", "failed_attempts", "fence")
_CLOCK_SLACK = timedelta(minutes=10)


def _clause_of(harm: Harm) -> str:
    if isinstance(harm, Outage):
        return "resumes-after-outage"
    return "survives-a-second-fault" if isinstance(harm, Once) and harm.then else "survives-a-failed-call"


def _without_traces(value: object) -> object:
    """Any failure may rightly be counted, and noted as the last error."""
    if isinstance(value, BaseModel):
        parts = {name: _without_traces(part) for name, part in vars(value).items()}
        parts |= {name: 0 for name in _COUNTERS if isinstance(parts.get(name), int)}
        return value.model_copy(update=parts | ({"last_error": None} if "last_error" in parts else {}))
    if isinstance(value, Mapping):
        return {name: _without_traces(part) for name, part in value.items()}
    return [_without_traces(part) for part in value] if isinstance(value, list | tuple) else value


class Endings:
    def __init__(self, stage: Stage, situations: Situations, name: str, situation: Situation) -> None:
        self._stage, self._situation, self.name = stage, situation, name
        self._module, self._failures = situations.module, situations.failures
        self.accidents: set[str] = set()
        self._knows_accidents = False
        self._labels: dict[str, dict[str, str]] = {}
        began = stage.now()
        s, self.write, play = self._play(Harm(), "unharmed")
        if play.last_refusal:
            s.succeeded(self.write.call, play.last_refusal)
        self.steps = play.saboteur.steps
        self._expected = self._read(s, self.write, play)
        self._expect_times(s, began, play)

    @property
    def not_compared(self) -> list[str]:
        return only_present(without(self.accidents, self._expected))

    def expect_under(self, harm: Harm) -> str | None:
        """Returns how the run ended, or None if the harm did not come about."""
        s, write, play = self._play(harm, f"with {harm}")
        if not harm.struck:
            return None
        name, by = self.name, self._module
        for refusal in play.refusals if self._failures else ():
            answer = {"status": refusal.status, "code": refusal.code}
            wanted = answer if refusal.status >= 500 else {"status": 503, "code": "unavailable"}
            clause = f"{name} is refused as unavailable when a call fails"
            s.clause("refused-as-unavailable").expect(clause, answer, equals=wanted, by=by)
        if isinstance(harm, Outage):
            self._expect_of_outage(s, play)
        lone = isinstance(harm, Once) and not harm.came_about
        s = s.clause("survives-a-failed-call" if lone else _clause_of(harm))
        if play.longest_wait > LONGEST_WAIT:
            s.expect(f"{name} is tried again within a day", play.longest_wait, at_most=LONGEST_WAIT, by=by)
            return "put off"
        ending = self._expect_ending(s, write, play, f"{name} ends rightly after {harm}")
        return ending if harm.came_about else None

    def _expect_of_outage(self, s: Stage, play: Play) -> None:
        name, by = self.name, self._module
        bounded = f"in an outage, {name} waits between its tries"
        seen = "it waits" if play.spun is None else f"{play.spun} calls failed before the clock moved"
        s.clause("outage-bounds-work").expect(bounded, seen, equals="it waits", by=by)
        if play.bystander_done is not None:
            spared = f"other work gets done while {name} waits for an outage"
            s.clause("outage-spares-other-work").expect(spared, play.bystander_done, by=by)

    def _expect_ending(self, s: Stage, write: Write, play: Play, clause: str) -> str:
        if self._failures is None:
            return "not judged"
        seen, by = self._read(s, write, play), self._module
        if not self._is_expected(seen):
            if not play.last_refusal and (named := self._failures.setback(s, write, play.saboteur.failed)):
                s.expect(clause, named, differs_from=None, by=by)
                return named
            if play.last_refusal and play.refusals and self._failures.too_late(s, write, play.last_refusal):
                s.expect(clause, play.last_refusal.status, at_most=499, by=by)
                return "refused, since it came too late"
            self._learn_accidents()
        s.expect(clause, without(self.accidents, seen), equals=without(self.accidents, self._expected), by=by)
        return UNHARMED if self._is_expected(seen) else "wrongly"

    def _is_expected(self, seen: Outline) -> bool:
        return without(self.accidents, seen) == without(self.accidents, self._expected)

    def _learn_accidents(self) -> None:
        """A second unharmed run shows what varies by itself."""
        if not self._knows_accidents:
            other = self._read(*self._play(Harm(), "unharmed"))
            self.accidents, self._knows_accidents = accidents([(self._expected, other)]), True
            self._stage.require(f"two normal runs of {self.name} end alike", self._is_expected(other))

    def _play(self, harm: Harm, purpose: str) -> tuple[Stage, Write, Play]:
        s = self._stage.as_(tenant=self._stage.key("tenant"))
        s.annotate(f"{self.name}, {purpose}, in {s.tenant}")
        write = self._situation(s)
        self._labels[s.tenant] = labels_for(s, write.call)
        s, harmed = s.as_(write.principal), type(harm) is not Harm

        def arrived() -> bool:
            return self._is_expected(self._read(s, write, play))

        caller = s.clause(_clause_of(harm)) if harmed else s
        play: Play = Play(caller, self._module, write, harm, arrived if harmed else None)
        play.run(sum(each.target is not None for each in self.steps) if harmed else 1)
        return s, write, play

    def _read(self, s: Stage, write: Write, play: Play) -> Outline:
        if play.last_refusal:
            return {"the last answer": play.last_refusal.code}
        read = self._failures and self._failures.ending
        own = write.ending() if write.ending else read(s, write) if read else write.records()
        reply = None if write.ending or write.starts_work or write.repeat_refused else play.reply
        seen = {"reply": reply, "own": own, "elsewhere": write.elsewhere()}
        return outline(_without_traces(seen), self._labels[s.tenant])

    def _expect_times(self, s: Stage, began: datetime, play: Play) -> None:
        records = self.write.records()
        found = [play.reply, *(records.values() if isinstance(records, Mapping) else [records])]
        if times := [at for each in shapes_in(found, Shape) if (at := getattr(each, "created_at", None))]:
            earliest, latest = began - _CLOCK_SLACK, s.now() + _CLOCK_SLACK
            strays = [each.isoformat() for each in times if not earliest <= each <= latest]
            clause = f"the records of {self.name} bear the time at which they were made"
            s.clause("times-follow-the-clock").expect(clause, strays[:3], equals=[], by=self._module)
