"""Worker processes, each in a group of its own, and none of which outlives the server.

A group's standard input is a pipe that only the server can write to. However the server ends, the pipe closes, and a
guard inside the group kills the group. Every worker also inherits the server's lock on a file, so a new server that
has the lock knows that the last one's workers are gone.

A worker gets its orders on a channel, whose end shows its death. With them comes a door, which its children inherit.
Each run of the command `delegation` passes a socket of its own through that door, and is answered on it. So the server
knows whose command it is without a token, and commands that run at once cannot get each other's answers.
"""

import errno
import fcntl
import io
import json
import os
import selectors
import signal
import socket
import subprocess
import sys
import threading
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from freezeproof_contracts.config import Config
from freezeproof_contracts.values import MAX_BODY_BYTES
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


def open_terminal() -> tuple[int, int]:
    """The server's end and the worker's. It is raw, so what is printed arrives unchanged."""
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    return ours, theirs


def spawn(folder: Path, lifeline: int, channel: int, lock: int, terminal: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-I", "-S", "-X", "utf8", _PROGRAM, str(channel)],
        cwd=folder,
        env=worktrees.environment(),
        stdin=lifeline,
        stdout=terminal,
        stderr=terminal,
        pass_fds=(channel, lock),
        start_new_session=True,
    )


class _Screen(io.FileIO):
    """Linux tells of a terminal's end with an error, which would lose a last line that has no line end."""

    def readinto(self, buffer: Any, /) -> int | None:
        try:
            return super().readinto(buffer)
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            return 0


class Worker:
    """It does nothing until it is sent its orders."""

    def __init__(self, folder: Path, lock: int, on_log: Callable[[str], None]) -> None:
        self.ending: Ending | None = None
        self.concluding = threading.Lock()
        """Whoever ends it on request holds this until the end is stored, so the commit is that request's own."""
        self._ending_lock = threading.Lock()
        self._channel, theirs = socket.socketpair()
        self._door, self._their_door = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._caller: socket.socket | None = None
        reading, writing = os.pipe()
        self._lifeline = os.fdopen(writing, "wb")
        with theirs, os.fdopen(reading, "rb"):
            screen, terminal = open_terminal()
            output = io.BufferedReader(_Screen(screen))
            with os.fdopen(terminal, "wb"):
                self.process = spawn(folder, reading, theirs.fileno(), lock, terminal)
        self._logger = threading.Thread(target=read_lines, args=(output, on_log), daemon=True)
        self._logger.start()

    def begin(self, orders: object) -> None:
        with suppress(OSError):  # It has died, and `messages` will end.
            socket.send_fds(self._channel, [b"."], [self._their_door.fileno()])
            self._channel.sendall(json.dumps(orders).encode() + b"\n")

    def messages(self) -> Iterator[Any]:
        """What its commands ask, one at a time, until it dies."""
        with self._channel, self._door, self._their_door, selectors.DefaultSelector() as watched:
            for each in (self._channel, self._door):
                watched.register(each, selectors.EVENT_READ)
            while all(ready.fileobj is self._door for ready, _ in watched.select()):
                for descriptor in socket.recv_fds(self._door, 1, 1)[1]:
                    with socket.socket(fileno=descriptor) as self._caller:
                        yield _message_on(self._caller)

    def send(self, message: object) -> None:
        """Answer the latest of `messages`."""
        assert self._caller
        with suppress(OSError):  # The command has gone.
            self._caller.sendall(json.dumps(message).encode())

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


def _message_on(caller: socket.socket) -> dict[str, Any]:
    """Empty, and so refused, if it is cut short or is no JSON object."""
    caller.settimeout(_PATIENCE_SECONDS)
    with suppress(OSError, ValueError, RecursionError), caller.makefile("rb") as sent:
        if isinstance(message := json.loads(sent.read(2 * MAX_BODY_BYTES)), dict):
            return message
    return {}


def read_lines(output: IO[bytes], on_line: Callable[[str], None]) -> None:
    """The rest of a long line is dropped: as a line of its own, it could begin with the unmarked end of a secret.

    More is read than can be stored, so that a secret which lies across the cut is still seen whole.
    """
    with output:
        whole = True
        while line := output.readline(5 * MAX_PROSE):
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
