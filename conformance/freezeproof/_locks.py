"""Lets commands that work on the same thing take turns."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from freezeproof._errors import UsageError


@contextmanager
def taking_turns(path: Path) -> Iterator[None]:
    """The file or folder must exist, and must not be replaced meanwhile."""
    try:
        lock = os.open(path, os.O_RDONLY)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)
