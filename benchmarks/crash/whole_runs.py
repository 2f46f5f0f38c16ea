"""Runs `freezeproof crash` as a user does, and counts what came of its crash points."""

import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from benchmarks.crash.forms import file_of, slug
from benchmarks.speed.options import Spoilt
from freezeproof._errors import BadEvidence, UsageError
from freezeproof._evidence.files import read_report
from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import Grade, Verdict


def run(work: Path, form: str, grade: Grade, seed: int, jobs: int) -> Report:
    """A run that finished is kept, whatever its verdicts."""
    out = work / slug(form, grade, seed)
    if not _finished(out):
        options = [f"--grade={grade}", f"--seed={seed}", f"--jobs={jobs}", f"--out={out}"]
        with out.with_suffix(".log").open("w") as log:
            command = [sys.executable, "-m", "freezeproof", "crash", str(file_of(form)), *options]
            subprocess.run(command, stdout=log, stderr=log, check=False)
    if report := _finished(out):
        return report
    raise Spoilt(f"the run did not finish; see {out.with_suffix('.log')}")


def _finished(out: Path) -> Report | None:
    with suppress(BadEvidence, UsageError):
        if (report := read_report(out)).complete and not report.halted:
            return report
    return None


def table(reports: Sequence[Report]) -> Iterator[str]:
    yield "| program | runs that passed | crash points | outcomes |"
    yield "| --- | --- | --- | --- |"
    for name in dict.fromkeys(each.backend.name for each in reports):
        own = [each for each in reports if each.backend.name == name]
        outcomes = Counter(outcome for each in own for outcome in _outcomes(each))
        passed = sum(each.exit_status == 0 for each in own)
        counts = "; ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
        yield f"| {name} | {passed} of {len(own)} | {outcomes.total()} | {counts} |"


def _outcomes(report: Report) -> list[str]:
    harms: dict[str, list[str]] = {}
    for each in (each for row in report.requirements for check in row.checks for each in check.runs):
        if each.task.point:
            harm = [] if each.verdict is Verdict.PASS else [each.outcome or each.verdict]
            harms.setdefault(each.task.point, []).extend(harm)
    return [", ".join(dict.fromkeys(each)) or "fine" for each in harms.values()]
