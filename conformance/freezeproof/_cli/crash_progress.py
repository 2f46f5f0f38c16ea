"""Shows a crash test in the terminal: a line for each crash point, and then the promises."""

from collections import Counter

from rich.text import Text

from freezeproof._cli.progress import evidence_in, say_what_was_kept
from freezeproof._cli.terminal import say, show_failure, tally, text
from freezeproof._crash.planning import Plan, Wish
from freezeproof._crash.verdicts import name_of
from freezeproof._engine.recording import Recorder
from freezeproof._engine.running import Finished, Ran, RunEvent, Started
from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import Run, RunHistory, Verdict
from freezeproof._report.caveats import COMMITS_NOT_SEEN, repeats_not_judged
from freezeproof._report.crash_points import line_of, lines_of
from freezeproof._report.story import replay_command
from freezeproof._text import plural

_WIDEST_NAME = 64


class CrashProgress:
    def __init__(self, wish: Wish, recorder: Recorder) -> None:
        self._wish, self._recorder = wish, recorder
        self._promises = self._width = 0
        self._at_point: list[Run] = []
        self._failures: dict[object, RunHistory] = {}
        say(f"Recording a normal run of {wish.program.file.name}, at {wish.grade} grade with seed {wish.seed}")

    def __call__(self, event: RunEvent) -> None:
        match event:
            case Started(report):
                self._promises = len(report.requirements)
            case Ran(history):
                self._at_point.append(history.run)
                if history.run.violation:
                    self._failures[history.run.task] = history
                if len(self._at_point) == self._promises:
                    self._show_point(self._at_point)
                    self._at_point = []
            case Finished(report):
                self._summarise(report)

    def _show_point(self, runs: list[Run]) -> None:
        if runs[0].task.point:
            line = line_of(runs)
            say(_verdict(line.verdict), line.point.ljust(self._width), "", line.outcome)
        elif chosen := runs[0].chosen:
            self._width = min(max(map(len, chosen)), _WIDEST_NAME)
            say(f"Trying {len(chosen)} of {len(runs[0].found or ())} crash points\n")

    def _summarise(self, report: Report) -> None:
        assert report.program
        if self._failures:
            first = next(iter(self._failures.values())).run.task.point
            told = line_of([each.run for each in self._failures.values() if each.run.task.point == first]).run
            say("\nThe first failure:" if first else "\nA normal run already fails, so no crash point was tried:")
            row = next(row for row in report.requirements if row.checks[0].name == told.task.check)
            show_failure(self._failures[told.task], row)
        say()
        reasons: set[str | None] = set()
        for row in report.requirements:
            failures = sum(bool(run.violation and run.task.point) for check in row.checks for run in check.runs)
            where = text(f"(broken at {plural(failures, 'crash point')})", "dim")
            say(_verdict(row.verdict), row.id, *([where] if failures else []))
            if row.verdict is not Verdict.PASS and not failures and row.reason not in reasons:
                say("       ", row.reason)
                reasons.add(row.reason)
            for each in report.program.supports:
                if each.promise == row.id:
                    say("       ", text(f"relates to {each.row}: {each.must_hold}", "dim"))
        _show_left_out(report.program.left_out, self._wish)
        if report.program.repeatable:
            say(f"Not tested: {repeats_not_judged(report.program.repeatable)}")
        if failed := next((row for row in report.requirements if row.verdict is Verdict.FAIL), None):
            say("To try it again:", replay_command(self._recorder.in_context(report), failed.id))
        if report.halted:
            say(text("Crash points were left untried:", "yellow"), report.halted)
        counts = Counter(line.verdict for line in lines_of(report))
        tried = [f"{counts[Verdict.PASS]} of {counts.total()} crash points were fine."] if counts else []
        say(*tried, f"Promises: {tally(report)}.", *evidence_in(self._recorder.folder.path))
        say_what_was_kept(self._recorder)


def show_points(plan: Plan) -> int:
    """Returns the exit status."""
    unharmed = plan.unharmed
    for point in plan.chosen:
        say(name_of(point, unharmed))
    if plan.obstacle:
        failed = bool(unharmed.breaches and not unharmed.blocked)
        say(_verdict(Verdict.FAIL if failed else Verdict.BLOCKED), name_of(plan.obstacle, unharmed))
        if unharmed.output:
            say(f"Its output ends:\n{name_of(unharmed.output, unharmed)}")
        return 1 if failed else 3
    _show_left_out([name_of(each, unharmed) for each in plan.usual.left_out] if plan.usual else [], plan.wish)
    if unharmed.unseen_commits:
        say(_verdict(Verdict.BLOCKED), f"a commit to {', '.join(unharmed.unseen_commits)} cannot be a crash point")
    return 3 if unharmed.unseen_commits else 0


def _show_left_out(left_out: list[str], wish: Wish) -> None:
    for each in left_out:
        say(text(f"Left out: {each}", "dim"))
    if not wish.program.on_postgres:
        say(f"Not tested: {COMMITS_NOT_SEEN}")


def _verdict(verdict: Verdict) -> Text:
    padded = text(verdict)
    padded.pad_right(7 - len(verdict))
    return padded
