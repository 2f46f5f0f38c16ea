"""The page of an evidence folder, written again beside an earlier run and today's status file."""

from dataclasses import replace
from pathlib import Path

from freezeproof._errors import UsageError
from freezeproof._evidence.context import Context
from freezeproof._evidence.files import covered_files, evidence_digest, read_history, read_report
from freezeproof._report.html import Signatures, html
from freezeproof._review.status import Status
from freezeproof._review.verifying import verified
from freezeproof._toml import read_toml


def write_page(folder: Path, out: Path, since: Path | None, status_path: Path | None, file: Path | None) -> None:
    """A run that was cut short cannot be verified, and its page says so."""
    report = read_report(folder)
    if out.resolve() in {(folder / name).resolve() for name in covered_files(report)}:
        raise UsageError(f"{out} is part of the evidence; name another file with --out")
    signatures = Signatures()
    status = read_toml(status_path, Status) if status_path else Status()
    if report.complete:
        report = verified(folder)
        entries = {name: each for name, each in status.modules.items() if each.backend in (None, report.backend.name)}
        signatures = replace(signatures, evidence_digest=evidence_digest(folder), modules=entries)
    shown = Context(file, status.waivers, read_report(since) if since else None).around(report, folder)
    if not since:
        shown = shown.model_copy(update={"changes": report.changes})
    page = html(shown, lambda run: read_history(folder, run), signatures=signatures)
    try:
        out.write_text(page, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"{out} could not be written: {error.strerror}") from None
