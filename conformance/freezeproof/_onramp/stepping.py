"""One process of a backend, taken through a start, a kill and a restart one step at a time."""

from contextlib import ExitStack, suppress
from datetime import UTC, datetime

from freezeproof._backend.deployment import BACKEND
from freezeproof._backend.link import Link
from freezeproof._backend.node import Node
from freezeproof._engine.plan import Wish
from freezeproof._engine.versions import asking_for
from freezeproof._onramp.findings import Fatal, Finding, note, ok
from freezeproof_contracts.config import Config
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import Call, Role
from freezeproof_contracts.values import Shape
from freezeproof_faults._boundaries.traps import Traps
from freezeproof_faults._http.sender import NoReply
from freezeproof_faults._stores import Stores
from freezeproof_faults._workspace import Workspace
from freezeproof_faults.errors import Blocked
from freezeproof_faults.history import History
from freezeproof_faults.messages import HttpReply, HttpRequest
from freezeproof_faults.waiting import wait_until

CONTROLLER = Identity("freezeproof", "harness", frozenset({Role.CONTROL}))
_ELSEWHERE = "If something else runs the server or its workers, give a `kill` command in the backend file."
_SPARED = "`survivors` must not name the server or its workers."
_PORT_TAKEN = ("address already in use", "eaddrinuse")


class SteppedProcess:
    def __init__(self, wish: Wish, workspace: Workspace, resources: ExitStack) -> None:
        self.file = wish.backend.file
        self.config = Config(instance_id=BACKEND, identity_key=workspace.identity_key, testing=True, workers_run=False)
        self.config = self.config.model_copy(update=asking_for(wish.spec.asks))
        traps = Traps(History())
        link = Link(traps, (service for pack in wish.packs for service in pack.services), lambda: datetime.now(UTC))
        stores = Stores.empty(workspace.warden, workspace.postgres if wish.needs_postgres else None)
        self._node = Node(BACKEND, wish.spec, stores, workspace, link, traps)
        resources.callback(self._node.port.close)
        for listener in self._node.all_listeners:
            resources.callback(listener.close)
        resources.callback(self._end)

    def start(self) -> Finding:
        try:
            self._node.launch(self.config, peers=True, cold=False)
        except Blocked as blocked:
            remedy = (
                "`app` is `package.module:factory`, imported from the backend file's folder by `python`, which needs "
                "uvicorn and all that the app imports."
                if self.file.app
                else "The first word of `command` must be a program on PATH, or a path from the backend file's folder."
            )
            raise Fatal("start", str(blocked), remedy) from None
        self._await_port("start", f"Fix what its output shows, and keep it in the foreground. {_ELSEWHERE}")
        return ok("start", "it listens on 127.0.0.1:$FREEZEPROOF_PORT")

    def kill(self) -> Finding:
        node, seconds = self._node, self.file.reply_timeout
        try:
            ending = node.kill()
        except Blocked as blocked:
            remedy = "The first word of `kill` must be a program on PATH, or a path from the backend file's folder."
            raise Fatal("kill", f"{blocked}. The backend may still run on {node.port.address}", remedy) from None
        complaint = f", and {ending.complaint}" if ending.complaint else ""
        if not wait_until(lambda: not node.port.accepts(), seconds):
            remedy = "`kill` must end the server at once, as SIGKILL does. It gets the same variables as `command`."
            seen = f"it still listens on {node.port.address} after the kill, so you must end it yourself{complaint}"
            raise Fatal("kill", seen, _SPARED if ending.left else remedy if self.file.kill else _ELSEWHERE)
        if not wait_until(lambda: not node.is_connected, seconds):
            seen = f"a process of the backend is still connected to PostgreSQL after the kill{complaint}"
            raise Fatal("kill", seen, _SPARED if ending.left else _ELSEWHERE)
        left = f" but {', '.join(ending.left)}, which lived on" if ending.left else ""
        if ending.by_command:
            seen = f"the server is out of the harness's sight, so only its own `kill` command ends it{complaint}"
            return note("kill", seen, "Make sure that the command gives it no time to save anything.")
        seen = f"SIGKILL ended every process that it started{left}{complaint}"
        return note("kill", seen) if left or complaint else ok("kill", seen)

    def restart(self) -> None:
        self._node.launch(self.config, peers=True, cold=False)
        self._await_port(
            "restart",
            "It must start on the stores that a killed process left: create tables only if they are absent, and "
            "trust no lock file or pid file.",
        )

    def send(self, topic: str, call: Call[Shape], token: str | None) -> HttpReply:
        operation = call.operation
        headers = {"authorization": f"Bearer {token}"} if token else {}
        body = call.request.model_dump_json().encode() if operation.writes else b""
        request = HttpRequest(
            operation.method, operation.path, "", {"content-type": "application/json", **headers}, body
        )
        try:
            return self._node.sender.send(request, self.file.reply_timeout)
        except NoReply as error:
            remedy = (
                "Listen only once you can answer, and answer in plain HTTP/1.1. If it is slow, raise `reply_timeout`."
            )
            raise Fatal(topic, self._with_output(f"{operation.path}: {error}"), remedy) from None

    def _await_port(self, topic: str, remedy_for_exit: str) -> None:
        node, seconds = self._node, self.file.startup_timeout

        def exited() -> bool:
            return not self.file.kill and not node.children[-1].alive

        wait_until(lambda: node.port.accepts() or exited(), seconds)
        if node.port.accepts() and not exited():
            return
        seen = self._with_output("it exited before it listened" if exited() else f"it did not listen in {seconds:g} s")
        if any(words in seen.lower() for words in _PORT_TAKEN):
            raise Fatal(topic, seen, "Set SO_REUSEADDR before binding: the harness keeps the port reserved.")
        remedy = "Listen on 127.0.0.1, at the port in FREEZEPROOF_PORT. If it is only slow, raise `startup_timeout`."
        raise Fatal(topic, seen, remedy_for_exit if exited() else remedy)

    def _with_output(self, seen: str) -> str:
        output = self._node.output_tail()
        return f"{seen}. Its output ends:\n{output}" if output else seen

    def _end(self) -> None:
        with suppress(Blocked):
            self._node.close()
