"""Worker processes, each in a group of its own, and none of which outlives the server.

A group's standard input is a pipe that only the server can write to. However the server ends, the pipe closes, and a
guard inside the group kills the group. Every worker also inherits the server's lock on a file, so a new server that
has the lock knows that the last one's workers are gone.
"""

import fcntl
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from freezeproof_contracts.config import Config
from freezeproof_packs.delegation.contracts.records import MAX_PROSE, State
from freezeproof_packs.delegation.reference import worktrees
from freezeproof_reference.kit import Observation

_PROGRAM = Path(__file__).with_name("worker_main.py")
_PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class Ending:
    state: State
    result: str | None = None
    failure: str | None = None


def spawn(folder: Path, lifeline: int, channel: int, lock: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-I", "-S", "-X", "utf8", _PROGRAM, str(channel)],
        cwd=folder,
        env=worktrees.environment(),
        stdin=lifeline,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=(channel, lock),
        start_new_session=True,
    )


class Worker:
    """It does nothing until it is sent its orders."""

    def __init__(self, folder: Path, lock: int, on_log: Callable[[str], None]) -> None:
        self.ending: Ending | None = None
        self.concluding = threading.Lock()
        """Whoever ends it on request holds this until the end is stored, so the commit is that request's own."""
        self._ending_lock = threading.Lock()
        self._channel, theirs = socket.socketpair()
        reading, writing = os.pipe()
        self._lifeline = os.fdopen(writing, "wb")
        with theirs, os.fdopen(reading, "rb"):
            self.process = spawn(folder, reading, theirs.fileno(), lock)
        self._logger = threading.Thread(target=read_lines, args=(self.process.stdout, on_log), daemon=True)
        self._logger.start()

    def send(self, message: object) -> None:
        with suppress(OSError):  # It has died, and `messages` will end.
            self._channel.sendall(json.dumps(message).encode() + b"\n")

    def messages(self) -> Iterator[Any]:
        """Until it dies."""
        with self._channel, self._channel.makefile("rb") as lines, suppress(OSError):
            yield from (json.loads(line) for line in lines if line.endswith(b"\n"))

    def end(self, ending: Ending) -> Ending:
        """Returns once the group is gone. The first reason given is the one that stands."""
        with self._ending_lock:
            if self.ending is None:
                self.ending = ending
                self.kill()
            return self.ending

    def kill(self) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)  # The leader is not yet reaped, so its id cannot have passed on.
        self._lifeline.close()
        self.process.wait()
        self._logger.join(_PATIENCE_SECONDS)  # The output ends with the last process of the group.


def read_lines(output: IO[bytes], on_line: Callable[[str], None]) -> None:
    """The rest of a long line is dropped: as a line of its own, it could begin with the unmarked end of a secret."""
    with output:
        whole = True
        while line := output.readline(MAX_PROSE):
            if whole:
                on_line(line.decode(errors="replace").rstrip("\r\n").replace("\0", "\N{REPLACEMENT CHARACTER}"))
            whole = line.endswith(b"\n")


class Supervisor:
    """The workers of one server, by execution."""

    home: Path
    _lock_file: IO[bytes]

    def __init__(self, instance: str) -> None:
        self.instance = instance
        self.workers: dict[str, Worker] = {}
        self.dispatching = threading.Lock()
        """Held from the last look at a task until its execution is stored, so no worktree is rebuilt under a worker."""

    def observe(self, observation: Observation) -> None:
        """It has no use for these."""

    def take_over(self, home: Path) -> None:
        """Wait until the last server of this instance, and every process that it started, is gone."""
        self.home = home.resolve()
        self.home.mkdir(exist_ok=True)
        self._lock_file = (self.home / f"{worktrees.digest(self.instance)}.lock").open("wb")
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(self._lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            time.sleep(0.01)
        raise RuntimeError(f"another server named {self.instance}, or a worker of one, still holds {self.home}")

    def start(self, execution_id: str, folder: Path, on_log: Callable[[str], None]) -> Worker:
        worker = self.workers[execution_id] = Worker(folder, self._lock_file.fileno(), on_log)
        return worker

    def close(self) -> None:
        for worker in list(self.workers.values()):
            worker.end(Ending(State.LOST))
        if hasattr(self, "_lock_file"):
            self._lock_file.close()


@contextmanager
def supervising(config: Config) -> Iterator[Supervisor]:
    supervisor = Supervisor(config.instance_id)
    try:
        yield supervisor
    finally:
        supervisor.close()
