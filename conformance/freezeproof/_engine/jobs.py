"""The services of a run, and the processes that work through its tasks."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar

from freezeproof._errors import UsageError
from freezeproof._evidence.runs import Grade
from freezeproof_faults._network.toxiproxy import find_toxiproxy, running_toxiproxy
from freezeproof_faults._shortages import LEAST_OPEN_FILES, allow_enough_files, shortage
from freezeproof_faults._workspace import Workspace
from freezeproof_faults.errors import MissingService
from freezeproof_faults.postgres.cluster import find_postgres, running_cluster
from freezeproof_faults.processes.warden import Warden

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_inherited: list[Workspace] = []


def default_jobs() -> int:
    return min(os.cpu_count() or 1, 8)


@contextmanager
def open_workspace(grade: Grade, *, postgres: bool) -> Iterator[Workspace]:
    """Start what the grade needs, or say how to get it. It never falls back."""
    finders = [find for find, needed in ((find_postgres, postgres), (find_toxiproxy, grade is Grade.FREEZE)) if needed]
    if not allow_enough_files():
        raise UsageError(f"too few files may be open at once; raise `ulimit -n` to {LEAST_OPEN_FILES} or more")
    with ExitStack() as resources:
        try:
            for find in finders:
                find()
            warden = Warden()
            resources.callback(warden.close)
            workspace = Workspace(warden)
            if postgres:
                workspace.postgres = resources.enter_context(running_cluster(warden)).postgres
            if grade is Grade.FREEZE:
                workspace.toxiproxy = resources.enter_context(running_toxiproxy(warden))
        except MissingService as error:
            raise UsageError(str(error)) from None
        except OSError as error:
            raise UsageError(
                f"the run could not be set up: {shortage(error) or error}. Temporary files go under TMPDIR"
            ) from None
        resources.callback(workspace.launcher.close)
        try:
            yield workspace
        except BrokenExecutor:
            raise UsageError(
                "a job of the harness was killed, or could not start; check memory, `ulimit -u` and `ulimit -v`"
            ) from None


class Jobs:
    """Forked processes, each with its own copy of the workspace. They share its services and its warden."""

    def __init__(self, workspace: Workspace, count: int) -> None:
        self.workspace, self.count = workspace, count
        context = multiprocessing.get_context("fork")
        self._pool = ProcessPoolExecutor(count, context, _become_job, (workspace, os.getpid()))
        others = set(multiprocessing.active_children())
        try:
            self._pool.submit(int).result()  # Forks them all now, before a progress display has threads.
        except BaseException:
            for process in set(multiprocessing.active_children()) - others:
                process.kill()  # The warden would wait for them.
            raise
        self._processes = set(multiprocessing.active_children()) - others

    def submit(
        self,
        function: Callable[Concatenate[Workspace, _Arguments], _Result],
        *args: _Arguments.args,
        **kwargs: _Arguments.kwargs,
    ) -> Future[_Result]:
        return self._pool.submit(partial(_with_workspace, function, *args, **kwargs))

    def close(self) -> None:
        """At once: what they had started is the warden's to end."""
        for process in self._processes:
            process.kill()
        self._pool.shutdown(cancel_futures=True)


class OwnJob(Jobs):
    """Does each task in this process, before `submit` returns."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.count = workspace, 1

    def submit(
        self,
        function: Callable[Concatenate[Workspace, _Arguments], _Result],
        *args: _Arguments.args,
        **kwargs: _Arguments.kwargs,
    ) -> Future[_Result]:
        future = Future[_Result]()
        future.set_result(function(self.workspace, *args, **kwargs))
        return future

    def close(self) -> None:
        """Nothing is under way."""


def _with_workspace(function: Callable[..., _Result], *args: Any, **kwargs: Any) -> _Result:
    return function(_inherited[0], *args, **kwargs)


def _become_job(workspace: Workspace, parent: int) -> None:
    def die_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    _inherited.append(workspace)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        threading.Thread(target=die_with_parent, daemon=True).start()
    except RuntimeError:  # The pool would print a traceback.
        os._exit(1)
