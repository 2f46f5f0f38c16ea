"""The domain's reads that show text: who may make them, and what they leave out."""

from collections.abc import Sequence

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import HumanDecision, ObjectVersion, Withheld
from freezeproof_contracts.values import Page
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Context, Handlers, barred_subjects, checks_reads, require_reader
from freezeproof_reference.owners.domain import lineage
from freezeproof_reference.owners.domain.store import DecisionRow, MatterRow, VersionRow

handles = Handlers()


@handles(domain.version)
def version(ctx: Context, query: domain.VersionRef) -> ObjectVersion:
    with ctx.read() as db:
        stored = ObjectVersion.model_validate(db.get(VersionRow, query.version_id))
    return shown(ctx, [stored], closed_to_caller(ctx, stored.matter_id, stored.id))[0]


@handles(domain.versions)
def versions(ctx: Context, query: domain.VersionsQuery) -> Page[ObjectVersion]:
    with ctx.read() as db:
        db.get(MatterRow, query.matter_id)
        page = db.page(VersionRow, ObjectVersion, query)
    return Page(items=shown(ctx, page.items, closed_to_caller(ctx, query.matter_id)), next_cursor=page.next_cursor)


@handles(domain.decisions)
def decisions(ctx: Context, query: domain.DecisionsQuery) -> Page[HumanDecision]:
    with ctx.read() as db:
        db.get(MatterRow, query.matter_id)
        page = db.page(DecisionRow, HumanDecision, query)
    if not (closed := closed_to_caller(ctx, query.matter_id)):
        return page
    with ctx.read() as db:
        sealed = {each.id for each in lineage.decisions_on(db, query.matter_id, closed)}
    hidden = {"note": "", "withheld": Withheld.SEALED}
    items = [each.model_copy(update=hidden) if each.id in sealed else each for each in page.items]
    return Page(items=items, next_cursor=page.next_cursor)


def closed_to_caller(ctx: Context, matter_id: str, resource: str | None = None) -> set[str]:
    """The versions whose text the caller does not get. It refuses one who may not read at all."""
    if not checks_reads(ctx):
        return set()
    require_reader(ctx, matter_id, resource)
    barred = barred_subjects(ctx)
    with ctx.read() as db:
        return lineage.withheld(db, matter_id, barred)


def shown(ctx: Context, stored: Sequence[ObjectVersion], closed: set[str]) -> list[ObjectVersion]:
    if not ctx.speaks(V2):
        return [undated(each) for each in stored]
    return [sealed(each) if each.id in closed and not each.withheld else each for each in stored]


def undated(stored: ObjectVersion) -> ObjectVersion:
    """As contract 1.0 has it."""
    dependencies = [each.model_copy(update={"created_at": None}) for each in stored.dependencies]
    return stored.model_copy(update={"dependencies": dependencies})


def sealed(stored: ObjectVersion) -> ObjectVersion:
    citations = [
        each.model_copy(update={"location": each.location.model_copy(update={"section": None})})
        for each in stored.citations
    ]
    return stored.model_copy(update={"text": "", "source": None, "citations": citations, "withheld": Withheld.SEALED})
