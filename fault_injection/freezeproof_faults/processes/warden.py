"""A small process that cleans up after the harness, however the harness ends.

It reads orders from a pipe. The pipe closes when the last harness process is gone, SIGKILL included; the warden then
kills every process group that is still on its list, and every process that bears its mark or descends from one, and
removes the scratch folder. This file is also its program.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

_MARK = "FREEZEPROOF_RUN"


class Warden:
    def __init__(self) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="freezeproof-"))
        self.scratch.chmod(0o711)  # PostgreSQL may run as another user, in a folder below.
        self.mark = {_MARK: str(self.scratch)}
        """For the environment of each child: it may leave its group, or be started just as the harness dies."""
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", __file__, self.scratch],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )
        except OSError:
            self.scratch.rmdir()
            raise

    def folder(self, prefix: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{prefix}-", dir=self.scratch))

    def temporary_folder(self) -> Path:
        """For a child's `TMPDIR`, since one that is killed cannot tidy up. Like /tmp, it is open to any user."""
        folder = self.folder("tmp")
        folder.chmod(0o1777)
        return folder

    def watch(self, group: int, first: signal.Signals = signal.SIGKILL, run: dict[str, Any] | None = None) -> None:
        """`first` is sent before SIGKILL. `run` holds the arguments of a command that kills what the group started."""
        self._order([group, {"first": int(first), "run": run}])

    def forget(self, group: int) -> None:
        self._order([group, None])

    def _order(self, order: list[Any]) -> None:
        assert self._process.stdin
        with contextlib.suppress(ValueError):  # Already closed, and so everything is already dead.
            self._process.stdin.write(json.dumps(order).encode() + b"\n")

    def close(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        self._process.wait(60)


def signal_group(group: int, number: int) -> bool:
    """False if the group is gone."""
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def children_of(pid: int) -> list[int]:
    found: list[int] = []
    with contextlib.suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with contextlib.suppress(OSError):
                found += map(int, (thread / "children").read_bytes().split())
    return found


def _keep_watch(scratch: str) -> None:
    watched: dict[int, Any] = {}
    for line in sys.stdin:
        with contextlib.suppress(ValueError):  # Its writer was killed.
            group, how = json.loads(line)
            watched[group] = how
            if how is None:
                del watched[group]
    for group, how in watched.items():
        signal_group(group, how["first"])
        if how["run"]:
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                subprocess.run(**{**how["run"], "env": os.environ | how["run"]["env"]}, timeout=30)
    deadline = time.monotonic() + 5
    for group, how in watched.items():
        while how["first"] != signal.SIGKILL and signal_group(group, 0) and time.monotonic() < deadline:
            time.sleep(0.02)
        signal_group(group, signal.SIGKILL)
    deadline = time.monotonic() + 10
    while _kill_marked(f"\0{_MARK}={scratch}\0") and time.monotonic() < deadline:
        time.sleep(0.02)
    shutil.rmtree(scratch, ignore_errors=True)


def _kill_marked(mark: str) -> bool:
    """False once there are none."""
    found = False
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.fsencode(mark) in b"\0" + (process / "environ").read_bytes():
                _kill_from_below(int(process.name))
                found = True
    return found


def _kill_from_below(pid: int) -> None:
    """A descendant may have shed the mark, and can be found only while what has adopted it lives."""
    with contextlib.suppress(OSError):
        os.kill(pid, signal.SIGSTOP)
        killed: set[int] = set()
        while unseen := set(children_of(pid)) - killed:
            for child in unseen:
                _kill_from_below(child)
            killed |= unseen
        os.kill(pid, signal.SIGKILL)


if __name__ == "__main__":
    _keep_watch(sys.argv[1])
