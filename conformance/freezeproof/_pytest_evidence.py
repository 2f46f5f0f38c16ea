"""Gathers what pytest's workers found into an evidence folder. It travels in their reports, so they may be remote."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from freezeproof._errors import UsageError
from freezeproof._evidence.changes import binding_changes
from freezeproof._evidence.context import Context
from freezeproof._evidence.files import HTML
from freezeproof._evidence.folder import claim_folder
from freezeproof._evidence.judging import with_runs
from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import Run, RunHistory, Verdict
from freezeproof._text import printable
from freezeproof_contracts.values import Shape

ITEMS = "freezeproof::"


class Parcel(Shape):
    """What one test sends."""

    outline: Report | None
    """The report with no runs yet. Each worker sends it once."""
    histories: list[RunHistory]
    spoilt: str | None
    """Why its results say nothing of the sources that the outline names."""


class Gatherer:
    """A plugin of the process that the user started."""

    def __init__(self, config: pytest.Config) -> None:
        resources, file = ExitStack(), config.option.freezeproof_backend
        config.add_cleanup(resources.close)
        try:
            self._folder = resources.enter_context(claim_folder(Path(config.option.freezeproof_out)))
        except UsageError as error:
            raise pytest.UsageError(printable(str(error)).replace("--out", "--freezeproof-out")) from None
        self._context = Context(Path(file) if file else None)
        self._outline: Report | None = None
        self._rows: set[str] = set()
        self._runs: dict[str, list[Run]] = {}
        self._spoilt: str | None = None
        self._closing_words = "no requirement ran, so no evidence was written"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """The test on which a worker died is reported with no parcel, and its row stays BLOCKED."""
        if report.nodeid.startswith(ITEMS):
            self._rows.add(report.nodeid.removeprefix(ITEMS).partition("@")[0])
        if sent := vars(report).pop("freezeproof", None):
            parcel = Parcel.model_validate_json(sent)
            self._compare(parcel.outline)
            self._spoilt = self._spoilt or parcel.spoilt
            for check in dict.fromkeys(each.run.task.check for each in parcel.histories):
                self._keep(check, [each for each in parcel.histories if each.run.task.check == check])

    def _compare(self, outline: Report | None) -> None:
        if outline and self._outline is None:
            self._outline = outline
            self._folder.begin(outline)
        elif outline and self._outline and (differences := binding_changes(self._outline, outline)):
            self._spoilt = self._spoilt or f"the workers did not test the same thing: {'; '.join(differences)}"

    def _keep(self, check: str, histories: list[RunHistory]) -> None:
        """A check of two rows runs twice. The worse result stands."""
        runs, earlier = [each.run for each in histories], self._runs.get(check)
        if earlier is None or _badness(runs) > _badness(earlier):
            for run in earlier or ():
                (self._folder.path / run.task.history_file).unlink()
            for history in histories:
                self._folder.add(history)
            self._runs[check] = runs

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if (outline := self._outline) is None:
            return
        cut_short = session.shouldstop or session.shouldfail or session.exitstatus == pytest.ExitCode.INTERRUPTED
        halted = self._spoilt or outline.halted or ("pytest was stopped early" if cut_short else None)
        rows = [row for row in outline.requirements if row.id in self._rows]
        ending = {"requirements": rows, "halted": halted, "complete": not (cut_short or self._spoilt)}
        report = with_runs(outline.model_copy(update=ending), (run for runs in self._runs.values() for run in runs))
        self._folder.finish(self._context.around(report, self._folder.place_for(report)))
        self._closing_words = f"evidence in {self._folder.path / HTML}" + (f" ({halted})" if halted else "")
        if report.exit_status and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
            self._closing_words += ". Its requirements, judged together, do not all pass"

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.write_line(printable(f"freezeproof: {self._closing_words}"))


def _badness(runs: list[Run]) -> tuple[bool, bool]:
    verdicts = {run.verdict for run in runs}
    return Verdict.FAIL in verdicts, Verdict.BLOCKED in verdicts
