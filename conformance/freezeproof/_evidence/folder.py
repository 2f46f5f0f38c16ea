"""Writes an evidence folder, and never one that is not ours. Earlier evidence stays until new can replace it."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from freezeproof._errors import UsageError
from freezeproof._evidence.attestation import statement
from freezeproof._evidence.digests import digest_of_file
from freezeproof._evidence.files import (
    ATTESTATION,
    HISTORIES,
    HTML,
    JUNIT,
    MUTANTS,
    REPORT,
    SUMMARY,
    UNFINISHED,
    covered_files,
    is_ours,
    read_history,
)
from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import RunHistory, Verdict
from freezeproof._report.html import html
from freezeproof._report.junit import junit
from freezeproof._report.summary import summary
from freezeproof._text import printable_json


class Folder:
    def __init__(self, path: Path) -> None:
        self.home = self.path = path
        """`path` is where it writes: its home, or a folder inside that."""

    def write(self, name: str, text: str) -> None:
        """Whole or not at all, so that a run which is killed leaves nothing cut short. No link is followed."""
        target = self.path / name
        partial = target.with_name(f".{target.name}.partial")
        with _writing(target):
            target.parent.mkdir(exist_ok=True)
            partial.unlink(missing_ok=True)
            try:
                with partial.open("x", encoding="utf-8") as file:
                    file.write(printable_json(text) if name.endswith(".json") else text)
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)

    def begin(self, report: Report, *, keeps: Path | None = None) -> None:
        """`keeps` is the folder of a run that is taken up again. It stays where it is, with its histories."""
        with _writing(self.home):
            if keeps:
                self.path = keeps
                (keeps / ATTESTATION).unlink(missing_ok=True)
                self.write(REPORT, report.to_json())
                return
            if any(map(is_ours, (self.home / HISTORIES).glob("*.json"))):
                self.path = self.home / UNFINISHED
                self.path.mkdir(exist_ok=True)
            _clear(self.path)
            self.write(REPORT, report.to_json())
            (self.path / HISTORIES).mkdir(exist_ok=True)

    def add(self, history: RunHistory) -> None:
        self.write(history.run.task.history_file, history.model_dump_json(exclude_none=True) + "\n")

    def finish(self, report: Report) -> None:
        """The attestation comes last, since it covers the rest."""
        self.write(REPORT, report.to_json())
        self.write(SUMMARY, summary(report))
        self.write(JUNIT, junit(report))
        self.write(HTML, html(report, lambda run: read_history(self.path, run)))
        digests = {name: digest_of_file(self.path / name) for name in covered_files(report)}
        self.write(ATTESTATION, json.dumps(statement(report, digests), indent=1) + "\n")
        with _writing(self.home):
            if self.path != self.home and self.place_for(report) == self.home:
                self._move_home([*covered_files(report), ATTESTATION])
            elif self.path != self.home and _shows_nothing(report):
                _remove(self.path)

    def place_for(self, report: Report) -> Path:
        """Where the evidence of a run that ends so will be."""
        return self.home if report.complete and not report.halted and not _shows_nothing(report) else self.path

    def _move_home(self, names: list[str]) -> None:
        """Only renames, which need no room. If it is killed between them, every new file is still in one of the two."""
        _clear(self.home)
        (self.home / HISTORIES).mkdir(exist_ok=True)
        for name in names:
            (self.path / name).replace(self.home / name)
        _remove(self.path)
        self.path = self.home


def _shows_nothing(report: Report) -> bool:
    """The backend never answered, or the program never got through an unharmed run."""
    if report.program:
        judged = (run for run in report.runs if run.verdict is not Verdict.BLOCKED)
        return all(run.violation and not run.task.point and ".finishes:" in run.task.check for run in judged)
    return all(run.unresponsive for run in report.runs)


def _clear(path: Path) -> None:
    """Remove a run's files. The attestation goes first, so what is left never verifies."""
    for name in (ATTESTATION, HTML, SUMMARY, JUNIT):
        (path / name).unlink(missing_ok=True)
    histories = path / HISTORIES
    for history in [*filter(is_ours, histories.glob("*.json")), *histories.glob(".*.json.partial")]:
        history.unlink()
    with suppress(OSError):
        histories.rmdir()
    (path / REPORT).unlink(missing_ok=True)


def _remove(path: Path) -> None:
    _clear(path)
    with suppress(OSError):  # Somebody has put a file of their own there.
        path.rmdir()


@contextmanager
def claim_folder(path: Path) -> Iterator[Folder]:
    """A folder that is new, empty or ours, and that no other run is writing."""
    try:
        is_new = not path.exists()
        path.mkdir(parents=True, exist_ok=True)
        if any(path.iterdir()) and not any(is_ours(path / name) for name in (REPORT, MUTANTS)):
            raise UsageError(f"{path} holds files that are not Freezeproof's; name a new or empty folder with --out")
        for inner in (path / HISTORIES, path / UNFINISHED, path / UNFINISHED / HISTORIES):
            if inner.is_symlink():
                raise UsageError(f"{inner} is a link; name a new or empty folder with --out")
        lock = os.open(path, os.O_RDONLY)
    except OSError as error:
        raise UsageError(f"{path} cannot be used as a folder: {error.strerror}") from None
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"another run is writing to {path}; name another folder with --out") from None
        yield Folder(path)
    finally:
        os.close(lock)
        if is_new and not any(path.iterdir()):
            path.rmdir()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"{path} could not be written: {error.strerror}") from None
