"""Knowledge's plain reads."""

from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import (
    CitationLineage,
    EvidenceCandidate,
    IndexManifest,
    Retrieval,
    ServingPointer,
)
from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_reference.kit import Context, Handlers, checks_reads, require_reader
from freezeproof_reference.owners.knowledge import peers
from freezeproof_reference.owners.knowledge.generations import pointer_of
from freezeproof_reference.owners.knowledge.store import (
    GenerationRow,
    ItemRow,
    LineageRow,
    ManifestRow,
    ReadinessRow,
    RetrievalRow,
)

handles = Handlers()


@handles(knowledge.manifest)
def manifest(ctx: Context, query: knowledge.GenerationRef) -> IndexManifest:
    with ctx.read() as db:
        row = db.find(ManifestRow, generation_id=query.generation_id)
    if row is None:
        raise NOT_FOUND()
    return IndexManifest.model_validate(row)


@handles(knowledge.serving)
def serving(ctx: Context, query: knowledge.PointerRef) -> ServingPointer:
    with ctx.read() as db:
        return pointer_of(db, query.matter_id, query.profile)


@handles(knowledge.retrieval)
def retrieval(ctx: Context, query: knowledge.RetrievalRef) -> Retrieval:
    with ctx.read() as db:
        found = Retrieval.model_validate(db.get(RetrievalRow, query.retrieval_id))
    if not checks_reads(ctx):
        return found
    require_reader(ctx, found.matter_id)
    closed = closed_documents(ctx, found)
    shown = [_headless(each) if each.document_version_id in closed else each for each in found.candidates]
    return found.model_copy(update={"candidates": shown})


def closed_documents(ctx: Context, found: Retrieval) -> set[str]:
    headed = sorted({each.document_version_id for each in found.candidates if each.location.section})
    withheld = peers.withheld(ctx) if headed else set()
    return {id for id in headed if id in withheld or not peers.may_read(ctx, found.matter_id, id)}


def _headless(candidate: EvidenceCandidate) -> EvidenceCandidate:
    return candidate.model_copy(update={"location": candidate.location.model_copy(update={"section": None})})


@handles(knowledge.lineage)
def lineage(ctx: Context, query: knowledge.CandidateRef) -> CitationLineage:
    with ctx.read() as db:
        row = db.find(LineageRow, candidate_id=query.candidate_id)
    if row is None:
        raise NOT_FOUND()
    return CitationLineage.model_validate(row)


handles.read(knowledge.generation, GenerationRow)
handles.page(knowledge.generations, GenerationRow)
handles.page(knowledge.items, ItemRow, within=GenerationRow)
handles.read(knowledge.readiness, ReadinessRow)
