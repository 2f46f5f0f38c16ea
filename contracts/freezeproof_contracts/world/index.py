"""The search index: two views over the same chunks, each with routes of its own, so that one can be down alone.

The `keyword` view ranks chunks by the words of the query. The `graph` view also reaches chunks that share a name, such
as a defined term or a clause number, with those. The index is a provider and no authority: it may take only part of a
write, and may lose or alter what it holds.

Since 2.0 a third view, `vector`, ranks chunks by the cosine of their vectors to the query's. The same routes serve any
number of providers, which share nothing.
"""

from collections.abc import Sequence
from enum import StrEnum

from pydantic import Field

from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.ids import GenerationId, VersionId
from freezeproof_contracts.operations import Routes
from freezeproof_contracts.problems import Cause
from freezeproof_contracts.values import Count, Hash, Name, Request, Shape, Text
from freezeproof_contracts.versions import V2, added, grew, since_of

DEFAULT_PROVIDER = "main"

UNPROCESSABLE = Cause("unprocessable", 422, "The index could not parse or embed the batch, and took none of it")
READ_ONLY = Cause("read_only", 409, "The index takes no writes at present")


@grew(V2, "VECTOR")
class View(StrEnum):
    KEYWORD = "keyword"
    GRAPH = "graph"
    VECTOR = "vector"


class Chunk(Shape):
    """A stretch of a document. Offsets count Unicode code points of the document's text."""

    start: Count = Field(description="The offset of the first character.")
    end: Count = Field(description="The offset just past the last.")
    text: Text = Field(description="The words between the two.")
    vector: list[float] | None = added(
        V2, "Their embedding, which the `vector` view needs. It is part of the batch's digest, and of no hit."
    )


CHUNKS_HASH = HashSpec("index.chunks", ("chunks",), {"chunks": [{"start": 0, "end": 7, "text": "第三条 租金。"}]})


def digest(chunks: Sequence[Chunk]) -> str:
    """The `index.chunks` hash, in the order written. The index always uses `sha256-jcs-1`."""
    return CHUNKS_HASH.of({"chunks": chunks})


class Collection(Request):
    """What a view holds for one generation. It exists, empty, before the first write."""

    tenant: Name = Field(description="The tenant.")
    generation_id: GenerationId = Field(description="The generation.")
    provider: Name | None = added(V2, "The provider that holds it. Absent: `main`.")


class WriteBatch(Collection):
    """Store the chunks of one processing item. Writing a batch id again replaces that batch."""

    batch_id: Name = Field(description="The processing item's id.")
    document_version_id: VersionId = Field(description="The document that the chunks are from.")
    source_hash: Hash = Field(description="That document's content hash.")
    spec_hash: Hash = Field(description="The hash of the processing spec.")
    chunks: list[Chunk] = Field(max_length=10_000, description="The chunks, in order.")


class Holding(Shape):
    """One batch, by the index's own account."""

    batch_id: Name = Field(description="The batch.")
    document_version_id: VersionId = Field(description="The document that it is from.")
    source_hash: Hash = Field(description="That document's content hash.")
    spec_hash: Hash = Field(description="The hash of the processing spec.")
    chunk_count: Count = Field(description="How many chunks.")
    digest: Hash = Field(description="The `index.chunks` hash of those chunks.")


class WriteReceipt(Holding):
    """What the index says that it took. Only its inventory shows what it holds."""

    receipt_id: Name = Field(description="New for every write, a repeated one included.")


class Inventory(Shape):
    """What a collection holds now."""

    holdings: list[Holding] = Field(description="Every batch, with count and digest worked out from the data.")


class Search(Collection):
    """Find chunks. Equal chunks and an equal query give equal hits, in any collection."""

    query: Text = Field(max_length=10_000, description="Plain words, in any script. It has no operators.")
    document_version_ids: list[VersionId] = Field(max_length=10_000, description="Only in these documents.")
    limit: int = Field(ge=1, le=1000, description="The most hits to return.")
    vector: list[float] | None = added(V2, "The query's embedding. The `vector` view finds nothing without it.")


class Hit(Chunk):
    """A chunk that was found."""

    batch_id: Name = Field(description="Its batch.")
    document_version_id: VersionId = Field(description="Its document.")
    score: float = Field(description="Higher is better. Scores of different views do not compare.")


class Found(Inventory):
    """Hits, with the whole collection's inventory at the same instant, so that a loss can be told from no match."""

    hits: list[Hit] = Field(description="Best first.")


class Remove(Collection):
    """Delete batches. Nothing keeps a later write from storing them again."""

    document_version_id: VersionId | None = Field(default=None, description="Only this document's. Absent: all.")


ROUTES = Routes("index", prefix="/index")
write = {
    view: ROUTES.write(
        f"{view}_write", WriteBatch, WriteReceipt, "Store a batch.", UNPROCESSABLE, READ_ONLY, since=since_of(view)
    )
    for view in View
}
inventory = {
    view: ROUTES.read(f"{view}_inventory", Collection, Inventory, "Say what is held.", since=since_of(view))
    for view in View
}
search = {
    view: ROUTES.write(f"{view}_search", Search, Found, "Find chunks. It changes nothing.", since=since_of(view))
    for view in View
}
remove = {
    view: ROUTES.write(f"{view}_remove", Remove, Inventory, "Delete, and say what is left.", since=V2) for view in View
}
