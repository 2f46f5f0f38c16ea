"""A backend and the world, running for a person to try. There are no faults, and no test controls."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime

from freezeproof._backend.link import Link
from freezeproof._backend.node import Node
from freezeproof._checks.pack import Pack
from freezeproof._checks.subject import Subject
from freezeproof._engine.backend_file import Backend
from freezeproof._engine.building import build
from freezeproof._engine.catalogue import Choice
from freezeproof._engine.execution import probe
from freezeproof._engine.jobs import open_workspace
from freezeproof._engine.plan import Wish, make_plan
from freezeproof._engine.versions import asking_for
from freezeproof._errors import UsageError
from freezeproof._evidence.runs import Grade
from freezeproof_contracts.config import Config, Limits
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import Role
from freezeproof_faults._boundaries.traps import Traps
from freezeproof_faults._network.ports import LOOPBACK, Port
from freezeproof_faults._stores import Stores
from freezeproof_faults._workspace import Workspace
from freezeproof_faults.history import History
from freezeproof_faults.waiting import wait_until

_VISITOR = Identity("demo", "visitor", frozenset({Role.ADMIN, Role.APPROVER, Role.REVIEWER}))


def serve(
    backend: Backend | None,
    packs: Sequence[Pack],
    version: str | None,
    port: int,
    announce: Callable[[dict[str, str], str], None],
) -> None:
    """Until interrupted. With no backend, the reference. `announce` gets each address by name, and a token."""
    modules = tuple(contract.name for pack in packs for contract in pack.contracts)
    reference = Backend.reference(Grade.QUICK)
    explorer = replace(reference.spec(modules), program=reference.program("freezeproof_reference._explorer:create_app"))
    specs, asked = {"backend": explorer}, reference.asked_for(version).asks(packs) if version else {}
    traps = Traps(History())
    link = Link(traps, (service for pack in packs for service in pack.services), lambda: datetime.now(UTC))
    try:
        address = Port(number=port)
    except OSError as error:
        raise UsageError(f"port {port} cannot be used: {error.strerror}; choose another with --port") from None
    with ExitStack() as resources:
        on_postgres = bool(backend and backend.file.store == "postgres")
        workspace = resources.enter_context(open_workspace(Grade.QUICK, postgres=on_postgres))
        if backend:
            subject = _examined(backend.asked_for(version), packs, workspace)
            asked = dict(subject.versions)
            specs = {"backend": replace(subject.spec, modules=subject.claimed)}
            specs |= {"borrowed": replace(explorer, modules=subject.borrowed.modules)} if subject.borrowed else {}
        config = Config(instance_id="backend", identity_key=workspace.identity_key, limits=Limits(retry_seconds=1))
        nodes: list[Node] = []
        for name, spec in specs.items():
            stores = Stores.empty(workspace.warden, workspace.postgres if spec.on_postgres else None)
            nodes.append(node := Node(name, spec, stores, workspace, link, traps, None if nodes else address))
            resources.callback(node.close)
            link.owners |= dict.fromkeys(spec.modules or (), node.sender)
            node.launch(config.model_copy(update=asking_for(asked)), peers=bool(backend), cold=True)
        if all(map(_listens, nodes)):
            announce(_addresses(nodes, has_docs=not backend), _VISITOR.token(workspace.identity_key))
            while not any(node.died_by_itself for node in nodes):
                time.sleep(1)
                link.ledger.clear()  # Nobody reads these here, and they would grow for ever.
                traps.history.events.clear()
        raise UsageError(str(next((e for e in nodes if not e.port.accepts()), nodes[0]).unresponsive("is not running")))


def _examined(backend: Backend, packs: Sequence[Pack], workspace: Workspace) -> Subject:
    """It is started once with its test controls, to learn its modules and its version."""
    wish = Wish(backend, Choice(tuple(pack.name for pack in packs if not pack.by_default)), Grade.QUICK, 1)
    build(backend, wish.pack_names)
    plan = make_plan(wish, probe(workspace, wish.spec, wish.pack_names))
    if plan.halted:
        raise UsageError(plan.halted)
    return replace(plan.subject, spec=replace(plan.subject.spec, time_zone=None))


def _listens(node: Node) -> bool:
    wait_until(
        lambda: node.port.accepts() or not (node.spec.program.kill or node.children[-1].alive),
        node.spec.program.startup_seconds,
    )
    return node.port.accepts()


def _addresses(nodes: Sequence[Node], *, has_docs: bool) -> dict[str, str]:
    """With a backend of the user's, the world's address also leads to every module, whoever serves it."""
    first, world = nodes[0], f"http://{nodes[0].listeners[''].port.address}"
    own = f"http://{first.port.address}"
    if has_docs:
        found = {"url": own, "docs": f"{own}/docs", "world": world}
    else:
        found = {"url": world, "backend": own, "everything": world}
    if postgres := first.stores.postgres:
        found["database"] = postgres.url(first.stores.database, f"{LOOPBACK}:{postgres.port}")
    return {**found, "files": str(first.stores.folder)}
