"""Ends a command with a message when the machine has run out of something."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from freezeproof._errors import UsageError
from freezeproof_faults._shortages import shortage


@contextmanager
def ending_at_a_shortage() -> Iterator[None]:
    """In any thread, since the others would wait for ever on one that has died. Forked jobs inherit this."""
    usual = threading.excepthook

    def in_a_thread(failure: threading.ExceptHookArgs) -> None:
        _end_if_short(failure.exc_value)
        usual(failure)

    threading.excepthook = in_a_thread
    try:
        yield
    except Exception as error:
        if not isinstance(error, UsageError):  # That names its cause already.
            _end_if_short(error)
        raise
    finally:
        threading.excepthook = usual


def _end_if_short(error: BaseException | None) -> None:
    """At once, since an orderly exit needs what has run out. The warden ends whatever the run had started."""
    if why := shortage(error):
        with suppress(OSError):
            sys.stdout.flush()
        with suppress(OSError):
            print(f"freezeproof: {why}", file=sys.stderr, flush=True)
        os._exit(2)
