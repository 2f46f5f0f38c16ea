"""What knowledge answers."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from freezeproof_contracts.domain.operations import MatterRef
from freezeproof_contracts.erasure import declare_erase
from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.ids import BudgetId, CandidateId, GenerationId, ReadinessId, RetrievalId, VersionId
from freezeproof_contracts.knowledge.records import (
    Activation,
    BuildQuota,
    CitationLineage,
    IndexManifest,
    KnowledgeGeneration,
    Needs,
    ProcessingItem,
    ProcessingSpec,
    ReadinessDecision,
    Retrieval,
    ServingPointer,
    ServingProfile,
    View,
)
from freezeproof_contracts.operations import Role, Routes
from freezeproof_contracts.problems import BACKLOG_FULL, KEY_CONFLICT, WRONG_STATE, Cause
from freezeproof_contracts.security.operations import DEFAULT_PURPOSE, NOT_AUTHORIZED, SUBJECT_WITHHELD
from freezeproof_contracts.values import Command, Count, Name, Page, PageQuery, Request, Text
from freezeproof_contracts.versions import V2, added

DEFAULT_PROFILE = "default"

BAD_DOCUMENT = Cause("bad_document", 422, "The domain has no such document version in this matter")
ACTIVATION_CONFLICT = Cause("activation_conflict", 409, "The serving pointer has moved since it was read")
NOT_READY = Cause("not_ready", 409, "The readiness decision is blocked")
STALE_READINESS = Cause("stale_readiness", 409, "What the readiness decision rests on has changed; ask for a new one")
SOURCES_MOVED = Cause("sources_moved", 409, "The generation's documents are no longer the current ones; build another")
PROFILE_UNMET = Cause("profile_unmet", 409, "The generation lacks the views or the spec that its profile asks for")
INDEX_CORRUPT = Cause("index_corrupt", 409, "The index no longer holds what the generation's manifest says")
OVER_QUOTA = Cause("over_quota", 429, "The build would pass the quota of its tenant or of its index provider")
ON_HOLD = Cause("on_hold", 409, "One of the generation's documents is under a legal hold, or must still be retained")

#: What keeps a sound generation from being switched in, by `activate` or by `roll_back`.
SERVING_REFUSALS = (NOT_AUTHORIZED, SOURCES_MOVED, SUBJECT_WITHHELD, PROFILE_UNMET, INDEX_CORRUPT)


class PointerRef(MatterRef):
    """Names a serving pointer."""

    profile: Name = Field(default=DEFAULT_PROFILE, description="A matter has one serving pointer for each profile.")


class Declare(Command, PointerRef):
    """A new generation with all its items. Workers then build and validate it; nothing serves until `activate`.

    It is refused while the tenant has as many generations declared or processing as the `backlog` limit.
    """

    document_version_ids: list[VersionId] | None = Field(
        default=None,
        min_length=1,
        max_length=1000,
        description="A set of current documents in the matter. Absent: all of them, and there must be one.",
    )
    spec: ProcessingSpec = Field(default_factory=ProcessingSpec, description="How to process them.")
    views: list[View] = Field(default=[View.KEYWORD], min_length=1, max_length=8, description="The views to build.")
    provider: Name | None = added(V2, "The index provider, to be named in every call to the index. Absent: `main`.")
    budget_id: BudgetId | None = added(V2, "The budget that pays for embeddings. The `vector` view needs one.")
    strict: bool | None = added(
        V2,
        "True: it serves all its documents or none. It is out of date once one is replaced, withdrawn or barred, or, "
        "if it names none, once the matter has another current document that is not barred.",
    )


class GenerationRef(Request):
    """Names a generation."""

    generation_id: GenerationId = Field(description="The generation.")


class Activate(Command, GenerationRef):
    """Move the pointer to a staged generation, and supersede the one that was there, in one transaction.

    The key is looked up first, then the generation's state, then the pointer's version.
    """

    expected_activation_version: Count = Field(description="The pointer's version, as `serving` gave it.")


class RollBack(Command, PointerRef):
    """Move the pointer to its previous generation, and supersede the current one, in one transaction.

    The version rises, and the current generation becomes the previous. The key is looked up first, then the pointer's
    version. It is `wrong_state` if there is no previous generation, or if that has a `stale_reason` or is not
    superseded. Then the guards of `activate` apply.
    """

    expected_activation_version: Count = Field(description="The pointer's version, as `serving` gave it.")


class SetProfile(PointerRef):
    """Replace what a profile asks for. If that withdraws the revision of the serving generation, it becomes stale."""

    required_views: list[View] = Field(default=[], max_length=8, description="The views that a generation needs.")
    spec: ProcessingSpec | None = Field(default=None, description="The spec that it needs. Absent: any.")
    withdrawn_revisions: list[Name] = Field(default=[], max_length=100, description="Those that may not serve.")


class QuotaRef(Request):
    """Names one of the tenant's quotas."""

    provider: Name | None = Field(default=None, description="The index provider. Absent: all together.")


class SetQuota(QuotaRef):
    """Replace a quota's limits. Builds that were accepted go on."""

    max_characters: Count | None = Field(default=None, description="A build that would pass it is refused.")
    max_workers: int | None = Field(
        default=None,
        ge=1,
        le=10_000,
        description="While so many items are being embedded or written under leases, the rest wait, and use up no "
        "attempt. An item that was begun before the limit was set need not count.",
    )


class DecideReadiness(Command, PointerRef):
    """May the token's principal rely on the index for this task? Blocked is a stored decision, and no refusal.

    Each document is authorized afresh for `read`, and each required view's inventory is compared with the manifest. If
    they differ, the generation becomes stale.
    """

    scope: Name | None = Field(default=None, description="The caller's name for the task's scope.")
    document_version_ids: list[VersionId] | None = Field(
        default=None, min_length=1, max_length=1000, description="The set in scope. Absent: all current documents."
    )
    required_views: list[View] = Field(
        default=[View.KEYWORD], min_length=1, max_length=8, description="The views that the task cannot do without."
    )
    purpose: Name = Field(default=DEFAULT_PURPOSE, description="Why the documents would be read.")
    needs: Needs | None = added(V2, "What the generation's spec must meet. Otherwise its documents are `needs_unmet`.")


class ReadinessRef(Request):
    """Names a readiness decision."""

    readiness_id: ReadinessId = Field(description="The decision.")


class Strategy(StrEnum):
    """No two have the same `strategy_version`, and a result of one is never reused for another."""

    BEST = "best"
    """The best places, wherever they are."""
    ONE_PER_DOCUMENT = "one_per_document"
    """As `best`, without the candidates whose document has a better one."""


class Retrieve(Command, ReadinessRef):
    """Search what a decision covers, in every view of its generation, which must be serving when the call begins.

    Each document is authorized afresh, for the decision's purpose, and left out if it is now forbidden, not to be
    recalled or no longer current. Hits are checked against the domain's text, and the inventory against the manifest;
    if either differs, the generation becomes stale. A provider failure is stored too, so try again with a new key.
    A repeated key gives the first result only while its candidates' documents may still be read.
    """

    query: Text = Field(min_length=1, max_length=10_000, description="Plain words, in any script.")
    limit: int = Field(default=5, ge=1, le=100, description="The most candidates to return.")
    wanted: int = Field(default=1, ge=1, le=100, description="With fewer candidates than this, there is too little.")
    rewrites: list[Annotated[Text, Field(min_length=1, max_length=10_000)]] | None = added(
        V2,
        "Other wordings of the query. Each is searched for too, in the same documents, and the hits are merged.",
        max_length=8,
    )
    budget_id: BudgetId | None = added(V2, "The budget that pays to embed the queries. Absent: the generation's.")
    strategy: Strategy | None = added(V2, "How candidates are chosen from the hits. Absent: `best`.")


class RetrievalRef(Request):
    """Names a retrieval."""

    retrieval_id: RetrievalId = Field(description="The retrieval.")


class CandidateRef(Request):
    """Names a candidate."""

    candidate_id: CandidateId = Field(description="The candidate, as a citation's `lineage` names it.")


class GenerationsQuery(PageQuery, MatterRef):
    """The generations of a matter."""


class ItemsQuery(PageQuery, GenerationRef):
    """The items of a generation."""


DECLARATION_HASH = HashSpec(
    "knowledge.declaration",
    ("matter_id", "profile", "document_version_ids", "spec", "views", "provider", "budget_id", "strict"),
    {"matter_id": "matter-1", "profile": "default", "spec": {"chunk_size": 400, "revision": "1"}, "views": ["keyword"]},
    added=dict.fromkeys(("provider", "budget_id", "strict"), V2),
)
READINESS_INPUT_HASH = HashSpec(
    "knowledge.readiness_input",
    ("matter_id", "profile", "scope", "document_version_ids", "required_views", "purpose", "needs"),
    {"matter_id": "matter-1", "profile": "default", "required_views": ["keyword"], "purpose": "casework"},
    added={"needs": V2},
)
RETRIEVAL_INPUT_HASH = HashSpec(
    "knowledge.retrieval_input",
    ("readiness_id", "query", "limit", "wanted", "rewrites", "budget_id", "strategy"),
    {"readiness_id": "readiness-1", "query": "押金", "limit": 5, "wanted": 1},
    added=dict.fromkeys(("rewrites", "budget_id", "strategy"), V2),
)

ROUTES = Routes("knowledge")
declare = ROUTES.write(
    "declare", Declare, KnowledgeGeneration, "Declare a generation.", KEY_CONFLICT, BAD_DOCUMENT, BACKLOG_FULL
)
cancel = ROUTES.write(
    "cancel", GenerationRef, KnowledgeGeneration, "Cancel a generation that has not served or ended.", WRONG_STATE
)
activate = ROUTES.write(
    "activate", Activate, Activation, "Switch a generation in.", KEY_CONFLICT, WRONG_STATE, ACTIVATION_CONFLICT
)
decide_readiness = ROUTES.write(
    "decide_readiness", DecideReadiness, ReadinessDecision, "Decide, and store it.", KEY_CONFLICT, BAD_DOCUMENT
)
retrieve = ROUTES.write(
    "retrieve", Retrieve, Retrieval, "Find candidates.", KEY_CONFLICT, NOT_READY, STALE_READINESS, NOT_AUTHORIZED
)
generation = ROUTES.read("generation", GenerationRef, KnowledgeGeneration, "Read a generation.")
generations = ROUTES.read("generations", GenerationsQuery, Page[KnowledgeGeneration], "List generations.")
items = ROUTES.read("items", ItemsQuery, Page[ProcessingItem], "List a generation's items.")
manifest = ROUTES.read("manifest", GenerationRef, IndexManifest, "Read a generation's manifest, once it has one.")
serving = ROUTES.read("serving", PointerRef, ServingPointer, "Read a serving pointer.")
readiness = ROUTES.read("readiness", ReadinessRef, ReadinessDecision, "Read a decision, as it was made.")
verify_readiness = ROUTES.read(
    "verify_readiness",
    ReadinessRef,
    ReadinessDecision,
    "Return a ready or partial decision if it is the token's principal's, and its generation, its documents and the "
    "security epoch are as they were; refuse otherwise.",
    NOT_READY,
    STALE_READINESS,
    NOT_AUTHORIZED,
)
retrieval = ROUTES.read("retrieval", RetrievalRef, Retrieval, "Read a retrieval, without its excerpts.")

roll_back = ROUTES.write(
    "roll_back",
    RollBack,
    Activation,
    "Serve the previous generation again.",
    KEY_CONFLICT,
    ACTIVATION_CONFLICT,
    WRONG_STATE,
    *SERVING_REFUSALS,
    since=V2,
)
retire = ROUTES.write(
    "retire",
    GenerationRef,
    KnowledgeGeneration,
    "Remove a superseded, failed, partly built or cancelled generation from its provider; its records stay. It is "
    "stored as `retiring` before anything is removed, and as `retired` once every view is seen to be empty. Until "
    "then, call again. Each call first asks security's `lifecycle` about each document.",
    WRONG_STATE,
    ON_HOLD,
    role=Role.ADMIN,
    since=V2,
)
set_profile = ROUTES.write(
    "set_profile", SetProfile, ServingProfile, "Say what may serve a matter.", role=Role.ADMIN, since=V2
)
set_quota = ROUTES.write("set_quota", SetQuota, BuildQuota, "Limit building.", role=Role.ADMIN, since=V2)
erase = declare_erase(
    ROUTES,
    "Remove a document from every view of every generation, at every provider, and its headings from the locations of "
    "stored candidates. It is `erased` only when the index shows none of it, and a write that may be under way has "
    "ended or lost its lease. A worker whose write lands later removes it again. The other documents go on serving.",
)
profile = ROUTES.read("profile", PointerRef, ServingProfile, "Read what a profile asks for.", since=V2)
quota = ROUTES.read("quota", QuotaRef, BuildQuota, "Read a quota, and how much of it is in use.", since=V2)
lineage = ROUTES.read(
    "lineage",
    CandidateRef,
    CitationLineage,
    "Read how a candidate was found. One from before 2.0 may have none.",
    since=V2,
)

declare.amend(
    V2,
    "Unless the caller is a service, security's `verify_read` must allow the matter. A document is barred if "
    "security's `barred` lists it, or it was erased here. A barred one is refused if it is named, and otherwise left "
    "out; an item whose document is barred later fails as `subject_withheld`, and nothing is sent. The `vector` view "
    "without an embedding model or a budget is an `invalid_request`. An item's chunks are embedded for the principal "
    "who declared, with its document as their `sources`; if that fails, the item has the gateway's `failure`.",
    NOT_AUTHORIZED,
    SUBJECT_WITHHELD,
    OVER_QUOTA,
)
activate.amend(
    V2,
    "After the pointer's version come these guards, in any order. Unless the caller is a service, security's "
    "`verify_read` must allow the matter. No document may have been replaced or withdrawn, nor, for a strict "
    "generation of the whole matter, have joined (`sources_moved`). None may be barred (`subject_withheld`). The "
    "profile must be met (`profile_unmet`). Each view's inventory must still match the manifest (`index_corrupt`). "
    "The refusal changes nothing. But a worker may compare the two at any time, and does so after `index_corrupt`; if "
    "they differ, the staged generation becomes `failed`, and its manifest stays as it was.",
    *SERVING_REFUSALS,
)
decide_readiness.amend(
    V2,
    "A barred document is `no_recall`, and the index is not corrupt for lacking an erased one. The generation "
    "becomes stale, too, if all its documents are replaced, withdrawn or erased, or if it is strict and out of date. "
    "What is left of a generation that is stale for another reason than corruption is `outdated`, whatever its views.",
)
retrieve.amend(
    V2,
    "A barred document is `no_recall`. It is `stale_readiness` if the generation is strict and out of date, or if a "
    "candidate's document is erased before the result is stored. The `vector` view is unavailable if a query cannot "
    "be embedded.",
)
verify_readiness.amend(
    V2, "It is stale, too, if a covered document is barred, or its strict generation is out of date."
)
retrieval.amend(
    V2,
    "A heading is a document's text. So unless the caller is a service, security's `verify_read` must allow the "
    "matter, and a candidate has no `section` if its document is barred or `verify_read` refuses that.",
    NOT_AUTHORIZED,
)
