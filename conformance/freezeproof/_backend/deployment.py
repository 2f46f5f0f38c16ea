"""One stage's machinery: fresh processes, fresh stores and a fresh world, and the ways to kill and restart them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from freezeproof._backend.link import Link
from freezeproof._backend.node import Ending, Node, ProcessSpec
from freezeproof._backend.witness import Witness
from freezeproof_contracts.catalogue import CONTRACTS
from freezeproof_contracts.config import Config
from freezeproof_contracts.requirements import FaultKind
from freezeproof_faults._boundaries.traps import Traps
from freezeproof_faults._http.sender import Sender
from freezeproof_faults._network.listener import Listener
from freezeproof_faults._network.ports import LOOPBACK
from freezeproof_faults._stores import Stores
from freezeproof_faults._workspace import Workspace
from freezeproof_faults.boundaries import Boundary
from freezeproof_faults.errors import Blocked, Unresponsive
from freezeproof_faults.history import History
from freezeproof_faults.postgres.cluster import Cluster, running_cluster
from freezeproof_faults.processes.launcher import Program
from freezeproof_faults.service import Service

BACKEND, BORROWED, REPLICA = "backend", "borrowed", "replica"


class Deployment:
    def __init__(
        self, workspace: Workspace, services: Iterable[type[Service]], config: Config, history: History
    ) -> None:
        self.workspace, self.config, self.history = workspace, config, history
        self.traps = Traps(history)
        self.link = Link(self.traps, services, self.now)
        self.nodes: dict[str, Node] = {}
        self.peers = True
        """False: a backend that serves every module gets no peers URL, so its ports stay in process."""
        self.cold_restarts = False
        self.notes: list[str] = []
        """What a reviewer should know of how the kills went."""
        self.witness = Witness()
        self.cluster: Cluster | None = None
        self._services = tuple(services)
        self._entrance: tuple[Listener, Sender] | None = None
        self._resources = ExitStack()
        self._builds: list[str] = []
        """Those that have been stopped for another."""
        self._upgrading = False

    def now(self) -> datetime:
        return datetime.now(UTC) + timedelta(seconds=self.config.clock_offset_seconds)

    def open(self, specs: Mapping[str, ProcessSpec], *, own_cluster: bool = False) -> None:
        if own_cluster:
            self.cluster = self._resources.enter_context(running_cluster(self.workspace.warden))
        for name, spec in specs.items():
            self._add(name, spec, self._fresh_stores(name, spec))
        self._start(self.nodes.values())

    def unseen_commits(self) -> list[str]:
        """End the backend, and name the tables or files of each commit that was never offered as a boundary."""
        self.link.forget_waiting_calls()
        with suppress(Blocked):
            for node in self.nodes.values():
                node.kill()
        self.witness.end(killed=True)
        self.witness.close_audit()
        self.notes += self.witness.notes
        return self.witness.unseen

    def close(self) -> None:
        self.link.forget_waiting_calls()
        with suppress(Blocked):  # A service has died; the warden takes what is left.
            self._resources.close()

    def node_of(self, module: str) -> Node | None:
        return next((node for node in self.nodes.values() if module in node.description.modules), None)

    def in_plain_sight(self, boundary: Boundary) -> bool:
        """Whether all that can run at this boundary is known to keep nothing except by commits that are seen."""
        nodes = [self.nodes.get(boundary.process), self.node_of(boundary.owner) or self.nodes.get(boundary.process)]
        idle = all(node.description.workers_pausable for node in self.nodes.values())
        no_packs = self.link.owners.keys() <= {each.name for each in CONTRACTS}
        return idle and no_packs and all(node and node.spec.in_plain_sight for node in nodes)

    @property
    def entrance(self) -> Sender:
        """Reaches any owner through the link, so that the check's own call has boundaries and can be cut."""
        if self._entrance is None:
            listener = Listener(self.link.serving("check"), LOOPBACK, self.workspace.toxiproxy, refusable=False)
            self._resources.callback(listener.close)
            self._entrance = listener, Sender(listener.port.host, listener.port.number)
            self._resources.callback(self._entrance[1].close)
        return self._entrance[1]

    def kill(self, where: str, *, spare_children: bool = False) -> None:
        """Every process dies, borrowed ones too, so a window is the same however the modules are spread."""
        self.require_alive()
        if len(self.nodes) > 1 and not spare_children:
            for node in self.nodes.values():
                node.freeze()
        endings = [node.kill(spare_children=spare_children) for node in self.nodes.values()]
        self.link.forget_waiting_calls()
        for hold in self.traps.holds:
            hold.abandon()
        for node in self.nodes.values():
            node.await_silence()
        self.witness.end(killed=True)
        by_command = any(each.by_command for each in endings)
        self.history.record("process", BACKEND, f"{'its own `kill` command' if by_command else 'SIGKILL'} {where}")
        for ending in endings:
            self._report(ending)

    def _report(self, ending: Ending) -> None:
        notes = []
        if ending.by_command:
            notes.append("The harness could not see the server, so the backend's own `kill` command ended it.")
        if ending.left:
            notes.append(f"These processes lived through the kill: {', '.join(ending.left)}.")
        if ending.complaint:
            first_line = ending.complaint.partition(". ")[0]
            self.history.record("note", BACKEND, first_line, output=ending.complaint)
            if ending.by_command:
                notes.append(f"The server ended, although {ending.complaint}")
            else:
                notes.append(f"SIGKILL had ended the server, and then {first_line}. Each history has its output.")
        self.notes += notes

    def restart(self, killed_at: str) -> None:
        """The kill is recorded here, once the boot id has changed."""
        self._stand_in_for_pausing()
        self._start(self.nodes.values(), cold=self.cold_restarts)
        self.history.fault(FaultKind.KILL, BACKEND, killed_at)
        if self._upgrading:
            self._note_upgrade()

    def upgrade(self, program: Program) -> None:
        """If it is killed while it starts, the upgrade is recorded at the restart."""
        self._upgrading = True
        self._change_build(program)
        self._note_upgrade()

    def roll_back(self, program: Program) -> None:
        self._change_build(program)
        old, build = self._builds[0], self.nodes[BACKEND].description.build
        if build != old:
            raise Blocked(f"`back` under [upgrade] describes itself as the build {build}, and `from` as {old}")
        self.history.fault(FaultKind.UPGRADE, BACKEND, f"back from {self._builds[-1]} to {build}")

    def _change_build(self, program: Program) -> None:
        node = self.nodes[BACKEND]
        self._builds.append(node.description.build)
        self._stop([node])
        node.spec = replace(node.spec, program=program)
        self._start([node])

    def _note_upgrade(self) -> None:
        old, new, self._upgrading = self._builds[-1], self.nodes[BACKEND].description.build, False
        if new == old:
            raise Blocked(f"`from` and `to` under [upgrade] both describe themselves as the build {old}")
        self.history.fault(FaultKind.UPGRADE, BACKEND, f"from {old} to {new}")

    def reconfigure(self, config: Config) -> bool:
        """False if the backend exits instead. It must then start as it did before, which shows that this was why."""
        node, before = self.nodes[BACKEND], self.config
        self._stop([node])
        self.config = config
        try:
            self._start([node])
        except Unresponsive:
            if not node.died_by_itself:
                raise
            self.history.record("process", BACKEND, "exited at start-up", output=node.output_tail())
            node.kill()
            node.await_silence()
            self.config = before
            self._start([node])
            return False
        return True

    def restore(self) -> None:
        """Copy the idle stores, destroy the originals, and open the copies."""
        self._replace_stores(lambda node: node.stores.copy(self.workspace.warden))

    def empty_stores(self) -> None:
        self._replace_stores(lambda node: self._fresh_stores(node.name, node.spec))

    def _replace_stores(self, replacement: Callable[[Node], Stores]) -> None:
        nodes = list(self.nodes.values())
        self._stop(nodes)
        self.witness.close_audit()
        for node in nodes:
            original, node.stores = node.stores, replacement(node)
            original.discard()
        self._start(nodes)

    def crash_store(self) -> None:
        assert self.cluster
        self.cluster.crash_and_recover()
        self.history.fault(FaultKind.KILL, "PostgreSQL", "PostgreSQL, stopped without a shutdown")

    def add_replica(self) -> None:
        first = self.nodes[BACKEND]
        self._start([self._add(REPLICA, first.spec, first.stores, owns_stores=False)])

    @contextmanager
    def refusing(self, service: str) -> Iterator[None]:
        listeners = [node.listeners[service] for node in self.nodes.values()]
        with ExitStack() as closed:
            for listener in listeners:
                closed.enter_context(listener.refusing())
            calls = sum(each.party == service for each in self.link.ledger)
            yield
            if calls != sum(each.party == service for each in self.link.ledger):
                raise Blocked(f"the backend reached {service} by `world_url`; it must use `services` in its config")
            self.history.fault(FaultKind.WIRE, service, f"connections to {service} refused", listeners[0].driver)

    def record_output(self) -> None:
        """Put in the history what each process has lately printed, and what it did before its last restart."""
        for node in self.nodes.values():
            lives = zip(node.children[::-1], ("its output so far", "its output before the restart"), strict=False)
            for child, words in reversed(list(lives)):
                if node.name != BORROWED and (output := child.output.tail()):
                    self.history.record("note", node.name, words, output=output)

    def require_alive(self) -> None:
        for node in self.nodes.values():
            if node.died_by_itself:
                raise node.unresponsive("died by itself")

    def require_sound(self) -> None:
        """Whatever was seen, it is no verdict if the harness's own side failed."""
        self.workspace.require_sound()
        if (lent := self.nodes.get(BORROWED)) and lent.died_by_itself:
            raise lent.unresponsive("died by itself")
        listeners = [listener for node in self.nodes.values() for listener in node.all_listeners]
        for listener in [*listeners, *(self._entrance[:1] if self._entrance else ())]:
            if listener.errors:
                raise listener.errors[0]

    def _add(self, name: str, spec: ProcessSpec, stores: Stores, *, owns_stores: bool = True) -> Node:
        node = self.nodes[name] = Node(name, spec, stores, self.workspace, self.link, self.traps)
        if name == BACKEND:
            self.witness = Witness(spec.not_stores)
        if name != BORROWED:
            self.link.file_witnesses[name] = self.witness.files
        if owns_stores:
            self._resources.callback(lambda: node.stores.discard())
        self._resources.callback(node.port.close)
        for listener in node.all_listeners:
            self._resources.callback(listener.close)
        self._resources.callback(node.close)
        return node

    def _start(self, nodes: Iterable[Node], *, cold: bool = False) -> None:
        for node in nodes:
            if node.relay and node.name != BORROWED:
                node.relay.audit = self.witness.audit(node.stores)
            node.launch(self.config, peers=self.peers, cold=cold and node.name != BORROWED)
        for node in nodes:
            node.await_start()
            for module in node.description.modules:
                if node.name != REPLICA and module in (node.spec.modules or [module]):
                    self.link.owners[module] = node.sender
        if BACKEND in self.nodes:
            self.witness.begin(self.nodes[BACKEND].stores)
        self._stand_in_for_pausing()

    def _stand_in_for_pausing(self) -> None:
        unpaused = [node for node in self.nodes.values() if not node.description.workers_pausable]
        modules = {node.name: frozenset(node.description.modules) for node in unpaused}
        if BACKEND in modules:
            modules[REPLICA] = modules[BACKEND]  # It may call out before it has described itself.
        self.link.pause.tells_callers_apart = self.peers
        self.link.pause.processes = {} if self.config.workers_run else modules

    def _stop(self, nodes: Iterable[Node]) -> None:
        self.require_alive()
        self.witness.end(killed=False)
        for node in nodes:
            node.stop()
            node.await_silence()
            self.history.record("process", node.name, "stopped")
        self.link.forget_waiting_calls()

    def _fresh_stores(self, name: str, spec: ProcessSpec) -> Stores:
        workspace = self.workspace
        if self.cluster:
            return Stores.empty(workspace.warden, self.cluster.postgres if spec.on_postgres else None)
        postgres = workspace.postgres if spec.on_postgres else None
        if not spec.program.warm:
            return Stores.empty(workspace.warden, postgres)
        key = (name, spec.program, spec.modules, spec.on_postgres)
        if key not in workspace.templates:
            stores = Stores.empty(workspace.warden, postgres)
            first = Deployment(workspace, self._services, self.config, History())
            try:
                nodes = [first._add(name, spec, stores, owns_stores=False)]
                first._start(nodes)
                first._stop(nodes)
                first.witness.close_audit()
            finally:
                first.close()
            workspace.templates[key] = stores
        return workspace.templates[key].copy(workspace.warden)
