"""`summary.md`, for a pull request or a job summary."""

import re
from collections import Counter

from freezeproof._evidence.report import ProgramUnderTest, Report
from freezeproof._evidence.runs import Verdict
from freezeproof._evidence.waivers import standing
from freezeproof._report.caveats import caveats, commit_witness
from freezeproof._report.crash_points import lines_of
from freezeproof._report.wanted import wanted_operations
from freezeproof._text import printable


def summary(report: Report) -> str:
    total = Counter(row.verdict for row in report.requirements)
    lines = [
        f"# Freezeproof: {_text(report.backend.name)}",
        "",
        f"{', '.join(f'{total[each]} {each}' for each in Verdict)}, at {report.grade} grade with seed {report.seed}.",
        f"Commits: {commit_witness(report)}.",
        "",
        *(_crash_test(report, report.program) if report.program else _modules(report)),
    ]
    if report.changes:
        changed = [*report.changes.modules, *report.changes.rows]
        lines += ["", f"## Since {report.changes.since:%Y-%m-%d %H:%M}", ""]
        lines += [f"- {_text(f'{c.name}: {c.before} → {c.after}')}" for c in changed] or ["No verdict changed."]
    if report.waivers:
        lines += ["", "## Waivers", "", *(f"- {_text(str(each), 500)}" for each in report.waivers)]
    if wanted := wanted_operations(report):
        lines += ["", "## What to implement next", "", "| operation | requirements waiting for it |", "| --- | ---: |"]
        lines += [f"| {_text(operation)} | {rows} |" for operation, rows in wanted]
    if unproved := [row for row in report.requirements if row.verdict is not Verdict.PASS]:
        lines += [
            "",
            "## Requirements that did not pass",
            "",
            "| requirement | verdict | reason |",
            "| --- | --- | --- |",
        ]
        for row in unproved:
            known = f" (known: {_text(row.known)})" if row.known else ""
            lines.append(f"| {_text(row.id)} | {row.verdict}{known} | {_text(row.reason or '')} |")
    lines += ["", "## Not tested", "", *(f"- {_text(each, 500)}" for each in caveats(report))]
    return "\n".join(lines) + "\n"


def _modules(report: Report) -> list[str]:
    lines = [
        "| module | PASS | FAIL | BLOCKED | readiness |",
        "| --- | ---: | ---: | ---: | --- |",
    ]
    for module in report.modules:
        counts = Counter(row.verdict for row in report.requirements if row.id in module.requirements)
        why = f": {_text('; '.join(module.obstacles), 200)}" if module.obstacles else ""
        cells = [_text(module.name), *(str(counts[each]) for each in Verdict), standing(module, report) + why]
        lines.append(f"| {' | '.join(cells)} |")
    return lines


def _crash_test(report: Report, program: ProgramUnderTest) -> list[str]:
    lines = ["| crash point | verdict | what came of it |", "| --- | --- | --- |"]
    lines += [f"| {_text(each.point)} | {each.verdict} | {_text(each.outcome)} |" for each in lines_of(report)]
    if program.supports:
        verdicts = {row.id: row.verdict for row in report.requirements}
        lines += ["", "## Requirements that these promises relate to", "", "This makes no module READY.", ""]
        lines += ["| requirement | must hold | promise | its verdict |", "| --- | --- | --- | --- |"]
        for each in program.supports:
            cells = (each.row, each.must_hold, each.promise, verdicts.get(each.promise, "not run"))
            lines.append(f"| {' | '.join(map(_text, cells))} |")
    return lines


def _text(value: str, limit: int = 300) -> str:
    """One line, in which nothing is markup or a link."""
    line = " ".join(printable(value).split())
    line = line if len(line) <= limit else f"{line[:limit]}…"
    return re.sub(r"[\\`*_\[\]<>|&#~!@$]|:(?=//)|(?<=www)\.", lambda found: f"&#{ord(found[0])};", line)
