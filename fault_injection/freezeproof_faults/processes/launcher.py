"""Starts a backend: a command, cold; or an ASGI app, forked from a process that has already imported it."""

import json
import os
import socket
import sys
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from freezeproof_faults._shortages import shortage
from freezeproof_faults.errors import Unresponsive
from freezeproof_faults.processes._tree import require_visible
from freezeproof_faults.processes.child import Child, Kept, Output
from freezeproof_faults.processes.warden import Warden, children_of

_ZYGOTE = Path(__file__).with_name("zygote_main.py")


@dataclass(frozen=True)
class Program:
    """One build of a backend."""

    start: str | tuple[str, ...]
    """`module:factory`, or a command."""
    folder: Path
    python: str = sys.executable
    startup_seconds: float = 60
    kill: tuple[str, ...] | None = None
    """For a command that starts the backend somewhere else, and may then exit: the command that kills it."""
    survivors: tuple[str, ...] = ()
    """The names of the processes that a kill is meant to leave."""
    edition: str = ""
    """Changes with its sources. What an app imported under another edition is not used again."""

    @property
    def warm(self) -> bool:
        return isinstance(self.start, str)


class Launcher:
    def __init__(self, warden: Warden) -> None:
        self.warden = warden
        self._zygotes: dict[tuple[str, Path, str, str | None], _Zygote] = {}
        self._lock = threading.Lock()

    def start(self, program: Program, env: Mapping[str, str], *, cold: bool = False) -> Child:
        try:
            if not isinstance(program.start, str):
                return Kept(program.start, self.warden, env, program.folder)
            if cold:
                return Kept([program.python, "-u", _ZYGOTE, program.start], self.warden, env, program.folder)
            with self._lock:
                key = (program.start, program.folder, program.python, env.get("TZ"))
                if key in self._zygotes and self._zygotes[key].edition != program.edition:
                    self._zygotes.pop(key).close()
                if key not in self._zygotes:
                    self._zygotes[key] = _Zygote(program, self.warden, env.get("TZ"))
                return self._zygotes[key].fork(env)
        except OSError as error:
            raise Unresponsive(f"the backend could not be started: {shortage(error) or error}") from error

    def close(self) -> None:
        for zygote in self._zygotes.values():
            zygote.close()


class _Zygote:
    def __init__(self, program: Program, warden: Warden, time_zone: str | None) -> None:
        """A process reads its time zone once, and an app may do so as it is imported."""
        require_visible()
        self._warden, self.edition = warden, program.edition
        self._servers: set[int] = set()
        self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._channel.settimeout(program.startup_seconds)
        with theirs:
            command: list[str | Path] = [program.python, "-u", _ZYGOTE, str(program.start), str(theirs.fileno())]
            env = {"TMPDIR": str(warden.temporary_folder()), **({} if time_zone is None else {"TZ": time_zone})}
            self._child = Child.start(command, warden, env=env, cwd=program.folder, pass_fds=[theirs.fileno()])
        self._receive(f"{program.start} could not be imported")

    def fork(self, env: Mapping[str, str]) -> Child:
        output = Output()
        try:
            socket.send_fds(self._channel, [json.dumps(dict(env)).encode()], [output.writing])
        finally:
            os.close(output.writing)
        pid = int(self._receive("the backend could not be forked"))
        self._warden.watch(pid)
        self._servers = {*self._servers.intersection(children_of(self._child.pid)), pid}
        return Child(pid, output, self._warden, lambda: _exists(pid), lambda: self._kin(pid))

    def _kin(self, server: int) -> list[int]:
        """The zygote adopts orphans, and cannot tell whose they were. Its servers are all of one stage, though."""
        return [pid for pid in children_of(self._child.pid) if pid == server or pid not in self._servers]

    def _receive(self, otherwise: str) -> bytes:
        try:
            message = self._channel.recv(64)
        except TimeoutError:
            message, otherwise = b"", f"{otherwise} within {self._channel.gettimeout():g} s"
        if not message:
            self.close()
            raise Unresponsive(f"{otherwise}. Its output ends:\n{self._child.output.tail()}")
        return message

    def close(self) -> None:
        self._channel.close()
        self._child.kill()


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True
