"""Runs a command, and adopts every process that it orphans, so that none can get out of sight by detaching.

Usage: _keeper_main.py REPORT COMMAND... To the descriptor REPORT it writes a line with the command's process id, or
with minus the number of the error that kept it from starting, and later a line with its exit status.
"""

import ctypes
import os
import sys

_SET_CHILD_SUBREAPER = 36
_IGNORED_BY_PYTHON = (13, 25)  # SIGPIPE and SIGXFSZ. Importing `signal` would double the time that this takes to start.


def keep(report: int, command: list[str]) -> None:
    os.set_inheritable(report, False)
    with open("/proc/self/environ", "rb") as given:  # noqa: PTH123  Python may have added a locale to `os.environ`.
        env = {name: value for name, _, value in (each.partition(b"=") for each in given.read().split(b"\0")) if name}
    try:
        if ctypes.CDLL(None, use_errno=True).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
            raise OSError(ctypes.get_errno(), "orphans cannot be adopted")
        first = os.posix_spawnp(command[0], command, env, setsid=True, setsigdef=_IGNORED_BY_PYTHON)
    except OSError as error:
        os.write(report, b"%d\n" % -(error.errno or 1))
        return
    os.write(report, b"%d\n" % first)
    os.closerange(1, 3)
    while True:
        try:
            pid, status = os.wait()
            if pid == first:
                os.write(report, b"%d\n" % os.waitstatus_to_exitcode(status))
        except ChildProcessError:
            return
        except BrokenPipeError:
            continue


if __name__ == "__main__":
    keep(int(sys.argv[1]), sys.argv[2:])
