"""`report.html`: one file that works offline, and prints as a review form."""

import base64
import hashlib
import shlex
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from typing import TYPE_CHECKING
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from freezeproof._evidence.changes import is_regression
from freezeproof._evidence.judging import obstacles_of_the_run
from freezeproof._evidence.report import CheckResult, Report, RequirementResult
from freezeproof._evidence.runs import Run, RunHistory, Verdict
from freezeproof._evidence.waivers import excusing
from freezeproof._report import coverage, modules, packing
from freezeproof._report.caveats import caveats, commit_witness
from freezeproof._report.crash_points import lines_of
from freezeproof._report.story import Story, file_option, replay_command, story_of
from freezeproof._text import plural, printable, shared_start
from freezeproof_contracts.requirements import SECTIONS, FaultKind

if TYPE_CHECKING:
    from freezeproof._review.status import ModuleStatus

_FEW_RUNS = 100
_SCRIPTS = ("timeline.js", "finding.js", "addresses.js")
_STYLES = ("page.css", "timeline.css", "print.css")


@dataclass(frozen=True)
class Signatures:
    """What the page in the folder cannot hold, since people sign the folder."""

    evidence_digest: str | None = None
    modules: Mapping[str, "ModuleStatus"] = field(default_factory=dict)


def html(
    report: Report,
    history_of: Callable[[Run], RunHistory],
    *,
    timelines: bool = True,
    signatures: Signatures | None = None,
) -> str:
    environment = Environment(
        loader=PackageLoader("freezeproof._report", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"address": _address, "counted": modules.counted, "plural": plural, "marked": _marked}
    environment.tests["regression"] = is_regression
    script, style = ("\n".join(_asset(name) for name in names) for names in (_SCRIPTS, _STYLES))
    script, runs = f'"use strict";\n{script}', report.runs

    def packed(check: CheckResult) -> str:
        return packing.packed(check, history_of, every_body=len(runs) <= _FEW_RUNS) if timelines else ""

    return environment.get_template("page.html").render(
        report=report,
        rows={row.id: row for row in report.requirements},
        totals=Counter(row.verdict.value for row in report.requirements),
        clause_totals=Counter(each.verdict.value for row in report.requirements for each in row.clauses),
        run_count=len(runs),
        kill_count=_kill_count(report),
        modules=[modules.view_of(module, report) for module in report.modules],
        shared_obstacles=obstacles_of_the_run(report),
        failures=[_failure(row, history_of) for row in report.requirements if row.verdict is Verdict.FAIL],
        blocked=_by_reason([row for row in report.requirements if row.verdict is Verdict.BLOCKED]),
        checks={check.name: check for row in report.requirements for check in row.checks if check.runs},
        signatures=signatures or Signatures(),
        sections=SECTIONS,
        coverage=coverage,
        caveats=caveats(report),
        commit_witness=commit_witness(report),
        crash_points=lines_of(report) if report.program else [],
        excusing=lambda row: excusing(row, report.waivers),
        replay_command=lambda row: replay_command(report, row.id),
        freeze_command=lambda module: _freeze_command(report, module),
        run_name=packing.run_name,
        packed=packed,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=style,
    )


def _asset(name: str) -> str:
    return files("freezeproof._report").joinpath("page", name).read_text("utf-8")


def _kill_count(report: Report) -> int:
    """In a crash test one run of the program is judged once for each promise."""
    runs = [line.run for line in lines_of(report)] if report.program else report.runs
    return sum(fault.kind is FaultKind.KILL for run in runs for fault in run.faults)


def _failure(
    row: RequirementResult, history_of: Callable[[Run], RunHistory]
) -> tuple[RequirementResult, Story | None, list[Run]]:
    """The story of its first run that failed, and the others."""
    failed = [run for check in row.checks for run in check.runs if run.violation]
    return row, story_of(history_of(failed[0]), row) if failed else None, failed[1:]


def _by_reason(rows: list[RequirementResult]) -> dict[str, list[RequirementResult]]:
    grouped: dict[str, list[RequirementResult]] = {}
    for row in rows:
        grouped.setdefault(row.reason or "", []).append(row)
    return grouped


def _freeze_command(report: Report, module: str) -> str:
    return shlex.join(["freezeproof", "freeze", module, f"--evidence={report.paths.evidence}", *file_option(report)])


def _address(name: str) -> str:
    return quote(printable(name), safe="/")


def _marked(text: str, other: str) -> tuple[str, str, str]:
    """What it shares with the other at the start, where it differs, and what they share at the end."""
    start = shared_start(text, other)
    end = len(text) - shared_start(text[start:][::-1], other[start:][::-1])
    return (text[:start], text[start:end], text[end:]) if start + len(text) - end > 24 else ("", text, "")
