"""The two sides of every ratio: release 0.1.0, and the working tree."""

import shlex
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Generic, TypeVar

from benchmarks.speed.options import Spoilt
from freezeproof._engine.backend_file import Backend
from freezeproof._evidence.runs import Grade

_RELEASE = "1e1b204"
_ROOT = Path(__file__).parents[2]
_SOURCES = ("conformance", "contracts", "fault_injection", "reference_impl", "scenarios")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Side:
    name: str
    root: Path
    python: Path
    """This interpreter, with the same libraries, which finds this side's source first."""

    def reference(self, mutant: str | None = None) -> Backend:
        """On PostgreSQL."""
        file = Backend.reference(Grade.FREEZE, mutant=mutant).file
        return Backend(file.model_copy(update={"python": str(self.python)}), self.root / "reference_impl")


@dataclass(frozen=True)
class Pair(Generic[_Result]):
    release: _Result
    today: _Result


def unpack(work: Path) -> Pair[Side]:
    folder = work.absolute() / "release-0.1.0"
    archive = subprocess.run(["git", "-C", _ROOT, "archive", _RELEASE, *_SOURCES], capture_output=True)
    if archive.returncode:
        raise Spoilt(f"it needs a clone with the commit {_RELEASE}: {archive.stderr.decode().strip()}")
    shutil.rmtree(folder, ignore_errors=True)
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(folder)
    return Pair(_side("release", folder, work), _side("today", _ROOT, work))


def _side(name: str, root: Path, work: Path) -> Side:
    python, path = work.absolute() / f"python-{name}", ":".join(str(root / each) for each in _SOURCES)
    python.write_text(f'#!/bin/sh\nPYTHONPATH={shlex.quote(path)} exec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o755)
    packages = [package for each in _SOURCES for package in (root / each).glob("freezeproof*")]
    subprocess.run([python, "-m", "compileall", "-q", *packages], check=True)
    found = subprocess.check_output([python, "-c", "import freezeproof; print(freezeproof.__file__)"], text=True)
    if not found.startswith(str(root / "conformance")):
        raise Spoilt(f"the side {name} would run {found.strip()}")
    return Side(name, root, python)


def by_turns(sides: Pair[Side], measure: Callable[[Side, int], _Result]) -> Pair[list[_Result]]:
    """Two turns each, the release's first and last, so that a steady drift in the machine's load favours neither."""
    first = measure(sides.release, 0)
    today = [measure(sides.today, turn) for turn in (0, 1)]
    return Pair([first, measure(sides.release, 1)], today)
