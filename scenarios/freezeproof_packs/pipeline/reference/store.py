"""The pipeline's tables. Every write names its book as the lock."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from freezeproof_contracts.ids import BudgetId
from freezeproof_packs.pipeline.contracts.analysis import AnalysisState, Findings
from freezeproof_packs.pipeline.contracts.records import (
    ArtifactType,
    CommandKind,
    CommandState,
    Dependency,
    EventKind,
    GateKind,
    GateState,
    Lease,
    Policy,
    Remedy,
    Status,
    StepAt,
    StepKind,
    StepState,
    TicketState,
)
from freezeproof_reference.kit import Listed, Row, Scheduled, json_of, owner_metadata

_REMEDIES = {
    TicketState.OPEN: Remedy.AUTOMATIC_REPAIR,
    TicketState.REPAIRED: Remedy.REVIEW_AGAIN,
    TicketState.NEEDS_PERSON: Remedy.EDIT_OR_ACCEPT,
}


class PipelineRow(Row):
    __abstract__ = True
    metadata = owner_metadata()


class BookRow(PipelineRow):
    __tablename__ = "pipeline_books"
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"),)

    idempotency_key: Mapped[str]
    input_hash: Mapped[str]
    title: Mapped[str]
    chapters: Mapped[int]
    directed: Mapped[bool | None]


class RunRow(PipelineRow, Listed):
    __tablename__ = "pipeline_runs"
    listed_by = ("book_id",)

    book_id: Mapped[str] = mapped_column(ForeignKey(BookRow.id))
    first_chapter: Mapped[int]
    last_chapter: Mapped[int]
    budget_id: Mapped[BudgetId]
    approvals: Mapped[list[ArtifactType]] = json_of(list[ArtifactType])
    takeover: Mapped[bool]
    inventory: Mapped[list[str] | None] = json_of(list[str])
    halt: Mapped[Status | None]
    """Paused, interrupted, failed or cancelled. Every other status is computed."""
    directed: Mapped[bool | None]
    policy: Mapped[Policy | None] = json_of(Policy)
    model_calls: Mapped[int | None]
    """Towards the policy's limit, since the last approval of more."""

    @property
    def chapters(self) -> range:
        return range(self.first_chapter, self.last_chapter + 1)


class CommandRow(PipelineRow, Scheduled, Listed):
    __tablename__ = "pipeline_commands"
    listed_by = ("run_id",)
    __table_args__ = (UniqueConstraint("book_id", "idempotency_key"),)

    book_id: Mapped[str] = mapped_column(ForeignKey(BookRow.id))
    run_id: Mapped[str] = mapped_column(ForeignKey(RunRow.id))
    idempotency_key: Mapped[str]
    input_hash: Mapped[str]
    kind: Mapped[CommandKind]
    principal: Mapped[str]
    gate_id: Mapped[str | None] = mapped_column(ForeignKey("pipeline_gates.id"))
    state: Mapped[CommandState]
    merged_into: Mapped[str | None] = mapped_column(ForeignKey("pipeline_commands.id"))
    leased_until: Mapped[datetime | None]
    """Kept apart from `due_at`, which the next worker moves before it has seen that this lease ran out."""
    only_step: Mapped[StepAt | None] = json_of(StepAt)

    @property
    def lease(self) -> Lease | None:
        return Lease(worker=self.worker, until=self.leased_until) if self.worker and self.leased_until else None


class StepRow(PipelineRow, Listed):
    __tablename__ = "pipeline_steps"
    listed_by = ("run_id",)

    run_id: Mapped[str] = mapped_column(ForeignKey(RunRow.id))
    kind: Mapped[StepKind]
    chapter: Mapped[int]
    source_ids: Mapped[list[str]] = json_of(list[str])
    replaces_id: Mapped[str | None]
    state: Mapped[StepState]
    model_request_id: Mapped[str | None]
    artifact_id: Mapped[str | None]
    failure: Mapped[str | None]
    role: Mapped[str | None]


class ArtifactRow(PipelineRow, Listed):
    __tablename__ = "pipeline_artifacts"
    listed_by = ("book_id",)
    __table_args__ = (
        UniqueConstraint("book_id", "type", "chapter", "version"),
        UniqueConstraint("book_id", "idempotency_key"),
        Index(None, "book_id", "head"),
    )

    book_id: Mapped[str] = mapped_column(ForeignKey(BookRow.id))
    type: Mapped[ArtifactType]
    chapter: Mapped[int]
    version: Mapped[int]
    head: Mapped[bool]
    text: Mapped[str] = mapped_column(deferred=True)  # So that planning and projections never load the book.
    content_hash: Mapped[str]
    step_id: Mapped[str | None] = mapped_column(ForeignKey(StepRow.id), unique=True)
    author: Mapped[str | None]
    idempotency_key: Mapped[str | None]
    input_hash: Mapped[str | None]
    dependencies: Mapped[list[Dependency]] = json_of(list[Dependency])
    protected: Mapped[bool]
    stale: Mapped[bool]
    passed: Mapped[bool | None]
    stale_by: Mapped[str | None]
    """The latest edit that reached it."""
    asks_for: Mapped[StepKind | None]
    candidate: Mapped[int | None]


class GateRow(PipelineRow, Listed):
    __tablename__ = "pipeline_gates"
    listed_by = ("run_id",)

    run_id: Mapped[str] = mapped_column(ForeignKey(RunRow.id))
    kind: Mapped[GateKind]
    artifact_id: Mapped[str] = mapped_column(ForeignKey(ArtifactRow.id))
    state: Mapped[GateState]
    approved_by: Mapped[str | None]


class TicketRow(PipelineRow, Listed):
    __tablename__ = "pipeline_tickets"
    listed_by = ("book_id",)

    book_id: Mapped[str] = mapped_column(ForeignKey(BookRow.id))
    chapter: Mapped[int]
    review_id: Mapped[str] = mapped_column(ForeignKey(ArtifactRow.id))
    repair_id: Mapped[str | None] = mapped_column(ForeignKey(ArtifactRow.id))
    state: Mapped[TicketState]
    affected_chapters: Mapped[list[int] | None] = json_of(list[int])
    risk_accepted: Mapped[bool | None]

    @property
    def remedy(self) -> Remedy | None:
        return _REMEDIES.get(self.state) if self.affected_chapters else None


class AnalysisRow(PipelineRow, Scheduled, Listed):
    __tablename__ = "pipeline_analyses"
    listed_by = ("run_id",)
    __table_args__ = (UniqueConstraint("run_id", "idempotency_key"),)

    run_id: Mapped[str] = mapped_column(ForeignKey(RunRow.id))
    idempotency_key: Mapped[str | None]
    input_hash: Mapped[str | None]
    principal: Mapped[str]
    edit_id: Mapped[str | None] = mapped_column(ForeignKey(ArtifactRow.id))
    question: Mapped[str | None] = mapped_column(deferred=True)
    prompt: Mapped[str | None] = mapped_column(deferred=True)
    state: Mapped[AnalysisState]
    findings: Mapped[Findings | None] = json_of(Findings)
    failure: Mapped[str | None]


class EventRow(PipelineRow, Listed):
    __tablename__ = "pipeline_events"
    listed_by = ("run_id",)

    run_id: Mapped[str] = mapped_column(ForeignKey(RunRow.id))
    kind: Mapped[EventKind]
    subject_id: Mapped[str]
    summary: Mapped[str]
