"""What Linux says of a process's memory, in megabytes."""

import re
from contextlib import suppress
from pathlib import Path


def proportional(pid: int) -> float:
    """A page that several processes share is divided between them, so these can be added up."""
    return _field(pid, "smaps_rollup", "Pss")


def peak(pid: int) -> float:
    return _field(pid, "status", "VmHWM")


def _field(pid: int, file: str, name: str) -> float:
    """Zero once the process has ended."""
    with suppress(FileNotFoundError, ProcessLookupError):
        if found := re.search(rf"^{name}:\s*(\d+) kB", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE):
            return int(found[1]) * 1024 / 1e6
    return 0
