"""The harness's own, read-only view of a program's database."""

import hashlib
import threading
from dataclasses import dataclass
from typing import Any

import psycopg

from freezeproof_faults.errors import Blocked

_SETTINGS = "-c default_transaction_read_only=on -c lock_timeout=200 -c statement_timeout=20000"
_MOST_ROWS = 10_000
# Times, and numbers from a sequence, differ after any retry.
_TABLES = """
SELECT c.oid::regclass::text, c.relname, array(
  SELECT quote_ident(attname) FROM pg_attribute a JOIN pg_type y ON y.oid = atttypid
  WHERE attrelid = c.oid AND attnum > 0 AND y.typcategory NOT IN ('D', 'T') AND y.typname <> 'bytea'
  AND pg_get_serial_sequence(c.oid::regclass::text, attname) IS NULL ORDER BY attnum)
FROM pg_class c JOIN pg_stat_user_tables t ON t.relid = c.oid WHERE c.relkind = 'r' AND c.relpersistence <> 't'
"""
_VALUES = "coalesce(string_agg({0}::text, ', ' ORDER BY {0}::text), 'nothing')"


@dataclass(frozen=True)
class Table:
    name: str
    """With no schema or quotes."""
    rows: int
    columns: dict[str, str]
    """The start of each one's sorted values, and then a digest of them all."""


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

    def tables(self) -> dict[str, Table]:
        """By their names in SQL."""
        found = {}
        for sql, name, columns in self.rows(_TABLES):
            ((rows, *values),) = self.rows(
                f"SELECT {', '.join(['count(*)', *map(_VALUES.format, columns)])} FROM ONLY {sql}"
            )
            short = (v if len(v) < 200 else v[:200] + hashlib.sha256(v.encode()).hexdigest() for v in values)
            found[sql] = Table(name, rows, dict(zip(columns, short, strict=True)))
        return found

    def close(self) -> None:
        self._connection.close()
