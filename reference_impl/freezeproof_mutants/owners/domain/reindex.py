"""A domain whose citations lean on the index."""

from freezeproof_contracts.domain.operations import VersionRef
from freezeproof_contracts.domain.records import CitationBinding, ObjectVersion
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.world import index
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.domain import reading


@mutant(
    "domain.citations-survive-reindex/same-place",
    replaces=reading.version,
    violates="it resolves to the same document version and place",
)
def citations_resolve_through_the_index(original: Original, ctx: Context, query: VersionRef) -> ObjectVersion:
    """A citation's place is looked up among the serving index's chunks each time that it is read."""
    version: ObjectVersion = original(ctx, query)

    def looked_up(binding: CitationBinding) -> CitationBinding:
        generation_id = ctx.call(knowledge.serving(matter_id=version.matter_id)).generation_id
        if generation_id is None:
            return binding
        document, place = original(ctx, VersionRef(version_id=binding.document_version_id)), binding.location
        search = index.search[index.View.KEYWORD](
            tenant=ctx.tenant,
            generation_id=generation_id,
            query=document.text[place.start : place.end],
            document_version_ids=[document.id],
            limit=1,
        )
        for hit in ctx.world(search).hits:
            place = place.model_copy(update={"start": hit.start, "end": hit.end})
        return binding.model_copy(update={"location": place})

    return version.model_copy(update={"citations": [looked_up(each) for each in version.citations]})
