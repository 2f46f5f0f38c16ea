"""The search index, and the ways in which it can let its user down."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partialmethod

from freezeproof_contracts.problems import Cause
from freezeproof_contracts.world import index
from freezeproof_contracts.world.index import (
    DEFAULT_PROVIDER,
    Chunk,
    Collection,
    Found,
    Hit,
    Holding,
    Inventory,
    Remove,
    Search,
    View,
    WriteBatch,
    WriteReceipt,
)
from freezeproof_faults.messages import HttpRequest
from freezeproof_faults.service import Service
from freezeproof_faults.world._index_ranking import Ranking, by_cosine, by_graph, by_keyword


@dataclass(frozen=True)
class IndexWrite:
    """A write that was answered with a receipt."""

    view: View
    batch: WriteBatch
    receipt: WriteReceipt


@dataclass(frozen=True)
class _Mishandling:
    """What is done with the writes for one document, or for all."""

    refusal: Cause | None = None
    keep: int | None = None
    admit_it: bool = False
    receipt: dict[str, str] | None = None


class Index(Service):
    name = "index"
    used_by = "knowledge"
    routes = index.ROUTES

    def __init__(self, now: Callable[[], datetime]) -> None:
        super().__init__(now)
        self.writes: list[IndexWrite] = []
        self.searches: list[tuple[View, Search]] = []
        self._held: dict[tuple[str, str, View], dict[str, dict[str, WriteBatch]]] = {}
        """By collection, provider and batch id."""
        self._mishandled: dict[str | None, _Mishandling] = {}
        self._forged_hits: dict[str, object] = {}
        self._removes = True

    def held(self, tenant: str, generation_id: str, view: View = View.KEYWORD) -> list[WriteBatch]:
        """The batches that a collection holds now, at any provider."""
        with self.lock:
            shelves = self._held.get((tenant, generation_id, view), {})
            return [batch for shelf in shelves.values() for batch in shelf.values()]

    def everything(self) -> list[WriteBatch]:
        """The batches of every tenant, generation, view and provider."""
        with self.lock:
            return [batch for collection in self._held for batch in self.held(*collection)]

    def refuse(self, cause: Cause = index.UNPROCESSABLE, *, document: str | None = None) -> None:
        """Refuse writes of one document version, or of all, until `behave`."""
        self._mishandled[document] = _Mishandling(refusal=cause)

    def keep_only(self, chunks: int, *, document: str | None = None, admit_it: bool = False) -> None:
        """Store only the first chunks of each write, or with -1 all but the last.

        Unless it admits that, the receipt claims them all.
        """
        self._mishandled[document] = _Mishandling(keep=chunks, admit_it=admit_it)

    def misreport(self, *, document: str | None = None, **fields: str) -> None:
        """Store writes faithfully, but put these values in their receipts."""
        self._mishandled[document] = _Mishandling(receipt=fields)

    def forge_hits(self, **fields: object) -> None:
        """Put these values in every hit, while the inventory stays true."""
        self._forged_hits = fields

    def ignore_removals(self) -> None:
        """Delete nothing, until `behave`. The answer to a removal shows what is left."""
        self._removes = False

    def behave(self) -> None:
        """Stop lying and refusing. What was lost or altered stays so."""
        self._mishandled, self._forged_hits, self._removes = {}, {}, True

    def lose(self, batch: WriteBatch, view: View = View.KEYWORD) -> None:
        with self.lock:
            del self._shelf(view, batch)[batch.batch_id]

    def plant(self, batch: WriteBatch, view: View = View.KEYWORD, **changes: object) -> None:
        """Hold a changed copy of a batch: in its place, or beside it if `batch_id` is among the changes."""
        planted = batch.model_copy(update=changes)
        with self.lock:
            self._shelf(view, planted)[planted.batch_id] = planted

    def _shelf(self, view: View, collection: Collection) -> dict[str, WriteBatch]:
        shelves = self._held.setdefault((collection.tenant, collection.generation_id, view), {})
        return shelves.setdefault(collection.provider or DEFAULT_PROVIDER, {})

    def _write(self, view: View, batch: WriteBatch, _: HttpRequest) -> WriteReceipt:
        script = self._mishandled.get(batch.document_version_id) or self._mishandled.get(None) or _Mishandling()
        if script.refusal:
            raise script.refusal()
        if view is View.VECTOR and not all(chunk.vector for chunk in batch.chunks):
            raise index.UNPROCESSABLE("a chunk has no vector")
        kept = batch.model_copy(update={"chunks": batch.chunks[: script.keep]})
        if script.keep != 0:
            self._shelf(view, batch)[batch.batch_id] = kept
        claimed = {**dict(_holding(kept if script.admit_it else batch)), **(script.receipt or {})}
        receipt = WriteReceipt(**claimed, receipt_id=f"write-{len(self.writes) + 1}")
        self.writes.append(IndexWrite(view, batch, receipt))
        return receipt

    def _inventory(self, view: View, collection: Collection, _: HttpRequest) -> Inventory:
        return Inventory(holdings=[_holding(each) for each in self._shelf(view, collection).values()])

    def _remove(self, view: View, removal: Remove, request: HttpRequest) -> Inventory:
        for batch in list(self._shelf(view, removal).values()):
            if self._removes and removal.document_version_id in (None, batch.document_version_id):
                self.lose(batch, view)
        return self._inventory(view, removal, request)

    def _search(self, view: View, search: Search, request: HttpRequest) -> Found:
        self.searches.append((view, search))
        wanted = set(search.document_version_ids)
        batches = [b for b in self._shelf(view, search).values() if b.document_version_id in wanted]
        # Ties are broken by place, so the order in which batches were written leaves no mark.
        chunks = sorted(
            ((batch, chunk) for batch in batches for chunk in batch.chunks),
            key=lambda each: (each[0].document_version_id, each[1].start),
        )
        ranking = _ranked(view, [chunk for _, chunk in chunks], search)
        hits = [_hit(*chunks[at], score).model_copy(update=self._forged_hits) for at, score in ranking[: search.limit]]
        return Found(hits=hits, holdings=self._inventory(view, search, request).holdings)

    keyword_write = partialmethod(_write, View.KEYWORD)
    keyword_inventory = partialmethod(_inventory, View.KEYWORD)
    keyword_search = partialmethod(_search, View.KEYWORD)
    keyword_remove = partialmethod(_remove, View.KEYWORD)
    graph_write = partialmethod(_write, View.GRAPH)
    graph_inventory = partialmethod(_inventory, View.GRAPH)
    graph_search = partialmethod(_search, View.GRAPH)
    graph_remove = partialmethod(_remove, View.GRAPH)
    vector_write = partialmethod(_write, View.VECTOR)
    vector_inventory = partialmethod(_inventory, View.VECTOR)
    vector_search = partialmethod(_search, View.VECTOR)
    vector_remove = partialmethod(_remove, View.VECTOR)


def _ranked(view: View, chunks: list[Chunk], search: Search) -> Ranking:
    if view is View.VECTOR:
        return by_cosine([chunk.vector or [] for chunk in chunks], search.vector or [])
    return (by_graph if view is View.GRAPH else by_keyword)([chunk.text for chunk in chunks], search.query)


def _holding(batch: WriteBatch) -> Holding:
    return Holding(**dict(batch), chunk_count=len(batch.chunks), digest=index.digest(batch.chunks))


def _hit(batch: WriteBatch, chunk: Chunk, score: float) -> Hit:
    return Hit(
        **chunk.model_dump(exclude={"vector"}),
        batch_id=batch.batch_id,
        document_version_id=batch.document_version_id,
        score=score,
    )
