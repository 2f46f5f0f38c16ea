"""The record of how a candidate was found."""

from collections.abc import Mapping

from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.knowledge.records import ItemId, Match, View
from freezeproof_contracts.world.index import DEFAULT_PROVIDER, Hit
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.knowledge import fusion
from freezeproof_reference.owners.knowledge.store import GenerationRow, LineageRow


def of(
    ctx: Context, generation: GenerationRow, place: fusion.Place, hits: Mapping[tuple[View, str], list[Hit]]
) -> LineageRow:
    """The rest is filled in when the candidate is stored."""
    matches = [
        Match(
            view=view,
            item_id=ItemId(hit.batch_id),
            query_hash=ctx.hash(TEXT_HASH, {"text": query}),
            rank=rank,
            score=hit.score,
        )
        for (view, query), ranking in hits.items()
        for rank, hit in enumerate(ranking, 1)
        if (hit.document_version_id, hit.start, hit.end) == (place.document_version_id, place.start, place.end)
    ]
    return LineageRow(
        document_version_id=place.document_version_id,
        spec_hash=generation.spec_hash,
        provider=generation.provider or DEFAULT_PROVIDER,
        matches=matches,
    )
