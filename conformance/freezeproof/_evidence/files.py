"""The files of an evidence folder, and how to read them. A folder may come from a stranger."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from freezeproof._errors import BadEvidence, UsageError
from freezeproof._evidence.digests import digest_of_file
from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import Run, RunHistory
from freezeproof_contracts.wire import explain

REPORT, HTML, SUMMARY, JUNIT, ATTESTATION = "report.json", "report.html", "summary.md", "junit.xml", "attestation.json"
MUTANTS = "mutants.json"
HISTORIES = "histories"
UNFINISHED = "unfinished"
"""The folder in which a run works while the evidence of an earlier one is kept."""
MAX_FILE_BYTES = 128 * 1024 * 1024
_OURS = re.compile(rb'\s*\{\s*"format":\s*"freezeproof\.')
_Model = TypeVar("_Model", bound=BaseModel)


def covered_files(report: Report) -> list[str]:
    """All but the attestation. Their names are worked out here, and never taken from the folder."""
    return [REPORT, HTML, SUMMARY, JUNIT, *sorted(run.task.history_file for run in report.runs)]


def is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_OURS.match(file.read(200)))


def is_evidence(path: Path) -> bool:
    """Whether a run wrote it. Any other file that lies in an evidence folder is not."""
    name = path.name
    if name.startswith(".") and name.endswith(".partial"):
        name = name[1:].removesuffix(".partial")
    folder = path.parent.parent if path.parent.name == HISTORIES and name.endswith(".json") else path.parent
    if folder == path.parent and name not in (REPORT, HTML, SUMMARY, JUNIT, ATTESTATION, MUTANTS):
        return False
    return f".{REPORT}.partial" == path.name or is_ours(folder / REPORT) or is_ours(folder / MUTANTS)


def inside(folder: Path, name: str) -> Path:
    """A plain file of a bounded size, reached through no link."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder")
    path = folder / name
    if path.is_symlink() or (path.parent != folder and path.parent.is_symlink()):
        raise BadEvidence(f"{path} is reached through a link")
    if not path.is_file():
        raise BadEvidence(f"{path} is missing")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise BadEvidence(f"{path} is larger than the limit of {MAX_FILE_BYTES} bytes")
    return path


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadEvidence(f"{error.filename or folder}: {error.strerror}") from None


def read_json(folder: Path, name: str, model: type[_Model]) -> _Model:
    try:
        with reading(folder):
            return model.model_validate_json(inside(folder, name).read_bytes())
    except ValidationError as error:
        raise BadEvidence(f"{folder / name} is not as Freezeproof writes it: {explain(error)}") from None


def read_report(folder: Path) -> Report:
    return read_json(folder, REPORT, Report)


def evidence_digest(folder: Path) -> str:
    """What a sign-off names. The attestation covers every other file."""
    with reading(folder):
        return digest_of_file(inside(folder, ATTESTATION))


def read_history(folder: Path, run: Run) -> RunHistory:
    return read_json(folder, run.task.history_file, RunHistory)
