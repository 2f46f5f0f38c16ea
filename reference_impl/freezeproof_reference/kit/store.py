"""One owner's store, and the short transactions in which it is read and written."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import InterfaceError, OperationalError
from sqlalchemy.orm import Session, sessionmaker

from freezeproof_contracts.problems import UNAVAILABLE
from freezeproof_reference.kit._unit import SCHEMA_VERSION, Claim, Condition, Unit, new_id, require_lease

__all__ = ["SCHEMA_VERSION", "Claim", "Condition", "Store", "Unit", "new_id", "require_lease"]


class Store:
    """A SQLite file of its own, or its own tables in PostgreSQL. No transaction spans two."""

    def __init__(self, owner: str, data_dir: Path, database_url: str | None, now: Callable[[], datetime]) -> None:
        self.owner = owner
        self.engine = _postgres(database_url) if database_url else _sqlite(data_dir / f"{owner}.sqlite3")
        self.sessions = sessionmaker(self.engine, expire_on_commit=False)
        self._now = now
        sa.event.listen(self.sessions, "before_flush", self._stamp)

    @contextmanager
    def transaction(self, lock: str | None) -> Iterator[Session]:
        """Without a lock, a snapshot to read. With one, a write that waits for all others with that lock."""
        try:
            with self.sessions() as session:
                self.begin(session.connection(), lock)
                yield session
                if lock is not None:
                    session.commit()
        except (OperationalError, InterfaceError) as error:
            raise UNAVAILABLE(f"the {self.owner} store did not answer") from error

    def begin(self, connection: sa.Connection, lock: str | None) -> None:
        if self.engine.name == "sqlite":
            connection.exec_driver_sql("BEGIN" if lock is None else "BEGIN IMMEDIATE")
        elif lock is None:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        else:
            digest = hashlib.sha256(f"{self.owner}/{lock}".encode()).digest()
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(%s)", (int.from_bytes(digest[:8], signed=True),))

    def _stamp(self, session: Session, *_: object) -> None:
        for row in session.dirty:
            if session.is_modified(row):
                row.updated_at = self._now()


@cache
def _postgres(url: str) -> sa.Engine:
    """One pool for all the owners of a process. None waits for another while it holds a connection."""
    return sa.create_engine(
        sa.make_url(url).set(drivername="postgresql+psycopg"),
        use_native_hstore=False,
        pool_size=8,
        max_overflow=32,
        pool_use_lifo=True,
    )


def _sqlite(path: Path) -> sa.Engine:
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        connect_args={"isolation_level": None, "timeout": 120},  # `Store.begin` opens each transaction.
        max_overflow=-1,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # NORMAL survives the death of the process, but may lose the last commits with the power.
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")

    return engine
