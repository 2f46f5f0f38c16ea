"""The domain's part in a purge."""

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Withheld
from freezeproof_contracts.erasure import Erase, Erased
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.problems import NOT_FOUND, Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_reference.kit import Context, Handlers, Unit
from freezeproof_reference.owners.domain import lineage
from freezeproof_reference.owners.domain.store import DecisionRow, VersionRow

handles = Handlers()


@handles(domain.erase)
def erase(ctx: Context, command: Erase) -> Erased:
    with ctx.read() as db:
        subject = db.find(VersionRow, id=command.subject)
        if subject is None:
            return Erased(erased=True)
        drawing = [each.id for each in unerased(db, subject)]
    free = {each for each in drawing if each == subject.id or not must_be_kept(ctx, each)}
    with ctx.write(subject.matter_id) as db:
        rows = unerased(db, subject)  # One that was admitted meanwhile waits for the next call, as a held one does.
        kept = {each.id for each in rows} - free
        kept_notes = lineage.decisions_on(db, subject.matter_id, kept)
        for decision in lineage.decisions_on(db, subject.matter_id, free):
            if decision not in kept_notes:
                erase_note(ctx, decision)
        for row in rows:
            if row.id in free:
                erase_version(row)
    return Erased(erased=ctx.scrub() and not kept)


def unerased(db: Unit, subject: VersionRow) -> list[VersionRow]:
    rows = (db.get(VersionRow, each) for each in sorted(lineage.drawing_on(db, subject.matter_id, {subject.id})))
    return [each for each in rows if not each.withheld]


def must_be_kept(ctx: Context, version_id: str) -> bool:
    try:
        decision = ctx.call(security.lifecycle(subject=version_id)).decision
    except Refusal as refusal:
        if not refusal.is_(NOT_FOUND):
            raise
        return False
    return bool(decision.legal_holds or (decision.retention_ends_at and decision.retention_ends_at > ctx.now()))


def erase_version(row: VersionRow) -> None:
    row.text, row.source, row.withheld = "", None, Withheld.ERASED
    for binding in row.citations:
        binding.location = binding.location.model_copy(update={"section": None})


def erase_note(ctx: Context, row: DecisionRow) -> None:
    row.erased_note_hash = ctx.hash(TEXT_HASH, {"text": row.note})
    row.note, row.withheld = "", Withheld.ERASED
