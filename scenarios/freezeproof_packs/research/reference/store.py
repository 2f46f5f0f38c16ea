"""The research owner's tables."""

from datetime import date, datetime

from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from freezeproof_packs.research.contracts.findings import Blocker, Coverage, Finding, Trust
from freezeproof_packs.research.contracts.proposals import Branch, PlannedIssue
from freezeproof_packs.research.contracts.records import (
    OBLIGATIONS,
    CandidateState,
    ClaimDefect,
    Failure,
    JudgedElement,
    Limitation,
    Mode,
    Origin,
    Outcome,
    Posture,
    Provenance,
    RunState,
    SearchResult,
    Standing,
    Step,
    Verdict,
)
from freezeproof_packs.research.contracts.world import Document, Particulars, Reading, SourceKind, SpanRole
from freezeproof_reference.kit import Listed, Row, json_of, owner_metadata


class ResearchRow(Row):
    __abstract__ = True
    metadata = owner_metadata()


class RunRow(ResearchRow):
    __tablename__ = "research_runs"
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"),)

    idempotency_key: Mapped[str]
    input_hash: Mapped[str]
    query: Mapped[str]
    private: Mapped[bool]
    as_of: Mapped[date]
    facts: Mapped[dict[str, str]] = json_of(dict[str, str])
    source_lifetime_seconds: Mapped[int]
    state: Mapped[RunState]
    answer: Mapped[str | None]
    plan: Mapped[dict[str, PlannedIssue] | None] = json_of(dict[str, PlannedIssue])
    quick: Mapped[bool | None]
    use_cache: Mapped[bool | None]
    mode: Mapped[Mode | None]

    obligations = OBLIGATIONS

    @property
    def plan_trust(self) -> Trust | None:
        return None if self.plan is None else Trust.UNTRUSTED_CLIENT_PROPOSAL


class InRunRow(ResearchRow):
    __abstract__ = True

    run_id: Mapped[str] = mapped_column(ForeignKey("research_runs.id"), index=True, sort_order=-1)


class OperationRow(InRunRow):
    __tablename__ = "research_operations"
    __table_args__ = (UniqueConstraint("run_id", "idempotency_key"),)

    idempotency_key: Mapped[str]
    input_hash: Mapped[str]
    step: Mapped[Step]
    outcome: Mapped[Outcome]
    result_ids: Mapped[list[str]] = json_of(list[str])
    performed: Mapped[dict[Step, Outcome] | None] = json_of(dict[Step, Outcome])


class SourceRow(InRunRow):
    __tablename__ = "research_sources"
    __table_args__ = (UniqueConstraint("run_id", "identifier"), Index(None, "tenant", "identifier"))

    identifier: Mapped[str]
    kind: Mapped[SourceKind]
    title: Mapped[str]
    standing: Mapped[Standing]
    in_force_from: Mapped[date]
    in_force_until: Mapped[date | None]
    expires_at: Mapped[datetime]
    particulars: Mapped[Particulars | None] = json_of(Particulars)
    provenance: Mapped[Provenance | None]


class SpanRow(InRunRow):
    __tablename__ = "research_spans"

    source_id: Mapped[str] = mapped_column(ForeignKey(SourceRow.id))
    role: Mapped[SpanRole]
    text: Mapped[str]
    text_hash: Mapped[str]


class CandidateRow(InRunRow):
    __tablename__ = "research_candidates"
    __table_args__ = (CheckConstraint("(state = 'confirmed') = (source_id IS NOT NULL)", name="confirmed_by_a_source"),)

    origin: Mapped[Origin]
    identifier: Mapped[str]
    text: Mapped[str]
    claimed_official: Mapped[bool]
    locator: Mapped[str | None]
    state: Mapped[CandidateState]
    failure: Mapped[Failure | None]
    source_id: Mapped[str | None] = mapped_column(ForeignKey(SourceRow.id))
    reading: Mapped[Reading | None]
    attachment: Mapped[str | None]


class SearchRow(InRunRow):
    __tablename__ = "research_searches"

    origin: Mapped[str]
    subjects: Mapped[list[str]] = json_of(list[str])
    result: Mapped[SearchResult]
    candidate_ids: Mapped[list[str]] = json_of(list[str])

    @property
    def is_complete(self) -> bool:
        return self.result in (SearchResult.FOUND, SearchResult.NOT_FOUND_IN_SCOPE)


class ReceiptRow(InRunRow):
    __tablename__ = "research_receipts"

    material_hash: Mapped[str]
    expires_at: Mapped[datetime]


class AnalysisRow(InRunRow):
    __tablename__ = "research_analyses"

    questions: Mapped[dict[Branch, str]] = json_of(dict[Branch, str])
    elements: Mapped[list[JudgedElement]] = json_of(list[JudgedElement])
    findings: Mapped[list[Finding] | None] = json_of(list[Finding])

    @property
    def trust(self) -> Trust | None:
        return None if self.findings is None else Trust.UNTRUSTED_CLIENT_PROPOSAL


class FinalizationRow(InRunRow):
    __tablename__ = "research_finalizations"

    analysis_id: Mapped[str] = mapped_column(ForeignKey(AnalysisRow.id))
    receipt_id: Mapped[str | None] = mapped_column(ForeignKey(ReceiptRow.id))
    posture: Mapped[Posture]
    limitations: Mapped[list[Limitation]] = json_of(list[Limitation])
    refusal: Mapped[list[Blocker] | None] = json_of(list[Blocker])
    coverage: Mapped[Coverage | None] = json_of(Coverage)

    @property
    def safe_to_draft(self) -> bool | None:
        return None if self.refusal is None else not self.refusal


class ValidationRow(InRunRow):
    __tablename__ = "research_validations"
    __table_args__ = (CheckConstraint("(verdict = 'blocked') = (answer IS NULL)", name="blocked_keeps_no_draft"),)

    finalization_id: Mapped[str] = mapped_column(ForeignKey(FinalizationRow.id))
    verdict: Mapped[Verdict]
    defects: Mapped[list[ClaimDefect]] = json_of(list[ClaimDefect])
    limitations: Mapped[list[Limitation]] = json_of(list[Limitation])
    answer: Mapped[str | None]
    uncovered_issues: Mapped[list[str] | None] = json_of(list[str])
    refusal: Mapped[list[Blocker] | None] = json_of(list[Blocker])


class PackRow(ResearchRow, Listed):
    __tablename__ = "research_packs"
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"),)

    idempotency_key: Mapped[str]
    input_hash: Mapped[str]
    identifiers: Mapped[list[str]] = json_of(list[str])


class PackedRow(ResearchRow):
    __tablename__ = "research_packed_judgments"
    __table_args__ = (Index(None, "tenant", "identifier"),)

    pack_id: Mapped[str] = mapped_column(ForeignKey(PackRow.id))
    identifier: Mapped[str]
    document: Mapped[Document] = json_of(Document)
