"""Takes one client's messages in turn."""

from collections.abc import Sequence
from functools import partial

from freezeproof_faults._boundaries.boundary import Query
from freezeproof_faults.postgres._script import Kind, Script, Statement, read_script
from freezeproof_faults.postgres._simple_query import CONTROL, SimpleQueries
from freezeproof_faults.postgres._transactions import Transactions, Watcher
from freezeproof_faults.postgres._wire import Request, Wire
from freezeproof_faults.postgres.framing import Message

_UNKNOWN = Statement()
"""What SQL's own PREPARE and DECLARE make. Those cannot control a transaction."""
_NAME_BYTES = 63  # The server tells names apart by no more than these.


class Session:
    def __init__(self, wire: Wire, watcher: Watcher) -> None:
        self._wire = wire
        self._transactions = Transactions(wire, watcher)
        self._simple = SimpleQueries(wire, self._transactions)
        self._statements: dict[bytes, Statement] = {}
        self._portals: dict[bytes, Statement] = {}

    def run(self) -> None:
        wire = self._wire
        while True:
            message = wire.next_from_client()
            first, second, *_ = *message.body.split(b"\0", 2), b""
            match message.kind:
                case b"P":
                    self._name(self._statements, first, (*self._read(second).statements, _UNKNOWN)[0], message)
                case b"B":
                    statement = self._statements.get(second[:_NAME_BYTES], _UNKNOWN)
                    self._announce([statement])  # A query takes its snapshot at Bind, and not at Execute.
                    self._name(self._portals, first, statement, message)
                case b"C":
                    self._name(self._statements if first[:1] == b"S" else self._portals, first[1:], None, message)
                case b"E":
                    self._execute(self._portals.get(first[:_NAME_BYTES], _UNKNOWN), message)
                case b"S":
                    self._sync(message)
                case b"Q" | b"F":
                    self._call(message, first)
                case b"H":
                    wire.settle()
                    wire.flush()
                case _:
                    wire.send(Request(message))

    def _name(self, names: dict[bytes, Statement], name: bytes, meaning: Statement | None, message: Message) -> None:
        name = name[:_NAME_BYTES]
        undo = partial(_assign, names, name, names.get(name))
        _assign(names, name, meaning)
        self._wire.send(Request(message, undo=undo))

    def _announce(self, statements: Sequence[Statement]) -> None:
        """Offer a hold before what may read or write, once all that came before it has run."""
        watcher = self._transactions.watcher
        if watcher.watches_statements and any(each.kind in (Kind.QUERY, Kind.COMMAND) for each in statements):
            self._wire.settle()
            if not self._wire.skipping:
                text = "; ".join(each.text for each in statements)
                watcher.announce(Query(text, is_first=not self._transactions.may_have_written))

    def _execute(self, statement: Statement, message: Message) -> None:
        wire, transactions = self._wire, self._transactions
        if statement.kind in CONTROL:
            transactions.control(statement, Request(message))
            return
        transactions.note(statement)
        if statement.may_commit_inside and wire.status == b"I":
            transactions.watcher.lose_sight()
        wire.send(Request(message))
        if statement.verb == "copy":  # What comes next may be its data.
            wire.settle()

    def _sync(self, message: Message) -> None:
        if self._wire.status == b"I" and self._transactions.may_have_written:
            self._transactions.end_implicit()
        else:
            self._wire.send(Request(message, b"Z"))
            self._wire.settle()
        self._ready()

    def _call(self, message: Message, sql: bytes) -> None:
        wire = self._wire
        wire.settle()
        if wire.skipping:
            wire.send(Request(message))
            return
        if message.kind == b"Q" and message.body == sql + b"\0":
            script = self._read(sql)
            self._announce(script.statements)
            self._simple.run(message, script)
        else:
            self._announce([_UNKNOWN])
            self._transactions.note(_UNKNOWN)
            if wire.status == b"I":
                self._simple.in_own_block(message)
            else:
                wire.send(Request(message, b"Z"))
                wire.settle()
        self._ready()

    def _ready(self) -> None:
        self._transactions.ready()
        if self._wire.status == b"I":
            self._portals.clear()

    def _read(self, sql: bytes) -> Script:
        settings = self._wire.settings
        encoding = settings.get(b"client_encoding", b"UTF8").decode()
        return read_script(sql, encoding, settings.get(b"standard_conforming_strings") != b"off")


def _assign(names: dict[bytes, Statement], name: bytes, meaning: Statement | None) -> None:
    if meaning is None:
        names.pop(name, None)
    else:
        names[name] = meaning
