"""Follows the transactions of one connection, and makes a boundary of each side of a commit that wrote."""

import threading
from collections.abc import Callable
from typing import Protocol

from freezeproof_faults._boundaries.boundary import Abort, Commit, Phase, Query
from freezeproof_faults.postgres._probe import Probe, QueryFailed, Rows, Writes
from freezeproof_faults.postgres._script import Kind, Statement
from freezeproof_faults.postgres._wire import SYNC, Request, Wire
from freezeproof_faults.postgres.framing import Message

_NO_TRANSACTION = Message(b"N", b"SWARNING\0VWARNING\0C25P01\0Mthere is no transaction in progress\0\0")
Prepared = dict[str, tuple[Writes, tuple[str, ...]]]
"""What each prepared transaction wrote, and its statements, by its name."""


class Watcher(Protocol):
    @property
    def prepared(self) -> Prepared: ...

    @property
    def watches_statements(self) -> bool: ...

    def announce(self, query: Query) -> None:
        """Blocks while it is held, and raises if the connection is to end there."""

    def offer(self, transaction_id: int) -> None: ...

    def cross(self, phase: Phase, commit: Commit) -> Abort | None:
        """Blocks while the boundary is held, and raises if the connection is to end there. It may ask for an abort."""

    def aborted(self, how: Abort) -> None: ...

    def retract(self, commit: Commit) -> None:
        """It failed, and so has no side after."""

    def lose_sight(self) -> None:
        """Something may commit that the relay cannot hold."""


class Transactions:
    def __init__(self, wire: Wire, watcher: Watcher) -> None:
        self.probe, self.watcher = Probe(wire), watcher
        self.may_have_written = False
        self._wire = wire
        self._statements: list[str] = []
        self._counts_are_stale = False

    def note(self, statement: Statement) -> None:
        """It is being run."""
        if statement.kind in (Kind.QUERY, Kind.COMMAND):
            self.may_have_written = True
            self._counts_are_stale |= statement.verb != "select"
        if statement.text:
            self._statements.append(statement.text)

    def forget(self) -> None:
        """The transaction has ended."""
        self.may_have_written = self.probe.own_block = False
        self._statements = []

    def control(self, statement: Statement, request: Request) -> None:
        """Send one of the client's statements that begin or end a transaction, and wait for the answer."""
        wire, kind = self._wire, statement.kind
        wire.settle()
        in_block = wire.status != b"I"
        if kind is Kind.COMMIT and (in_block or not statement.chains):
            self._commit_as_told(request)
        elif kind is Kind.PREPARE and in_block:
            writes = self._writes()
            if self._exchange(request) and writes:
                self.watcher.prepared[statement.gid] = (writes, tuple(self._statements))
        elif kind is Kind.COMMIT_PREPARED and not in_block and (known := self.watcher.prepared.get(statement.gid)):
            self._commit(*known, lambda: self._exchange(request), None)
        else:
            if self._exchange(request) and kind is Kind.PREPARE:
                self.watcher.lose_sight()
        if request.failed:
            return
        if kind in (Kind.BEGIN, Kind.ROLLBACK_TO):
            wire.status = b"T"
            self.note(statement)
            return
        if kind in (Kind.COMMIT_PREPARED, Kind.ROLLBACK_PREPARED):
            self.watcher.prepared.pop(statement.gid, None)
        wire.status = b"T" if statement.chains else b"I"
        self.forget()

    def end_implicit(self) -> bool:
        """Do what a Sync does outside a transaction block. False if the transaction failed."""
        return self._offer(self._end_implicit)

    def ready(self) -> None:
        """Tell the client that the server is ready, with the status that a direct connection would have."""
        wire = self._wire
        if wire.skipping:
            self.probe.sync()
        while self.probe.own_block and wire.status != b"I":
            self.probe.run("ROLLBACK")
            self.probe.sync()
        wire.show(Message(b"Z", wire.status))
        wire.flush()
        self._counts_are_stale |= wire.had_an_error and self.may_have_written
        wire.had_an_error = False
        if wire.status == b"I":
            self.forget()
            if self._counts_are_stale:
                self._counts_are_stale = False
                self.probe.reset_counts()

    def _end_implicit(self) -> bool:
        self._wire.settle()
        failed = self._wire.skipping
        commit = self.probe.run("COMMIT", keep=b"123C") if self.probe.own_block else None
        return self._exchange(Request(SYNC, b"Z")) and not failed and not (commit and commit.failed)

    def _commit_as_told(self, request: Request) -> None:
        def commit() -> bool:
            if self.probe.own_block:  # The client opened no block, and so is owed a warning that the server won't give.
                level = self.probe.run("SHOW client_min_messages")
                self._wire.settle()
                if any(not row.body.endswith(b"error") for row in level.answers(b"D")):
                    self._wire.show(_NO_TRANSACTION)
            return self._exchange(request) and request.tag == b"COMMIT"

        self._offer(commit)

    def _offer(self, commit: Callable[[], bool]) -> bool:
        if not (writes := self._writes()):
            return commit()
        return self._commit(writes, tuple(self._statements), commit, _Questions(self.probe))

    def _writes(self) -> Writes | None:
        if not self.may_have_written or self._wire.skipping or self._wire.status == b"E":
            return None
        try:
            writes = self.probe.writes()
        except QueryFailed:
            self.watcher.lose_sight()
            return None
        self._counts_are_stale = self._wire.skipping
        return writes

    def _commit(
        self, writes: Writes, statements: tuple[str, ...], do: Callable[[], bool], questions: "_Questions | None"
    ) -> bool:
        commit = Commit(writes.tables, statements, questions.ask if questions else None, writes.transaction_id)
        self._wire.withholding = True
        self.watcher.offer(writes.transaction_id)
        try:
            abort = self.watcher.cross("before", commit)
        finally:
            if questions:
                questions.close()
        if abort and self.probe.abort(abort):
            self.watcher.aborted(abort)
        if done := do():
            self.watcher.cross("after", commit)
        else:
            self.watcher.retract(commit)
        self._wire.withholding = False
        return done

    def _exchange(self, request: Request) -> bool:
        self._wire.send(request)
        self._wire.settle()
        return not request.failed


class _Questions:
    """Lets any thread use the connection, for as long as its own thread is at the side before."""

    def __init__(self, probe: Probe) -> None:
        self._probe: Probe | None = probe
        self._lock = threading.Lock()

    def ask(self, sql: str) -> Rows:
        with self._lock:
            if self._probe is None:
                raise QueryFailed("the transaction has ended: it can be asked only before its commit")
            try:
                return self._probe.ask(sql)
            except OSError as error:
                raise QueryFailed("the connection has ended") from error

    def close(self) -> None:
        with self._lock:
            self._probe = None
