"""What the audit owner stores."""

import hashlib
from datetime import date
from enum import StrEnum
from typing import Literal, NewType

from pydantic import Field

from freezeproof_contracts.values import Hash, Name, Record, Shape, Text, Timestamp
from freezeproof_contracts.versions import V2, added, grew
from freezeproof_packs.audit.contracts.folder import BoundFile, ClaimLabel, EvidenceLabel, FileHash, Place

ReportId = NewType("ReportId", Name)
ReceiptId = NewType("ReceiptId", Name)
AnchorId = NewType("AnchorId", Name)
CollectionId = NewType("CollectionId", Name)


def file_hash(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


class ReportState(StrEnum):
    UNSAVED = "unsaved"
    UNAUDITED = "unaudited"
    PASSED = "passed"
    FAILED = "failed"


class AnchorState(StrEnum):
    ACTIVE = "active"
    REFUTED = "refuted"
    REALISED = "realised"
    ARCHIVED = "archived"


@grew(V2, "INELIGIBLE_SOURCE", "DATE_UNPROVEN", "USAGE_UNPROVEN", "UNBOUND")
class Code(StrEnum):
    UNREADABLE = "unreadable"
    HASH_MISMATCH = "hash_mismatch"
    DANGLING_REFERENCE = "dangling_reference"
    EVIDENCE_MISSING = "evidence_missing"
    SCOPE_MISSING = "scope_missing"
    GAP_MISSING = "gap_missing"
    AS_OF_UNCLEAR = "as_of_unclear"
    AFTER_AS_OF = "after_as_of"
    PERIOD_NOT_COVERED = "period_not_covered"
    SHARED_UPSTREAM = "shared_upstream"
    OVER_BUDGET = "over_budget"
    METHOD_MISMATCH = "method_mismatch"
    INELIGIBLE_SOURCE = "ineligible_source"
    DATE_UNPROVEN = "date_unproven"
    USAGE_UNPROVEN = "usage_unproven"
    UNBOUND = "unbound"


class Finding(Shape):
    """One reason why an audit failed."""

    code: Code = Field(description="What is wrong.")
    subject: str = Field(
        description="With what. A file's path for `unreadable`, `hash_mismatch` and `as_of_unclear`; the label that "
        "dangles; the source for `after_as_of`; the budget's field for `over_budget`; the field of the method's "
        "identity for `method_mismatch`; and otherwise the claim."
    )
    detail: str = Field(description="The same, in words.")


class MethodIdentity(Shape):
    """Which method was in force. A hash is absent if a file that it covers could not be read."""

    place: Place | None = Field(default=None, description="Which rule found the active copy. Absent: none did.")
    active_location: str | None = Field(default=None, description="The folder of that copy.")
    canonical_hash: FileHash | None = Field(default=None, description="Of the canonical METHOD.md.")
    active_hash: FileHash | None = Field(default=None, description="Of the active METHOD.md.")
    profile_hash: Hash | None = Field(default=None, description="The `audit.profile` hash of the canonical files.")
    active_profile_hash: Hash | None = Field(default=None, description="The same, of the active copy.")
    profile: str | None = added(
        V2,
        "Only for a ResanityReceipt: the normal form of its profile's name. SKILL.md then takes the place of "
        "METHOD.md, and `audit.skill-profile` under `sha256-jcs-1` that of `audit.profile`.",
    )
    host: str | None = added(V2, "Only for a ResanityReceipt: the `host` of its host's receipt, without outer spaces.")


class AuditResult(Shape):
    """What an audit of a folder found."""

    passed: bool = Field(description="Whether there is no finding.")
    assurance: Literal["mechanical_only"] = Field(description="A pass never says that a claim is true.")
    findings: list[Finding] = Field(description="What is wrong. A very long list may be cut short.")
    files: list[BoundFile] = Field(description="The manifest and each file that it binds, as the audit hashed them.")
    method: MethodIdentity | None = Field(default=None, description="Absent if the manifest could not be read.")


class AuditReceipt(AuditResult, Record):
    """The only proof that a report was audited. It never changes."""

    id: ReceiptId = Field(description="The receipt's id.")
    report_id: ReportId = Field(description="The report.")

    def disagreements(self) -> dict[str, str]:
        return (
            {"passed": "must be true if, and only if, there is no finding"}
            if self.passed == bool(self.findings)
            else {}
        )


class Report(Record):
    """A model's report, in Markdown. Nothing but its state ever changes."""

    id: ReportId = Field(description="The report's id.")
    folder: Name = Field(description="The workspace folder whose report.md it is.")
    text: Text = Field(description="All of it, exactly as it was delivered.")
    hash: FileHash = Field(description="Of the text in UTF-8.")
    claims: list[ClaimLabel] = Field(description="Those that it mentions as `[C1]`, outside code and comments.")
    evidence: list[EvidenceLabel] = Field(description="Those that it mentions as `[E1]`.")
    as_of: date | None = Field(default=None, description="From its line `As of: YYYY-MM-DD`, if it gives one date.")
    state: ReportState = Field(description="`passed` or `failed` as its newest receipt says, and only with a receipt.")

    def disagreements(self) -> dict[str, str]:
        return {} if self.hash == file_hash(self.text.encode()) else {"hash": "is not the hash of `text`"}


class Anchor(Record):
    """A statement to be looked at again by a date. Only a caller changes it; time never does."""

    id: AnchorId = Field(description="The anchor's id.")
    statement: Text = Field(description="What is expected.")
    due_at: Timestamp = Field(description="When it falls due.")
    state: AnchorState = Field(description="Only an active anchor reminds.")


class ProviderPolicy(Shape):
    """Which data provider to ask."""

    chosen: Name = Field(description="The only one that is asked.")
    alternatives: list[Name] = Field(
        default=[], max_length=20, description="Those that the caller may choose next time. They are never tried."
    )


class CollectionReceipt(Record):
    """One attempt to collect data, however it ended."""

    id: CollectionId = Field(description="The receipt's id.")
    policy: ProviderPolicy = Field(description="Who was to be asked.")
    query: Name = Field(description="What for.")
    content: Text | None = Field(default=None, description="What the provider gave.")
    content_hash: FileHash | None = Field(default=None, description="Of that in UTF-8, to bind it as a snapshot.")
    downgrade_reason: Name | None = Field(default=None, description="Why there is no content.")

    def disagreements(self) -> dict[str, str]:
        if (self.content is None) == (self.downgrade_reason is None):
            return {"downgrade_reason": "must be given if, and only if, there is no content"}
        expected = None if self.content is None else file_hash(self.content.encode())
        return {} if self.content_hash == expected else {"content_hash": "is not the hash of `content`"}
