"""A failure as a short story, which the page, the terminal and pytest all tell."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import ABSENT, Difference, Run, RunHistory, Violation, carries_on
from freezeproof._report.steps import Step, steps_of
from freezeproof_contracts.requirements import Requirement

_STEPS_TOLD = 14
_MOST_LOGS = 3


@dataclass(frozen=True)
class Suspect:
    """The exchange to look at first."""

    call: Step
    why: str

    @property
    def steps(self) -> list[Step]:
        return [self.call, *filter(None, [self.call.reply])]

    @property
    def request(self) -> str:
        data = self.call.event.data
        return f"{data.get('request', self.call.event.summary)} {data.get('body', '')}".strip()

    @property
    def answer(self) -> str:
        reply = self.call.reply
        return (
            f"{reply.event.summary.partition(' ')[0]} {reply.event.data.get('body', '')}".strip() if reply else "none"
        )


@dataclass(frozen=True)
class Story:
    run: Run
    promises: list[str]
    violation: Violation
    others: list[Violation]
    """Those that the same run found by going on."""
    faults: list[Step]
    """Those on the same stage before the violation."""
    steps: list[Step]
    suspect: Suspect | None
    logs: list[tuple[str, str]]
    """Whose, and what it had printed."""

    @property
    def fault(self) -> str:
        if not self.faults:
            return "None was injected before this"
        earlier = f" (the last of {len(self.faults)})" if self.faults[1:] else ""
        return f"{self.faults[-1].words}{earlier}"

    @property
    def follows(self) -> str:
        """The assertion before the violated one, for words such as "it" or "no record does" to refer to."""
        return "" if carries_on(self.violation.clause) else ", ".join(self.violation.follows)

    @property
    def differences(self) -> list[Difference]:
        """A plain value is one difference, with no field."""
        whole = Difference(field="", expected=self.violation.expected, seen=self.violation.seen)
        return list(self.violation.differences) or [whole]


def story_of(history: RunHistory, row: Requirement | None = None) -> Story:
    """A check may prove several rows, so the violation told is the first that bears on this one."""
    run, texts = history.run, {each.id: each.text for each in row.clauses} if row else {}
    violations = run.all_violations
    violation = next((each for each in violations if texts.keys() & each.of), violations[0])
    steps = steps_of(history)
    violated = (each for each in steps if each.is_violation and each.words == f"violated: {violation.clause}")
    before = _stage_up_to(steps, next(violated, None))
    suspect = _suspect(before, violation)
    faults = [each for each in before if each.event.kind == "fault"]
    return Story(
        run=run,
        promises=[texts[id] for id in violation.of if id in texts] or ([row.must_hold] if row else []),
        violation=violation,
        others=[each for each in violations if each is not violation],
        faults=faults,
        steps=_told(before, [*faults[-1:], *(suspect.steps if suspect else [])]),
        suspect=suspect,
        logs=[(_whose(each), str(each.event.data["output"])) for each in before if each.event.data.get("output")][
            -_MOST_LOGS:
        ],
    )


def replay_command(report: Report, id: str) -> str:
    """As it would be typed where the run was made."""
    return shlex.join(["freezeproof", "replay", _path(report.paths.evidence), id, *file_option(report)])


def file_option(report: Report) -> list[str]:
    if report.backend.is_reference:
        return []
    option, usual = ("--program", "crash.toml") if report.program else ("--backend", "backend.toml")
    return [option, _path(report.paths.file or usual)]


def _path(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def _stage_up_to(steps: Sequence[Step], last: Step | None) -> list[Step]:
    """Each stage of a run has fresh processes, and counts its time from nought."""
    end = last.number if last else len(steps)
    starts = (n for n in range(end - 1, 0, -1) if steps[n].event.at_ms < steps[n - 1].event.at_ms)
    starts = (n for n in starts if steps[n].event.kind not in ("note", "clause"))
    return list(steps[next(starts, 0) : end])


def _told(steps: Sequence[Step], kept: Sequence[Step]) -> list[Step]:
    def matters(step: Step) -> bool:
        event = step.event
        is_aside = step.words.startswith(("passed:", "established:")) or "output" in event.data
        among_others = event.kind in ("call", "reply") and "check" not in (event.party, event.to)
        is_read = str((step.call or step).event.data.get("request", "")).startswith("GET ")
        return not (step.is_polling or is_aside or (among_others and is_read))

    told = list(filter(matters, steps))
    remarks = [each for each in told if each.event.kind == "note"]  # The last says what the check was about to do.
    numbers = {each.number for each in [*told[-_STEPS_TOLD:], *remarks[-1:], *kept]}
    return [each for each in steps if each.number in numbers]


def _suspect(steps: Sequence[Step], violation: Violation) -> Suspect | None:
    calls = [each for each in reversed(steps) if each.event.kind == "call"]
    own = [each for each in calls if each.event.party == "check" and each.event.summary != "control.work"]
    if violation.kind:
        named = (each for each in calls if each.event.party == "check" and each.event.summary in violation.clause)
        return next((Suspect(each, "the call that got this answer") for each in named), None) or _last(own)
    if ledger := steps[-1].event.data.get("ledger") if steps else None:
        reached = (each for each in calls if each.event.party != "check" and each.event.to == ledger)
        acts = (each for each in reached if not str(each.event.data.get("request")).startswith("GET "))
        if last := next(acts, None):
            return Suspect(last, f"the last call that {last.event.to} got, whose record of calls the check read")
    for each in own[:20]:
        if each.reply and any(_holds(each.reply, difference) for difference in violation.differences):
            return Suspect(each, "the last reply that holds the wrong value")
    return _last(own or [each for each in calls if not each.is_polling])


def _last(calls: Sequence[Step]) -> Suspect | None:
    return Suspect(calls[0], "the last exchange before the violation") if calls else None


def _holds(reply: Step, difference: Difference) -> bool:
    name = re.split(r"[.\[]", difference.field)[-1]
    if name and difference.seen != ABSENT:
        with suppress(ValueError, RecursionError):
            return (name, json.loads(difference.seen)) in _fields(json.loads(str(reply.event.data.get("body"))))
    return False


def _fields(value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        yield from value.items()
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _fields(part)


def _whose(step: Step) -> str:
    return f"{step.event.party}: {step.event.summary}"


def lines_of(story: Story) -> Iterator[tuple[str, str]]:
    """The story in plain text: a label, which may be empty, and one line."""
    yield "run", story.run.task.title
    yield from (("promise", each) for each in story.promises)
    yield "fault", story.fault
    if story.violation.clause not in story.promises:
        yield from [("follows", story.follows)] if story.follows else []
        yield "violated", story.violation.sentence
    if story.violation.compared:
        yield "compared", story.violation.compared
    for each in story.differences:
        at = f"{each.field} = " if each.field else ""
        yield "expected", at + each.expected
        yield "seen", at + each.seen
    yield from (("also", _cut(str(each))) for each in story.others[:4])
    if story.others[4:]:
        yield "also", f"{len(story.others) - 4} more, which are in the report"
    yield from (("note", each) for each in story.run.notes)
    suspects = {each.number for each in story.suspect.steps} if story.suspect else set()
    for place, step in enumerate(story.steps):
        mark = ">" if step.event.kind == "fault" or step.number in suspects else " "
        yield "" if place else "steps", f"{mark} {step.event.at_ms:6.0f} ms  {step.parties:<24} {_cut(step.words)}"
    if story.suspect:
        yield "exchange", f"{story.suspect.call.parties}, {story.suspect.why}"
        yield "request", _cut(story.suspect.request)
        yield "reply", _cut(story.suspect.answer)
    for whose, output in story.logs:
        yield "log", whose
        yield from (("", f"| {line}") for line in output.splitlines())
    if not story.logs:
        yield "log", "nothing was printed"


def _cut(text: str, limit: int = 600) -> str:
    return text if len(text) <= limit else f"{text[:limit]}…"
