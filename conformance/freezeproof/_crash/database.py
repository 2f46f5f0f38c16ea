"""The harness's own, read-only view of a program's database."""

import threading
from typing import Any

import psycopg

from freezeproof_faults.errors import Blocked

_SETTINGS = "-c default_transaction_read_only=on -c lock_timeout=200 -c statement_timeout=20000"
_MOST_ROWS = 10_000
_TABLES = """
SELECT c.oid::regclass::text, c.relname FROM pg_class c JOIN pg_stat_user_tables t ON t.relid = c.oid
WHERE c.relkind = 'r' AND c.relpersistence <> 't'
"""


class QueryFailed(Exception):
    def __init__(self, message: str, *, may_pass: bool = False) -> None:
        super().__init__(message)
        self.may_pass = may_pass
        """Whether it may work later: its table is locked, or has not been made yet."""


class Database:
    def __init__(self, url: str) -> None:
        try:
            self._connection = psycopg.connect(url, autocommit=True, prepare_threshold=None, options=_SETTINGS)
        except psycopg.OperationalError as error:
            raise Blocked(f"PostgreSQL stopped answering: {error}") from error
        self._lock = threading.Lock()

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        errors = psycopg.errors
        try:
            with self._lock:
                cursor = self._connection.execute(sql.encode(), binary=False)
                if cursor.description is None or cursor.rowcount > _MOST_ROWS:
                    raise QueryFailed(f"it must be a query that gives at most {_MOST_ROWS} rows")
                return cursor.fetchall()
        except psycopg.Error as error:
            if self._connection.closed:
                raise Blocked(f"PostgreSQL stopped answering: {error}") from error
            later = isinstance(error, errors.UndefinedTable | errors.InvalidSchemaName | errors.LockNotAvailable)
            raise QueryFailed(error.diag.message_primary or str(error), may_pass=later) from None

    def value(self, sql: str) -> Any:
        """One value if the query gives just that, None if it gives no row, and otherwise the rows."""
        rows = self.rows(sql)
        return rows[0][0] if len(rows) == 1 == len(rows[0]) else [list(row) for row in rows] or None

    def sizes(self) -> dict[tuple[str, str], int]:
        """The number of rows in each table, by its name in SQL and its plain name."""
        return {(sql, name): self.value(f"SELECT count(*) FROM ONLY {sql}") for sql, name in self.rows(_TABLES)}

    def close(self) -> None:
        self._connection.close()
