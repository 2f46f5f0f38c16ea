"""CPU time, which other work on the machine disturbs less than it does the clock."""

import os
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from freezeproof_faults.processes.child import Child
from freezeproof_faults.processes.launcher import Launcher, Program

_TICK = 1 / os.sysconf("SC_CLK_TCK")
_spent: dict[Child, float] = {}
_alive: set[Child] = set()


def cpu_seconds() -> float:
    """Spent so far by this process, and by the backends that a `MeteredLauncher` has started in it."""
    for child in list(_alive):
        _read(child)
    return time.process_time() + sum(_spent.values())


def _read(child: Child) -> None:
    with suppress(OSError):
        fields = Path(f"/proc/{child.pid}/stat").read_text().rpartition(")")[2].split()
        _spent[child] = (int(fields[11]) + int(fields[12])) * _TICK


class MeteredLauncher(Launcher):
    def start(self, program: Program, env: Mapping[str, str], *, cold: bool = False) -> Child:
        child = super().start(program, env, cold=cold)
        kill = child.kill

        def read_and_kill(spare: Collection[str] = ()) -> None:
            if child in _alive:
                _read(child)
                _alive.discard(child)
            kill(spare)

        _alive.add(child)
        child.kill = read_and_kill  # type: ignore[method-assign]
        return child
