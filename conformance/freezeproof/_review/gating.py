"""Whether evidence supports a freeze. The backend file comes from the user or the status file, never the evidence."""

import datetime
import os
from collections.abc import Iterable
from pathlib import Path

from freezeproof._crash.file import Program
from freezeproof._engine.backend_file import Backend
from freezeproof._errors import UsageError
from freezeproof._evidence.digests import digest_of_file
from freezeproof._evidence.files import ATTESTATION
from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import Verdict
from freezeproof._review.status import ModuleStatus, read_status, record
from freezeproof._review.verifying import installed_digest, verified

_NO_MODULE = "the evidence is a crash test of a program, which makes no module READY"


def objections(report: Report, name: str, backend: Backend | None) -> list[str]:
    """Why this evidence does not show the module, as it is now, to be READY."""
    module = next((each for each in report.modules if each.name == name), None)
    if module is None:
        return ["the evidence does not cover it"]
    found = list(module.obstacles)
    if module.readiness != "READY" and not found:
        found.append("it is not READY")
    if module.contract_digest != installed_digest(name):
        found.append("the evidence is for another contract than the one installed")
    if backend and (backend.file.name, backend.path is None) != (report.backend.name, report.backend.is_reference):
        found.append(f"the evidence is for the backend {report.backend.name}, not {backend.file.name}")
    elif backend and backend.sources_digest(report.selection.packs) != report.backend.sources_digest:
        found.append("the evidence is for other sources than the backend has now")
    return found


def gate(folder: Path, status_path: Path | None, backend_path: Path | None) -> dict[str, list[str]]:
    """The objections to each module that is gated."""
    frozen = read_status(status_path).frozen if status_path else None
    report = verified(folder)
    if report.program:
        return _gate_program(report, backend_path, frozen or ())
    given = Backend.read(backend_path) if backend_path else None
    if status_path is None or frozen is None:
        if not report.modules:
            return {"the evidence": ["it covers no module"]}
        backend = given or (Backend.reference(report.grade) if report.backend.is_reference else None)
        return {module.name: objections(report, module.name, backend) for module in report.modules}
    verdicts = {}
    for name, entry in frozen.items():
        recorded = status_path.parent / entry.backend_file if entry.backend_file else None
        backend = given or (Backend.read(recorded) if recorded else Backend.reference(report.grade))
        found = verdicts[name] = objections(report, name, backend)
        if entry.backend != report.backend.name:
            found.append(
                f"it was frozen for the backend {entry.backend}, and the evidence is for {report.backend.name}"
            )
        if entry.contract_digest != installed_digest(name):
            found.append("its contract has changed since it was frozen; review it, and freeze it again")
    return verdicts


def _gate_program(report: Report, path: Path | None, frozen: Iterable[str]) -> dict[str, list[str]]:
    assert report.program
    found = [f"{row.id} is {row.verdict}" for row in report.requirements if row.verdict is not Verdict.PASS]
    if report.selection.only:
        found.append("the run was narrowed with --only")
    if path and (program := Program.read(path)).digest() != report.program.file_digest:
        found.append(f"the evidence is for another program file than {path} is now")
    elif path and program.sources_digest() != report.backend.sources_digest:
        found.append("the evidence is for other sources than the program has now")
    unbound = (
        ""
        if path and report.backend.sources_digest
        else " (its code was not compared: that needs `sources` and --program)"
    )
    return {f"the program {report.backend.name}, at {report.grade} grade{unbound}": found} | {
        name: [_NO_MODULE] for name in frozen
    }


def freeze(
    name: str, folder: Path, status_path: Path, backend_path: Path | None, reviewer: str, answer: str
) -> list[str]:
    """Record the freeze, or return the objections to it."""
    if not reviewer.strip() or not answer.strip():
        raise UsageError("a freeze needs the reviewer's name, and their answer to question nine")
    report = verified(folder)
    if report.program:
        return [_NO_MODULE]
    if backend_path is None and not report.backend.is_reference:
        raise UsageError(f"the evidence is for {report.backend.name}; give its backend file with --backend")
    backend = Backend.read(backend_path) if backend_path else Backend.reference(report.grade)
    if found := objections(report, name, backend):
        return found
    module = next(each for each in report.modules if each.name == name)
    entry = ModuleStatus(
        module_detail_freeze="FROZEN",
        reviewer=reviewer,
        date=datetime.date.today(),
        backend=report.backend.name,
        backend_file=os.path.relpath(backend_path, status_path.absolute().parent) if backend_path else None,
        contract_version=module.contract_version,
        contract_digest=module.contract_digest,
        sources_digest=report.backend.sources_digest,
        evidence_digest=digest_of_file(folder / ATTESTATION),
        question_nine=answer,
    )
    record(status_path, name, entry)
    return []
