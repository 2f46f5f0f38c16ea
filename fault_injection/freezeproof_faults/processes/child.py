"""A process that the harness started, all that it started in turn, and what they have printed."""

import errno
import os
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from freezeproof_faults.processes import _tree as tree
from freezeproof_faults.processes.warden import Warden, children_of, signal_group
from freezeproof_faults.waiting import wait_until

_KEEPER = Path(__file__).with_name("_keeper_main.py")
MAX_OUTPUT_BYTES = 1024 * 1024
# A stage leaves these out when they do not apply. Left over in the user's shell, they could point it at real data.
_NEVER_INHERITED = ("FREEZEPROOF_DATABASE_URL", "FREEZEPROOF_PEERS_URL", "FREEZEPROOF_COMMIT_HOOK_URL")


class Output:
    """The last megabyte that was written to a pipe."""

    def __init__(self) -> None:
        reading, self.writing = os.pipe()
        os.set_blocking(reading, False)
        self.kept = bytearray()
        self._pipe: int | None = reading
        self._lock = threading.Lock()
        threading.Thread(target=self._read, args=(reading,), daemon=True).start()

    def _read(self, pipe: int) -> None:
        waiting = select.poll()
        waiting.register(pipe, select.POLLIN)
        while self._pipe is not None:
            waiting.poll()
            self._take()
        os.close(pipe)

    def _take(self) -> None:
        with self._lock, suppress(BlockingIOError):
            if self._pipe is not None:
                self.kept += (chunk := os.read(self._pipe, MAX_OUTPUT_BYTES))
                del self.kept[:-MAX_OUTPUT_BYTES]
                self._pipe = self._pipe if chunk else None

    def tail(self, lines: int = 25) -> str:
        """With all that has been written by now, though the reader may not have had its turn."""
        self._take()
        return "\n".join(bytes(self.kept[-6000:]).decode(errors="replace").splitlines()[-lines:])


class Child:
    """`kin` gives the processes below which all that it started can be found, whether or not it lives itself."""

    def __init__(
        self,
        pid: int,
        output: Output,
        warden: Warden,
        is_alive: Callable[[], bool],
        kin: Callable[[], Iterable[int]] | None = None,
    ) -> None:
        self.pid, self.output = pid, output
        self._warden, self._is_alive = warden, is_alive
        self._kin = kin or (lambda: [pid] if self.alive else [])
        self._ended = False

    @classmethod
    def start(
        cls,
        command: Sequence[str | Path],
        warden: Warden,
        *,
        env: Mapping[str, str] | None = None,
        last_signal: signal.Signals = signal.SIGKILL,
        **options: Any,
    ) -> "Child":
        """For the harness's own services. A program under test is a `Kept`."""
        process, output = _spawn(command, warden, env, **options)
        warden.watch(process.pid, last_signal)
        return Child(process.pid, output, warden, lambda: process.poll() is None)

    @property
    def alive(self) -> bool:
        return not self._ended and self._is_alive()

    def processes(self, spare: Collection[str] = ()) -> list[int]:
        """Itself and all that it started, detached or not, but for those with the names to spare."""
        return list(tree.walk(self._kin(), spare, self.pid))

    def send(self, number: signal.Signals) -> None:
        """To its process group."""
        if not self._ended:
            signal_group(self.pid, number)

    def freeze(self, spare: Collection[str] = ()) -> list[int]:
        """Stop its processes, so that none can act on another's death. Returns them."""
        seen: set[int] = set()
        frozen: list[int] = []
        while new := [pid for pid in self.processes(spare) if pid not in seen]:
            seen.update(new)
            frozen += tree.stop_all(new)
        return frozen

    def thaw(self) -> None:
        for pid in self.processes():
            tree.send(pid, signal.SIGCONT)

    def kill(self, spare: Collection[str] = ()) -> None:
        if len(self.processes(spare)) > 1:
            self.freeze(spare)
        if not spare:
            self.send(signal.SIGKILL)
        wait_until(lambda: not [pid for pid in self.processes(spare) if tree.send(pid, signal.SIGKILL)], 30)
        self._end()

    def kill_group(self) -> None:
        """Leave whatever has left its process group."""
        self.send(signal.SIGKILL)
        wait_until(lambda: not self.alive, 30)
        self._end()

    def stop(self, number: signal.Signals = signal.SIGTERM, seconds: float = 20) -> None:
        """Ask it to end, and kill whatever is left."""
        self.send(number)
        wait_until(lambda: not self.alive, seconds)
        self.kill()

    def _end(self) -> None:
        if not self._ended:
            self._ended = True
            self._warden.forget(self.pid)


class Kept(Child):
    """A command that runs below a keeper, which adopts whatever it orphans."""

    def __init__(
        self,
        command: Sequence[str | Path],
        warden: Warden,
        env: Mapping[str, str],
        folder: Path,
        withheld: Collection[str] = (),
    ) -> None:
        """`withheld` names the variables that it must not inherit."""
        tree.require_visible()
        reading, writing = os.pipe()
        report = os.fdopen(reading, "rb")
        try:
            line = [sys.executable, "-I", "-S", _KEEPER, str(writing), *command]
            keeper, output = _spawn(line, warden, env, withheld, cwd=folder, pass_fds=[writing])
        except OSError:
            report.close()
            raise
        finally:
            os.close(writing)
        if (pid := int(report.readline() or -errno.ECHILD)) < 0:
            report.close()
            keeper.wait()
            raise OSError(-pid, os.strerror(-pid), str(command[0]))
        warden.watch(pid)
        self.status: int | None = None
        """Once it has exited: its status, or minus the number of the signal."""

        def note_exit() -> None:
            with report:
                self.status = int(report.readline() or -signal.SIGKILL)
            keeper.wait()

        def kin() -> list[int]:
            return children_of(keeper.pid) if keeper.returncode is None else []

        super().__init__(pid, output, warden, lambda: self.status is None, kin)
        threading.Thread(target=note_exit, daemon=True).start()


def _spawn(
    command: Sequence[str | Path],
    warden: Warden,
    env: Mapping[str, str] | None,
    withheld: Collection[str] = (),
    **options: Any,
) -> tuple["subprocess.Popen[bytes]", Output]:
    output = Output()
    inherited = {name: value for name, value in os.environ.items() if name not in (*_NEVER_INHERITED, *withheld)}
    try:
        return subprocess.Popen(
            command,
            env={**inherited, **(env or {}), **warden.mark},
            stdin=subprocess.DEVNULL,
            stdout=output.writing,
            stderr=output.writing,
            start_new_session=True,
            **options,
        ), output
    finally:
        os.close(output.writing)
