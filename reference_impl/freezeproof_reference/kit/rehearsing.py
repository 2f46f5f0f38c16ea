"""The change that the rehearsal makes to every owner: add, backfill, verify, and only then tighten."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from alembic import op

from freezeproof_contracts.hashing import Algorithm

STAGED: dict[str, "AlgorithmColumn"] = {}


class HistoryConflicts(Exception):
    """Stored history does not meet the new constraint. The migration stops, and its transaction is rolled back."""


@dataclass(frozen=True)
class AlgorithmColumn:
    """Gives a table a required, indexed `hash_algorithm`, derived from the hash that each row already has.

    It also adds `retention_class`, which history cannot supply, and so leaves empty.
    """

    table: str
    hash_column: str

    def __post_init__(self) -> None:
        STAGED[self.table] = self

    def upgrade(self) -> None:
        self.add()
        self.backfill()
        self.verify()
        self.tighten()

    def downgrade(self) -> None:
        op.drop_index(f"ix_{self.table}_algorithm", self.table)
        if op.get_bind().dialect.name == "sqlite":
            op.execute(f"DROP TRIGGER {self.table}_algorithm")
        for column in ("hash_algorithm", "retention_class"):
            op.execute(f"ALTER TABLE {self.table} DROP COLUMN {column}")

    def add(self) -> None:
        op.add_column(self.table, sa.Column("hash_algorithm", sa.Text))
        op.add_column(self.table, sa.Column("retention_class", sa.Text))

    def backfill(self) -> None:
        rows = self._rows()
        for algorithm in Algorithm:
            named = rows.c[self.hash_column].startswith(f"{algorithm}:")
            op.execute(rows.update().where(named).values(hash_algorithm=algorithm.value))

    def verify(self) -> None:
        rows = self._rows()
        if odd := op.get_bind().scalars(sa.select(rows.c.id).where(rows.c.hash_algorithm.is_(None)).limit(5)).all():
            raise HistoryConflicts(f"{self.table}: {self.hash_column} names no known algorithm in {', '.join(odd)}")

    def tighten(self) -> None:
        op.create_index(f"ix_{self.table}_algorithm", self.table, ["hash_algorithm"])
        if op.get_bind().dialect.name == "postgresql":
            op.alter_column(self.table, "hash_algorithm", nullable=False)
        else:  # SQLite could only tighten a column by rebuilding a table to which others point.
            op.execute(
                f"CREATE TRIGGER {self.table}_algorithm BEFORE INSERT ON {self.table} WHEN NEW.hash_algorithm IS NULL "
                "BEGIN SELECT RAISE(ABORT, 'hash_algorithm is required'); END"
            )

    def write_new_column(self, table: sa.Table) -> None:
        """Make this build's inserts meet the new constraint."""

        def algorithm(context: Any) -> str:
            return str(context.get_current_parameters()[self.hash_column]).partition(":")[0]

        table.append_column(sa.Column("hash_algorithm", sa.Text, default=algorithm), replace_existing=True)

    def _rows(self) -> sa.TableClause:
        return sa.table(self.table, sa.column("id"), sa.column(self.hash_column, sa.Text), sa.column("hash_algorithm"))
