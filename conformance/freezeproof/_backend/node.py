"""One backend process on a stage, with its stores and the listeners through which it calls out."""

import os
import shutil
import signal
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import ValidationError

from freezeproof._backend.link import COMMIT_HOOK_PATH, Link
from freezeproof_contracts import control
from freezeproof_contracts.config import Config
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import Role
from freezeproof_contracts.wire import explain
from freezeproof_faults._boundaries.traps import Traps
from freezeproof_faults._http.sender import NoReply, Sender
from freezeproof_faults._network.listener import Listener
from freezeproof_faults._network.ports import LOOPBACK, Port
from freezeproof_faults._stores import Stores
from freezeproof_faults._workspace import Workspace
from freezeproof_faults.errors import Blocked, Unresponsive
from freezeproof_faults.messages import HttpRequest, excerpt
from freezeproof_faults.postgres.relay import Relay
from freezeproof_faults.processes._tree import name_of, send
from freezeproof_faults.processes.child import Child, Kept
from freezeproof_faults.processes.launcher import Program
from freezeproof_faults.waiting import wait_until

_KILL_SECONDS, _STOP_SECONDS = 60, 20


@dataclass(frozen=True)
class ProcessSpec:
    """What to run as one process."""

    program: Program
    modules: tuple[str, ...] | None = None
    on_postgres: bool = False
    env: Mapping[str, str] = field(default_factory=dict)
    advertised_host: str = LOOPBACK
    """The name by which the process reaches this machine's loopback."""
    store_may_be_cut: bool = False
    """Whether its connections to PostgreSQL pass through Toxiproxy too, which slows every statement."""
    not_stores: tuple[str, ...] = ()
    """Patterns of the files in its data folder that may change without a commit."""
    in_plain_sight: bool = False
    """Whether it is known to keep nothing except by commits that the harness sees. Only the reference is."""
    time_zone: str | None = None
    """Its `TZ`, unless `env` has one."""
    asks: Mapping[str, str] = field(default_factory=dict)
    """By pack, the version of the contracts that it is asked to speak when it is first started."""


@dataclass(frozen=True)
class Ending:
    """What was seen of a kill."""

    by_command: bool = False
    """The server still listened after SIGKILL, so it is out of sight, and only its `kill` command can have ended it."""
    left: Sequence[str] = ()
    """The names of the processes that lived on."""
    complaint: str | None = None
    """The status and output of a `kill` command that failed."""


class Node:
    def __init__(
        self,
        name: str,
        spec: ProcessSpec,
        stores: Stores,
        workspace: Workspace,
        link: Link,
        traps: Traps,
        port: Port | None = None,
    ) -> None:
        self.name, self.spec, self.stores = name, spec, stores
        self._workspace, self._history = workspace, traps.history
        workspace.note_secrets(spec.env)
        self.port = port or Port()
        self.sender = Sender(self.port.host, self.port.number)
        self.children: list[Child] = []
        self._families: list[Child] = []
        """Those of the children of which some process may still live."""
        self.running = False
        self.ending = Ending()
        self._env: dict[str, str] = {}
        self._temporary: Path | None = None
        """Its `TMPDIR`, which lasts through kills and restarts."""
        self._description: control.Description | None = None
        addresses = ["", *(name for name, service in link.services.items() if service.own_address)]
        self.listeners = {
            address: Listener(link.serving(name), LOOPBACK, workspace.toxiproxy, refusable=bool(address))
            for address in addresses
        }
        self.relay = self.database_listener = None
        if stores.postgres:
            self.relay = relay = Relay(stores.postgres.port, traps, name, self._owner_of)
            self.database_listener = Listener(
                relay, LOOPBACK, workspace.toxiproxy if spec.store_may_be_cut else None, refusable=False
            )

    @property
    def description(self) -> control.Description:
        assert self._description, "the process has not started"
        return self._description

    @property
    def all_listeners(self) -> Iterable[Listener]:
        return [*self.listeners.values(), *([self.database_listener] if self.database_listener else [])]

    def launch(self, config: Config, *, peers: bool, cold: bool) -> None:
        self._temporary = self._temporary or self._workspace.warden.temporary_folder()
        self._env = {"TMPDIR": str(self._temporary), **self._environment(config, peers)}
        child = self._workspace.launcher.start(self.spec.program, self._env, cold=cold)
        self.children.append(child)
        self._families.append(child)
        self.running = True
        if self.spec.program.kill:
            run = {"args": self.spec.program.kill, "cwd": str(self.spec.program.folder), "env": self._env}
            self._workspace.warden.watch(child.pid, run=run)

    def await_start(self) -> None:
        seconds = self.spec.program.startup_seconds
        if not wait_until(lambda: self.port.accepts() or self._start_failed(), seconds):
            raise self.unresponsive(f"did not listen on 127.0.0.1:$FREEZEPROOF_PORT within {seconds:g} s")
        if self._start_failed():
            raise self.unresponsive("exited before it listened")
        earlier, self._description = self._description, self._describe(seconds)
        if earlier and earlier.boot_id == self._description.boot_id:
            raise Blocked(f"the {self.name} process has the same boot id as before, so no kill can be counted")
        self._history.record(
            "process", self.name, f"started {self._description.build}", boot_id=self._description.boot_id
        )

    def _start_failed(self) -> bool:
        return not self.running or not (self.spec.program.kill or self.children[-1].alive)

    def _describe(self, seconds: float) -> control.Description:
        token = Identity("freezeproof", "harness", frozenset({Role.CONTROL})).token(self._workspace.identity_key)
        request = HttpRequest("GET", control.describe.path, "", {"authorization": f"Bearer {token}"}, b"")
        try:
            reply = self.sender.send(request, seconds)
            return control.Description.model_validate_json(reply.body)
        except NoReply as error:
            raise self.unresponsive(f"did not answer {request.path}: {error}") from None
        except ValidationError as error:
            answer = f"{reply.status} {excerpt(reply.body, 200)!r}"
            raise self.unresponsive(f"answered {request.path} with {answer} ({explain(error)})") from None

    @property
    def died_by_itself(self) -> bool:
        return self.running and not (self.port.accepts() if self.spec.program.kill else self.children[-1].alive)

    def unresponsive(self, what: str) -> Unresponsive:
        return Unresponsive(f"the {self.name} process {what}. Its output ends:\n{self.output_tail() or '(nothing)'}")

    def output_tail(self) -> str:
        return self.children[-1].output.tail() if self.children else ""

    def freeze(self) -> None:
        for child in self._families:
            child.freeze(self.spec.program.survivors)

    def kill(self, *, spare_children: bool = False) -> Ending:
        """SIGKILL comes first, so a gentler `kill` command can never let the backend save anything."""
        if not self.running:
            return Ending()
        self.running = False
        program = self.spec.program
        if spare_children:
            self.children[-1].kill_group()
        else:
            self.freeze()
            for child in self._families:
                child.kill(program.survivors)
        self._families = [child for child in self._families if child.processes()]
        left = [pid for child in self._families for pid in child.processes()]
        ending = Ending(by_command=bool(program.kill) and self.port.accepts(), left=sorted({*map(name_of, left)}))
        if program.kill:
            ending = replace(ending, complaint=self._run_kill_command(program.kill))
        elif not spare_children and any(child.processes(program.survivors) for child in self._families):
            raise Blocked(
                f"SIGKILL did not end {', '.join(ending.left)}. If it is another user's, give a `kill` command"
            )
        self.sender.close()
        self.ending = ending
        return ending

    def _run_kill_command(self, command: tuple[str, ...]) -> str | None:
        try:
            child = Kept(command, self._workspace.warden, self._env, self.spec.program.folder)
        except OSError as error:
            raise Blocked(f"the `kill` command failed: {error}") from error
        finished = wait_until(lambda: not child.alive, _KILL_SECONDS)
        child.kill_group()
        if finished and child.status == 0:
            return None
        output = f"Its output ends:\n{child.output.tail() or '(nothing)'}"
        if not finished:
            raise Blocked(f"the `kill` command failed: it did not end in {_KILL_SECONDS} s. {output}")
        return f"the `kill` command exited with status {child.status}. {output}"

    def stop(self) -> None:
        """Let it shut down in order, and then its survivors."""
        if not self.spec.program.kill:
            self.children[-1].send(signal.SIGTERM)
            wait_until(lambda: not self.children[-1].alive, _STOP_SECONDS)
        self.kill()
        for child in self._families:
            for pid in child.processes():
                send(pid, signal.SIGTERM)
        wait_until(lambda: not any(child.processes() for child in self._families), _STOP_SECONDS)
        self.close()

    def close(self) -> None:
        """Leave nothing, not even a survivor."""
        try:
            self.kill()
        finally:
            while self._families:
                self._families.pop().kill()
            if self._temporary:
                shutil.rmtree(self._temporary, ignore_errors=True)
                self._temporary = None

    @property
    def is_connected(self) -> bool:
        """Whether the store still has a session of this backend, which might commit."""
        return bool(self.database_listener and self.database_listener.busy)

    def await_silence(self, seconds: float = 30) -> None:
        if wait_until(lambda: not (self.port.accepts() or self.is_connected), seconds):
            return
        advice = "Something else runs it, so give a `kill` command in the backend file that ends it at once"
        if self.ending.left:
            advice = f"These were left alive, and must hold none: {', '.join(self.ending.left)}"
        raise Blocked(
            f"the {self.name} process still has connections after the kill"
            + (f", and {self.ending.complaint}" if self.ending.complaint else f". {advice}")
        )

    def _environment(self, config: Config, peers: bool) -> dict[str, str]:
        urls = {name: f"http://{self._address(listener)}" for name, listener in self.listeners.items()}
        world = urls.pop("")
        modules = None if self.spec.modules is None else list(self.spec.modules)
        own = config.model_copy(update={"instance_id": self.name, "modules": modules, "services": urls})
        endpoints = [world + path if path.startswith("/") else path for path in config.telemetry.endpoints]
        own = own.model_copy(update={"telemetry": config.telemetry.model_copy(update={"endpoints": endpoints})})
        direct = ",".join(filter(None, [os.environ.get("no_proxy"), LOOPBACK, self.spec.advertised_host]))
        env = {
            **({"TZ": self.spec.time_zone} if self.spec.time_zone else {}),
            **self.spec.env,
            "no_proxy": direct,
            "NO_PROXY": direct,
            "FREEZEPROOF_PORT": str(self.port.number),
            "FREEZEPROOF_DATA_DIR": str(self.stores.folder),
            "FREEZEPROOF_WORLD_URL": world,
            "FREEZEPROOF_CONFIG": own.model_dump_json(),
        }
        if peers:
            env["FREEZEPROOF_PEERS_URL"] = world
        if self.stores.postgres and self.database_listener:
            address = self._address(self.database_listener)
            env["FREEZEPROOF_DATABASE_URL"] = self.stores.postgres.url(self.stores.database, address)
        else:
            env["FREEZEPROOF_COMMIT_HOOK_URL"] = world + COMMIT_HOOK_PATH
        return env

    def _address(self, listener: Listener) -> str:
        return f"{self.spec.advertised_host}:{listener.port.number}"

    def _owner_of(self, application_name: str, tables: list[str]) -> str:
        modules = self.spec.modules or (self._description.modules if self._description else ())
        if len(modules) == 1:
            return modules[0]
        if application_name in modules:
            return application_name
        named = (m for m in modules for table in tables if table.startswith(m.replace("-", "_")))
        return next(named, self.name)
