"""The listener that writes results as they come."""

import time
from pathlib import Path

from freezeproof._engine.running import Finished, Ran, RunEvent, Started
from freezeproof._evidence.context import Context
from freezeproof._evidence.files import REPORT
from freezeproof._evidence.folder import Folder
from freezeproof._evidence.report import Report

_REFRESH_SECONDS = 10


class Recorder:
    def __init__(self, folder: Folder, context: Context, keeps: Path | None = None) -> None:
        """`keeps` is a folder whose histories the run will use again."""
        self.folder, self._context, self._keeps = folder, context, keeps
        self._refreshed = time.monotonic()

    def __call__(self, event: RunEvent) -> None:
        match event:
            case Started(report):
                self.folder.begin(report, keeps=self._keeps)
            case Ran(history):
                self.folder.add(history)
                if history.run.violation or time.monotonic() - self._refreshed > _REFRESH_SECONDS:
                    self.folder.write(REPORT, event.so_far().to_json())
                    self._refreshed = time.monotonic()
            case Finished(report):
                self.folder.finish(self.in_context(report))

    def in_context(self, report: Report) -> Report:
        return self._context.around(report, self.folder.place_for(report))

    def at_home(self, report: Report) -> Report:
        """As it will be if the run ends well."""
        return self._context.around(report, self.folder.home)
