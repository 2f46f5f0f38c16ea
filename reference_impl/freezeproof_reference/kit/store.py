"""One owner's store, and the short transactions in which it is read and written."""

import hashlib
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import psycopg
import sqlalchemy as sa
from sqlalchemy.orm import Session, sessionmaker

from freezeproof_contracts.problems import UNAVAILABLE
from freezeproof_reference.kit import _engines
from freezeproof_reference.kit._unit import SCHEMA_VERSION, Claim, Condition, Unit, new_id, require_lease
from freezeproof_reference.kit.rows import Scheduled

__all__ = ["SCHEMA_VERSION", "Claim", "Condition", "Store", "Unit", "new_id", "require_lease"]

CHANNEL = "freezeproof_work"
_NO_ANSWER = (
    sa.exc.OperationalError,  # Which includes a lock or a statement that timed out.
    sa.exc.InterfaceError,
    sa.exc.TimeoutError,  # The pool is dry.
    psycopg.OperationalError,
    sqlite3.OperationalError,
)


class Busy(Exception):
    """Another write has the lock, and this one was not to wait."""


class Store:
    """A SQLite file of its own, or its own tables in PostgreSQL. No transaction spans two."""

    def __init__(self, owner: str, data_dir: Path, database_url: str | None, now: Callable[[], datetime]) -> None:
        self.owner, file = owner, data_dir / f"{owner}.sqlite3"
        self.engine = _engines.postgres(database_url) if database_url else _engines.sqlite(file)
        self.sessions = sessionmaker(self.engine, expire_on_commit=False)
        self.on_work: Callable[[datetime], None] | None = None
        """Told when the work that a commit scheduled falls due. Without it, PostgreSQL tells the other processes."""
        self._now = now
        self._on_postgres = bool(database_url)
        sa.event.listen(self.sessions, "before_flush", self._stamp)

    @contextmanager
    def transaction(self, lock: str | None, *, wait: bool = True) -> Iterator[Session]:
        """Without a lock, a snapshot to read. With one, a write that waits for all others with that lock.

        Without `wait` it raises `Busy` instead, except on SQLite, which has one lock for all writes.
        """
        try:
            with self.sessions() as session:
                connection = session.connection()
                if _engines.send(connection, self._opening(lock, wait)) == b"f":
                    raise Busy
                yield session
                if lock is not None:
                    self._commit(session)
                elif self._on_postgres and not connection.closed:
                    with suppress(psycopg.OperationalError):  # What was read stands.
                        _engines.send(connection, "ROLLBACK")
        except _NO_ANSWER as error:
            raise UNAVAILABLE(f"the {self.owner} store did not answer") from error

    def glance(self, statement: sa.Executable, values: Mapping[str, Any]) -> Sequence[sa.Row[Any]]:
        """Read plain columns by one statement, which needs no session."""
        try:
            with self.engine.connect() as connection:
                if not self._on_postgres:
                    return connection.execute(statement, values).all()
                _engines.send(connection, "BEGIN READ ONLY")
                rows = connection.execute(statement, values).all()
                _engines.send(connection, "ROLLBACK")
                return rows
        except _NO_ANSWER as error:
            raise UNAVAILABLE(f"the {self.owner} store did not answer") from error

    def scrub(self) -> bool:
        """Empty SQLite's log, which still has the pages as they were. False if a reader kept it from doing so."""
        if self._on_postgres:
            return True
        try:
            with closing(self.engine.raw_connection()) as connection:
                checkpoint = partial(connection.cursor().execute, "PRAGMA wal_checkpoint(TRUNCATE)")
                until = time.monotonic() + _engines.LOCK_SECONDS
                # SQLite waits for readers and writers, but gives up at once if another checkpoint is under way.
                while (busy := checkpoint().fetchone()[0]) and time.monotonic() < until:
                    time.sleep(0.01)
        except _NO_ANSWER as error:
            raise UNAVAILABLE(f"the {self.owner} store did not answer") from error
        return not busy

    def begin(self, connection: sa.Connection, lock: str | None) -> None:
        """For a migration, which may take as long as it needs."""
        patience = "BEGIN; SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0"
        if not connection.in_transaction():
            connection.begin()
        opening = self._opening(lock, wait=True)
        _engines.send(connection, opening.replace("BEGIN", patience) if self._on_postgres and lock else opening)

    def _opening(self, lock: str | None, wait: bool) -> str:
        if not self._on_postgres:
            return "BEGIN" if lock is None else "BEGIN IMMEDIATE"
        if lock is None:
            return "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        key = int.from_bytes(hashlib.sha256(f"{self.owner}/{lock}".encode()).digest()[:8], signed=True)
        return f"BEGIN; SELECT pg_{'' if wait else 'try_'}advisory_xact_lock({key})"

    def _commit(self, session: Session) -> None:
        session.flush()
        due_at, on_work = session.info.get("due_at"), self.on_work
        if due_at and not on_work and self._on_postgres and due_at <= self._now():
            _engines.send(session.connection(), f"SELECT pg_notify('{CHANNEL}', '{self.owner.encode().hex()}')")
        session.commit()
        if due_at and on_work:
            on_work(due_at)

    def _stamp(self, session: Session, *_: object) -> None:
        changed = [row for row in session.dirty if session.is_modified(row)]
        for row in changed:
            row.updated_at = self._now()
        for row in (*session.new, *changed):
            if isinstance(row, Scheduled) and isinstance(due_at := vars(row).get("due_at"), datetime):
                session.info["due_at"] = min(due_at, session.info.get("due_at", due_at))
