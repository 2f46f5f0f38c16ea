"""Knowledge's plain reads."""

from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import (
    IndexManifest,
    ServingPointer,
)
from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_reference.kit import Context, Handlers
from freezeproof_reference.owners.knowledge.generations import pointer_of
from freezeproof_reference.owners.knowledge.store import GenerationRow, ItemRow, ManifestRow, ReadinessRow, RetrievalRow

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


handles.read(knowledge.generation, GenerationRow)
handles.page(knowledge.generations, GenerationRow)
handles.page(knowledge.items, ItemRow, within=GenerationRow)
handles.read(knowledge.readiness, ReadinessRow)
handles.read(knowledge.retrieval, RetrievalRow)
