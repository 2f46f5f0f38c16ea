"""The listener that shows a run in the terminal: each row as it is decided, and a closing summary."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Self

import rich.progress

from freezeproof._cli.terminal import console, say, show_failure, table, tally, text
from freezeproof._engine.recording import Recorder
from freezeproof._engine.running import INTERRUPTED, Finished, Ran, RunEvent, Started
from freezeproof._evidence.changes import is_regression
from freezeproof._evidence.files import HTML
from freezeproof._evidence.judging import LEFT_OUT, judge_row
from freezeproof._evidence.report import Judgement, Report, RequirementResult
from freezeproof._evidence.runs import Run, RunHistory, Verdict
from freezeproof._evidence.waivers import standing, waived
from freezeproof._report import coverage
from freezeproof._report.story import replay_command
from freezeproof._report.wanted import wanted_operations
from freezeproof._text import plural


class Progress:
    def __init__(self, recorder: Recorder, *, bar: bool = True) -> None:
        self._recorder = recorder
        self._replay: Callable[[str], str] = str
        self._undecided: dict[str, RequirementResult] = {}
        self._runs: dict[str, list[Run]] = {}
        self._failures: dict[str, RunHistory] = {}
        self._bar = rich.progress.Progress(
            rich.progress.BarColumn(),
            rich.progress.MofNCompleteColumn(),
            rich.progress.TimeElapsedColumn(),
            console=console,
            transient=True,
            disable=not (bar and console.is_terminal),
        )
        self._task = self._bar.add_task("")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def __call__(self, event: RunEvent) -> None:
        match event:
            case Started(report):
                self._undecided = {row.id: row for row in report.requirements}
                self._replay = partial(replay_command, self._recorder.at_home(report))
                say(
                    f"Testing {report.backend.name}: {plural(len(self._undecided), 'requirement')},",
                    f"{report.grade} grade, seed {report.seed}",
                )
                self._bar.update(self._task, total=len(self._undecided))
                self._bar.start()
            case Ran(history, open_checks):
                self._runs.setdefault(history.run.task.check, []).append(history.run)
                if history.run.violation:
                    self._failures.setdefault(history.run.task.check, history)
                self._show_decided(open_checks)
            case Finished(report):
                self.__exit__()
                for row in report.requirements:
                    if row.id in self._undecided and row.reason != report.halted:
                        self._show_row(row, row)
                summarise(self._recorder.in_context(report), self._recorder.folder.path)
                say_what_was_kept(self._recorder)
                if report.halted == INTERRUPTED and report.backend.sources_digest:
                    say("To go on from here, give the same command with --resume.")

    def _show_decided(self, open_checks: frozenset[str]) -> None:
        for row in list(self._undecided.values()):
            if row.checks and all(check.name in self._runs and check.name not in open_checks for check in row.checks):
                checks = [check.model_copy(update={"runs": self._runs[check.name]}) for check in row.checks]
                self._show_row(row, judge_row(row, checks, "the run ended early"))
                del self._undecided[row.id]
                self._bar.advance(self._task)

    def _show_row(self, row: RequirementResult, judgement: Judgement) -> None:
        kinds = Counter(each.kind for each in judgement.faults if judgement.verdict is not Verdict.FAIL)
        faults = ", ".join(f"{count} {kind}" for kind, count in kinds.items())  # A failure tells of its own run's.
        known = f"known: {row.known}" if row.known else ""
        verdict = text(judgement.verdict)
        verdict.pad_right(7 - len(verdict))
        say(verdict, row.id, *(text(f"({part})", "dim") for part in (faults, known) if part))
        if judgement.verdict is Verdict.BLOCKED:
            say(" ", judgement.reason)
            for check in row.checks if judgement.reason == LEFT_OUT else ():
                if check.runs and all(run.verdict is Verdict.PASS for run in check.runs):
                    say(" ", text(Verdict.PASS), check.name)
        elif judgement.verdict is Verdict.PASS and row.known:
            say("  It passes now, which fails the run. Remove it from [known].")
        elif judgement.verdict is Verdict.FAIL and not row.known:
            show_failure(next(self._failures[check.name] for check in row.checks if check.name in self._failures), row)
            for each in judgement.clauses:
                say(" ", text(each.verdict), text(each.id.rpartition("/")[2] + ":", "dim"), each.text)
            say("  replay:  ", self._replay(row.id))


def summarise(report: Report, out: Path) -> None:
    rows = []
    for module in report.modules:
        counts = Counter(row.verdict for row in report.requirements if row.id in module.requirements)
        left = waived(module, report, report.waivers)[1]
        obstacle = f"({left[0]})" if left else ""
        rows.append([module.name, *(counts[verdict] for verdict in Verdict), standing(module, report), obstacle])
    if not report.program:
        say()
        table(["module", *Verdict, "readiness", ""], rows)
        if report.backend.build is not None:  # Otherwise it never said which version it follows.
            _say_what_was_judged(report)
    if wanted := wanted_operations(report):
        say()
        table(["implement next", "requirements waiting for it"], wanted)
        say("A check stops at the first operation that it lacks, so the next run may ask for more.")
    for each in report.not_tested:
        say(f"Not tested: {each.id}, since {each.reason}.")
    for waiver in report.waivers:
        say("Waiver:", waiver)
    if changes := report.changes:
        worse = sum(map(is_regression, changes.rows))
        changed = plural(len(changes.rows), "requirement")
        say(f"Since {changes.since:%Y-%m-%d %H:%M}: {changed} changed, {worse} for the worse.")
    if report.halted:
        say(text("Some checks did not run:", "yellow"), report.halted)
    if report.backend.is_reference:
        say("This was the reference. Its passing shows that the contracts can be met, and nothing about your backend.")
    say(f"{tally(report)}.", *evidence_in(out))


def _say_what_was_judged(report: Report) -> None:
    for version in dict.fromkeys(each.contract_version for each in report.modules):
        modules = [each for each in report.modules if each.contract_version == version]
        items = [item for each in modules if each.trace for item in each.trace.items]
        rest = (
            f"See the rest with `freezeproof explain MODULE --contract {version}`." if coverage.left_out(items) else ""
        )
        say(
            f"Judged by contract {version}"
            + (f", which has {coverage.counted(items)}. {rest}".rstrip() if items else ".")
        )


def evidence_in(out: Path) -> list[str]:
    return [f"Evidence: {out / HTML}"] if (out / HTML).exists() else []


def say_what_was_kept(recorder: Recorder) -> None:
    folder = recorder.folder
    if folder.path != folder.home:
        say(
            text(
                f"The evidence in {folder.home} is still that of the earlier run, which this one did not replace.",
                "yellow",
            )
        )
