"""A store of JSON documents in SQLite, which lets the harness see each commit. Replace it with your real one."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from .process import Process

REVISION = "1"
_SCHEMA = "CREATE TABLE IF NOT EXISTS documents (tenant, kind, key, body, PRIMARY KEY (tenant, kind, key))"
_LOCK_SECONDS = 600  # The harness may hold a commit while another waits.


class Store:
    def __init__(self, process: Process) -> None:
        self._process, self._path = process, process.data_dir / "store.sqlite"
        self._thread = threading.local()
        with closing(self._connect()) as db:
            db.execute("PRAGMA journal_mode = WAL")
            db.execute(_SCHEMA)

    def execute(self, statement: str, *values: str) -> list[tuple[str, ...]]:
        """Within this thread's transaction, if it has one. A write needs one."""
        if db := getattr(self._thread, "db", None):
            return list(db.execute(statement, values))
        with closing(self._connect()) as db:
            db.execute("PRAGMA query_only = ON")
            return list(db.execute(statement, values))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """One writer at a time. A transaction inside another is part of it."""
        if getattr(self._thread, "db", None):
            yield
            return
        with closing(self._connect()) as db:
            db.execute("BEGIN IMMEDIATE")
            self._thread.db = db
            try:
                yield
            finally:
                self._thread.db = None
            if db.total_changes:
                with self._process.announced("documents"):
                    db.execute("COMMIT")

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._path, timeout=_LOCK_SECONDS, isolation_level=None)
