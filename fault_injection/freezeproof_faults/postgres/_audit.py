"""A second witness of commits. The server's own log says which transactions changed rows."""

import re
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from freezeproof_faults.errors import Blocked, MissingService
from freezeproof_faults.postgres.cluster import FIRST_SLOT, Postgres

if TYPE_CHECKING:
    from psycopg import Connection

_PLUGIN = "test_decoding"
_COPY = "SELECT pg_copy_logical_replication_slot(%s, %s, false, %s)"
# Only what has been flushed is decoded. A synchronous commit that wrote to the log flushes all that came before it.
_FLUSH = "SELECT pg_logical_emit_message(true, 'freezeproof', '')"
_ADVANCE = "SELECT pg_replication_slot_advance(%s, pg_current_wal_flush_lsn())"
_STARTED = "SELECT extract(epoch FROM pg_postmaster_start_time())::float8"
# It peeks, and so gives the same again after a crash, which may set a slot back.
_DECODE = r"""
SELECT xid::text::bigint, max(extract(epoch FROM substring(data FROM '^COMMIT \d+ \(at (.*)\)$')::timestamptz))::float8,
  array_agg(DISTINCT substring(data FROM '^table ((?:[^":]|"[^"]*")+):')) FILTER (WHERE data LIKE 'table %%')
FROM pg_logical_slot_peek_changes(%s, NULL, NULL, 'include-timestamp', 'on', 'skip-empty-xacts', 'on')
GROUP BY 1 HAVING bool_or(data LIKE 'table %%') AND max(lsn) > %s::pg_lsn ORDER BY max(lsn)
"""
_UNLOGGED = "SELECT relname FROM pg_class WHERE relkind = 'r' AND relpersistence = 'u' ORDER BY 1"
_NAME = r'(?:"[^"]*")+|[^"., ]+'
_TABLE = re.compile(rf"(?:{_NAME})\.({_NAME})")
_CHANGES = "SELECT xid::text::bigint, left(data, 1000) FROM pg_logical_slot_peek_changes(%s, NULL, NULL)"
_CHANGE = re.compile(r"""table ((?:[^":]|"[^"]*")+): (\w+): (?:old-key: )?.*?\]:('(?:[^']|'')*'|\S*)""")
_TEXT = re.compile(r"\]:('(?:[^']|'')*')")
# The backend may have changed the defaults of its database.
_SETTINGS = "-c synchronous_commit=on -c statement_timeout=0 -c default_transaction_read_only=off -c DateStyle=ISO"


@dataclass(frozen=True)
class Committed:
    transaction_id: int | None
    """None stands for what may have been written, unseen, to unlogged tables. The log has nothing of those."""
    tables: tuple[str, ...]


@dataclass(frozen=True)
class ChangedRow:
    table: str
    key: str
    """Its first column."""
    inserted: bool
    words: frozenset[str]
    """Its texts that hold no digit, and so are no ids or times."""


class Audit:
    """Finds the commits in one database that no relay offered as a boundary.

        audit = Audit(postgres, database)        # before the backend starts; what was written earlier does not count
        Relay(port, traps, name, owner_of, audit=audit)    # for every relay to that database
        audit.execute("UPDATE leases SET ...")   # a write by the harness itself
        missed = audit.unoffered()               # at any time, and as often as you like
        audit.close()                            # before the database is dropped, or after

    It never waits for another database's transactions, and keeps no connection, so its database can be copied.
    The cluster keeps its log from when the oldest open audit began, and `unoffered` reads all of that.
    `unoffered` flushes the log, so do not call it between a write and a crash that is meant to lose that write.
    All but `close` raise Blocked, with the server's message, if it refuses.
    """

    def __init__(self, postgres: Postgres, database: str) -> None:
        import psycopg

        self._postgres, self._database = postgres, database
        self._slot = f"audit_{uuid.uuid4().hex}"
        self._offered: dict[int, float] = {}
        self._starts: set[float] = set()
        self._lost_sight = False
        self._reading = threading.Lock()  # A slot serves one reader at a time.
        with self._connection() as connection:
            ((self._start,),) = connection.execute(_FLUSH)
            with suppress(Blocked):  # Another audit is moving it now, which does as well.
                postgres.query(_ADVANCE, FIRST_SLOT)
            # Making a slot waits for every open transaction in the cluster, even one that is held. Copying does not.
            try:
                connection.execute(_COPY, [FIRST_SLOT, self._slot, _PLUGIN])
            except psycopg.errors.UndefinedFile as error:
                raise MissingService(
                    "PostgreSQL has no test_decoding plugin, with which Freezeproof makes sure that it saw every "
                    "commit. Install the server's contrib package (on Fedora or Alpine: postgresql-contrib)."
                ) from error

    def offer(self, transaction_id: int) -> None:
        """Said before the commit is sent, so that a kill while it is on its way changes nothing."""
        self._offered[transaction_id % 2**32] = time.time()

    def lose_sight(self) -> None:
        """A relay let something through that may commit unseen."""
        self._lost_sight = True

    def execute(self, sql: str) -> None:
        """Run SQL as one transaction, which does not count."""
        with self._connection("The harness's own SQL failed") as connection, connection.transaction():
            connection.execute(sql.encode())
            ((transaction_id,),) = connection.execute("SELECT pg_current_xact_id()::text")
            self.offer(int(transaction_id))

    def committed(self) -> list[Committed]:
        """Every transaction that changed rows of logged tables and had committed when this was called, in order."""
        with self._connection() as connection:
            return [each for each, _ in self._decode(connection)]

    def unoffered(self) -> list[Committed]:
        """Those of them that were no boundary."""
        with self._connection() as connection:
            missed = [each for each, at in self._decode(connection) if not self._was_offered(each, at)]
            unlogged = tuple(name for (name,) in connection.execute(_UNLOGGED)) if self._lost_sight else ()
        return [*missed, Committed(None, unlogged)] if unlogged else missed

    def changed_rows(self) -> dict[int, list[ChangedRow]]:
        """By transaction, in order."""
        found: dict[int, list[ChangedRow]] = {}
        with self._connection() as connection, self._reading:
            connection.execute(_FLUSH)
            for transaction_id, data in connection.execute(_CHANGES, [self._slot]):
                if change := _CHANGE.match(data):
                    words = frozenset(text for text in _TEXT.findall(data) if not any(map(str.isdigit, text)))
                    row = ChangedRow(_plain_names([change[1]])[0], change[3], change[2] == "INSERT", words)
                    found.setdefault(transaction_id, []).append(row)
        return found

    def close(self) -> None:
        with suppress(Blocked):  # The slot goes with its database, and with its cluster.
            self._postgres.query(
                "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = %s", self._slot
            )

    def _was_offered(self, commit: Committed, at: float) -> bool:
        """After a crash, the id of a transaction that never reached the log is given out again."""
        offered = self._offered.get(commit.transaction_id or 0)
        return offered is not None and not any(offered < start <= at for start in self._starts)

    def _decode(self, connection: "Connection[Any]") -> list[tuple[Committed, float]]:
        with self._reading:
            connection.execute(_FLUSH)
            self._starts.update(start for (start,) in connection.execute(_STARTED))
            rows = connection.execute(_DECODE, [self._slot, self._start]).fetchall()
        return [(Committed(transaction_id, _plain_names(tables)), at) for transaction_id, at, tables in rows]

    @contextmanager
    def _connection(self, failure: str = "The commits could not be audited") -> Iterator["Connection[Any]"]:
        import psycopg

        url = self._postgres.url(self._database)
        try:
            with psycopg.connect(
                url, autocommit=True, connect_timeout=30, client_encoding="UTF8", options=_SETTINGS
            ) as connection:
                yield connection
        except psycopg.Error as error:
            raise Blocked(f"{failure}: {error}") from error


def _plain_names(qualified: list[str]) -> tuple[str, ...]:
    names = (name for each in qualified for name in _TABLE.findall(each))
    return tuple(sorted({name[1:-1].replace('""', '"') if name[0] == '"' else name for name in names}))
