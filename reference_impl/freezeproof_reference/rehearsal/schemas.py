"""The rehearsal's changes to the outbox, a payload and a checkpoint, each with its way back."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from alembic import op

from freezeproof_reference.kit.rows import Row

LAYOUT = 2
_BODY = "layout_2"


@dataclass(frozen=True)
class RenamedColumn:
    table: str
    old: str
    new: str

    def upgrade(self) -> None:
        op.execute(f"ALTER TABLE {self.table} RENAME COLUMN {self.old} TO {self.new}")

    def downgrade(self) -> None:
        op.execute(f"ALTER TABLE {self.table} RENAME COLUMN {self.new} TO {self.old}")

    def adopt(self, table: sa.Table) -> None:
        table.c[self.old].name = self.new


@dataclass(frozen=True)
class EnvelopedColumn:
    """A JSON value moves into an envelope. Old rows are rewritten or, where they are history, read as they lie."""

    table: str
    column: str
    rewrites: bool

    def upgrade(self) -> None:
        if self.rewrites:
            self._rewrite(wrap)

    def downgrade(self) -> None:
        self._rewrite(unwrap)

    def adopt(self, table: sa.Table) -> None:
        column = table.c[self.column]
        column.type = _Enveloped(column.type)

    def _rewrite(self, change: Any) -> None:
        rows = sa.table(self.table, sa.column("position"), sa.column(self.column, sa.JSON(none_as_null=True)))
        connection, value = op.get_bind(), rows.c[self.column]
        for position, stored in connection.execute(sa.select(rows.c.position, value).where(value.is_not(None))).all():
            connection.execute(rows.update().where(rows.c.position == position).values({value: change(stored)}))


def wrap(value: Any) -> Any:
    return {_BODY: value}


def unwrap(stored: Any) -> Any:
    return stored[_BODY] if isinstance(stored, dict) and stored.keys() == {_BODY} else stored


class _Enveloped(sa.TypeDecorator[Any]):
    impl = sa.JSON(none_as_null=True)
    cache_ok = True

    def __init__(self, inner: Any) -> None:
        super().__init__()
        self.inner = inner

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> Any:
        return None if value is None else wrap(self.inner.process_bind_param(value, dialect))

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Any:
        return self.inner.process_result_value(unwrap(value), dialect)


OUTBOX = RenamedColumn("domain_notices", "invalidation_id", "fact_id")
PAYLOAD = EnvelopedColumn("application_deliveries", "payload", rewrites=True)
CHECKPOINT = EnvelopedColumn("runtime_checkpoints", "pending_writes", rewrites=False)


def adopt_new_schemas(tables: dict[str, sa.Table]) -> None:
    """Make this process read and write them, and say so in the records concerned."""
    for change in (OUTBOX, PAYLOAD, CHECKPOINT):
        change.adopt(tables[change.table])

    @sa.event.listens_for(Row, "before_insert", propagate=True)
    def stamp(mapper: object, connection: object, row: Row) -> None:
        if row.__tablename__ in (OUTBOX.table, "domain_invalidations", PAYLOAD.table):
            row.schema_version = LAYOUT


def return_runs_to_the_first_format() -> None:
    """Once their checkpoints are out of the envelope, that is all that the old build needs to resume them."""
    for table in ("runtime_runs", CHECKPOINT.table):
        op.execute(f"UPDATE {table} SET schema_version = 1")
