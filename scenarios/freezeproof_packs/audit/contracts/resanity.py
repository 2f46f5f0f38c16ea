"""The files of a report that was made with Resanity: its receipt, its host's receipt, and the rules for both."""

import re
from collections import Counter
from datetime import date
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.values import Count, Shape
from freezeproof_contracts.versions import V2, since
from freezeproof_packs.audit.contracts.folder import MOST_LABELS, RelativePath

RECEIPT = "report.receipt.json"
SKILL = "SKILL.md"
PROFILE_FORMAT = "resanity.method-profile.v2"
PROFILE_PARTS = ("investing", "anchors", "formal-audit")

_PART = rf" *(core|{'|'.join(PROFILE_PARTS)}) *"
PROFILE_PATTERN = rf"^{_PART}(\+{_PART})*$"
DIGEST_PATTERN = r"^[0-9a-f]{64}$"
WORDS_PATTERN = r"\S"


def _day(value: object) -> object:
    """Pydantic alone would also take a number of seconds, written as text."""
    if not isinstance(value, str):
        return value
    if not re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", value):
        raise ValueError("give a date like 2026-03-31")
    return date.fromisoformat(value)


Day = Annotated[date, BeforeValidator(_day)]
Digest = Annotated[str, Field(pattern=DIGEST_PATTERN)]
Words = Annotated[str, Field(pattern=WORDS_PATTERN)]
Label = Annotated[str, Field(pattern=r"^[A-Z][A-Z0-9_-]{0,31}$")]
Meter = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_-]*$")]
Role = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]
Elapsed = Annotated[float, Field(ge=0)]

SKILL_PROFILE_HASH = HashSpec(
    "audit.skill-profile",
    ("schema_version", "name", "files"),
    {
        "schema_version": PROFILE_FORMAT,
        "name": "anchors",
        "files": [{"path": SKILL, "sha256": "0" * 64}, {"path": "references/anchors.md", "sha256": "1" * 64}],
    },
    since=V2,
)


class Tense(StrEnum):
    """What a claim says about time. It decides which sources the claim may cite, and each of them must qualify.

    A source of another date basis is an `ineligible_source`. Where coverage is needed, a source whose
    `coverage_through` is absent or before the report's as-of date gives `period_not_covered`. Both name the claim.
    """

    EVENT_BY_DATE = "EVENT_BY_DATE"
    """Something had happened. It takes a dated publication, a versioned artifact or an archived snapshot."""
    STATE_AT_AS_OF = "STATE_AT_AS_OF"
    """Something was so on the as-of date. It takes the same three, and needs coverage."""
    ABSENCE_BY_AS_OF = "ABSENCE_BY_AS_OF"
    """Something had not appeared by the as-of date. It takes the same three, and needs coverage."""
    TIMELESS = "TIMELESS"
    """It does not depend on a date. It takes all five, and needs no coverage."""


class DateBasis(StrEnum):
    """How a source's date is known.

    The first three need a whole `date_evidence` of a kind that they accept. Without it, or without a `published_at`
    that they need, the source is `date_unproven`.
    """

    DATED_PUBLICATION = "DATED_PUBLICATION"
    """It accepts DOCUMENT_DATE and DOCUMENT_METADATA, and needs a `published_at` equal to that evidence's date."""
    VERSIONED_ARTIFACT = "VERSIONED_ARTIFACT"
    """The same, and it also accepts VERSION_LABEL."""
    ARCHIVED_SNAPSHOT = "ARCHIVED_SNAPSHOT"
    """It accepts only ARCHIVE_TIMESTAMP. If that is later than the as-of date, the source is `after_as_of`."""
    LIVE_CURRENT = "LIVE_CURRENT"
    """A page that shows only the present. If it was retrieved later than the as-of date, it is `after_as_of`."""
    UNKNOWN = "UNKNOWN"
    """Nothing dates it."""


class DateMark(StrEnum):
    DOCUMENT_DATE = "DOCUMENT_DATE"
    DOCUMENT_METADATA = "DOCUMENT_METADATA"
    VERSION_LABEL = "VERSION_LABEL"
    ARCHIVE_TIMESTAMP = "ARCHIVE_TIMESTAMP"


class SourceKind(StrEnum):
    """The model's own grading of a source. How the source was obtained never changes it."""

    PRIMARY = "PRIMARY"
    SECONDARY = "SECONDARY"
    DATA = "DATA"
    INDEX = "INDEX"


class Strength(StrEnum):
    """How far the evidence carries a claim. The first four need a source, or the claim is `evidence_missing`."""

    FACT = "FACT"
    """It needs a PRIMARY or DATA source, or else two different lineage keys. Otherwise it is `shared_upstream`."""
    SINGLE_SOURCE = "SINGLE_SOURCE"
    INFERENCE = "INFERENCE"
    NO_RESULT = "NO_RESULT"
    """It needs `no_result`, and an INDEX or PRIMARY source. Without such a source it is `evidence_missing`."""
    HYPOTHESIS = "HYPOTHESIS"
    INSUFFICIENT = "INSUFFICIENT"
    """It needs a `gap` that is not blank, or it is `gap_missing`."""


class HashedFile(Shape):
    """A file. If its bytes have another hash, that is a `hash_mismatch` of its path within the folder."""

    path: RelativePath = Field(description="From the folder of the file that names it, with `/` between names.")
    sha256: Digest = Field(description="Of its exact bytes.")


class HashedReport(HashedFile):
    """The report, in UTF-8. A backend also holds it to the hash of the report that was delivered."""

    as_of: Day = Field(
        description="The day as of which it speaks. It is `as_of_unclear` unless its text has this date as YYYY-MM-DD, "
        "and no line of its own like `As of: 2026-03-31` gives another."
    )


class NamedProfile(Shape):
    """SKILL.md, with the references that the run loaded."""

    name: str = Field(
        pattern=PROFILE_PATTERN,
        description="Parts joined by `+`, in any order. Its normal form has `investing`, `anchors` and `formal-audit` "
        "in that order, each at most once, or is `core` if it has none of them.",
    )
    sha256: Digest = Field(
        description="The hex digits of the `audit.skill-profile` hash under `sha256-jcs-1`. There `name` is the normal "
        "form, and `files` lists SKILL.md and then `references/<part>.md` for each of its parts but `core`."
    )


class LoadedSkill(Shape):
    """The copy of the method that the model says it loaded."""

    locator: Words = Field(
        description="A `file://` address of its SKILL.md. With percent escapes decoded, it must end with `/`, the "
        "active copy's path within the folder, and `/SKILL.md`."
    )
    skill_sha256: Digest = Field(description="Of that file.")
    profile_sha256: Digest = Field(description="The profile's hash, from that copy's files.")


class SkillIdentity(Shape):
    """Which method the run followed.

    The canonical copy is method/canonical. The active copy is the one that the host's receipt names, even if it is
    gone. Otherwise it is the first of method/project, method/user and method/bundled that has a SKILL.md, and failing
    those the canonical copy, in the bundled one's place. It is a `method_mismatch` if any of these five values is
    not that of the files, if a file of the profile is missing, or if the two copies differ in such a file.
    """

    canonical_skill_sha256: Digest = Field(description="Of the canonical SKILL.md.")
    profile: NamedProfile = Field(description="The profile, from the canonical files.")
    active: LoadedSkill = Field(description="The active copy.")


class DeclaredRun(Shape):
    """The model's account of the run. A field that the host's receipt does not confirm is `usage_unproven`."""

    host: Words = Field(description="The program that ran the model. Outer spaces do not count.")
    model: Words = Field(description="The model. Outer spaces do not count.")
    tokens_total: Count | None = Field(default=None, description="If given, it must equal the host's.")
    tool_calls: Count | None = Field(default=None, description="If given, it must equal the host's.")
    wall_seconds: Elapsed | None = Field(default=None, description="If given, it must equal the host's.")


class Allowance(Shape):
    """One limit, declared before the run. Findings name it by its key in `budget`."""

    limit: Count = Field(description="If the host measured more, it is `over_budget`.")
    metric: Meter | None = Field(
        default=None,
        description="Its key in the host's `budget_usage`, by default its own. If the host has no such key, it is "
        "`usage_unproven`.",
    )
    used: Count | None = Field(default=None, description="If given and not the host's figure, it is `usage_unproven`.")


class DateEvidence(Shape):
    """Where a reader can see the source's date. It is whole if it has all three fields, and the anchor is not blank."""

    kind: DateMark | None = Field(default=None, description="What shows the date.")
    value: Day | None = Field(default=None, description="The date.")
    anchor: str | None = Field(default=None, description="Where in the snapshot it stands.")


class CitedSource(Shape):
    """One source. It is a `dangling_reference` unless the report mentions it and some claim cites it."""

    source_id: Label = Field(description="Such as `E1`. The report's text must have it alone in square brackets.")
    locator: str = Field(pattern=r"^(https?|packet)://", description="Where it came from. It is never fetched.")
    publisher: Words = Field(description="Who published it.")
    kind: SourceKind = Field(description="Its grade.")
    lineage_key: Words = Field(description="Its origin, which reposts share. Outer spaces do not count.")
    temporal_basis: DateBasis = Field(description="How its date is known.")
    date_evidence: DateEvidence | None = Field(default=None, description="What shows that date.")
    published_at: Day | None = Field(default=None, description="If later than the as-of date, it is `after_as_of`.")
    retrieved_at: Day = Field(description="When it was read. Only for a live page is this held to the as-of date.")
    coverage_through: Day | None = Field(default=None, description="The last day of which it speaks.")
    snapshot_path: RelativePath | None = Field(default=None, description="Its snapshot. With none, it is `unbound`.")
    snapshot_sha256: Digest | None = Field(default=None, description="Of the snapshot. Give both or neither.")

    @model_validator(mode="after")
    def _snapshot_is_whole(self) -> Self:
        if (self.snapshot_path is None) != (self.snapshot_sha256 is None):
            raise ValueError("give both snapshot_path and snapshot_sha256, or neither")
        return self


class SearchScope(Shape):
    """Where a search found nothing. The claim is `scope_missing` if this is absent, or any field is not as stated."""

    queries: list[str] = Field(default=[], description="What was asked: at least one, and none blank.")
    locations: list[str] = Field(default=[], description="Where: at least one, and none blank.")
    date_from: Day | None = Field(default=None, description="The first day searched. It is needed.")
    date_to: Day | None = Field(default=None, description="The last: from `date_from` to the as-of date. It is needed.")


class GradedClaim(Shape):
    """What the model declares about one claim. The audit never reads the claim's words."""

    claim_id: Label = Field(
        description="Such as `C1`. It is a `dangling_reference` unless the report's text has it alone in square "
        "brackets."
    )
    boundary: Strength = Field(description="How far the evidence carries it.")
    temporal_mode: Tense = Field(description="Its tense.")
    source_ids: list[Label] = Field(
        max_length=MOST_LABELS, description="Each at most once. One that is not declared is a `dangling_reference`."
    )
    no_result: SearchScope | None = Field(default=None, description="For NO_RESULT.")
    gap: str | None = Field(default=None, description="For INSUFFICIENT: what is missing.")

    @model_validator(mode="after")
    def _cites_each_once(self) -> Self:
        _require_distinct(self.source_ids)
        return self


@since(V2)
class ResanityReceipt(Shape):
    """`report.receipt.json`: what the model declares about its report, as UTF-8 JSON.

    Unknown fields and a byte-order mark are ignored. A file that does not fit this schema is `unreadable`. A label
    like `[C7]` or `[E7]` that the report has outside code and comments, and that is not declared here, is a
    `dangling_reference`.
    """

    schema_version: Literal["resanity.audit-receipt.v2"] = Field(description="This layout.")
    method: SkillIdentity = Field(description="The method.")
    report: HashedReport = Field(description="The report.")
    runtime: DeclaredRun = Field(description="The run.")
    budget: dict[Meter, Allowance] = Field(min_length=1, max_length=MOST_LABELS, description="The limits of the run.")
    artifacts: dict[Role, HashedFile] = Field(
        default={},
        max_length=MOST_LABELS,
        description="Other files, by role. If `prompt` or `host_receipt` is absent, that role is `unbound`. The latter "
        "is a ResanityHostReceipt.",
    )
    sources: list[CitedSource] = Field(max_length=MOST_LABELS, description="Every source, each id once.")
    claims: list[GradedClaim] = Field(min_length=1, max_length=MOST_LABELS, description="Every claim, each id once.")

    @model_validator(mode="after")
    def _ids_are_distinct(self) -> Self:
        _require_distinct([each.source_id for each in self.sources])
        _require_distinct([each.claim_id for each in self.claims])
        return self


class MeasuredRun(Shape):
    """What the host measured."""

    tokens_total: Count = Field(description="Model tokens.")
    tool_calls: Count = Field(description="Tool calls.")
    wall_seconds: Elapsed = Field(description="Elapsed time.")


@since(V2)
class ResanityHostReceipt(Shape):
    """What the program that ran the model says of the run. A file that does not fit this schema is `unreadable`."""

    schema_version: Literal["resanity.host-receipt.v1"] = Field(description="This layout.")
    host: Words = Field(description="The program.")
    model: Words = Field(description="The model.")
    session_id: Words = Field(description="The host's name for the run.")
    runtime: MeasuredRun = Field(description="Its totals.")
    budget_usage: dict[Meter, Count] = Field(
        description="Each figure that a budget can limit. It must repeat all three totals, or it does not fit."
    )
    raw_session: HashedFile = Field(description="The log from which the figures were taken.")
    method_location: RelativePath | None = Field(
        default=None,
        description="The copy of the method that it loaded, within the audited folder. This contract adds the field.",
    )

    @model_validator(mode="after")
    def _totals_agree(self) -> Self:
        if other := [name for name, total in self.runtime if self.budget_usage.get(name) != total]:
            raise ValueError(f"budget_usage must repeat the {' and '.join(other)} of runtime")
        return self


def _require_distinct(labels: list[str]) -> None:
    if twice := [label for label, count in Counter(labels).items() if count > 1]:
        raise ValueError(f"{', '.join(twice)} is given more than once")
