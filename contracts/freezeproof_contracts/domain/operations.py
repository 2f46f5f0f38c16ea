"""What the domain answers."""

from typing import Annotated, Literal

from pydantic import Field

from freezeproof_contracts.domain.records import (
    AdmissionReceipt,
    DependencyType,
    HumanDecision,
    InvalidationFact,
    Judgement,
    Kind,
    Location,
    Matter,
    ObjectVersion,
    Source,
)
from freezeproof_contracts.erasure import declare_erase
from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.ids import (
    AdmissionReceiptId,
    AuthorizationId,
    HumanDecisionId,
    MatterId,
    PlanVersionId,
    RunId,
    StepRunId,
    VersionId,
)
from freezeproof_contracts.operations import Role, Routes
from freezeproof_contracts.problems import KEY_CONFLICT, WRONG_STATE, Cause
from freezeproof_contracts.security.operations import AUTHORIZATION_REFUSALS, NOT_AUTHORIZED, SUBJECT_WITHHELD
from freezeproof_contracts.values import Command, Count, Hash, Name, Page, PageQuery, Request, Shape, Text
from freezeproof_contracts.versions import V2, added

VERSION_CONFLICT = Cause("version_conflict", 409, "The matter has moved on since the proposal was prepared")
HUMAN_DECISION_REQUIRED = Cause("human_decision_required", 422, "No human decision in force accepts this proposal")
BAD_CITATION = Cause("bad_citation", 422, "A citation does not resolve to its excerpt in a document version")
BAD_DEPENDENCY = Cause("bad_dependency", 422, "A dependency is not a current version in this matter")
SOURCE_REQUIRED = Cause("source_required", 422, "The matter requires a source, and a draft has none")
OUT_OF_SCOPE = Cause("out_of_scope", 422, "A draft draws on a document outside the task's scope")

AUTHORIZATION_SECONDS = 10
"""For how long after it asked the domain may act on security's answer."""


class OpenMatter(Command):
    """A new matter. A repeated key returns that matter as it now stands."""

    title: Name = Field(description="What people call it.")
    requires_sources: bool | None = added(
        V2,
        "If true, a draft is refused as `source_required` unless it can be traced. A document needs its `source`, and "
        "evidence a citation. A finding or work product needs a citation, or must rest on evidence, a finding or a "
        "work product by a link other than `contradicts`. A claim needs nothing.",
    )


class MatterRef(Request):
    """Names a matter."""

    matter_id: MatterId = Field(description="The matter.")


class Link(Shape):
    """A dependency to create."""

    version_id: VersionId = Field(description="The version at the other end.")
    type: DependencyType = Field(default=DependencyType.DEPENDS_ON, description="How the two are related.")


class Citation(Shape):
    """A binding to create. The domain reads the place itself, and compares hashes.

    It is a `bad_citation` unless the span is not empty and lies within the text, its words have that hash, and it
    begins on the page given, if one is. Section, row and cell are kept unchecked.
    """

    document_version_id: VersionId = Field(description="A current document version in this matter.")
    location: Location | None = Field(default=None, description="Where. A citation without it is refused.")
    excerpt_hash: Hash = Field(description="The `text` hash of the words that the citer believes to be there.")
    evidence_version_id: VersionId | None = Field(
        default=None,
        description="The evidence that the place bears out. One that is not current is a `bad_dependency`.",
    )
    lineage: Name | None = Field(default=None, description="How it was found, such as a chunk or candidate id.")


class Draft(Shape):
    """A version to create. If the object exists, its latest version is superseded and all that rests on it is stale.

    That happens before the draft's own links are checked. An object that was withdrawn may be written again: its
    numbers carry on, and nothing is invalidated.
    """

    kind: Kind = Field(description="What it is. Findings and work products need a human decision.")
    logical_id: Name = Field(description="Names the object across versions.")
    text: Text = Field(description="Its content.")
    source: Source | None = Field(default=None, description="For a document, where it came from.")
    rests_on: list[Link] = Field(default=[], max_length=1000, description="Current versions that it depends on.")
    bears_on: list[Link] = Field(
        default=[],
        max_length=1000,
        description="For evidence, the versions that it supports or contradicts. Each then rests on it, and needs "
        "review, as does all that rests on them. They need not be current, but a superseded one is `wrong_state`. It "
        "is a `bad_dependency` to give them for another kind, or so that the evidence would rest on itself.",
    )
    citations: list[Citation] = Field(
        default=[],
        max_length=1000,
        description="For a work product, its citations. It rests on what it cites. For another kind they are a "
        "`bad_citation`.",
    )


class Write(Shape):
    """Create versions, in order, all or none."""

    type: Literal["write"] = Field(description="The kind of mutation.")
    drafts: list[Draft] = Field(min_length=1, max_length=200, description="The versions.")


class Withdraw(Shape):
    """Supersede a version with nothing. All that rests on it is stale."""

    type: Literal["withdraw"] = Field(description="The kind of mutation.")
    version_id: VersionId = Field(description="A version in this matter. A superseded one is `wrong_state`.")


class Revalidate(Shape):
    """Record that a version which is stale, or needs review, still holds. It needs a human decision.

    No other version changes, and what this one rests on need not be current. In another state it is `wrong_state`.
    """

    type: Literal["revalidate"] = Field(description="The kind of mutation.")
    version_id: VersionId = Field(description="The version, which becomes current again.")


Mutation = Annotated[Write | Withdraw | Revalidate, Field(discriminator="type")]


class AdmissionCommand(Command, MatterRef):
    """Make a proposal a formal fact.

    The first of these to fail gives the refusal: the matter; the key, so that a replay needs no current authorization;
    the authorization; the expected version; the human decision; the mutation.

    Each invalidation fact about a work product is then sent to `application.note_invalidation`, as background work. It
    is tried every `retry_seconds` until application accepts it, whatever `max_attempts` says.
    """

    scope: Name | None = Field(default=None, description="The task scope under which it was prepared.")
    expected_domain_version: Count = Field(description="The matter's version when the proposal was prepared.")
    proposal: Name = Field(description="Names the proposal. Human decisions and receipts are found by it.")
    run_id: RunId | None = Field(default=None, description="The run that drives it.")
    plan_version_id: PlanVersionId | None = Field(default=None, description="That run's plan.")
    step_run_id: StepRunId | None = Field(default=None, description="The step that drives it.")
    mutation: Mutation = Field(description="The change.")
    human_decision_ids: list[HumanDecisionId] = Field(
        default=[],
        max_length=20,
        description="Each must be the latest decision on this proposal, and accept or modify it, needed or not.",
    )
    authorization_id: AuthorizationId = Field(
        description="An allow to `admit`, whose resource is the matter's id. The domain asks "
        "`security.verify_authorization` with just those, and passes on its refusal."
    )
    security_epoch: Count = Field(description="The epoch of that allow. Any other is `stale_epoch`.")
    provenance: list[Name] = Field(default=[], max_length=100, description="Refs to what produced the proposal.")
    document_version_ids: list[VersionId] | None = added(
        V2,
        "The documents in scope. A draft that would draw on another, unless that is superseded, is `out_of_scope`; "
        "`Withheld` says what drawing on is. The first admission in the matter that gives both this and `scope` fixes "
        "the set for that scope: a later one under it is held to that set, and is `out_of_scope` if it gives another.",
        max_length=1000,
    )


ADMISSION_HASH = HashSpec(
    "domain.admission",
    (
        "matter_id",
        "scope",
        "expected_domain_version",
        "proposal",
        "run_id",
        "plan_version_id",
        "step_run_id",
        "mutation",
        "human_decision_ids",
        "provenance",
        "document_version_ids",
    ),
    {
        "matter_id": "matter-1",
        "scope": None,
        "expected_domain_version": 3,
        "proposal": "租约",
        "mutation": {
            "type": "write",
            "drafts": [
                {
                    "kind": "claim",
                    "logical_id": "rent",
                    "text": "租金",
                    "rests_on": [{"version_id": "version-2", "type": "depends_on"}],
                    "bears_on": [],
                    "citations": [],
                }
            ],
        },
        "human_decision_ids": [],
        "provenance": [],
        "authorization_id": "not covered",
    },
    added={"document_version_ids": V2},
)
"""Over the command with its defaults filled in. A fresh authorization does not make a retry another input."""


CONTENT_HASH = HashSpec(
    "domain.content",
    ("mutation",),
    {"mutation": ADMISSION_HASH.example["mutation"], "proposal": "not covered"},
    since=V2,
)
"""What a person judges: the mutation, with its defaults filled in."""


class Decide(Command, MatterRef):
    """The token's principal judges a proposal. This admits nothing, and leaves the domain version alone.

    The principal is part of the input: another one who repeats the key gets a conflict.
    """

    proposal: Name = Field(description="What is decided on.")
    judgement: Judgement = Field(description="The judgement.")
    note: Text = Field(default="", description="The reasons.")
    content_hash: Hash | None = added(
        V2, "The `domain.content` hash of the mutation that was judged. A decision without it admits nothing."
    )
    sources: list[VersionId] | None = added(
        V2,
        "The versions that the note draws on, so that a seal or a purge reaches it even if nothing is admitted. One "
        "that is not in the matter is `not_found`.",
        max_length=1000,
    )


class VersionRef(Request):
    """Names a version."""

    version_id: VersionId = Field(description="The version.")


class VersionsQuery(PageQuery, MatterRef):
    """The versions in a matter."""

    kind: Kind | None = Field(default=None, description="Only of this kind.")
    logical_id: Name | None = Field(default=None, description="Only of this object.")


class ReceiptRef(Request):
    """Names a receipt."""

    receipt_id: AdmissionReceiptId = Field(description="The receipt.")


class ReceiptsQuery(PageQuery, MatterRef):
    """The receipts in a matter that match every part of the cause that is given."""

    idempotency_key: Name | None = Field(default=None, description="The command's key.")
    proposal: Name | None = Field(default=None, description="The proposal.")
    run_id: RunId | None = Field(default=None, description="The run.")
    plan_version_id: PlanVersionId | None = Field(default=None, description="The plan.")
    step_run_id: StepRunId | None = Field(default=None, description="The step.")
    scope: Name | None = added(V2, "The scope.")


class DecisionsQuery(PageQuery, MatterRef):
    """The human decisions in a matter."""

    proposal: Name | None = Field(default=None, description="Only on this proposal.")


class InvalidationsQuery(PageQuery, MatterRef):
    """The invalidation facts in a matter."""

    affected_version_id: VersionId | None = Field(default=None, description="Only for this version.")


ROUTES = Routes("domain")
open_matter = ROUTES.write("open_matter", OpenMatter, Matter, "Open a matter.", KEY_CONFLICT)
admit = ROUTES.write(
    "admit",
    AdmissionCommand,
    AdmissionReceipt,
    "Admit a proposal, in one transaction with its receipt. For each invalidated work product, application is then "
    "told, at least once.",
    KEY_CONFLICT,
    VERSION_CONFLICT,
    HUMAN_DECISION_REQUIRED,
    BAD_CITATION,
    BAD_DEPENDENCY,
    WRONG_STATE,
    *AUTHORIZATION_REFUSALS,
)
decide = ROUTES.write("decide", Decide, HumanDecision, "Record a human decision.", KEY_CONFLICT, role=Role.REVIEWER)
matter = ROUTES.read("matter", MatterRef, Matter, "Read a matter.")
version = ROUTES.read("version", VersionRef, ObjectVersion, "Read a version, with its dependencies and citations.")
versions = ROUTES.read("versions", VersionsQuery, Page[ObjectVersion], "List versions.")
receipt = ROUTES.read("receipt", ReceiptRef, AdmissionReceipt, "Read a receipt.")
receipts = ROUTES.read("receipts", ReceiptsQuery, Page[AdmissionReceipt], "Find receipts by their cause.")
decisions = ROUTES.read("decisions", DecisionsQuery, Page[HumanDecision], "List human decisions.")
invalidations = ROUTES.read("invalidations", InvalidationsQuery, Page[InvalidationFact], "List invalidation facts.")
erase = declare_erase(
    ROUTES,
    "Erase the subject, each version that draws on it, and the notes of the decisions that draw on those: see "
    "`Withheld`. Other versions of the same object are other subjects. One that draws on it, but for which "
    "`security.lifecycle` shows a legal hold or a retention that has not ended, is kept with its notes, and the answer "
    "is then false. This is no admission: no validity changes, and nor does the domain version.",
)

admit.amend(
    V2,
    "The decision must have the `domain.content` hash of the mutation, and no earlier admission may have spent it by "
    "naming it. One that revalidates must be later than every invalidation of its version. Otherwise it is "
    "`human_decision_required`. Evidence and findings may have citations, as work products do. "
    "To revalidate a version that is withheld, or to cite or rest on one, is `subject_withheld`, which comes next "
    "after the authorization; the domain asks `security.barred`. To replace or withdraw one is allowed. "
    "No lock is held while another owner is awaited. If the transaction gets its turn at the matter more than "
    f"{AUTHORIZATION_SECONDS} seconds after security was asked, or the store aborts it, nothing of it stays: "
    "the domain then begins again at the key, and so asks security again, or answers `unavailable`. "
    "It makes at most ten tries.",
    SUBJECT_WITHHELD,
    SOURCE_REQUIRED,
    OUT_OF_SCOPE,
)
decide.amend(V2, "A note may not draw on a source that is erased, or that draws on one.", SUBJECT_WITHHELD)
for _showing_text in (version, versions, decisions):
    _showing_text.amend(
        V2,
        "Unless the caller has the role `service`, the domain first asks `security.verify_read` about the matter, and "
        "`security.barred` for what is `withheld`.",
        NOT_AUTHORIZED,
    )
