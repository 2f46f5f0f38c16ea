"""Makes a boundary of each side of every commit that changed rows, with no change to the backend.

Each connection is relayed in lock step: a statement's answer is read before the next is sent, so that even under
pipelining the relay knows, when a commit comes, whether rows have changed. A commit is a COMMIT statement, prepared
or not; the Sync that ends an implicit transaction; or a simple query that writes outside a transaction.
A write made inside a function or a procedure reports no rows, and is not seen.
"""

import select
import socket
from collections.abc import Callable

from freezeproof_faults._boundaries.boundary import Boundary, Phase
from freezeproof_faults._boundaries.traps import Fate, Traps
from freezeproof_faults._network.listener import Listener
from freezeproof_faults._network.ports import LOOPBACK
from freezeproof_faults.postgres.framing import MAX_MESSAGE_BYTES, BadFrame, Framer, Message
from freezeproof_faults.postgres.statements import Sql, changed_rows, read_sql

_ENCRYPTION_REQUESTS = ((80877103).to_bytes(4), (80877104).to_bytes(4))
_READY = b"Z"
_EXECUTED = b"CEIs"  # CommandComplete, ErrorResponse, EmptyQueryResponse, PortalSuspended
_FLUSH = Message(b"H")
OwnerOf = Callable[[str, list[str]], str]
"""From a connection's application name and the tables written, to the owner whose commit it is."""


class Relay:
    def __init__(self, port: int, traps: Traps, process: str, owner_of: OwnerOf) -> None:
        self.port, self.traps, self.process, self.owner_of = port, traps, process, owner_of

    def __call__(self, listener: Listener, client: socket.socket) -> None:
        with socket.create_connection((LOOPBACK, self.port)) as server:
            server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            try:
                _Session(self, listener, client, server).run()
            except BadFrame as error:
                fields = ["SFATAL", "VFATAL", "C08P01", f"MFreezeproof's relay: {error}", "", ""]
                listener.send(client, Message(b"E", "\0".join(fields).encode()).encode())


class _Session:
    def __init__(self, relay: Relay, listener: Listener, client: socket.socket, server: socket.socket) -> None:
        self._relay, self._listener, self._client, self._server = relay, listener, client, server
        self._from_client, self._from_server = Framer(), Framer()
        self._to_server, self._to_client = bytearray(), bytearray()
        self._poll = select.poll()
        for each in (client, server):
            self._poll.register(each, select.POLLIN)
        self._application = ""
        self._statements: dict[str, Sql] = {}
        self._portals: dict[str, Sql] = {}
        self._in_block = False
        self._skipping_to_sync = False
        self._changed = False
        self._tables: set[str] = set()
        self._last_tag = ""

    def run(self) -> None:
        self._start_up()
        while True:
            if len(self._to_server) > 2 * MAX_MESSAGE_BYTES:
                raise BadFrame("too much was sent without waiting for an answer")
            message = self._next_from_client()
            match message.kind:
                case b"P":
                    name, text = message.strings(2)
                    self._statements[name] = read_sql(text)
                    self._to_server += message.encode()
                case b"B":
                    portal, statement = message.strings(2)
                    self._portals[portal] = self._statements.get(statement, Sql())
                    self._to_server += message.encode()
                case b"E":
                    self._execute(message)
                case b"S":
                    self._sync(message)
                case b"Q":
                    self._query(message)
                case b"H" | b"X" | b"p" | b"F":  # Flush, Terminate, a password, a function call
                    self._to_server += message.encode()
                    self._flush_server()
                    self._flush_client()
                case _:
                    self._to_server += message.encode()

    def _start_up(self) -> None:
        while (message := self._next_from_client(startup=True)).body in _ENCRYPTION_REQUESTS:
            self._listener.send(self._client, b"N")
        parameters = Message(b"", message.body[4:]).strings(64)
        self._application = dict(zip(parameters[::2], parameters[1::2], strict=True)).get("application_name", "")
        self._server.sendall(message.encode())

    def _execute(self, message: Message) -> None:
        sql = self._portals.get(message.strings(1)[0], Sql())
        if self._skipping_to_sync:
            self._to_server += message.encode()
        elif sql.commits and self._changed:
            self._commit(sql, [message, _FLUSH], _EXECUTED)
        else:
            self._exchange(sql, [message, _FLUSH], _EXECUTED)

    def _sync(self, message: Message) -> None:
        if self._changed and not self._in_block and not self._skipping_to_sync:
            self._commit(Sql(), [message], _READY)
        else:
            self._exchange(Sql(), [message], _READY)
        self._flush_client()

    def _query(self, message: Message) -> None:
        sql = read_sql(message.strings(1)[0])
        if sql.commits and (self._changed or sql.tables):
            self._tables.update(sql.tables)
            self._commit(sql, [message], _READY)
        elif sql.tables and not self._in_block and not sql.controls_transaction:
            self._autocommit(sql, message)
        else:
            self._exchange(sql, [message], _READY)
        self._flush_client()

    def _autocommit(self, sql: Sql, message: Message) -> None:
        """The server would commit on arrival. Inside a transaction of the relay's, there is a moment before."""
        self._flush_client()
        self._exchange(Sql(), [Message(b"Q", b"BEGIN\0")], _READY)
        self._to_client.clear()
        self._exchange(sql, [message], _READY)
        del self._to_client[-len(Message(_READY, b"T").encode()) :]
        answer, self._to_client = self._to_client, bytearray()
        (self._commit if self._changed else self._exchange)(Sql(), [Message(b"Q", b"COMMIT\0")], _READY)
        if not self._to_client.startswith(b"E"):  # If a deferred constraint failed, the client gets that instead.
            self._to_client = answer + Message(_READY, b"I").encode()

    def _commit(self, sql: Sql, messages: list[Message], until: bytes) -> None:
        tables = sorted(self._tables)
        self._pass("before", tables)
        failed = self._exchange(sql, messages, until)
        if not failed and not (sql.commits and self._last_tag == "ROLLBACK"):
            self._pass("after", tables)

    def _pass(self, phase: Phase, tables: list[str]) -> None:
        relay = self._relay
        boundary = Boundary(phase, relay.owner_of(self._application, tables), relay.process)
        fate = relay.traps.pass_commit(boundary, tables)
        if fate is Fate.CUT and self._listener.cut(self._client, bytes(self._to_client) or b"N"):
            relay.traps.history.cut(boundary.owner, boundary, self._listener.driver)
        if fate is not Fate.GO:
            raise ConnectionAbortedError

    def _exchange(self, sql: Sql, messages: list[Message], until: bytes) -> bool:
        """Send, and keep the answers for the client until one of the given kinds comes. True if any was an error."""
        self._to_server += b"".join(message.encode() for message in messages)
        self._flush_server()
        failed = False
        while True:
            while (answer := self._from_server.next()) is None:
                self._receive()
            self._note(answer, sql)
            failed |= answer.kind == b"E"
            if answer.kind == b"G":
                self._copy_in(until)
            if answer.kind in until:
                return failed

    def _note(self, answer: Message, sql: Sql) -> None:
        self._to_client += answer.encode()
        if answer.kind == b"C":
            self._last_tag = tag = answer.strings(1)[0]
            if tag in ("BEGIN", "START TRANSACTION"):
                self._in_block = True
            elif tag == "COMMIT":
                self._in_block, self._changed, self._tables = False, False, set()
            elif changed_rows(tag) or sql.writes_unreported:
                self._changed = True
                self._tables.update(sql.tables)
        elif answer.kind == b"E":
            self._skipping_to_sync = True
        elif answer.kind == _READY:
            self._in_block, self._skipping_to_sync = answer.body != b"I", False
            if not self._in_block:
                self._changed, self._tables = False, set()

    def _copy_in(self, until: bytes) -> None:
        self._flush_client()
        self._changed = True
        while True:
            while (message := self._from_client.next()) is None:
                self._receive()
            if message.kind in b"dcf":  # The server ignores Flush and Sync during a copy.
                self._server.sendall(message.encode())
            if message.kind in b"cf":
                self._server.sendall(b"" if until == _READY else _FLUSH.encode())
                return

    def _next_from_client(self, *, startup: bool = False) -> Message:
        """Meanwhile, what the server says unasked, or while authenticating, goes straight to the client."""
        while (message := self._from_client.next(startup=startup)) is None:
            if unasked := list(iter(self._from_server.next, None)):
                for answer in unasked:
                    self._note(answer, Sql())
                self._flush_client()
            self._receive()
        return message

    def _receive(self) -> None:
        for descriptor, _ in self._poll.poll():
            from_client = descriptor == self._client.fileno()
            data = (self._client if from_client else self._server).recv(1 << 18)
            if not data:
                if not from_client:
                    self._flush_client()
                raise ConnectionAbortedError
            (self._from_client if from_client else self._from_server).feed(data)

    def _flush_server(self) -> None:
        self._server.sendall(self._to_server)
        self._to_server.clear()

    def _flush_client(self) -> None:
        if self._to_client:
            self._listener.send(self._client, bytes(self._to_client))
            self._to_client.clear()
