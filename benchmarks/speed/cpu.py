"""The CPU time of this process and of all that it starts, as the kernel counts it.

`getrusage` would miss every process that nobody waits for, which each killed backend is.
"""

import ctypes
import os
import platform
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from benchmarks.speed.options import Spoilt

_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}
_SOFTWARE, _TASK_CLOCK, _CLOSE_ON_EXEC = 1, 1, 8
_INHERIT, _UNPRIVILEGED = 1 << 1, 1 << 5 | 1 << 6


@contextmanager
def counting() -> Iterator[Callable[[], float]]:
    """Yields what reads the seconds so far, of this thread and of what it starts from now on."""
    settings = struct.pack("=IIQ24xQ16x", _SOFTWARE, 64, _TASK_CLOCK, _INHERIT | _UNPRIVILEGED)
    number = _PERF_EVENT_OPEN.get(platform.machine(), -1)
    counter = ctypes.CDLL(None, use_errno=True).syscall(number, settings, 0, -1, -1, _CLOSE_ON_EXEC)
    if counter < 0:
        why = os.strerror(ctypes.get_errno())
        raise Spoilt(f"the kernel will not count CPU time ({why}); kernel.perf_event_paranoid must be at most 2")
    try:
        yield lambda: struct.unpack("=Q", os.read(counter, 8))[0] / 1e9
    finally:
        os.close(counter)
