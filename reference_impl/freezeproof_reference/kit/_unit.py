"""One transaction, as a handler or a job sees it."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.orm import Session

from freezeproof_contracts.problems import LEASE_LOST, NOT_FOUND
from freezeproof_contracts.values import Page, PageQuery, Shape
from freezeproof_reference.kit._pages import page_of
from freezeproof_reference.kit.rows import Row, Scheduled

_Row = TypeVar("_Row", bound=Row)
_Scheduled = TypeVar("_Scheduled", bound=Scheduled)
_Shape = TypeVar("_Shape", bound=Shape)
Condition = sa.ColumnElement[bool]
SCHEMA_VERSION = 1


def new_id() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True)
class Claim:
    """A worker's lease on one scheduled row."""

    id: Any
    fence: int
    worker: str


@dataclass(frozen=True)
class Unit:
    """One transaction, which sees one tenant. Rows stay readable after it has ended."""

    session: Session
    tenant: str
    now: datetime

    def add(self, row: _Row) -> _Row:
        row.id = row.id or new_id()
        row.tenant, row.schema_version = self.tenant, SCHEMA_VERSION
        row.created_at = row.updated_at = self.now
        self.session.add(row)
        self.session.flush()
        return row

    def select(self, table: type[_Row], *where: Condition, **equal: Any) -> Any:
        return sa.select(table).filter_by(tenant=self.tenant, **equal).where(*where)

    def get(self, table: type[_Row], id: str) -> _Row:
        """The row, or a refusal that is the same whether it is absent or another tenant's."""
        row = self.find(table, id=id)
        if row is None:
            raise NOT_FOUND()
        return row

    def find(self, table: type[_Row], *where: Condition, **equal: Any) -> _Row | None:
        """The newest row that matches."""
        return next(iter(self._rows(table, where, equal, newest=True)), None)

    def all(self, table: type[_Row], *where: Condition, **equal: Any) -> Sequence[_Row]:
        """The rows that match, oldest first."""
        return self._rows(table, where, equal, newest=False)

    def _rows(
        self, table: type[_Row], where: Sequence[Condition], equal: dict[str, Any], newest: bool
    ) -> Sequence[_Row]:
        statement = _lookup(table, tuple((name, value is None) for name, value in equal.items()), newest)
        values = {f"is_{name}": value for name, value in {**equal, "tenant": self.tenant}.items() if value is not None}
        return self.session.scalars(statement.where(*where) if where else statement, values).all()

    def count(self, table: type[Row], *where: Condition, **equal: Any) -> int:
        return self.session.scalar(self.select(table, *where, **equal).with_only_columns(sa.func.count(table.id))) or 0

    def page(self, table: type[Row], shape: type[_Shape], query: PageQuery, *where: Condition) -> Page[_Shape]:
        """One page, filtered by each field of the query that is given and is a column of the table."""
        equal = {name: value for name, value in query if value is not None and name in table.__table__.columns}
        rows, cursor = page_of(self.session, table, self.tenant, self.select(table, *where, **equal), query)
        return Page(items=[shape.model_validate(row) for row in rows], next_cursor=cursor)

    def locked(self, table: type[_Row], id: str) -> _Row:
        """As `get`, but no worker can lease the row until this write has ended."""
        row: _Row | None = self.session.scalar(_for_update(table), {"tenant": self.tenant, "id": id})
        if row is None:
            raise NOT_FOUND()
        return row

    def claimed(self, table: type[_Scheduled], claim: Claim) -> _Scheduled:
        """The claimed row, locked against other workers, or a refusal if the lease has passed on."""
        row = self.locked(table, claim.id)
        require_lease(row, claim)
        return row


@cache
def _lookup(table: type[Row], columns: tuple[tuple[str, bool], ...], newest: bool) -> Any:
    """Building a statement costs more than running it, so each is built once. `columns` says which must be null."""
    tests: dict[str, Any] = {
        name: None if null else sa.bindparam(f"is_{name}") for name, null in (("tenant", False), *columns)
    }
    statement = sa.select(table).filter_by(**tests)
    return statement.order_by(table.position.desc()).limit(1) if newest else statement.order_by(table.position)


@cache
def _for_update(table: type[Row]) -> Any:
    chosen = sa.select(table).filter_by(tenant=sa.bindparam("tenant"), id=sa.bindparam("id"))
    return chosen.with_for_update(of=table).execution_options(populate_existing=True)


def require_lease(row: Scheduled, claim: Claim) -> None:
    if row.fence != claim.fence:
        raise LEASE_LOST(f"{claim.worker} held fence {claim.fence}; it is now {row.fence}")
