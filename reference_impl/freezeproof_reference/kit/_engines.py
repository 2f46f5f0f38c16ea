"""Connections to SQLite and PostgreSQL, and how a transaction begins on each.

SQLAlchemy keeps a compiled statement for one dialect object. So all engines of a kind share one, made on import, and
what was compiled before a fork serves every store of every forked process.
"""

import sqlite3
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg import pq
from sqlalchemy.util import LRUCache

POOL_SIZE = 32
POOL_SECONDS = 30
# Long, since a commit may be held on purpose; but shorter than a peer waits for its answer.
LOCK_SECONDS = 100
STATEMENT_SECONDS = 110

with sa.create_engine("sqlite://", poolclass=sa.NullPool).connect() as _first:  # It learns the version.
    SQLITE = _first.dialect
POSTGRES = sa.create_engine("postgresql+psycopg://", use_native_hstore=False).dialect


class _Compiled(LRUCache[Any, Any]):
    on_miss: Callable[[Any, Any], None] | None = None

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, value)
        if self.on_miss:
            self.on_miss(key, value)


COMPILED = _Compiled(5000)


def forget_compiled() -> None:
    """For a process that changes its tables, and so may neither use what others compiled nor pass its own on."""
    COMPILED.on_miss = None
    COMPILED.clear()


def engine_of(dialect: sa.Dialect, pool: sa.Pool, url: sa.URL) -> sa.Engine:
    return sa.Engine(pool, dialect, url, query_cache_size=0, execution_options={"compiled_cache": COMPILED})


def sqlite(path: Path) -> sa.Engine:
    def connect() -> Any:
        connection = sqlite3.connect(path, LOCK_SECONDS, isolation_level=None, check_same_thread=False)
        # NORMAL survives the death of the process, but may lose the last commits with the power.
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")  # What is erased must not stay behind in a free page.
        return connection

    pool = sa.QueuePool(connect, pool_size=POOL_SIZE, max_overflow=-1, use_lifo=True, dialect=SQLITE)
    return engine_of(SQLITE, pool, sa.URL.create("sqlite", database=str(path)))


@cache
def postgres(database_url: str) -> sa.Engine:
    """One pool for all the owners of a process. None waits for another while it holds a connection."""
    url = sa.make_url(database_url).set(drivername="postgresql+psycopg")
    pool = sa.QueuePool(
        partial(connect_to_postgres, url), POOL_SIZE, 0, timeout=POOL_SECONDS, use_lifo=True, dialect=POSTGRES
    )
    engine = engine_of(POSTGRES, pool, url)
    with engine.connect() as connection:
        POSTGRES.initialize(connection)
    return engine


def connect_to_postgres(url: sa.URL) -> Any:
    """The URL's own `options` come last, so they may set other timeouts."""
    options = dict(POSTGRES.create_connect_args(url)[1])
    timeouts = f"-c lock_timeout={LOCK_SECONDS}s -c statement_timeout={STATEMENT_SECONDS}s"
    options["options"] = f"{timeouts} {options.get('options', '')}"
    return psycopg.connect(**{"connect_timeout": POOL_SECONDS, **options})


def send(connection: sa.Connection, sql: str) -> bytes | None:
    """Run transaction control in one round trip, straight on the driver. Returns PostgreSQL's last value, if any.

    psycopg would send a BEGIN of its own first, and forget its prepared statements at each ROLLBACK.
    """
    driver: Any = connection.connection.driver_connection
    if connection.dialect is SQLITE:
        driver.execute(sql)
        return None
    result = None if driver.closed else driver.pgconn.exec_(sql.encode())
    if result is None or driver.closed:
        connection.invalidate()
        connection.engine.dispose()  # The idle connections have most likely gone the same way.
        raise psycopg.OperationalError("the connection has ended")
    if result.status == pq.ExecStatus.FATAL_ERROR:
        raise psycopg.OperationalError(result.get_error_message())
    return bytes(result.get_value(0, 0)) if result.ntuples else None
