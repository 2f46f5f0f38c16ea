"""What came of each crash point of a program, in the words that every report uses."""

from collections.abc import Sequence
from dataclasses import dataclass

from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import Run, Verdict


@dataclass(frozen=True)
class Line:
    point: str
    verdict: Verdict
    outcome: str
    run: Run
    """The one that tells most."""


def line_of(runs: Sequence[Run]) -> Line:
    """From the runs of all promises at one point. Harm to the world is told first, and being stuck last."""
    point = runs[0].task.point or "unharmed"
    failed = sorted((run for run in runs if run.violation), key=lambda run: run.outcome == "stuck")
    if failed:
        return Line(point, Verdict.FAIL, "; ".join(map(_harm, failed)), failed[0])
    if blocked := next((run for run in runs if run.verdict is Verdict.BLOCKED), None):
        return Line(point, Verdict.BLOCKED, (blocked.reason or "").partition("\n")[0], blocked)
    remarks = [note.removeprefix(f"{point}: ") for run in runs for note in run.notes]
    return Line(point, Verdict.PASS, " ".join(["fine, but", *remarks]) if remarks else "fine", runs[0])


def _harm(run: Run) -> str:
    assert run.violation
    seen = run.violation.seen.partition("\n")[0].removesuffix(". Its output ends:")[:200]
    return f"{run.outcome} ({seen})"


def lines_of(report: Report) -> list[Line]:
    """In the order of the program's steps, each second fault after its first."""
    by_point: dict[str | None, list[Run]] = {}
    for run in report.runs:
        by_point.setdefault(run.task.point, []).append(run)
    firsts = by_point[None][0].chosen if None in by_point else []
    names = [name for first in firsts if first in by_point for name in (first, *by_point[first][0].chosen)]
    return [line_of(by_point[name]) for name in names if name in by_point]
