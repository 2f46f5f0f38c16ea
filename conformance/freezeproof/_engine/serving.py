"""The reference and the world, running for a person to try. There are no faults, and no test controls."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime

from freezeproof._backend.link import Link
from freezeproof._backend.node import Node
from freezeproof._checks.pack import Pack
from freezeproof._engine.backend_file import Backend
from freezeproof._engine.jobs import open_workspace
from freezeproof._engine.versions import asking_for
from freezeproof._errors import UsageError
from freezeproof._evidence.runs import Grade
from freezeproof_contracts.config import Config, Limits
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import Role
from freezeproof_faults._boundaries.traps import Traps
from freezeproof_faults._network.ports import Port
from freezeproof_faults._stores import Stores
from freezeproof_faults.history import History
from freezeproof_faults.waiting import wait_until

_VISITOR = Identity("demo", "visitor", frozenset({Role.ADMIN, Role.APPROVER, Role.REVIEWER}))


def serve(packs: Sequence[Pack], version: str | None, port: int, announce: Callable[[str, str, str], None]) -> None:
    """Until interrupted. `announce` gets the reference's URL, the world's, and a token."""
    reference = Backend.reference(Grade.QUICK)
    spec = reference.spec(tuple(contract.name for pack in packs for contract in pack.contracts))
    spec = replace(spec, program=reference.program("freezeproof_reference._explorer:create_app"))
    asked = asking_for(reference.asked_for(version).asks(packs) if version else {})
    traps = Traps(History())
    link = Link(traps, (service for pack in packs for service in pack.services), lambda: datetime.now(UTC))
    try:
        address = Port(number=port)
    except OSError as error:
        raise UsageError(f"port {port} cannot be used: {error.strerror}; choose another with --port") from None
    with open_workspace(Grade.QUICK, postgres=False) as workspace, ExitStack() as resources:
        node = Node("reference", spec, Stores.empty(workspace.warden, None), workspace, link, traps, address)
        resources.callback(node.close)
        config = Config(instance_id=node.name, identity_key=workspace.identity_key, limits=Limits(retry_seconds=1))
        node.launch(config.model_copy(update=asked), peers=False, cold=True)
        if (
            wait_until(lambda: address.accepts() or node.died_by_itself, spec.program.startup_seconds)
            and address.accepts()
        ):
            announce(
                f"http://{address.address}",
                f"http://{node.listeners[''].port.address}",
                _VISITOR.token(workspace.identity_key),
            )
            while not node.died_by_itself:
                time.sleep(1)
                link.ledger.clear()  # Nobody reads these here, and they would grow for ever.
                traps.history.events.clear()
        raise UsageError(str(node.unresponsive("is not running")))
