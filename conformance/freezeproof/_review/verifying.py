"""Shows that a folder is consistent with itself. It says nothing of who made it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import RootModel

from freezeproof._checks.check import need_postgres
from freezeproof._checks.pack import Pack
from freezeproof._engine.bindings import contract_digest, rows_needed_by
from freezeproof._engine.catalogue import checks_of, installed_packs
from freezeproof._engine.suites import suite_digest
from freezeproof._errors import BadEvidence
from freezeproof._evidence.attestation import statement
from freezeproof._evidence.digests import digest_of_file
from freezeproof._evidence.files import (
    ATTESTATION,
    HISTORIES,
    HTML,
    JUNIT,
    SUMMARY,
    covered_files,
    inside,
    read_history,
    read_json,
    read_report,
    reading,
)
from freezeproof._evidence.judging import judged
from freezeproof._evidence.report import ClauseResult, ModuleResult, Report
from freezeproof._evidence.runs import Grade, Run, Verdict
from freezeproof._report.html import html
from freezeproof._report.junit import junit
from freezeproof._report.summary import summary
from freezeproof_contracts.requirements import FaultKind

_TIMELINE = re.compile(rb'data-history="[A-Za-z0-9+/=]*"')


def verified(folder: Path) -> Report:
    """The report of a folder in which nothing is edited, missing or cut short."""
    report = read_report(folder)
    if not report.complete:
        raise BadEvidence(f"{folder} is from a run that was cut short: {report.halted or 'it never finished'}")
    with reading(folder):
        _check_digests(folder, report)
    for run in report.runs:
        _check_history(folder, run)
    _check_verdicts(report)
    _check_grade(report)
    for module in report.modules:
        if module.contract_digest == installed_digest(module.name, module.contract_version):
            _check_catalogue(module, report)
    _check_pages(folder, report)
    return report


def installed_digest(module: str, version: str | None) -> str | None:
    """Of that version of the module's contract, as this installation has it. None stands for the first."""
    packs = _installed_at(module, version)
    return next((contract_digest(c, packs) for pack in packs for c in pack.contracts if c.name == module), None)


def _installed_at(module: str, version: str | None) -> list[Pack]:
    own = (pack for pack in installed_packs().values() if module in pack.modules)
    return [pack.at(version or pack.versions[0]) for pack in own if version in (None, *pack.versions)]


def _check_digests(folder: Path, report: Report) -> None:
    stated = read_json(folder, ATTESTATION, RootModel[dict[str, Any]]).root
    digests = {name: digest_of_file(inside(folder, name)) for name in covered_files(report)}
    expected = statement(report, digests)
    subjects = stated.get("subject")
    stated_digests = {str(each) for each in subjects} if isinstance(subjects, list) else set()
    if stated != expected:
        for subject in expected["subject"][-len(digests) :]:
            if str(subject) not in stated_digests:
                raise BadEvidence(f"{folder / subject['name']} does not have the digest that {ATTESTATION} gives it")
        raise BadEvidence(f"{folder / ATTESTATION} does not say what the report says")
    if (folder / HISTORIES).is_symlink():
        raise BadEvidence(f"{folder / HISTORIES} is reached through a link")
    for path in (folder / HISTORIES).glob("*"):
        if f"{HISTORIES}/{path.name}" not in digests:
            raise BadEvidence(f"{path} is a history that the report does not mention")


def _check_history(folder: Path, run: Run) -> None:
    history, name = read_history(folder, run), run.task.history_file
    if history.run != run:
        raise BadEvidence(f"the report and {name} disagree about {run.task.title}")
    shown = [event.data.get("fault") for event in history.events if event.kind == "fault"]
    if any(fault.model_dump(mode="json") not in shown for fault in run.faults):
        raise BadEvidence(f"the steps in {name} do not show a fault that its result claims")
    violated = any(event.kind == "clause" and event.summary.startswith("violated") for event in history.events)
    if (run.verdict is Verdict.FAIL) != bool(run.violation) or (violated and run.verdict is Verdict.PASS):
        raise BadEvidence(f"the steps in {name} do not lead to {run.verdict}")


def _check_verdicts(report: Report) -> None:
    again, runs = judged(report), {run.task: run for run in report.runs}
    if len({row.id for row in report.requirements}) < len(report.requirements) or not report.requirements:
        raise BadEvidence("the report lists no requirement, or one requirement twice")
    for row, recomputed in zip(report.requirements, again.requirements, strict=True):
        if any(run != runs[run.task] or run.task.check != check.name for check in row.checks for run in check.runs):
            raise BadEvidence(f"{row.id} has runs that are not its checks' own")
        if (row.verdict, row.faults) != (recomputed.verdict, recomputed.faults):
            raise BadEvidence(f"the report says that {row.id} is {row.verdict}; its runs come to {recomputed.verdict}")
        if _without_reasons(row.clauses) != _without_reasons(recomputed.clauses):
            raise BadEvidence(f"the report gives the clauses of {row.id} verdicts that its runs do not")
    for module, reckoned in zip(report.modules, again.modules, strict=True):
        if module.readiness is not reckoned.readiness:
            raise BadEvidence(f"the report says that {module.name} is {module.readiness}; its requirements do not")


def _without_reasons(clauses: Sequence[ClauseResult]) -> list[ClauseResult]:
    """A later release may word a reason otherwise. Under the same one, `_check_pages` compares the reasons too."""
    return [each.model_copy(update={"reason": None}) for each in clauses]


def _check_grade(report: Report) -> None:
    wired = [row for row in report.requirements if row.needs is FaultKind.WIRE and row.verdict is Verdict.PASS]
    real = all(any(fault.driver == "toxiproxy" for fault in row.faults) for row in wired)
    if report.grade is Grade.FREEZE and not (real and "toxiproxy" in report.bindings.services):
        raise BadEvidence("the report says freeze grade, and its wire faults were not Toxiproxy's")


def _check_pages(folder: Path, report: Report) -> None:
    """Only the code that wrote them can write them again. Packed timelines are left out, since compressors differ."""
    packs = [pack for name, pack in installed_packs().items() if name in report.selection.packs]
    if report.bindings.suite_digest != suite_digest(packs):
        return
    if judged(report) != report:
        raise BadEvidence("the report gives reasons, notes or obstacles that its runs do not")
    pages = {
        SUMMARY: summary(report),
        JUNIT: junit(report),
        HTML: html(report, lambda run: read_history(folder, run), timelines=False),
    }
    for name, page in pages.items():
        if _TIMELINE.sub(b"", inside(folder, name).read_bytes()) != _TIMELINE.sub(b"", page.encode()):
            raise BadEvidence(f"{folder / name} does not match report.json")


def _check_catalogue(module: ModuleResult, report: Report) -> None:
    """With the same contract at hand, a row cannot be dropped from a module's list, nor its fault waived."""
    rows = {row.id: row for row in rows_needed_by(module.name, _installed_at(module.name, module.contract_version))}
    if set(module.requirements) != set(rows):
        raise BadEvidence(f"the report does not list the requirements that the contract of {module.name} has")
    for result in report.requirements:
        if result.id in rows and result.needs is not rows[result.id].needs:
            raise BadEvidence(f"the report misstates the fault that {result.id} needs")
    optional = {
        each.id for each in report.not_tested if need_postgres(checks_of([*installed_packs().values()], each.id))
    }
    for each in report.not_tested:
        if each.id in rows and (each.id not in optional or report.backend.store == "postgres"):
            raise BadEvidence(f"the report lists {each.id} as not tested, though it applies to this backend")
