"""Makes a boundary of each side of every commit that changed rows, with no change to the backend.

Before a transaction ends, the relay asks the server, inside that transaction, whether it wrote and to which tables.
The client gets the answers that it would get on a direct connection. What cannot be held, such as a commit inside a
procedure, passes through unchanged, and the audit reports it.
"""

import socket
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from freezeproof_faults._boundaries.boundary import Abort, Boundary, Commit, Phase, Query
from freezeproof_faults._boundaries.traps import Fate, Traps
from freezeproof_faults._network.listener import Listener
from freezeproof_faults._network.ports import LOOPBACK
from freezeproof_faults.postgres._audit import Audit
from freezeproof_faults.postgres._probe import QueryFailed
from freezeproof_faults.postgres._session import Session
from freezeproof_faults.postgres._transactions import Prepared
from freezeproof_faults.postgres._wire import Request, Wire
from freezeproof_faults.postgres.framing import BadFrame, Message

__all__ = ["OwnerOf", "QueryFailed", "Relay"]

_ENCRYPTION_REQUESTS = ((80877103).to_bytes(4), (80877104).to_bytes(4))
OwnerOf = Callable[[str, list[str]], str]
"""From a connection's application name and the tables written, with no schema or quotes, to whose commit it is."""
_prepared: defaultdict[int, Prepared] = defaultdict(dict)
"""By the cluster's port, since one process may commit what another prepared."""


class Relay:
    def __init__(self, port: int, traps: Traps, process: str, owner_of: OwnerOf, *, audit: Audit | None = None) -> None:
        self.port, self.traps, self.process, self.owner_of, self.audit = port, traps, process, owner_of, audit

    def __call__(self, listener: Listener, client: socket.socket) -> None:
        with socket.create_connection((LOOPBACK, self.port)) as server:
            server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            wire = Wire(client, server)
            try:
                while (message := wire.next_from_client(startup=True)).body in _ENCRYPTION_REQUESTS:
                    client.sendall(b"N")
                wire.send(Request(message))
                Session(wire, _Watcher(self, listener, client, wire)).run()
            except BadFrame as error:
                fields = ["SFATAL", "VFATAL", "C08P01", f"MFreezeproof's relay: {error}", "", ""]
                client.sendall(Message(b"E", "\0".join(fields).encode()).encode())


@dataclass
class _Watcher:
    relay: Relay
    listener: Listener
    client: socket.socket
    wire: Wire
    owner: str = ""

    @property
    def prepared(self) -> Prepared:
        return _prepared[self.relay.port]

    @property
    def watches_statements(self) -> bool:
        return self.relay.traps.watches_statements

    def announce(self, query: Query) -> None:
        boundary = Boundary("before", self._owner_of([]), self.relay.process, query=query)
        if self.relay.traps.pass_through(boundary) is not Fate.GO:
            raise ConnectionAbortedError

    def offer(self, transaction_id: int) -> None:
        if self.relay.audit:
            self.relay.audit.offer(transaction_id)

    def retract(self, commit: Commit) -> None:
        self.relay.traps.retract(commit)

    def lose_sight(self) -> None:
        if self.relay.audit:
            self.relay.audit.lose_sight()

    def aborted(self, how: Abort) -> None:
        self.relay.traps.history.cut(self.owner, f"before commit {self.owner}, by a {how} abort", "relay")

    def cross(self, phase: Phase, commit: Commit) -> Abort | None:
        relay = self.relay
        if phase == "before":  # The commit itself undoes a SET LOCAL.
            self.owner = self._owner_of(list(commit.tables))
        boundary = Boundary(phase, self.owner, relay.process, commit=commit)
        fate = relay.traps.pass_commit(boundary, commit.tables)
        if fate is Fate.CUT and commit.ask and (abort := relay.traps.abort_at(boundary)):
            return abort
        if fate is Fate.CUT and self.listener.cut(self.client, b"".join(self.wire.for_client) or b"N"):
            relay.traps.history.cut(boundary.owner, boundary, self.listener.driver)
        if fate is not Fate.GO:
            raise ConnectionAbortedError
        return None

    def _owner_of(self, tables: list[str]) -> str:
        return self.relay.owner_of(self.wire.settings.get(b"application_name", b"").decode(errors="replace"), tables)
