"""One page of a list, and the cursor that leads to the next.

PostgreSQL numbers a row when it is inserted, not when it commits, so a row can appear behind a cursor. The cursor
therefore says which transactions its page could not see, and the next page begins with what they have since committed.
Nobody waits, and no committed row is held back. SQLite has one writer at a time, so there a cursor is a row's id.
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session, selectinload

from freezeproof_contracts.problems import NOT_FOUND, UNAVAILABLE
from freezeproof_contracts.values import PageQuery
from freezeproof_reference.kit.rows import Listed, Row

_NUMBER = "[0-9a-f]{1,15}"
_CURSOR = re.compile(rf"~({_NUMBER})\.({_NUMBER})((?:\.{_NUMBER}(?:-{_NUMBER})?)*)")
_LONGEST = 200  # The contract's limit on a cursor.
_HORIZON = "pg_snapshot_xmax(pg_current_snapshot())::text::bigint"
# Transactions of the cluster's other databases cannot write here, and would only fill the cursor.
_UNSEEN = f"""
SELECT {_HORIZON}, ARRAY(
    SELECT open::text::bigint FROM pg_snapshot_xip(pg_current_snapshot()) AS open WHERE NOT EXISTS (
        SELECT FROM pg_stat_activity WHERE backend_xid = open::xid AND datname <> current_database()))
"""


@dataclass(frozen=True)
class Cursor:
    """The rows up to the one at `position` have been listed, but for those of two kinds of transaction."""

    position: int
    horizon: int
    """No row of this transaction, or of a later one, has been listed."""
    owed: dict[int, int]
    """For some earlier transactions, the position from which their rows have not been listed."""

    @classmethod
    def read(cls, text: str) -> "Cursor | None":
        if not (match := _CURSOR.fullmatch(text)):
            return None
        horizon, pairs = int(match[2], 16), (each.partition("-") for each in match[3].split(".")[1:])
        return cls(int(match[1], 16), horizon, {horizon - int(age, 16): int(at or "0", 16) for age, _, at in pairs})

    def write(self) -> str:
        owed = (f".{self.horizon - writer:x}" + (f"-{at:x}" if at else "") for writer, at in self.owed.items())
        if len(text := f"~{self.position:x}.{self.horizon:x}{''.join(owed)}") > _LONGEST:
            raise UNAVAILABLE("more writes are under way than a cursor can name; ask again")
        return text


def page_of(session: Session, table: type[Row], tenant: str, chosen: Any, query: PageQuery) -> tuple[Any, str | None]:
    """The rows of one page of the statement `chosen`, and the next cursor. The session must be one snapshot."""
    tracked = issubclass(table, Listed) and session.get_bind().dialect.name == "postgresql"
    order = [getattr(table, name) for name in getattr(table, "listed_in", Listed.listed_in)]
    chosen, last, late = chosen.options(*_eagerly(table)), None, []
    if query.cursor:
        cursor = Cursor.read(query.cursor) if tracked else None
        named: dict[str, Any] = {"position": cursor.position} if cursor else {"id": query.cursor}
        last = session.execute(sa.select(*order).filter_by(tenant=tenant, **named)).first()
        if last is None:
            raise NOT_FOUND()
        if cursor:
            late = _late(session, table, chosen.where(sa.tuple_(*order) <= tuple(last)), cursor)
        chosen = chosen.where(sa.tuple_(*order) > tuple(last))
    rows = [*late, *session.scalars(chosen.order_by(*order).limit(query.limit + 1))]
    shown = rows[: query.limit]
    if len(rows) <= query.limit:
        return shown, None
    if not tracked:
        return shown, shown[-1].id
    horizon, under_way = session.execute(sa.text(_UNSEEN)).one()
    owed = dict.fromkeys(under_way, 0) | {row.written_in: row.position for row in reversed(late[query.limit :])}
    return shown, Cursor((last if last and len(late) >= query.limit else shown[-1]).position, horizon, owed).write()


def _late(session: Session, table: Any, behind: Any, cursor: Cursor) -> list[Any]:
    # A number past the present horizon came with a dump from another cluster.
    since = (table.written_in >= cursor.horizon) & (table.written_in < sa.literal_column(_HORIZON))
    rows = session.scalars(behind.where(since | table.written_in.in_(cursor.owed)).order_by(table.position))
    return [row for row in rows if row.position >= cursor.owed.get(row.written_in, 0)]


@cache
def _eagerly(table: type[Row]) -> list[Any]:
    """One statement for each relationship, in place of one for each row."""
    return [selectinload(each.class_attribute) for each in sa.inspect(table).relationships if each.lazy == "select"]
