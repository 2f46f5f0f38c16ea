"""Tells the harness, from inside the mutated process, whether the mutant ran and whether anything crashed after it.

Each sighting is one line of JSON, written at once: the process may be killed at any moment.
"""

import json
import logging
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

_FRAMES = 3


def describe(error: BaseException) -> str:
    frames = [each for each in traceback.extract_tb(error.__traceback__) if not each.filename.startswith("<")]
    where = ", ".join(f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno}" for frame in frames[-_FRAMES:])
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]} (at {where})"


class Witness:
    def __init__(self, file: Path | None, intended: type[Exception] | None) -> None:
        self._file, self._intended = file, intended
        self._has_run = False

    def ran(self) -> None:
        if not self._has_run:
            self._write("ran")
            self._has_run = True

    def crashed(self, error: BaseException) -> None:
        if self._intended and isinstance(error, self._intended):
            self._write("raised")
        else:
            self._write("accident", describe(error))

    def watch_the_background(self) -> None:
        """An exception that no caller sees is logged, or ends its thread."""
        make_record, end_thread = logging.getLogRecordFactory(), threading.excepthook

        def record(*args: Any, **kwargs: Any) -> logging.LogRecord:
            made = make_record(*args, **kwargs)
            if made.levelno >= logging.ERROR and made.exc_info:
                self._unhandled(made.exc_info[1])
            return made

        def hook(ending: threading.ExceptHookArgs) -> None:
            self._unhandled(ending.exc_value)
            end_thread(ending)

        logging.setLogRecordFactory(record)
        threading.excepthook = hook

    def watching_requests(self, app: ASGIApp) -> Callable[..., Any]:
        """Middleware. It sees an exception before the 500 is sent, whoever the caller is."""

        async def watched(scope: Scope, receive: Receive, send: Send) -> None:
            try:
                await app(scope, receive, send)
            except Exception as error:
                self._unhandled(error)
                raise

        return watched

    def _unhandled(self, error: BaseException | None) -> None:
        if isinstance(error, Exception) and not isinstance(error, ClientDisconnect):  # That one is the harness's cut.
            self.crashed(error)

    def _write(self, what: str, detail: str = "") -> None:
        if self._file:
            with self._file.open("a", encoding="utf-8") as lines:
                lines.write(json.dumps({"what": what, "detail": detail}) + "\n")
