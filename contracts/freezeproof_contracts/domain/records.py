"""What the domain stores."""

from enum import StrEnum
from typing import NewType

from pydantic import Field

from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.ids import (
    AdmissionReceiptId,
    AuthorizationId,
    HumanDecisionId,
    InvalidationId,
    MatterId,
    PlanVersionId,
    RunId,
    StepRunId,
    VersionId,
)
from freezeproof_contracts.values import Count, Hash, Name, Record, Shape, Text, Timestamp
from freezeproof_contracts.versions import V2, added

CitationBindingId = NewType("CitationBindingId", Name)


class Kind(StrEnum):
    DOCUMENT = "document"
    """A source text. Only a document can be cited."""
    CLAIM = "claim"
    """What a party asserts."""
    EVIDENCE = "evidence"
    """What speaks for or against other versions. Only evidence has `bears_on`."""
    FINDING = "finding"
    """A conclusion. It needs a human decision."""
    WORK_PRODUCT = "work_product"
    """What may be published. It needs a human decision, and only it has `citations`."""


class Validity(StrEnum):
    CURRENT = "current"
    """New versions may rest on it."""
    REVIEW_REQUIRED = "review_required"
    """Evidence was added to it, or to something that it rests on: the event `add_evidence`."""
    STALE = "stale"
    """Something that it rests on was replaced or withdrawn: the event `lose_support`."""
    SUPERSEDED = "superseded"
    """Replaced or withdrawn, for good. An invalidation passes through it to what rests on it, and gives it no fact."""


class DependencyType(StrEnum):
    """A label for readers. Invalidation follows every type alike."""

    SUPPORTS = "supports"
    CONTRADICTS = "contradicts"
    DEPENDS_ON = "depends_on"
    INCLUDES = "includes"
    """A citation makes one of these on its document, and one on its evidence."""


class Judgement(StrEnum):
    ACCEPT = "accept"
    MODIFY = "modify"
    REJECT = "reject"
    ASK_FOR_MORE = "ask_for_more"


class InvalidationCause(StrEnum):
    EVIDENCE_ADDED = "evidence_added"
    """The causing version is the new evidence."""
    SUPPORT_REPLACED = "support_replaced"
    """The causing version is the replacement. What it replaced gets no fact."""
    SUPPORT_WITHDRAWN = "support_withdrawn"
    """The causing version is the one withdrawn, which itself gets no fact."""


class MutationType(StrEnum):
    WRITE = "write"
    WITHDRAW = "withdraw"
    REVALIDATE = "revalidate"


class Withheld(StrEnum):
    """Why text is not shown.

    A version draws on all that its own draft cited or rested on, and on all that those draw on. It does not draw on
    evidence that was added to it later. A decision draws on its `sources`. It also draws on the versions of an
    admission if it is on that proposal, and is no later than the one that the admission spent.
    """

    SEALED = "sealed"
    """It is, or draws on, a version that security bars or that is erased. The role `service` still gets the text."""
    ERASED = "erased"
    """A purge has taken the text for good."""


class Matter(Record):
    """One legal matter, and the head of its history."""

    id: MatterId = Field(description="The matter's id.")
    title: Name = Field(description="What people call it.")
    domain_version: Count = Field(description="Zero at first. Each admission raises it by one, and nothing else does.")
    requires_sources: bool | None = added(V2, "As it was opened.")


class Location(Shape):
    """A place in a document that outlives any index. Offsets count Unicode code points of the document's text."""

    start: Count = Field(description="The offset of the first character.")
    end: Count = Field(description="The offset just past the last.")
    page: Count | None = Field(default=None, description="From 1. A form feed in the text begins a page.")
    section: Name | None = Field(default=None, description="The heading above it.")
    row: Count | None = Field(default=None, description="In a table, its row.")
    cell: Count | None = Field(default=None, description="In a table, its cell.")


class Source(Shape):
    """Where a document came from."""

    artifact: Name = Field(description="The uploaded file or external record.")
    metadata: dict[Name, Name] = Field(default={}, max_length=50, description="Such as author and date.")


class Dependency(Shape):
    """One version rests on another. A link with the same ends and type is stored once."""

    source_version_id: VersionId = Field(description="What is relied on.")
    dependent_version_id: VersionId = Field(description="What relies on it.")
    type: DependencyType = Field(description="How.")
    receipt_id: AdmissionReceiptId = Field(description="The admission that created the dependency.")
    created_at: Timestamp | None = added(V2, "The `created_at` of that admission's receipt. It is always given.")


class CitationBinding(Record):
    """Ties a work product to an exact place in an immutable document version."""

    id: CitationBindingId = Field(description="The binding's id.")
    work_product_version_id: VersionId = Field(description="The version that cites.")
    evidence_version_id: VersionId | None = Field(default=None, description="The evidence that the place bears out.")
    document_version_id: VersionId = Field(description="The document cited.")
    location: Location = Field(description="Where in it.")
    source_hash: Hash = Field(description="The document version's content hash.")
    excerpt_hash: Hash = Field(description="The `text` hash of the words at that place.")
    lineage: Name | None = Field(default=None, description="How it was found, such as a candidate. It proves nothing.")


class ObjectVersion(Record):
    """An immutable numbered version of a document, claim, piece of evidence, finding or work product.

    Only `validity` changes, and `dependencies` grows when evidence is added to it.
    """

    id: VersionId = Field(description="The version's id.")
    matter_id: MatterId = Field(description="Its matter.")
    kind: Kind = Field(description="What it is.")
    logical_id: Name = Field(description="Names the object across versions, within its matter and kind.")
    number: Count = Field(description="From 1, rising by one with each version of the object.")
    text: Text = Field(description="Its content.")
    content_hash: Hash = Field(description="The `text` hash of the content.")
    source: Source | None = Field(default=None, description="For a document, where it came from.")
    validity: Validity = Field(description="Whether it may still be relied on.")
    receipt_id: AdmissionReceiptId = Field(description="The admission that created it.")
    dependencies: list[Dependency] = Field(description="What it rests on.")
    citations: list[CitationBinding] = Field(description="For a work product, what it cites.")
    withheld: Withheld | None = added(
        V2,
        "If set, `text` is empty, and `source` and the `section` of each citation are absent. All else reads as "
        "before, the hashes and `validity` too.",
    )

    def disagreements(self) -> dict[str, str]:
        if self.withheld:
            shown = self.text or self.source or any(each.location.section for each in self.citations)
            return {"withheld": "is set, and yet some of the content is given"} if shown else {}
        return {} if TEXT_HASH.matches(self.content_hash, self) else {"content_hash": "is not the hash of `text`"}


class HumanDecision(Record):
    """A person's judgement on the substance. It is neither an authorization nor an approval, and never changes."""

    id: HumanDecisionId = Field(description="The decision's id.")
    matter_id: MatterId = Field(description="Its matter.")
    decided_by: Name = Field(description="The principal who decided.")
    proposal: Name = Field(description="What was decided on.")
    judgement: Judgement = Field(description="Only accept and modify let a proposal be admitted.")
    note: Text = Field(description="The reasons.")
    number: Count = Field(description="From 1. A later decision on the same proposal replaces the earlier in force.")
    content_hash: Hash | None = added(V2, "The `domain.content` hash of what was judged, as it was given.")
    sources: list[VersionId] | None = added(V2, "The versions that the note draws on, as they were given.")
    domain_version: Count | None = added(V2, "The matter's version when it was made. Only those from 1.0 lack it.")
    withheld: Withheld | None = added(V2, "If set, `note` is empty. A decision that never had a note lacks it.")

    def disagreements(self) -> dict[str, str]:
        return {"withheld": "is set, and yet the note is given"} if self.withheld and self.note else {}


class AdmissionReceipt(Record):
    """The proof that one cause changed the matter. It holds no document text, secret or model reasoning."""

    id: AdmissionReceiptId = Field(description="The receipt's id. `created_at` is the commit time.")
    idempotency_key: Name = Field(description="The key of the command.")
    input_hash: Hash = Field(description="The `domain.admission` hash of the command.")
    matter_id: MatterId = Field(description="The matter.")
    mutation: MutationType = Field(description="What kind of change it was.")
    expected_domain_version: Count = Field(description="The version that the command expected.")
    prior_domain_version: Count = Field(description="The version before.")
    resulting_domain_version: Count = Field(description="The version after.")
    version_ids: list[VersionId] = Field(description="Those written, in order, or the one withdrawn or revalidated.")
    human_decision_ids: list[HumanDecisionId] = Field(description="The decisions relied on.")
    citation_binding_ids: list[CitationBindingId] = Field(description="The bindings created.")
    proposal: Name = Field(description="The proposal admitted.")
    run_id: RunId | None = Field(default=None, description="The run that drove it.")
    plan_version_id: PlanVersionId | None = Field(default=None, description="That run's plan.")
    step_run_id: StepRunId | None = Field(default=None, description="The step that drove it.")
    provenance: list[Name] = Field(description="The command's provenance refs.")
    principal: Name = Field(description="For whom it was admitted.")
    authorization_id: AuthorizationId = Field(description="The allow relied on.")
    security_epoch: Count = Field(description="The epoch of that allow.")
    scope: Name | None = added(V2, "The command's scope.")
    document_version_ids: list[VersionId] | None = added(V2, "The documents in scope, as the command gave them.")

    def disagreements(self) -> dict[str, str]:
        if self.expected_domain_version != self.prior_domain_version:
            return {"prior_domain_version": "is not the expected version"}
        if self.resulting_domain_version != self.prior_domain_version + 1:
            return {"resulting_domain_version": "is not one more than the prior version"}
        return {}


class InvalidationFact(Record):
    """Why a version stopped being current. There is one for each cause and affected version, and it is kept.

    A version that is already stale, or needs review, gets one for each further cause.
    """

    id: InvalidationId = Field(description="The fact's id.")
    matter_id: MatterId = Field(description="The matter.")
    affected_version_id: VersionId = Field(description="The version that needs review or is stale.")
    affected_kind: Kind = Field(description="What that version is.")
    causing_version_id: VersionId = Field(description="The new evidence, the replacement, or what was withdrawn.")
    cause: InvalidationCause = Field(description="What happened.")
    receipt_id: AdmissionReceiptId = Field(description="The admission in which it happened.")
