"""A few JSON documents in SQLite, for what an adapter must remember and its library does not."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from pydantic import BaseModel
from starter.process import Process

from freezeproof_contracts.problems import INVALID_REQUEST, NOT_FOUND
from freezeproof_contracts.values import Page, PageQuery, Shape


class Document(BaseModel):
    tenant: str
    id: str


_Document = TypeVar("_Document", bound=Document)


class Shelf:
    """There is one writer at a time, so an owner that uses it is a `single_writer`."""

    def __init__(self, process: Process) -> None:
        self._process, self._lock = process, threading.RLock()
        self._db = sqlite3.connect(process.data_dir / "shelf.db", 600, isolation_level=None, check_same_thread=False)
        self._db.executescript(
            "PRAGMA journal_mode = WAL;"
            "CREATE TABLE IF NOT EXISTS documents (kind, tenant, id, body, UNIQUE (kind, tenant, id))"
        )

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """One inside another is part of it."""
        with self._lock:
            if self._db.in_transaction:
                yield
                return
            changes = self._db.total_changes
            self._db.execute("BEGIN IMMEDIATE")
            try:
                yield
                if self._db.total_changes > changes:
                    with self._process.announced("documents"):
                        self._db.commit()
            finally:
                self._db.rollback()

    def all(self, kind: type[_Document], tenant: str) -> list[_Document]:
        """Oldest first."""
        rows = self._rows("SELECT body FROM documents WHERE kind = ? AND tenant = ? ORDER BY rowid", kind, tenant)
        return [kind.model_validate_json(body) for body in rows]

    def get(self, kind: type[_Document], tenant: str, id: str) -> _Document:
        for body in self._rows("SELECT body FROM documents WHERE kind = ? AND tenant = ? AND id = ?", kind, tenant, id):
            return kind.model_validate_json(body)
        raise NOT_FOUND()

    def tenants(self, kind: type[Document]) -> list[str]:
        return self._rows("SELECT DISTINCT tenant FROM documents WHERE kind = ?", kind)

    def put(self, document: Document) -> None:
        with self.transaction():
            self._db.execute(
                "INSERT INTO documents VALUES (?, ?, ?, ?) "
                "ON CONFLICT DO UPDATE SET body = excluded.body WHERE body != excluded.body",
                (type(document).__name__, document.tenant, document.id, document.model_dump_json()),
            )

    @contextmanager
    def editing(self, kind: type[_Document], tenant: str, id: str) -> Iterator[_Document]:
        with self.transaction():
            document = self.get(kind, tenant, id)
            yield document
            self.put(document)

    def close(self) -> None:
        self._db.close()

    def _rows(self, query: str, kind: type[Document], *values: str) -> list[str]:
        with self._lock:
            return [row[0] for row in self._db.execute(query, (kind.__name__, *values))]


def page(records: Sequence[Shape], query: PageQuery, *filters: str) -> Page[Any]:
    """Of the records that agree with the query in each of these fields that it gives, the part that it asks for."""
    given = {name: value for name in filters if (value := getattr(query, name)) is not None}
    found = [each for each in records if all(getattr(each, name) == value for name, value in given.items())]
    if not (query.cursor or "0").isdecimal():
        raise INVALID_REQUEST("the cursor is none that a page gave")
    end = (start := int(query.cursor or "0")) + query.limit
    return Page[Any](items=found[start:end], next_cursor=str(end) if end < len(found) else None)
