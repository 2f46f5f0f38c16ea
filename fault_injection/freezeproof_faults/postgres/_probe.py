"""The relay's own statements on a client's connection. They have a name, which spares the client's unnamed ones."""

from dataclasses import dataclass

from freezeproof_faults._boundaries.boundary import Abort
from freezeproof_faults.postgres._script import Kind, read_script
from freezeproof_faults.postgres._wire import SYNC, Request, Wire, fields
from freezeproof_faults.postgres.framing import Message

Rows = list[tuple[str | None, ...]]

_NAME = b"freezeproof relay\0"
_BIND = Message(b"B", _NAME + _NAME + bytes(6))
_EXECUTE = Message(b"E", _NAME + bytes(4))
_CLOSE = (Message(b"C", b"P" + _NAME), Message(b"C", b"S" + _NAME))
_ALL_BUT_ERRORS = b"123CDINZs"
_ALL = _ALL_BUT_ERRORS + b"E"

_TRANSACTION_ID = "SELECT pg_catalog.pg_current_xact_id_if_assigned()"
# Locking a row takes an id too, so the tables are told from the locks that only a write or a change of schema holds.
# An undone savepoint gives its locks back. A write of no rows keeps its lock, and is told by the counts of rows.
# Names travel as hex, which every client's encoding can hold.
_TABLES = """
SELECT pg_catalog.encode(pg_catalog.convert_to(c.relname, 'UTF8'), 'hex')
FROM pg_catalog.pg_lock_status() l LEFT JOIN pg_catalog.pg_class c ON c.oid = l.relation
WHERE l.pid = pg_catalog.pg_backend_pid() AND l.locktype = 'relation'
AND l.mode IN ('RowExclusiveLock', 'AccessExclusiveLock')
AND (c.oid IS NULL OR c.relkind IN ('r', 'm') AND c.relpersistence <> 't'
  AND (c.oid >= 16384 OR c.relname = 'pg_largeobject')
  AND CASE WHEN l.mode = 'AccessExclusiveLock' THEN pg_catalog.age(c.xmin) <= 0 ELSE {changed} END)
"""
_COUNTED = """(NOT pg_catalog.current_setting('track_counts')::boolean
  OR pg_catalog.pg_stat_get_xact_tuples_inserted(c.oid) + pg_catalog.pg_stat_get_xact_tuples_updated(c.oid)
  + pg_catalog.pg_stat_get_xact_tuples_deleted(c.oid) > 0)"""
# The counts include earlier transactions until the session reports them, which it otherwise does once a second.
_RESET_COUNTS = "SELECT pg_catalog.pg_stat_force_next_flush()"
_COUNTED_TABLES = f"{_TABLES.format(changed=_COUNTED)} AND ({_RESET_COUNTS}) IS NOT NULL"
_AS_AN_OBSERVER = """SELECT pg_catalog.set_config(name, value, true) FROM (VALUES ('client_encoding', 'UTF8'),
('role', 'none'), ('statement_timeout', '0'), ('transaction_read_only', 'on')) AS settings (name, value)"""
_ABORTS = {"deadlock": "deadlock_detected", "serialization": "serialization_failure"}


class QueryFailed(Exception):
    """A query could not be answered inside a committing transaction. The message is the server's, if it gave one."""


@dataclass(frozen=True)
class Writes:
    transaction_id: int
    tables: tuple[str, ...]


class Probe:
    """If a statement fails and takes the transaction with it, as on a cancel request, the client gets its error."""

    def __init__(self, wire: Wire) -> None:
        self.own_block = False
        """The client believes that its transaction is implicit, and the relay has made a block of it."""
        self._wire = wire
        self._left_open = False

    def run(self, sql: str, keep: bytes = _ALL_BUT_ERRORS) -> Request:
        """Send it, and do not wait. The result gathers the answers to all of its messages."""
        wire = self._wire
        result = Request(_EXECUTE, keep, undo=self._note_left_open)
        if self._left_open:
            self._close()
        for message in (Message(b"P", _NAME + sql.encode(errors="replace") + bytes(3)), _BIND):
            wire.send(Request(message, keep, kept=result.kept))
        wire.send(result)
        self._close()
        return result

    def sync(self) -> None:
        self._wire.send(Request(SYNC, b"Z"))
        self._wire.settle()

    def open_block(self) -> None:
        if self._wire.status == b"I" and not self.own_block:
            self.run("BEGIN")
            self.own_block = True

    def writes(self) -> Writes | None:
        """What the open transaction wrote. Raises QueryFailed if the server will not say."""
        asked = self.run(_TRANSACTION_ID)
        self._wire.settle()
        if asked.failed or (transaction_id := _rows(asked)[0][0]) is None:
            return None
        question = _COUNTED_TABLES if self._counts_rows else _TABLES.format(changed="true")
        try:
            rows = self._guarded(question)
        except QueryFailed:  # It may have been hit by a cancel request that came too late for its own statement.
            rows = self._guarded(question)
        tables = sorted({bytes.fromhex(name).decode() for (name,) in rows if name})  # A dropped table has no name.
        return Writes(int(transaction_id), tuple(tables)) if rows else None

    def ask(self, sql: str) -> Rows:
        statements = read_script(sql.encode(errors="replace"), "UTF8", True).statements
        if "\0" in sql or [each.kind for each in statements] != [Kind.QUERY] or statements[0].verb == "copy":
            raise QueryFailed("it must be one query, such as a SELECT")
        rows = self._guarded(_AS_AN_OBSERVER, sql)
        self._go_back()
        return rows

    def abort(self, how: Abort) -> bool:
        """Have the server raise that error, which the client takes for the answer to its commit. True if it did."""
        raised = self.run(f"DO 'BEGIN RAISE {_ABORTS[how]}; END'")
        self._wire.settle()
        self.own_block = True  # A commit that fails ends its transaction, so the relay owes the rollback.
        return raised.failed

    def reset_counts(self) -> None:
        """For after a transaction that may have written, and did not commit."""
        if self._counts_rows:
            self.run(_RESET_COUNTS, _ALL)
            self.sync()

    def has_several_statements(self, sql: bytes) -> bool:
        """Whether the server, which runs nothing of a script with bad syntax, finds more than one good statement."""
        wire, in_block = self._wire, self._wire.status == b"T"
        if in_block:
            self.run('SAVEPOINT "freezeproof relay"')
            wire.settle()
            if wire.skipping:
                return False
        if self._left_open:
            self._close()
        parsed = wire.send(Request(Message(b"P", _NAME + sql + bytes(3)), _ALL, undo=self._note_left_open))
        self._close()
        self.sync()
        if in_block:
            self._go_back()
        errors = [fields(each) for each in parsed.answers(b"E")]
        return any((error.get("C"), error.get("R")) == ("42601", "exec_parse_message") for error in errors)

    def _guarded(self, *queries: str) -> Rows:
        """The rows of the last query, under a savepoint. Errors leave the transaction as it was."""
        self.open_block()
        saved = self.run('SAVEPOINT "freezeproof relay"')
        results = [self.run(each, _ALL) for each in queries]
        self._wire.settle()
        if saved.failed:
            raise QueryFailed("the transaction has failed")
        if self._wire.skipping:
            self.sync()
            self._go_back()
            errors = (fields(error).get("M") for each in results for error in each.answers(b"E"))
            raise QueryFailed(next(errors, "the transaction has failed"))
        return _rows(results[-1])

    def _go_back(self) -> None:
        self.run('ROLLBACK TO "freezeproof relay"')
        self.run('RELEASE "freezeproof relay"')
        self._wire.settle()
        if not self._wire.skipping:
            self._wire.status = b"T"

    def _close(self) -> None:
        self._left_open = False
        for message in _CLOSE:
            self._wire.send(Request(message, _ALL_BUT_ERRORS, undo=self._note_left_open))

    def _note_left_open(self) -> None:
        self._left_open = True

    @property
    def _counts_rows(self) -> bool:
        return self._wire.settings.get(b"server_version", b"")[:2] >= b"15"


def _rows(request: Request) -> Rows:
    return [_row(each.body) for each in request.answers(b"D")]


def _row(body: bytes) -> tuple[str | None, ...]:
    values: list[str | None] = []
    at = 2
    while at < len(body):
        length, at = int.from_bytes(body[at : at + 4], signed=True), at + 4
        values.append(None if length < 0 else body[at : at + length].decode())
        at += max(length, 0)
    return tuple(values)
