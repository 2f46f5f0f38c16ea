"""`run --pause`: where everything is, while a failed check stands still."""

import shlex
import sys

from freezeproof._backend.deployment import BACKEND, Deployment
from freezeproof._cli.terminal import say, text
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import Role
from freezeproof_faults._network.ports import LOOPBACK


def pause(deployment: Deployment, tenant: str, violation: str) -> None:
    say(text("PAUSED", "bold red"), violation)
    for node in deployment.nodes.values():
        up = node.running and not node.died_by_itself
        processes = " ".join(map(str, node.children[-1].processes()))
        _line(node.name, f"http://{node.port.address} (process {processes})" if up else "not running")
    backend = deployment.nodes[BACKEND]
    _line("files", str(backend.stores.folder))
    if postgres := backend.stores.postgres:
        _line("database", f"psql {shlex.quote(postgres.url(backend.stores.database, f'{LOOPBACK}:{postgres.port}'))}")
    _line("world", f"http://{backend.listeners[''].port.address}")
    _line("token", Identity(tenant, "debugger", frozenset(Role)).token(deployment.config.identity_key))
    for hold in deployment.traps.holds:
        _line("held", str(hold.sprung[0]))
    say(f"The token is for {tenant}, with every role. Press Enter to end the run.")
    sys.stdin.readline()


def _line(name: str, value: str) -> None:
    say(text(f"  {name + ':':<10}", "dim"), value)
