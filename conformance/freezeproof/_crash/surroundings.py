"""All that one run of a program can reach: its stores, its services, and the listeners in front of them."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from freezeproof._crash.database import Database
from freezeproof._crash.file import Program
from freezeproof._crash.placeholders import fill
from freezeproof._crash.requests import operation_of
from freezeproof._crash.services import Witness
from freezeproof._errors import UsageError
from freezeproof_faults._boundaries.boundary import Boundary
from freezeproof_faults._boundaries.traps import Fate, Traps
from freezeproof_faults._http.interception import Outcome, intercept, serve
from freezeproof_faults._network.listener import Listener
from freezeproof_faults._network.ports import LOOPBACK, Port
from freezeproof_faults._network.toxiproxy import Toxiproxy
from freezeproof_faults._stores import Stores
from freezeproof_faults._workspace import Workspace
from freezeproof_faults.errors import Blocked
from freezeproof_faults.history import History
from freezeproof_faults.messages import Exchange, HttpRequest
from freezeproof_faults.postgres._audit import Audit
from freezeproof_faults.postgres.relay import Relay
from freezeproof_faults.processes.child import Kept
from freezeproof_faults.waiting import wait_until

PROGRAM, HELPER = "program", "helper"
# Left over in the user's shell, these could point the program at a real database.
_WITHHELD = re.compile(r"PG[A-Z]+|POSTGRES_\w+|\w*DATABASE_UR[IL]")


@dataclass(frozen=True)
class _Side:
    """The addresses that the program is given, or those of its client and other helpers, which are never harmed."""

    values: dict[str, str]
    listeners: list[Listener]


class _Traps(Traps):
    def pass_commit(self, boundary: Boundary, tables: Sequence[str]) -> Fate:
        """The observer records those that are work. Heartbeats would bury them."""
        fate = self.pass_through(boundary)
        return fate if isinstance(fate, Fate) else Fate.GO


class Surroundings:
    def __init__(self, program: Program, stores: Stores, workspace: Workspace, resources: ExitStack) -> None:
        self.program, self.stores, self._workspace, self._resources = program, stores, workspace, resources
        workspace.note_secrets(program.file.env)
        self._temporary = workspace.warden.temporary_folder()
        resources.callback(shutil.rmtree, self._temporary, ignore_errors=True)
        self.history = History()
        self.traps, self.helpers_traps = _Traps(self.history), Traps(self.history)
        self.witnesses = {name: Witness(name, service) for name, service in program.file.services.items()}
        self.audit: Audit | None = None
        self.database: Database | None = None
        if stores.postgres:
            self.audit = Audit(stores.postgres, stores.database)
            resources.callback(self.audit.close)
            self.database = Database(stores.postgres.url(stores.database))
            resources.callback(self.database.close)
        self._sides = {
            PROGRAM: self._side(PROGRAM, self.traps, workspace.toxiproxy),
            HELPER: self._side(HELPER, self.helpers_traps, None),
        }
        self.port = self.new_port()

    def new_port(self) -> Port:
        port = Port()
        self._resources.callback(port.close)
        return port

    def start(self, key: str, command: Sequence[str], side: str = HELPER, port: Port | None = None) -> Kept:
        values = {**self._sides[side].values, "port": str((port or self.port).number)}
        direct = ",".join(filter(None, [os.environ.get("no_proxy"), LOOPBACK, "localhost"]))
        env = {"no_proxy": direct, "NO_PROXY": direct, "PYTHONUNBUFFERED": "1", "TMPDIR": str(self._temporary)}
        env |= fill(self.program.file.env, values)
        withheld = [name for name in os.environ if _WITHHELD.fullmatch(name)]
        try:
            child = Kept(fill(command, values), self._workspace.warden, env, self.program.folder, withheld)
        except OSError as error:
            raise UsageError(f"{self.program.path}: {key}: {command[0]} cannot be run: {error.strerror}") from None
        self._resources.callback(child.kill)
        return child

    def run(self, key: str, command: Sequence[str], seconds: float, port: Port | None = None) -> str | None:
        """Run a helper to its end. If it fails, returns how, with its output."""
        child = self.start(key, command, port=port)
        ended = wait_until(lambda: not child.alive, seconds)
        child.kill()
        if ended and child.status == 0:
            return None
        how = f"exited with status {child.status}" if ended else f"did not end in {seconds:g} s"
        return f"{how}. Its output ends:\n{child.output.tail() or '(nothing)'}"

    def await_silence(self) -> None:
        """A kill counts once nothing of the dead program is on its way to a service or to the database."""
        if not wait_until(lambda: not any(each.busy for each in self._sides[PROGRAM].listeners), 30):
            raise Blocked("the program still has connections after the kill, so something else must be running it")

    def unseen_commits(self) -> list[str]:
        return sorted({table for each in self.audit.unoffered() for table in each.tables}) if self.audit else []

    def require_sound(self) -> None:
        self._workspace.require_sound()
        for error in (error for side in self._sides.values() for each in side.listeners for error in each.errors):
            raise error
        for trouble in (each.trouble for each in self.witnesses.values() if each.trouble):
            raise Blocked(trouble)
        others = "SELECT datname FROM pg_database WHERE datname !~ '^(postgres|template[01]|db_[0-9a-f]{32})$'"
        if self.stores.postgres and (made := self.stores.postgres.query(others)):
            raise Blocked(
                f"the program made another database, {made[0][0]}, which is neither copied for each run nor audited. "
                "Have it keep everything in {postgres}"
            )

    def _side(self, name: str, traps: Traps, toxiproxy: Toxiproxy | None) -> _Side:
        side, stores = _Side({"data_dir": str(self.stores.folder)}, []), self.stores

        def address_of(listener: Listener) -> str:
            self._resources.callback(listener.close)
            side.listeners.append(listener)
            return listener.port.address

        for witness in self.witnesses.values():
            serving = partial(serve, self.history, partial(_route, name, traps, witness))
            address = address_of(Listener(serving, LOOPBACK, toxiproxy, refusable=False))
            side.values[f"services.{witness.name}"] = f"http://{address}"
        if stores.postgres:
            relay = Relay(stores.postgres.port, traps, name, lambda *_: name, audit=self.audit)
            address = address_of(Listener(relay, LOOPBACK, toxiproxy, refusable=False))
            side.values["postgres"] = stores.postgres.url(stores.database, address)
        return side


def _route(side: str, traps: Traps, witness: Witness, request: HttpRequest) -> Outcome:
    exchange = Exchange(side, side, witness.name, operation_of(request), request)
    return intercept(traps, exchange, partial(witness.answer, request))


@contextmanager
def surrounded(program: Program, stores: Stores, workspace: Workspace) -> Iterator[Surroundings]:
    resources = ExitStack()
    try:
        yield Surroundings(program, stores, workspace, resources)
    finally:
        with suppress(Blocked):  # A service has died; the warden takes what is left.
            resources.close()
