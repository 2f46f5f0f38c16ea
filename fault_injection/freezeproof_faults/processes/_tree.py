"""Processes and their descendants, as the kernel lists them."""

import os
import signal
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from freezeproof_faults.errors import Blocked
from freezeproof_faults.processes.warden import children_of
from freezeproof_faults.waiting import wait_until


def require_visible() -> None:
    if not Path("/proc/thread-self/children").exists():
        raise Blocked("this kernel does not list a process's children (CONFIG_PROC_CHILDREN), so no kill can be proved")


def walk(roots: Iterable[int], spare: Collection[str] = (), never_spare: int = 0) -> Iterator[int]:
    """Each parent before its children. A spared process is left out with all that is below it."""
    for pid in roots:
        if pid == never_spare or not (spare and names_of(pid) & set(spare)):
            yield pid
            yield from walk(children_of(pid), spare, never_spare)


def names_of(pid: int) -> set[str]:
    """The kernel's name for it, which is a script's own and is cut to 15 bytes, and that of the program."""
    with suppress(OSError):
        program = os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes().partition(b"\0")[0])
        return {name_of(pid), program.rpartition("/")[2]}
    return set()


def name_of(pid: int) -> str:
    with suppress(OSError):
        return os.fsdecode(Path(f"/proc/{pid}/comm").read_bytes()).strip()
    return str(pid)


def send(pid: int, number: int) -> bool:
    """False if it is gone, or another user's."""
    try:
        os.kill(pid, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def stop_all(pids: Iterable[int]) -> list[int]:
    """Returns once none of them can take another step."""
    stopped = [pid for pid in pids if send(pid, signal.SIGSTOP)]
    wait_until(lambda: all(_state(pid) in b"TtZX" for pid in stopped), 1)
    return stopped


def is_working(pid: int) -> bool:
    """Whether a thread of it has the processor or the disk now, or waits for one."""
    with suppress(OSError):
        return any(_state(f"{pid}/task/{each.name}") in b"RD" for each in Path(f"/proc/{pid}/task").iterdir())
    return False


def _state(pid: int | str) -> bytes:
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2][:1]
    return b"X"
