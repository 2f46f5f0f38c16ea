"""What the machine can run out of. A backend is never to blame for that, and it is no bug to show a traceback for."""

import errno
import os
import resource
import threading
from contextlib import ExitStack

from freezeproof_faults.errors import Blocked

LEAST_OPEN_FILES = 256
_SPARE_FILES = 8
_FILES = "there are too many open files; raise `ulimit -n`"
_TASKS = "no more threads or processes can be started; raise `ulimit -u` and `ulimit -v`, or lower --jobs"
_MEMORY = "there is not enough memory; free some, raise `ulimit -v`, or lower --jobs"
_ROOM = "a disk is full, or a quota or `ulimit -f` has been reached; free some space"
_BY_NUMBER = {
    **dict.fromkeys([errno.EMFILE, errno.ENFILE], _FILES),
    **dict.fromkeys([errno.ENOMEM, errno.ENOBUFS], _MEMORY),
    **dict.fromkeys([errno.ENOSPC, errno.EDQUOT, errno.EFBIG], _ROOM),
}


def shortage(error: BaseException | None) -> str | None:
    """What ran out, and the remedy, if that is what this error means or what led to it."""
    match error:
        case None:
            return None
        case OSError(errno=int(number)) if number in _BY_NUMBER:
            return _BY_NUMBER[number]
        case BlockingIOError() if error.strerror == os.strerror(errno.EAGAIN):  # As `fork` fails.
            return _TASKS
        case RuntimeError() if str(error) == "can't start new thread":
            return _TASKS
        case MemoryError():
            return _MEMORY
        case ImportError() if "failed to map segment" in str(error):
            return _MEMORY
    return shortage(error.__cause__ or error.__context__)


def allow_enough_files() -> bool:
    """Raise this process's limit if it is too low and may be raised. A backend inherits it, and would fail under it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= hard < LEAST_OPEN_FILES:
        return False
    if 0 <= soft < LEAST_OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (LEAST_OPEN_FILES, hard))
    return True


def require_some_to_spare() -> None:
    """At the very limit, something may have been refused already in a way that looked like a backend's fault."""
    try:
        with ExitStack() as opened:
            for _ in range(_SPARE_FILES):
                opened.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        thread = threading.Thread(target=int)
        thread.start()
        thread.join()
    except (OSError, RuntimeError, MemoryError) as error:
        raise Blocked(shortage(error) or str(error)) from None
