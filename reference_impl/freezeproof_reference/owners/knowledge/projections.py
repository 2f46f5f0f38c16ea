"""What the index holds of a generation: comparing it with the items, and removing it."""

from collections.abc import Sequence
from typing import Any

from freezeproof_contracts.ids import VersionId
from freezeproof_contracts.knowledge.records import ItemState, ManifestFlaw, View
from freezeproof_contracts.world import index
from freezeproof_contracts.world.index import Holding
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.knowledge import rules
from freezeproof_reference.owners.knowledge.store import GenerationRow, ItemRow, TombstoneRow


def collection(generation: GenerationRow) -> dict[str, Any]:
    return {"tenant": generation.tenant, "generation_id": generation.id, "provider": generation.provider}


def erased(db: Unit) -> set[str]:
    return set(db.session.scalars(db.select(TombstoneRow).with_only_columns(TombstoneRow.subject)))


def is_erased(db: Unit, *documents: VersionId) -> bool:
    return db.count(TombstoneRow, TombstoneRow.subject.in_(documents)) > 0


def inspect(ctx: Context, generation: GenerationRow, items: Sequence[ItemRow], view: View) -> list[ManifestFlaw]:
    """A receipt says what the index took; only its inventory says what it kept."""
    held = ctx.world(index.inventory[view](**collection(generation)))
    due, holdings = without_erased(ctx, items, held.holdings)
    return rules.flaws(due, view, holdings)


def without_erased(
    ctx: Context, items: Sequence[ItemRow], holdings: Sequence[Holding]
) -> tuple[list[ItemRow], list[Holding]]:
    """Ask once the index has answered: a tombstone is stored before any removal, so it then explains the gap."""
    with ctx.read() as db:
        gone = erased(db)
    return (
        [each for each in items if each.document_version_id not in gone or each.state is not ItemState.DONE],
        [each for each in holdings if each.document_version_id not in gone],
    )


def remove(ctx: Context, generation: GenerationRow, document: VersionId | None = None) -> bool:
    """One document, or all. Whether every view shows that it is gone."""
    left = [
        each
        for view in generation.views
        for each in ctx.world(index.remove[view](**collection(generation), document_version_id=document)).holdings
    ]
    return not any(document in (None, each.document_version_id) for each in left)
