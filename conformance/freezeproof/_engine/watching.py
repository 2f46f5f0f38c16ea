"""Runs again whenever a source is saved. The services and the borrowed modules stay warm in between."""

import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress

from freezeproof._engine.jobs import Jobs
from freezeproof._engine.plan import Wish
from freezeproof._engine.running import INTERRUPTED, Manner, open_jobs
from freezeproof._errors import UsageError
from freezeproof._evidence.report import Report
from freezeproof._evidence.sources import changed_files

_LOOK_SECONDS = 0.1


def watch(wish: Wish, manner: Manner, once: Callable[[Jobs], Report], tell: Callable[[str], None]) -> None:
    """Until interrupted. A build that fails is told, and waits for the next change."""
    if not (seen := wish.backend.source_files(wish.pack_names)):
        raise UsageError("--watch needs `sources` in the backend file, to know what to watch")
    with ExitStack() as resources, suppress(KeyboardInterrupt):
        jobs = resources.enter_context(open_jobs(wish, manner))
        while True:
            try:
                report = once(jobs)
            except UsageError as error:
                tell(str(error))
            else:
                if report.halted == INTERRUPTED:
                    return
                seen = report.backend.source_files
                if not report.complete:  # Checks that were given up may still be running.
                    resources.close()
                    jobs = resources.enter_context(open_jobs(wish, manner))
            tell("Waiting for a source to change. Ctrl-C stops.")
            before, seen = seen, _next_state(wish, seen)
            tell(f"Changed: {changed_files(before, seen)}")


def _next_state(wish: Wish, seen: Mapping[str, str]) -> dict[str, str]:
    """An editor may save in several steps, so a state counts once it has been seen twice."""
    last = None
    while True:
        now = None
        with suppress(UsageError):  # A file is being replaced.
            now = wish.backend.source_files(wish.pack_names)
        if now and now == last and now != seen:
            return now
        last = now
        time.sleep(_LOOK_SECONDS)
