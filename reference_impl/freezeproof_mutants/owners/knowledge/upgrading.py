"""Mistakes in migrating knowledge's store."""

import sqlalchemy as sa
from alembic import op

from freezeproof_contracts.hashing import Algorithm
from freezeproof_contracts.knowledge.records import SPEC_HASH
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit.rehearsing import AlgorithmColumn
from freezeproof_reference.owners.knowledge.store import GenerationRow, ItemRow

_GENERATIONS = GenerationRow.__tablename__


@mutant(
    "knowledge.upgrade/read-as-before",
    replaces=AlgorithmColumn.backfill,
    violates="all read as before, under their own hash algorithm",
)
def specs_are_rehashed(original: Original, staged: AlgorithmColumn) -> None:
    """The migration hashes every stored spec again, under the new algorithm."""
    if staged.table == _GENERATIONS:
        rows = sa.table(_GENERATIONS, sa.column("id"), sa.column("spec", sa.JSON), sa.column("spec_hash"))
        for id, spec in op.get_bind().execute(sa.select(rows.c.id, rows.c.spec)).all():
            op.execute(rows.update().where(rows.c.id == id).values(spec_hash=SPEC_HASH.of(spec, Algorithm.V2)))
    original(staged)


@mutant(
    "knowledge.upgrade/half-built-finishes",
    replaces=AlgorithmColumn.backfill,
    violates="a build that nothing hinders is staged",
)
def waiting_items_are_dropped_from_the_queue(original: Original, staged: AlgorithmColumn) -> None:
    """The migration clears the queue, so a half-built generation never finishes."""
    if staged.table == _GENERATIONS:
        op.execute(sa.table(ItemRow.__tablename__, sa.column("due_at")).update().values(due_at=None))
    original(staged)


@mutant(
    "knowledge.upgrade/retrieval-unchanged",
    replaces=AlgorithmColumn.backfill,
    violates="retrieval is unchanged under the old decision",
)
def digests_are_relabelled(original: Original, staged: AlgorithmColumn) -> None:
    """The migration puts the new algorithm's name on the digests of what was sent, which the index cannot match."""
    if staged.table == _GENERATIONS:
        items = sa.table(ItemRow.__tablename__, sa.column("sent_digest"))
        relabelled = sa.func.replace(items.c.sent_digest, Algorithm.V1.value, Algorithm.V2.value)
        op.execute(items.update().values(sent_digest=relabelled))
    original(staged)
