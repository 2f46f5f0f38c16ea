"""Keeps a program running as a supervisor would, retries its client as a caller would, and knows when it is done."""

import random
import time
from collections import deque
from collections.abc import Callable
from enum import Enum, auto

from psycopg.errors import UndefinedTable

from freezeproof._crash.database import QueryFailed
from freezeproof._crash.observer import Observer
from freezeproof._crash.surroundings import PROGRAM, Surroundings
from freezeproof._errors import UsageError
from freezeproof_faults._boundaries.traps import Fate
from freezeproof_faults.errors import Blocked
from freezeproof_faults.processes._tree import is_working
from freezeproof_faults.processes.child import Kept

_POLL_SECONDS = 0.025
_RESTART_SECONDS = (0.0, 0.2)
_RETRY_SECONDS = 0.3
_SAMPLES = 20


class State(Enum):
    INTERRUPTED = auto()
    FINISHED = auto()
    STUCK = auto()
    FAILED = auto()
    """The command or the client failed, though nothing had been done to it."""


class Supervisor:
    def __init__(self, surroundings: Surroundings, observer: Observer, seed: int) -> None:
        self._around, self._observer, self._chance = surroundings, observer, random.Random(seed)
        self._file, self._history = surroundings.program.file, surroundings.history
        self._listens = self._file.uses("port")
        self.port = surroundings.port
        self.harmed = False
        self.done_since: float | None = None
        self.trouble = ""
        """Why it is not done."""
        self.done_error: str | None = None
        self._lives: list[Kept] = []
        self._client: Kept | None = None
        self._stalled: Kept | None = None
        self.started_at = self._client_started_at = 0.0
        self._working: deque[bool] = deque(maxlen=_SAMPLES)

    def start(self) -> None:
        self._lives.append(self._around.start("command", self._file.command, PROGRAM, self.port))
        self.started_at, self.done_since = time.monotonic(), None
        self._history.record("process", PROGRAM, "started")

    def freeze(self) -> None:
        self._lives[-1].freeze()

    def kill(self) -> None:
        for each in self._lives:
            each.kill()
        self._observer.release(Fate.DROP)
        self._around.await_silence()

    def restart(self) -> None:
        self.age_leases()
        time.sleep(self._chance.uniform(*_RESTART_SECONDS))
        self.start()

    def start_rival(self) -> None:
        """Beside the one that is frozen, and on a port of its own."""
        self._stalled, self.port = self._lives[-1], self._around.new_port()
        self.restart()

    def wake_stalled(self) -> None:
        assert self._stalled
        self._stalled.thaw()
        self._observer.release(Fate.GO)
        self._history.record("process", PROGRAM, "the stalled one goes on")
        self.done_since = None

    def age_leases(self) -> None:
        action, around = self._file.after_kill, self._around
        if isinstance(action, str):
            assert around.audit
            try:
                around.audit.execute(f"SET LOCAL lock_timeout = 2000;\n{action}")
            except Blocked as blocked:
                # The program may have died before it made the table. One that is stalled may hold a lock on its work.
                if not (self._stalled or isinstance(blocked.__cause__, UndefinedTable)):
                    raise
        elif action:
            failure = around.run("after_kill", action, self._file.recover_seconds, self.port)
            if failure and not self._stalled:
                raise Blocked(f"`after_kill` {failure}")
        if self._observer.watch:
            self._observer.watch.step_aside()
            self._observer.watch.refresh()

    def run(self, seconds: float, linger: Callable[[], bool], until: Callable[[], bool] = bool) -> State:
        """Once it is done, it is watched for as long as `linger` says or it keeps the processor busy."""
        deadline = time.monotonic() + seconds
        while not until():
            late = time.monotonic() > deadline
            if not self._tend(may_restart=not late):
                return State.FAILED
            if not self._is_done():
                self.done_since = None
                if late:
                    return State.STUCK
            elif self._has_come_to_rest(linger, time.monotonic() > deadline + seconds) and not until():
                return State.FINISHED
            time.sleep(_POLL_SECONDS)
        return State.INTERRUPTED

    def output(self) -> str:
        parts = [(f"start {number}", each) for number, each in enumerate(self._lives, 1)][-2:]
        parts += [("the client", self._client)] if self._client else []
        shown = [(name, text) for name, child in parts if (text := child.output.tail())]
        return "\n".join(f"[{name}]\n{text}" if len(parts) > 1 else text for name, text in shown)

    def _has_come_to_rest(self, linger: Callable[[], bool], overdue: bool) -> bool:
        if self.done_since is None:
            self.done_since = time.monotonic()
            self._working.clear()
        processes = [pid for each in self._lives for pid in each.processes()]
        self._working.append(any(map(is_working, processes)))
        idle = overdue or (len(self._working) == _SAMPLES and sum(self._working) < _SAMPLES / 2)
        return (not processes and self._lives[-1].status == 0) or (idle and not linger())

    def _tend(self, *, may_restart: bool) -> bool:
        """False if something has failed that was never harmed."""
        life, now = self._lives[-1], time.monotonic()
        if not life.alive and (life.status != 0 or not self._is_done()) and (life.status or not life.processes()):
            self.trouble = f"the command exited with status {life.status}"
            if life.status and not self.harmed:
                return False
            if may_restart and now - self.started_at > _RETRY_SECONDS:
                self._history.record("process", PROGRAM, f"exited with status {life.status}")
                life.kill()
                self.restart() if self.harmed else self.start()
            return True
        if self._client and self._client.status:
            self.trouble = f"the client exited with status {self._client.status}"
            if not self.harmed:
                return False
        wanted = self._file.client and (not self._client or self._client.status)
        if wanted and now - self._client_started_at > _RETRY_SECONDS:
            self._start_client()
        return True

    def _start_client(self) -> None:
        assert self._file.client
        if self._listens and not self.port.accepts():
            self.trouble = "nothing listened on 127.0.0.1:{port}"
            return
        self._history.record("process", "client", "run again" if self._client else "started")
        self._client = self._around.start("client", self._file.client, port=self.port)
        self._client_started_at = time.monotonic()

    def _is_done(self) -> bool:
        file = self._file
        if self._lives[-1].status:  # A program that cannot start again has not recovered, whatever it had done.
            return False
        if file.client and not (self._client and self._client.status == 0):
            self.trouble = "the client was still running" if self._client and self._client.alive else self.trouble
            return False
        if file.done:
            return self._ask_done(file.done)
        if not file.client and self._lives[-1].alive:
            self.trouble = self.trouble or "the command was still running; for a worker, give `done`"
        return bool(file.client) or self._lives[-1].status == 0

    def _ask_done(self, sql: str) -> bool:
        assert self._around.database
        self.done_error, self.trouble = None, "`done` was not true"
        try:
            answer = self._around.database.value(sql)
            if answer is not None and not isinstance(answer, bool):
                raise QueryFailed(f"it must give true or false, and gave {answer!r:.100}")
        except QueryFailed as error:
            if not (error.may_pass or self.harmed):
                raise UsageError(f"{self._around.program.path}: done: {error}") from None
            self.done_error, self.trouble = str(error), f"`done` failed: {error}"
            return False
        return bool(answer)
