"""Vectors for chunks and queries, from the gateway."""

from collections.abc import Sequence
from typing import Any

from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.knowledge.operations import Retrieve
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import ModelRequest, RequestState
from freezeproof_contracts.problems import Cause
from freezeproof_contracts.world.index import Chunk
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.knowledge.store import GenerationRow, ItemRow

_MOST_TEXTS = 200


def with_vectors(ctx: Context, generation: GenerationRow, item: ItemRow, chunks: list[Chunk]) -> list[Chunk]:
    vectors = []
    for at in range(0, len(chunks), _MOST_TEXTS):
        texts = [chunk.text for chunk in chunks[at : at + _MOST_TEXTS]]
        for key in keys_for(item, at):
            request = embed(ctx, generation, key, texts, sources=[item.document_version_id])
            if request.state not in (RequestState.FAILED, RequestState.CANCELLED):
                break
        vectors += vectors_of(request)
    return [chunk.model_copy(update={"vector": vector}) for chunk, vector in zip(chunks, vectors, strict=True)]


def keys_for(item: ItemRow, first_chunk: int) -> list[str]:
    """Earlier attempts' keys come first, so that vectors are paid for once, however often the write is redone."""
    return [f"knowledge/{item.id}/{first_chunk}/{attempt}" for attempt in range(item.attempts + 1)]


def of_queries(
    ctx: Context, generation: GenerationRow, command: Retrieve, queries: list[str]
) -> dict[str, list[float]]:
    key = "knowledge/" + TEXT_HASH.of({"text": ctx.principal + command.model_dump_json(exclude_none=True)})
    request = embed(ctx, generation, key, queries, budget_id=command.budget_id or generation.budget_id)
    return dict(zip(queries, vectors_of(request), strict=True))


def embed(ctx: Context, generation: GenerationRow, key: str, texts: Sequence[str], **more: Any) -> ModelRequest:
    """The gateway gets one attempt, since an item has retries of its own and a query cannot wait."""
    fields = {**dict(generation.spec.embedding or ()), "budget_id": generation.budget_id, **more}
    return ctx.call(
        gateway.embed(idempotency_key=key, texts=list(texts), matter_id=generation.matter_id, max_attempts=1, **fields)
    )


def vectors_of(request: ModelRequest) -> list[list[float]]:
    if request.result is None or not request.result.vectors:
        raise Cause(request.failure or "not_embedded", 502, "The gateway gave no vectors")()
    return request.result.vectors
