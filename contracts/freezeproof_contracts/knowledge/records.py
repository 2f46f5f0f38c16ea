"""What knowledge stores."""

from enum import StrEnum
from typing import NewType

from pydantic import Field

from freezeproof_contracts.domain.records import Location
from freezeproof_contracts.hashing import TEXT_HASH, HashSpec
from freezeproof_contracts.ids import (
    AuthorizationId,
    BudgetId,
    CandidateId,
    GenerationId,
    MatterId,
    ReadinessId,
    RetrievalId,
    VersionId,
)
from freezeproof_contracts.model_gateway.records import Slug
from freezeproof_contracts.values import Count, Hash, Name, Record, Shape, Text, Timestamp
from freezeproof_contracts.versions import V2, added, grew, since
from freezeproof_contracts.world.index import View as View
from freezeproof_contracts.world.index import WriteReceipt

ItemId = NewType("ItemId", Name)
ManifestId = NewType("ManifestId", Name)
ActivationId = NewType("ActivationId", Name)
LineageId = NewType("LineageId", Name)

_SOME_HASH = TEXT_HASH.of(TEXT_HASH.example)

SPEC_HASH = HashSpec(
    "knowledge.spec",
    ("chunk_size", "revision", "toolchain", "embedding"),
    {"chunk_size": 400, "revision": "1"},
    added={"toolchain": V2, "embedding": V2},
)
DOCUMENT_SET_HASH = HashSpec(
    "knowledge.document_set", ("document_version_ids",), {"document_version_ids": ["version-1", "version-2"]}
)
LINEAGE_HASH = HashSpec("knowledge.lineage", ("entries",), {"entries": []})
MANIFEST_HASH = HashSpec(
    "knowledge.manifest",
    (
        "generation_id",
        "document_set_hash",
        "spec_hash",
        "views",
        "failed_item_ids",
        "lineage_digest",
        "valid",
        "descriptors",
    ),
    {"generation_id": "generation-1", "spec_hash": _SOME_HASH, "views": ["keyword"], "valid": True},
    added={"descriptors": V2},
)
FINGERPRINT_HASH = HashSpec(
    "knowledge.readiness",
    (
        "document_version_ids",
        "scope",
        "required_views",
        "generation_id",
        "authorization_ids",
        "security_epoch",
        "needs",
    ),
    {"document_version_ids": ["version-1"], "scope": "租约", "generation_id": None, "security_epoch": 1},
    added={"needs": V2},
)


@grew(V2, "RETIRING", "RETIRED")
class GenerationState(StrEnum):
    DECLARED = "declared"
    PROCESSING = "processing"
    STAGED = "staged"
    SERVING = "serving"
    STALE = "stale"
    SUPERSEDED = "superseded"
    FAILED = "failed"
    PARTLY_BUILT = "partly_built"
    CANCELLED = "cancelled"
    RETIRING = "retiring"
    """It can never serve again, and its provider may still hold some of it."""
    RETIRED = "retired"
    """Its provider holds nothing of it."""


class StaleReason(StrEnum):
    CORRUPT = "corrupt"
    SOURCES_MOVED = "sources_moved"
    SOURCES_WITHHELD = "sources_withheld"
    REVISION_WITHDRAWN = "revision_withdrawn"


class Tool(StrEnum):
    PARSER = "parser"
    OCR = "ocr"
    NORMALIZER = "normalizer"
    CHUNKER = "chunker"
    GRAPH_EXTRACTOR = "graph_extractor"


class ItemState(StrEnum):
    PENDING = "pending"
    RETRYING = "retrying"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Flaw(StrEnum):
    """Why a manifest is not valid."""

    ITEM_FAILED = "item_failed"
    """The item used up its attempts."""
    OTHER_SOURCE = "other_source"
    """Its receipt names another document, or another content hash."""
    OTHER_SPEC = "other_spec"
    """Its receipt names another processing spec."""
    NOT_HELD = "not_held"
    """Its receipt, or the index's inventory, does not show exactly the chunks that were sent."""
    UNEXPECTED = "unexpected"
    """The index holds a batch that no item of the generation wrote."""


class Readiness(StrEnum):
    READY = "ready"
    PARTIAL = "partial"
    BLOCKED = "blocked"


@grew(V2, "OUTDATED", "NEEDS_UNMET")
class Reason(StrEnum):
    """Why a document is left out. Where several apply, the first is given."""

    FORBIDDEN = "forbidden"
    """Security denies the principal `read` on it."""
    NO_RECALL = "no_recall"
    """Security's lifecycle decision says that it may not be recalled."""
    NOT_CURRENT = "not_current"
    """The domain has replaced or withdrawn it."""
    NOT_DECIDED = "not_decided"
    """Only in a retrieval: it joined the scope after the readiness decision."""
    NOT_INDEXED = "not_indexed"
    """No generation has been activated, or the one that was does not include it."""
    INDEX_CORRUPT = "index_corrupt"
    """The index does not hold what the manifest says."""
    VIEW_NOT_BUILT = "view_not_built"
    """The generation lacks a view that the task requires."""
    VIEW_UNAVAILABLE = "view_unavailable"
    """A view that the task requires cannot be reached."""
    OUTDATED = "outdated"
    """The generation is stale for another reason than corruption. Its views are then not looked at."""
    NEEDS_UNMET = "needs_unmet"
    """The generation was not processed as the task needs."""


class RetrievalOutcome(StrEnum):
    """Where several apply, the first is given."""

    PROVIDER_FAILURE = "provider_failure"
    """A required view could not be reached, or the index is corrupt. There are no candidates."""
    PARTIAL_COVERAGE = "partial_coverage"
    """Some of the scope was not searched, so nothing follows from what was not found."""
    NO_EVIDENCE = "no_evidence"
    """The whole scope was searched, and nothing matches."""
    TOO_LITTLE = "too_little"
    """The whole scope was searched, and there are fewer candidates than were wanted."""
    FOUND = "found"


class Toolchain(Shape):
    """The caller's names, with versions, for the tools behind a build. They tell specs apart; knowledge runs none."""

    parser: Name | None = Field(default=None, description="What made text of the files.")
    ocr: Name | None = Field(default=None, description="What read the scanned pages.")
    normalizer: Name | None = Field(default=None, description="What tidied the text.")
    chunker: Name | None = Field(default=None, description="The way of cutting it.")
    graph_extractor: Name | None = Field(default=None, description="The graph's schema, and what fills it.")


class Embedding(Shape):
    """The space of a `vector` view. Chunks and queries alike go to the gateway's `embed`, for this model alone."""

    role: Name = Field(description="The gateway's role.")
    provider: Slug = Field(description="The model's provider.")
    model: Slug = Field(description="The model.")
    model_version: Slug = Field(description="Its version.")


class Needs(Shape):
    """The least processing with which a task can do."""

    tools: list[Tool] = Field(default=[], max_length=8, description="Those that the spec's `toolchain` must name.")
    max_chunk_size: Count | None = Field(default=None, description="The spec's `chunk_size` may not be greater.")


class ProcessingSpec(Shape):
    """How documents become chunks. Equal text under an equal spec gives equal chunks."""

    chunk_size: int = Field(
        default=400,
        ge=20,
        le=10_000,
        description="The most code points in a chunk. Chunks do not overlap, and leave out only white space.",
    )
    revision: Name = Field(default="1", description="Stands for all else that shapes processing, such as a parser.")
    toolchain: Toolchain | None = added(V2, "The tools, each by name.")
    embedding: Embedding | None = added(V2, "The model that embeds. The `vector` view needs one.")


class KnowledgeGeneration(Record):
    """One build of the index, over fixed documents under a fixed spec. Only `state` changes."""

    id: GenerationId = Field(description="The generation's id.")
    matter_id: MatterId = Field(description="Its matter.")
    profile: Name = Field(description="Which of the matter's serving pointers it is for.")
    document_version_ids: list[VersionId] = Field(description="The documents, each once, sorted by code point.")
    document_set_hash: Hash = Field(description="The `knowledge.document_set` hash of those.")
    spec: ProcessingSpec = Field(description="How they are processed.")
    spec_hash: Hash = Field(description="The `knowledge.spec` hash of that.")
    views: list[View] = Field(description="The views that must be built, each once, sorted.")
    state: GenerationState = Field(description="Only a serving generation answers new retrievals.")
    provider: Name | None = added(V2, "The index provider, as declared.")
    budget_id: BudgetId | None = added(V2, "The budget, as declared.")
    strict: bool | None = added(V2, "As declared.")
    stale_reason: StaleReason | None = added(V2, "Set when it becomes stale, and kept when it is superseded.")

    def disagreements(self) -> dict[str, str]:
        found = {}
        if not DOCUMENT_SET_HASH.matches(self.document_set_hash, self):
            found["document_set_hash"] = "is not the hash of `document_version_ids`"
        if not SPEC_HASH.matches(self.spec_hash, self.spec):
            found["spec_hash"] = "is not the hash of `spec`"
        return found


class ProcessingItem(Record):
    """One piece of a build. Generation, document, view, locator and spec hash are together its identity."""

    id: ItemId = Field(description="The item's id, and the id of its batch in the index.")
    generation_id: GenerationId = Field(description="Its generation.")
    document_version_id: VersionId = Field(description="Its document.")
    view: View = Field(description="The kind of work: the view that it writes.")
    locator: Location = Field(description="Its part of the document. For each view, the parts tile the whole text.")
    source_hash: Hash = Field(description="The document's content hash.")
    spec_hash: Hash = Field(description="The generation's spec hash.")
    state: ItemState = Field(description="It is done only once its receipt is stored here.")
    attempts: Count = Field(description="How many writes have had their result recorded.")
    failure: Text | None = Field(default=None, description="While retrying or failed, the code of the last refusal.")
    receipt: WriteReceipt | None = Field(default=None, description="When done, what the index answered.")
    worker: Name | None = Field(default=None, description="Who last took the lease.")
    fence: Count = Field(description="Rises with each lease. A result under an older one is refused.")

    def disagreements(self) -> dict[str, str]:
        if (self.receipt is not None) != (self.state is ItemState.DONE):
            return {"receipt": "must be present exactly when the item is done"}
        if self.failure is None and self.state in (ItemState.RETRYING, ItemState.FAILED):
            return {"failure": "is missing, though the last attempt failed"}
        return {}


class ManifestEntry(Shape):
    """One item that is done."""

    item_id: ItemId = Field(description="The item.")
    view: View = Field(description="Its view.")
    receipt: WriteReceipt = Field(description="What the index answered.")


class ManifestFlaw(Shape):
    """One thing that validation found."""

    flaw: Flaw = Field(description="What is wrong.")
    view: View = Field(description="In which view.")
    document_version_id: VersionId = Field(description="With which document.")
    batch_id: Name = Field(description="The item, or the unexpected batch.")


class ViewDescriptor(Shape):
    """Where one view of a generation is, and how much is in it."""

    view: View = Field(description="The view.")
    provider: Name = Field(description="The index provider. It is `main` if the generation names none.")
    chunk_count: Count = Field(description="The sum over the receipts of the view's entries.")


class IndexManifest(Record):
    """What a build came to, once no item was waiting, checked against the index's inventory. It never changes."""

    id: ManifestId = Field(description="The manifest's id.")
    generation_id: GenerationId = Field(description="Its generation, which has no other.")
    document_set_hash: Hash = Field(description="The generation's.")
    spec_hash: Hash = Field(description="The generation's.")
    views: list[View] = Field(description="The generation's.")
    entries: list[ManifestEntry] = Field(description="The items that are done, each once.")
    failed_item_ids: list[ItemId] = Field(description="The items that used up their attempts.")
    lineage_digest: Hash = Field(description="The `knowledge.lineage` hash of the entries.")
    valid: bool = Field(description="Whether validation found nothing.")
    flaws: list[ManifestFlaw] = Field(description="What it found: for each item, the first flaw that applies.")
    manifest_hash: Hash = Field(description="The `knowledge.manifest` hash of this record.")
    descriptors: list[ViewDescriptor] | None = added(
        V2, "One for each view, in their order. Absent if made before 2.0."
    )

    def disagreements(self) -> dict[str, str]:
        found = {}
        if not LINEAGE_HASH.matches(self.lineage_digest, self):
            found["lineage_digest"] = "is not the hash of `entries`"
        if not MANIFEST_HASH.matches(self.manifest_hash, self):
            found["manifest_hash"] = "is not the hash of the manifest"
        if self.valid == bool(self.flaws or self.failed_item_ids):
            found["valid"] = "must be true exactly when there is no flaw and no failed item"
        return found


class ServingPointer(Shape):
    """Which generation serves a matter under one profile."""

    matter_id: MatterId = Field(description="The matter.")
    profile: Name = Field(description="The profile.")
    generation_id: GenerationId | None = Field(default=None, description="The current one. Absent: none yet.")
    previous_generation_id: GenerationId | None = Field(default=None, description="The one that it replaced.")
    activation_version: Count = Field(description="Zero at first. Each activation raises it by one.")
    activated_at: Timestamp | None = added(V2, "When it last moved. Absent if it never has, or did so before 2.0.")


class Activation(ServingPointer, Record):
    """The pointer as one activation left it. It never changes."""

    id: ActivationId = Field(description="The activation's id.")
    rolled_back: bool | None = added(V2, "True if `roll_back` made it.")


@since(V2)
class ServingProfile(Shape):
    """What a generation must be to serve a matter under one profile. Until it is set, it asks for nothing."""

    matter_id: MatterId = Field(description="The matter.")
    profile: Name = Field(description="The profile.")
    required_views: list[View] = Field(description="A generation that lacks one is not switched in.")
    spec: ProcessingSpec | None = Field(default=None, description="A generation with another is not switched in.")
    withdrawn_revisions: list[Name] = Field(description="A generation whose spec has one of these may not serve.")


@since(V2)
class BuildQuota(Shape):
    """How much a tenant may build at once, in all or at one index provider. An absent limit is no limit."""

    provider: Name | None = Field(default=None, description="The provider. Absent: all together.")
    max_characters: Count | None = Field(default=None, description="The most that `characters` may be raised to.")
    max_workers: int | None = Field(default=None, ge=1, description="The most items that are worked on at once.")
    characters: Count = Field(
        description="Over the generations that are declared or processing, the code points of their documents, "
        "counted once for each view."
    )


class Gap(Shape):
    """A document in scope that is left out."""

    document_version_id: VersionId = Field(description="The document.")
    reason: Reason = Field(description="Why.")


class ReadinessDecision(Record):
    """Whether a task may rely on the index. It never changes: changed inputs give a new decision."""

    id: ReadinessId = Field(description="The decision's id.")
    matter_id: MatterId = Field(description="The matter.")
    profile: Name = Field(description="Whose serving pointer was read.")
    principal: Name = Field(description="For whom it was decided.")
    scope: Name | None = Field(default=None, description="The caller's name for the task's scope.")
    whole_matter: bool = Field(description="Whether the scope is all current documents, so that new ones join it.")
    document_version_ids: list[VersionId] = Field(description="The documents in scope then, sorted by code point.")
    required_views: list[View] = Field(description="The views that the task cannot do without, each once, sorted.")
    generation_id: GenerationId | None = Field(default=None, description="The generation at the pointer, if any.")
    authorization_ids: list[AuthorizationId] = Field(description="Security's decision on `read` for each document.")
    security_epoch: Count = Field(description="The epoch of those decisions.")
    fingerprint: Hash = Field(description="The `knowledge.readiness` hash of this record.")
    outcome: Readiness = Field(description="Blocked if nothing is covered; else partial if anything is missing.")
    covered: list[VersionId] = Field(description="The documents in scope that are served.")
    missing: list[Gap] = Field(description="The rest, and why.")
    needs: Needs | None = added(V2, "As the command gave them.")

    def disagreements(self) -> dict[str, str]:
        found = {}
        if not FINGERPRINT_HASH.matches(self.fingerprint, self):
            found["fingerprint"] = "is not the hash of the decision's inputs"
        if sorted([*self.covered, *(gap.document_version_id for gap in self.missing)]) != self.document_version_ids:
            found["covered"] = "must, with `missing`, name each document in scope once"
        if self.outcome is not readiness_of(self.covered, self.missing):
            found["outcome"] = "does not follow from `covered` and `missing`"
        return found


def readiness_of(covered: list[VersionId], missing: list[Gap]) -> Readiness:
    if not covered:
        return Readiness.BLOCKED
    return Readiness.PARTIAL if missing else Readiness.READY


class EvidenceCandidate(Record):
    """A place that may bear on a query. It is no fact until the domain admits a citation of it."""

    id: CandidateId = Field(description="The candidate's id, to give as a citation's `lineage`.")
    retrieval_id: RetrievalId = Field(description="The retrieval that found it.")
    generation_id: GenerationId = Field(description="The generation that was searched.")
    document_version_id: VersionId = Field(description="The document.")
    location: Location = Field(
        description="Where in it, with the page, and the heading above it if there is one. A short numbered line, "
        "such as `2. Security` or `第二条 担保`, is a heading."
    )
    source_hash: Hash = Field(description="The document's content hash.")
    excerpt_hash: Hash = Field(description="The `text` hash of the words at that place.")
    excerpt: Text | None = Field(
        default=None, description="Those words. `retrieve` always gives them; a read, authorizing nothing, never does."
    )
    lineage: list[ItemId] = Field(description="The items whose chunks matched, one for each view that found it.")
    score: float = Field(description="Higher is better. It orders one retrieval's candidates, and has no authority.")

    def disagreements(self) -> dict[str, str]:
        if self.excerpt is None or TEXT_HASH.matches(self.excerpt_hash, {"text": self.excerpt}):
            return {}
        return {"excerpt_hash": "is not the hash of `excerpt`"}


class Match(Shape):
    """One hit behind a candidate."""

    view: View = Field(description="The view that gave it.")
    item_id: ItemId = Field(description="The item whose chunk it is.")
    query_hash: Hash = Field(description="The `text` hash of the query, or of the rewrite, that was searched for.")
    rank: Count = Field(description="Its place among the hits of that search, from 1.")
    score: float = Field(description="The index's score.")


@since(V2)
class CitationLineage(Record):
    """How a candidate was found and ranked. It holds no text, never changes, and stands in for no citation."""

    id: LineageId = Field(description="The record's id.")
    candidate_id: CandidateId = Field(description="The candidate, which has no other.")
    retrieval_id: RetrievalId = Field(description="Its retrieval.")
    generation_id: GenerationId = Field(description="The generation that was searched.")
    document_version_id: VersionId = Field(description="Its document.")
    spec_hash: Hash = Field(description="The generation's.")
    provider: Name = Field(description="The index provider. It is `main` if the generation names none.")
    strategy_version: Name = Field(description="The retrieval's.")
    rank: Count = Field(description="The candidate's place in the retrieval, from 1.")
    matches: list[Match] = Field(min_length=1, description="The hits that were merged into it, in any order.")


class Retrieval(Record):
    """One search under one readiness decision. It never changes."""

    id: RetrievalId = Field(description="The retrieval's id.")
    readiness_id: ReadinessId = Field(description="The decision relied on.")
    matter_id: MatterId = Field(description="The matter.")
    generation_id: GenerationId = Field(description="The generation searched, even if it was superseded meanwhile.")
    principal: Name = Field(description="For whom.")
    scope: Name | None = Field(default=None, description="The decision's scope.")
    query_hash: Hash = Field(description="The `text` hash of the query.")
    strategy_version: Name = Field(description="Names the way in which hits were ranked and merged.")
    authorization_ids: list[AuthorizationId] = Field(description="Fresh decisions, one for each covered document.")
    security_epoch: Count = Field(description="The epoch of those decisions.")
    searched: list[VersionId] = Field(description="The documents that were searched.")
    omitted: list[Gap] = Field(description="The rest of the scope as it now is, and why.")
    views_used: list[View] = Field(description="The generation's views that answered.")
    views_unavailable: list[View] = Field(description="Those that did not.")
    outcome: RetrievalOutcome = Field(description="What may be concluded.")
    candidates: list[EvidenceCandidate] = Field(description="Best first.")
    rewrite_hashes: list[Hash] | None = added(V2, "The `text` hash of each of the command's `rewrites`, in order.")

    def disagreements(self) -> dict[str, str]:
        if self.candidates and self.outcome in (RetrievalOutcome.PROVIDER_FAILURE, RetrievalOutcome.NO_EVIDENCE):
            return {"candidates": f"must be empty when the outcome is {self.outcome}"}
        if any((each.retrieval_id, each.generation_id) != (self.id, self.generation_id) for each in self.candidates):
            return {"candidates": "name another retrieval or generation"}
        if any(each.document_version_id not in self.searched for each in self.candidates):
            return {"candidates": "come from a document that was not searched"}
        return {}
