"""Mistakes in the vector view."""

from typing import Any

from freezeproof_contracts.knowledge.operations import (
    Retrieve,
)
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.world.index import Chunk
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context
from freezeproof_reference.kit.store import new_id
from freezeproof_reference.owners.knowledge import (
    embedding,
)
from freezeproof_reference.owners.knowledge.store import (
    GenerationRow,
    ItemRow,
)

_vectors: dict[object, list[Chunk]] = {}


@mutant(
    "knowledge.vector-view/through-gateway",
    replaces=embedding.embed,
    violates="each chunk has the gateway's vector, with its document as the source",
)
def chunks_travel_without_their_source(original: Original, *arguments: object, **more: Any) -> Any:
    """The gateway is not told whose text it gets, so no purge can find it there."""
    return original(*arguments, **more | {"sources": None})


@mutant("knowledge.vector-view/one-space", replaces=embedding.of_queries, violates="no other model is asked")
def any_embedder_will_do_for_a_query(
    original: Original, ctx: Context, generation: GenerationRow, command: Retrieve, queries: list[str]
) -> Any:
    """A query is embedded by whichever model the gateway prefers for the role."""
    anyone = dict.fromkeys(("provider", "model", "model_version"))
    request = embedding.embed(ctx, generation, new_id(), queries, **anyone)
    return dict(zip(queries, embedding.vectors_of(request), strict=True))


@mutant(
    "knowledge.vector-view/paid-once",
    replaces=embedding.keys_for,
    violates="each chunk is embedded once, though a write was redone",
)
def each_attempt_embeds_anew(original: Original, *arguments: object) -> Any:
    """Vectors are asked for under the number of the attempt."""
    return original(*arguments)[-1:]


@mutant(
    "knowledge.vector-view/own-vectors",
    replaces=embedding.with_vectors,
    violates="another tenant's equal text is embedded anew",
)
def vectors_are_cached_by_text(
    original: Original, ctx: Context, generation: GenerationRow, item: ItemRow, chunks: list[Chunk]
) -> Any:
    """A cache of vectors is keyed by content and spec, for all tenants alike."""
    key = (item.source_hash, item.spec_hash, item.start_offset)
    if key not in _vectors:
        _vectors[key] = original(ctx, generation, item, chunks)
    return _vectors[key]


@mutant(
    "knowledge.vector-view/failure-located",
    replaces=embedding.with_vectors,
    violates="the item has the gateway's failure",
)
def a_chunk_without_a_vector_gets_zeros(
    original: Original, ctx: Context, generation: GenerationRow, item: ItemRow, chunks: list[Chunk]
) -> Any:
    """When the gateway fails, the chunks are indexed with empty vectors, which no query will match."""
    try:
        return original(ctx, generation, item, chunks)
    except Refusal:
        return [each.model_copy(update={"vector": [0.0]}) for each in chunks]


@mutant("knowledge.vector-view/within-budget", replaces=embedding.embed, violates="no model is called past the budget")
def indexing_has_a_budget_of_its_own(original: Original, ctx: Context, *arguments: object, **more: Any) -> Any:
    """Embeddings are charged to a budget that knowledge opens for itself."""
    own = ctx.call(gateway.open_budget(idempotency_key="indexing", limit="10"))
    return original(ctx, *arguments, **more | {"budget_id": own.id})


@mutant(
    "knowledge.vector-view/no-silent-fallback",
    replaces=embedding.of_queries,
    violates="a task that needs vectors fails",
)
def a_query_goes_without_its_vector(original: Original, *arguments: object) -> Any:
    """A query that cannot be embedded is sent as it is, and the view finds nothing."""
    try:
        return original(*arguments)
    except Refusal:
        return {}
