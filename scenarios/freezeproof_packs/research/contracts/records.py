"""What the research owner stores."""

from datetime import date
from enum import StrEnum
from typing import Literal, NewType

from pydantic import Field

from freezeproof_contracts.hashing import TEXT_HASH, HashSpec
from freezeproof_contracts.values import Count, Hash, Name, Record, Seconds, Shape, Text, Timestamp
from freezeproof_contracts.versions import V2, added, grew, since
from freezeproof_packs.research.contracts.findings import Blocker, Coverage, Finding, Trust
from freezeproof_packs.research.contracts.proposals import Branch, Element, Lead, PlannedIssue
from freezeproof_packs.research.contracts.topics import Track
from freezeproof_packs.research.contracts.world import Opinion, Particulars, Reading, SourceKind, SpanRole

ResearchRunId = NewType("ResearchRunId", Name)
SourceId = NewType("SourceId", Name)

MATERIAL_HASH = HashSpec(
    "research.material",
    ("as_of", "spans"),
    {
        "as_of": "2020-06-01",
        "spans": [{"identifier": "invented/act/1", "role": "provision", "text": "Invented: a kite needs a string."}],
    },
)


@grew(V2, "EXECUTE", "SEARCH_CONTRARY", "TRACE_APPEALS", "REVISE", "WAIVE_ANALYSIS")
class Step(StrEnum):
    RECALL = "recall"
    HISTORY = "history"
    VERIFY = "verify"
    ANALYSE = "analyse"
    FINALIZE = "finalize"
    VALIDATE = "validate"
    LOOK_UP = "look_up"
    ISSUE_RECEIPT = "issue_receipt"
    EXECUTE = "execute"
    SEARCH_CONTRARY = "search_contrary"
    TRACE_APPEALS = "trace_appeals"
    REVISE = "revise_answer"
    WAIVE_ANALYSIS = "waive_analysis"


OBLIGATIONS = (Step.RECALL, Step.HISTORY, Step.VERIFY, Step.ANALYSE, Step.FINALIZE, Step.VALIDATE)


class RunState(StrEnum):
    RECALL_DUE = "recall_due"
    HISTORY_DUE = "history_due"
    VERIFICATION_DUE = "verification_due"
    ANALYSIS_DUE = "analysis_due"
    FINALIZATION_DUE = "finalization_due"
    READY_FOR_DRAFT = "ready_for_draft"
    ANSWERED = "answered"


@grew(V2, "SKIPPED")
class Outcome(StrEnum):
    DONE = "done"
    WITHHELD = "withheld"
    FAILED = "failed"
    SKIPPED = "skipped"
    """The search was not made, because of the mode, the settings or `quick`. It comes before `withheld`."""


@grew(V2, "CONTRARY", "APPEALS")
class Origin(StrEnum):
    CALLER = "caller"
    RECALL = "recall"
    HISTORY = "history"
    CONTRARY = "contrary"
    APPEALS = "appeals"


class CandidateState(StrEnum):
    UNVERIFIED = "unverified"
    CONFIRMED = "confirmed"
    REJECTED = "rejected"


class Failure(StrEnum):
    NOT_FOUND = "not_found"
    NOT_IN_FORCE = "not_in_force"
    TIMED_OUT = "timed_out"
    UNREACHABLE = "unreachable"
    TOO_LARGE = "too_large"
    MALFORMED = "malformed"
    OFF_ALLOW_LIST = "off_allow_list"


class Standing(StrEnum):
    IN_FORCE = "in_force"
    REPEALED = "repealed"


@grew(
    V2,
    "CONTRARY_UNSEARCHED",
    "APPEALS_UNTRACED",
    "BRANCH_INCOMPLETE",
    "BURDEN_UNBOUND",
    "QUICK_SCOPE",
    "CITES_DISPLACED",
    "CITES_DISTURBED",
    "CITES_UNENACTED",
)
class Limitation(StrEnum):
    RECEIPT_MISSING = "receipt_missing"
    RECALL_WITHHELD = "recall_withheld"
    SEARCH_FAILED = "search_failed"
    SOURCE_FAILED = "source_failed"
    SOURCE_EXPIRED = "source_expired"
    AS_OF_UNVERIFIED = "as_of_unverified"
    ELEMENT_UNMET = "element_unmet"
    CONTRARY_UNSEARCHED = "contrary_unsearched"
    """No search for contrary authority is complete, or one that failed or is partial has no complete one with the
    same terms, in any order."""
    APPEALS_UNTRACED = "appeals_untraced"
    """A judgment or appeal decision of the run has been a subject of no complete search for appeals."""
    BRANCH_INCOMPLETE = "branch_incomplete"
    """The analysis, judged again now, has the flaw `topic_missing` or `no_topic`."""
    BURDEN_UNBOUND = "burden_unbound"
    """The analysis, judged again now, has the flaw `burden_missing` or `burden_unbound`."""
    QUICK_SCOPE = "quick_scope"
    """The run is a quick one."""
    CITES_DISPLACED = "cites_displaced"
    """The draft quotes a source that is displaced or unresolved."""
    CITES_DISTURBED = "cites_disturbed"
    """The draft quotes a decision whose fate is `disturbed`."""
    CITES_UNENACTED = "cites_unenacted"
    """The draft quotes legislative material whose `enacted_as` names no unexpired statute of the run."""


class Posture(StrEnum):
    ORDINARY = "ordinary"
    CONDITIONAL = "conditional"
    REFUSAL_ONLY = "refusal_only"


class Verdict(StrEnum):
    VALIDATED = "validated"
    QUALIFIED = "qualified"
    BLOCKED = "blocked"


@grew(V2, "OVERSTATES", "UNKNOWN_ISSUE")
class Defect(StrEnum):
    NO_EVIDENCE = "no_evidence"
    MISQUOTED = "misquoted"
    WRONG_SPEAKER = "wrong_speaker"
    CLAIMS_ABSENCE = "claims_absence"
    OVERSTATES = "overstates"
    """It claims consensus, finality, the force of precedent or one intent of the legislature."""
    UNKNOWN_ISSUE = "unknown_issue"
    """It names an issue that the plan does not have."""


class Profile(StrEnum):
    VERIFIED = "verified"
    COMPATIBILITY = "compatibility"
    DEMO = "demo"


class Mode(StrEnum):
    """Where a server looks."""

    HYBRID_VERIFIED = "hybrid_verified"
    """Recall suggests, and the official source confirms."""
    OFFICIAL_ONLY = "official_only"
    """Recall is never called: the `recall` obligation and `trace_appeals` are skipped, and `search` finds nothing."""
    SYNTHETIC = "synthetic"
    """For demonstrations. A run that was started in it is refusal only, whatever the server's mode is later."""


class Provenance(StrEnum):
    """Where the server got a source."""

    OFFICIAL = "official"
    """From the official source, for this run."""
    CACHE = "cache"
    """From the official source, for another run."""
    DATA_PACK = "data_pack"
    """From a data pack."""


class SearchResult(StrEnum):
    """How a bounded search ended. `found` and `not_found_in_scope` are the complete ones."""

    FOUND = "found"
    """Every hit was checked, and the official source confirmed at least one. That does not say what it means."""
    NOT_FOUND_IN_SCOPE = "not_found_in_scope"
    """Every hit, if there was one, was checked and is unknown to the official source. More may exist elsewhere."""
    PARTIAL = "partial"
    """There were more hits than the limit, or one was rejected for another reason than `not_found`."""
    FAILED = "failed"
    """The search gave no usable answer."""
    WITHHELD = "withheld"
    """Nothing was sent, for privacy."""
    SKIPPED = "skipped"
    """Nothing was sent, because of the mode or because there was no subject. It comes before `withheld`."""


class ResearchRun(Record):
    """One question, and how far the work on it has come."""

    id: ResearchRunId = Field(description="The run's id.")
    query: Text = Field(description="The question.")
    private: bool = Field(description="Whether the question is kept from recall.")
    as_of: date = Field(description="The day whose law is asked for.")
    facts: dict[Name, Text] = Field(description="By name, the facts of the case. They support elements, never claims.")
    source_lifetime_seconds: Seconds = Field(description="How long a fetched source is evidence.")
    obligations: list[Step] = Field(description="What must be done, in order.")
    state: RunState = Field(description="Which obligation is next.")
    answer: Text | None = Field(default=None, description="The validated or qualified answer, once there is one.")
    plan: dict[Name, PlannedIssue] | None = added(V2, "The issues that it was started with.")
    plan_trust: Trust | None = added(V2, "Present whenever there is a plan.")
    quick: bool | None = added(V2, "As it was started.")
    use_cache: bool | None = added(V2, "As it was started.")
    mode: Mode | None = added(V2, "The server's mode when it was started.")

    def disagreements(self) -> dict[str, str]:
        return {} if tuple(self.obligations) == OBLIGATIONS else {"obligations": f"must be {', '.join(OBLIGATIONS)}"}


class InRun(Record):
    """A record that belongs to one run, and counts in no other."""

    id: Name = Field(description="The record's id.")
    run_id: ResearchRunId = Field(description="The run.")


class Operation(InRun):
    """One accepted write on a run."""

    idempotency_key: Name = Field(description="Its key, unique in the run.")
    step: Step = Field(description="What it did.")
    outcome: Outcome = Field(description="A search is `withheld` for privacy, or `failed` for want of an answer.")
    result_ids: list[Name] = Field(description="The candidates that it found or verified, or the record that it made.")
    performed: dict[Step, Outcome] | None = added(V2, "For `execute`: how each obligation that it carried out ended.")


class Candidate(InRun, Lead):
    """A proposal or a hit. Its own text is never evidence, even once its identifier is confirmed."""

    origin: Origin = Field(description="Who suggested it.")
    state: CandidateState = Field(description="What the official source made of its identifier.")
    failure: Failure | None = Field(default=None, description="Why it was rejected.")
    source_id: SourceId | None = Field(default=None, description="The source that confirms it.")
    reading: Reading | None = added(V2, "As the hit had it.")
    attachment: Name | None = added(V2, "As the hit had it.")

    def disagreements(self) -> dict[str, str]:
        owed = {"failure": CandidateState.REJECTED, "source_id": CandidateState.CONFIRMED}
        return {
            name: f"must be set when the candidate is {state}, and only then"
            for name, state in owed.items()
            if (getattr(self, name) is not None) != (self.state is state)
        }


class Source(InRun):
    """The version of a text that the server fetched, and found to be in force on the run's day. One per identifier."""

    id: SourceId = Field(description="The source's id.")
    identifier: Name = Field(description="What the official source calls it.")
    kind: SourceKind = Field(description="What it is.")
    title: Name = Field(description="What people call it.")
    standing: Standing = Field(description="Whether this version had been repealed or replaced when it was fetched.")
    in_force_from: date = Field(description="Its first day in force, or the day of the decision.")
    in_force_until: date | None = Field(default=None, description="The first day on which it was no longer in force.")
    expires_at: Timestamp = Field(description="From then on its spans are no evidence, and a new run must fetch it.")
    particulars: Particulars | None = added(V2, "As the document had them.")
    provenance: Provenance | None = added(V2, "Where the server got it.")


@since(V2)
class Search(InRun):
    """A bounded search for contrary authority or for appeals. Its hits are candidates, which are verified at once."""

    origin: Literal["contrary", "appeals"] = Field(description="What it was for, and the origin of its candidates.")
    subjects: list[Name] = Field(description="The terms, or the identifiers of the decisions whose reviews it sought.")
    result: SearchResult = Field(description="How it ended.")
    candidate_ids: list[Name] = Field(
        description="One for each identifier among the hits, from its first hit, in their order and up to the limit."
    )


class EvidenceSpan(InRun):
    """One passage of a source, exactly as it was served."""

    source_id: SourceId = Field(description="The source.")
    role: SpanRole = Field(description="Whose words they are.")
    text: Text = Field(description="The words.")
    text_hash: Hash = Field(description="Their `text` hash.")

    def disagreements(self) -> dict[str, str]:
        return {} if TEXT_HASH.matches(self.text_hash, self) else {"text_hash": "is not the hash of the text"}


class SnapshotReceipt(InRun):
    """Says what material a run held at one moment."""

    material_hash: Hash = Field(
        description="The `research.material` hash of the run's day and of every span's `identifier`, `role` and "
        "`text`. Spans are sorted by the code points of the identifier, and keep their order within a source."
    )
    expires_at: Timestamp = Field(description="From then on it is refused.")


class JudgedElement(Element):
    """An element, and what the server made of it."""

    branch: Branch = Field(description="The branch in which it was proposed.")
    met: bool = Field(description="Whether it has a norm that the server holds, and a fact or eligible evidence.")
    track: Track | None = added(V2, "In the administrative branch alone: the track that its topic belongs to.")


class AnalysisEnvelope(InRun):
    """An analysis, bound to the run's material. The latest counts."""

    questions: dict[Branch, Text] = Field(description="What is to be decided in each branch.")
    elements: list[JudgedElement] = Field(description="Every element, in the order proposed.")
    findings: list[Finding] | None = added(V2, "All that it lacks, in any order. Always present.")
    trust: Trust | None = added(V2, "Always present: an analysis that passes is still no evidence, and no answer.")


class Finalization(InRun):
    """The best answer that the material allows. The latest counts."""

    analysis_id: Name = Field(description="The analysis that it rests on.")
    receipt_id: Name | None = Field(default=None, description="The receipt that was presented and found good.")
    posture: Posture = Field(description="Refusal only with no unexpired source; else conditional with any limitation.")
    limitations: list[Limitation] = Field(
        description="What is lacking. A rejected candidate is one unless it was not found or its identifier has a "
        "source: `as_of_unverified` if it was not in force, and otherwise `source_failed`."
    )
    safe_to_draft: bool | None = added(V2, "True unless it is refusal only. It never lets an answer be shown.")
    refusal: list[Blocker] | None = added(V2, "Each reason for refusal only, in any order. Otherwise it is empty.")
    coverage: Coverage | None = added(V2, "What the posture rests on. Always present.")


class ClaimDefect(Shape):
    """What is wrong with a claim. It repeats none of the claim's words."""

    claim: Count = Field(description="The claim's place in the draft, from 0.")
    defect: Defect = Field(description="What is wrong.")


class AnswerValidation(InRun):
    """The verdict on a draft. A blocked draft is not kept, and the agent may try another."""

    finalization_id: Name = Field(description="The finalization that it rests on.")
    verdict: Verdict = Field(description="Blocked by a defect or by refusal only; else qualified by any limitation.")
    defects: list[ClaimDefect] = Field(description="What is wrong with the claims.")
    limitations: list[Limitation] = Field(description="The finalization's, and any that have arisen since.")
    answer: Text | None = Field(default=None, description="Holds the text of every claim. Absent if it is blocked.")
    uncovered_issues: list[Name] | None = added(
        V2, "The plan's core issues that no claim without a defect names, sorted by code point. Always present."
    )
    refusal: list[Blocker] | None = added(V2, "Each reason why it is blocked, in any order. Otherwise it is empty.")

    def disagreements(self) -> dict[str, str]:
        if self.verdict is Verdict.BLOCKED:
            return {} if self.answer is None else {"answer": "must be absent when the draft is blocked"}
        if self.defects:
            return {"verdict": "must be blocked when a claim has a defect"}
        if (self.verdict is Verdict.QUALIFIED) != bool(self.limitations):
            return {"verdict": "must be qualified when there is a limitation, and only then"}
        return {} if self.answer else {"answer": "must be present unless the draft is blocked"}


class DraftReview(Shape):
    """Help with a draft. It repeats none of the draft's words, and is not stored."""

    defects: list[ClaimDefect] = Field(description="As a validation would find them now.")
    uncovered_issues: list[Name] = Field(description="As a validation would find them now.")
    opinions: list[Opinion] | None = Field(default=None, description="The advisor's, if it was asked.")
    may_be_shown: Literal[False] = Field(description="Only a validation lets an answer be shown.")


class CitationCheck(Shape):
    """A look at what a caller says of its own citations. Nothing is fetched or stored."""

    unlabelled: list[Count] = Field(description="The places, from 0, of those that it did not label official.")
    trust: Trust = Field(description="How far the labels are trusted.")
    may_be_shown: Literal[False] = Field(description="Only a validation lets an answer be shown.")


class ToolCatalogue(Shape):
    """What may be called."""

    profile: Profile = Field(description="The profile in force.")
    tools: list[Name] = Field(description="The names of the operations that it shows, `list_tools` among them.")


class ResearchSettings(Shape):
    """`settings.research` in the backend's configuration. Anything else there stops the start-up."""

    profile: Profile = Field(
        default=Profile.VERIFIED,
        description="`demo` shows every tool; `compatibility` hides `demo_document`; `verified` hides `search` too.",
    )
    mode: Mode | None = added(V2, "Absent: `hybrid_verified`. With `synthetic`, a profile that is not given is `demo`.")
    legislative_history: bool | None = added(V2, "False skips the search of the `history` obligation. Absent: true.")
    pack_key: str | None = added(
        V2, "The secret key that signs data packs. It is never stored, logged or sent.", min_length=32, repr=False
    )
    advisor: bool | None = added(V2, "Whether drafts may be sent to the advisor. Absent: false.")
