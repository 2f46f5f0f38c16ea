"""`report.html`: one file that works offline and prints."""

import base64
import gzip
import hashlib
import json
from collections import Counter
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from freezeproof._evidence.report import CheckResult, ModuleResult, Report
from freezeproof._evidence.runs import Run, RunHistory, Verdict
from freezeproof._report import questions
from freezeproof._report.caveats import caveats, commit_witness
from freezeproof._report.crash_points import lines_of
from freezeproof._report.diagrams import diagram
from freezeproof._text import printable
from freezeproof_contracts.requirements import SECTIONS, FaultKind

_MOST_TIMELINES = 3
_MOST_EVENTS = 1500


def html(report: Report, history_of: Callable[[Run], RunHistory]) -> str:
    environment = Environment(
        loader=PackageLoader("freezeproof._report", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    script, style = (
        files("freezeproof._report").joinpath("page", name).read_text("utf-8") for name in ("page.js", "page.css")
    )
    return environment.get_template("page.html").render(
        report=report,
        totals=Counter(row.verdict.value for row in report.requirements),
        modules=[_module(module, report) for module in report.modules],
        sections=SECTIONS,
        caveats=caveats(report),
        commit_witness=commit_witness(report),
        crash_points=lines_of(report) if report.program else [],
        ninth_question=questions.NINTH,
        shown_runs=_shown_runs,
        packed=lambda run: _packed(history_of(run)),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=style,
    )


def _module(module: ModuleResult, report: Report) -> dict[str, Any]:
    rows = [row for row in report.requirements if row.id in module.requirements]
    groups = [
        *([row for row in rows if number in row.sections] for number in SECTIONS),
        [r for r in rows if r.involves],
    ]
    seen = {transition for run in report.runs for transition in run.transitions}
    return {
        "result": module,
        "cells": [(questions.worst(group), sum(r.verdict is Verdict.PASS for r in group), group) for group in groups],
        "answers": questions.answers(rows),
        "diagrams": [
            diagram(each, {(source, target) for name, source, target in seen if name == f"{module.name}.{each.name}"})
            for each in module.lifecycles
        ],
        "windows": [row for row in rows if row.needs is FaultKind.KILL],
        "swept": [each for run in report.runs for each in run.swept if each.operation.startswith(f"{module.name}.")],
    }


def _shown_runs(check: CheckResult) -> list[Run]:
    """Those that get a timeline in the page: what did not pass, or else a kill inside the window, for each case."""
    for verdict in (Verdict.FAIL, Verdict.BLOCKED):
        if runs := [run for run in check.runs if run.verdict is verdict]:
            return runs[:_MOST_TIMELINES]
    best: dict[str | None, Run] = {}
    for run in sorted(check.runs, key=lambda r: (not (r.window and r.window.side == "inside"), r.found is not None)):
        best.setdefault(run.task.case, run)
    return list(best.values())[:_MOST_TIMELINES]


def _packed(history: RunHistory) -> str:
    """Histories are most of the page, and shrink tenfold. The page unpacks one when it is opened."""
    events = [event.model_dump(mode="json") for event in history.events[-_MOST_EVENTS:]]
    document = {"events": events, "omitted": history.omitted_events + len(history.events) - len(events)}
    return base64.b64encode(gzip.compress(json.dumps(document).encode(), 6, mtime=0)).decode()
