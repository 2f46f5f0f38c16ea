"""Erases a purged document: its batches in the index, and its headings in stored candidates."""

from collections.abc import Sequence

from freezeproof_contracts.erasure import Erase, Erased
from freezeproof_contracts.ids import VersionId
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_reference.kit import Context, Handlers, Unit
from freezeproof_reference.owners.knowledge import projections, rules
from freezeproof_reference.owners.knowledge.store import CandidateRow, GenerationRow, ItemRow, TombstoneRow

handles = Handlers()


@handles(knowledge.erase)
def erase(ctx: Context, command: Erase) -> Erased:
    """The tombstone commits first. Work under way then either sees it, or is seen here."""
    subject = VersionId(command.subject)
    with ctx.write(f"erase/{subject}") as db:
        if db.find(TombstoneRow, subject=subject) is None:
            db.add(TombstoneRow(subject=subject))
    with ctx.write(f"erase/{subject}") as db:
        items = db.all(ItemRow, document_version_id=subject)
        holders = holders_of(db, items)
        forget_headings(db, subject)
    quiet = not any(rules.may_be_writing(item, ctx.after(-ctx.limits.lease_seconds)) for item in items)
    scrubbed = ctx.scrub()
    removed = [projections.remove(ctx, generation, subject) for generation in holders]
    return Erased(erased=quiet and scrubbed and all(removed))


def holders_of(db: Unit, items: Sequence[ItemRow]) -> list[GenerationRow]:
    """Locked, oldest first, so that a retrieval which is being stored has committed."""
    return [db.locked(GenerationRow, id) for id in dict.fromkeys(item.generation_id for item in items)]


def forget_headings(db: Unit, subject: VersionId) -> None:
    for candidate in db.all(CandidateRow, document_version_id=subject):
        candidate.location = candidate.location.model_copy(update={"section": None})
