"""Knowledge's tables. Of a document's text they hold only headings: the rest is with the domain, and in the index."""

from datetime import datetime

from sqlalchemy import CheckConstraint, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from freezeproof_contracts.domain.records import Location
from freezeproof_contracts.ids import BudgetId, CandidateId, GenerationId, MatterId, ReadinessId, RetrievalId, VersionId
from freezeproof_contracts.knowledge.records import (
    Gap,
    GenerationState,
    ItemState,
    ManifestEntry,
    ManifestFlaw,
    Match,
    Needs,
    ProcessingSpec,
    Readiness,
    RetrievalOutcome,
    StaleReason,
    View,
    ViewDescriptor,
)
from freezeproof_contracts.world.index import WriteReceipt
from freezeproof_reference.kit import Listed, Row, Scheduled, json_of, owner_metadata


class KnowledgeRow(Row):
    __abstract__ = True
    metadata = owner_metadata()


class GenerationRow(KnowledgeRow, Scheduled, Listed):
    """Due when no item is waiting and it has yet to be validated, or when an activation found it damaged."""

    __tablename__ = "knowledge_generations"
    listed_by = ("matter_id",)
    __table_args__ = (UniqueConstraint("tenant", "matter_id", "idempotency_key"),)

    matter_id: Mapped[MatterId]
    idempotency_key: Mapped[str]
    input_hash: Mapped[str]
    principal: Mapped[str]
    profile: Mapped[str]
    document_version_ids: Mapped[list[VersionId]] = json_of(list[str])
    document_set_hash: Mapped[str]
    spec: Mapped[ProcessingSpec] = json_of(ProcessingSpec)
    spec_hash: Mapped[str]
    views: Mapped[list[View]] = json_of(list[View])
    state: Mapped[GenerationState] = mapped_column(index=True)
    provider: Mapped[str | None]
    budget_id: Mapped[BudgetId | None]
    strict: Mapped[bool | None]
    whole_matter: Mapped[bool | None]
    characters: Mapped[int | None]
    """What it takes of a quota while it is being built."""
    stale_reason: Mapped[StaleReason | None]


class ItemRow(KnowledgeRow, Scheduled, Listed):
    __tablename__ = "knowledge_items"
    listed_by = ("generation_id",)
    __table_args__ = (
        UniqueConstraint("generation_id", "document_version_id", "view", "start_offset"),
        CheckConstraint("(state = 'done') = (receipt IS NOT NULL)", name="done_has_receipt"),
    )

    generation_id: Mapped[GenerationId] = mapped_column(ForeignKey(GenerationRow.id))
    document_version_id: Mapped[VersionId] = mapped_column(index=True)
    view: Mapped[View]
    start_offset: Mapped[int]
    end_offset: Mapped[int]
    source_hash: Mapped[str]
    spec_hash: Mapped[str]
    state: Mapped[ItemState]
    attempts: Mapped[int]
    failure: Mapped[str | None]
    sent_digest: Mapped[str | None]
    """Of the chunks that were sent, against which the index's own account is checked."""
    receipt: Mapped[WriteReceipt | None] = json_of(WriteReceipt)
    provider: Mapped[str | None]
    busy_until: Mapped[datetime | None] = mapped_column(index=True)
    """Set while it counts against a quota's `max_workers`."""

    @property
    def locator(self) -> Location:
        return Location(start=self.start_offset, end=self.end_offset)


class ManifestRow(KnowledgeRow):
    __tablename__ = "knowledge_manifests"

    generation_id: Mapped[GenerationId] = mapped_column(ForeignKey(GenerationRow.id), unique=True)
    document_set_hash: Mapped[str]
    spec_hash: Mapped[str]
    views: Mapped[list[View]] = json_of(list[View])
    entries: Mapped[list[ManifestEntry]] = json_of(list[ManifestEntry])
    failed_item_ids: Mapped[list[str]] = json_of(list[str])
    lineage_digest: Mapped[str]
    valid: Mapped[bool]
    flaws: Mapped[list[ManifestFlaw]] = json_of(list[ManifestFlaw])
    manifest_hash: Mapped[str]
    descriptors: Mapped[list[ViewDescriptor] | None] = json_of(list[ViewDescriptor])


class ActivationRow(KnowledgeRow):
    """The newest for a matter and profile is the serving pointer."""

    __tablename__ = "knowledge_activations"
    __table_args__ = (
        UniqueConstraint("tenant", "matter_id", "idempotency_key"),
        UniqueConstraint("tenant", "matter_id", "profile", "activation_version"),
    )

    matter_id: Mapped[MatterId]
    idempotency_key: Mapped[str]
    profile: Mapped[str]
    generation_id: Mapped[GenerationId] = mapped_column(ForeignKey(GenerationRow.id))
    previous_generation_id: Mapped[GenerationId | None] = mapped_column(ForeignKey(GenerationRow.id))
    activation_version: Mapped[int]
    activated_at: Mapped[datetime | None]
    rolled_back: Mapped[bool | None]


class ProfileRow(KnowledgeRow):
    __tablename__ = "knowledge_profiles"
    __table_args__ = (UniqueConstraint("tenant", "matter_id", "profile"),)

    matter_id: Mapped[MatterId]
    profile: Mapped[str]
    required_views: Mapped[list[View]] = json_of(list[View])
    spec: Mapped[ProcessingSpec | None] = json_of(ProcessingSpec)
    withdrawn_revisions: Mapped[list[str]] = json_of(list[str])


class QuotaRow(KnowledgeRow):
    __tablename__ = "knowledge_quotas"
    __table_args__ = (UniqueConstraint("tenant", "provider"),)

    provider: Mapped[str | None]
    max_characters: Mapped[int | None]
    max_workers: Mapped[int | None]


class TombstoneRow(KnowledgeRow):
    """A document that was erased."""

    __tablename__ = "knowledge_tombstones"
    __table_args__ = (UniqueConstraint("tenant", "subject"),)

    subject: Mapped[str]


class ReadinessRow(KnowledgeRow):
    __tablename__ = "knowledge_readiness"
    __table_args__ = (UniqueConstraint("tenant", "principal", "idempotency_key"),)

    principal: Mapped[str]
    idempotency_key: Mapped[str]
    input_hash: Mapped[str]
    matter_id: Mapped[MatterId]
    profile: Mapped[str]
    scope: Mapped[str | None]
    purpose: Mapped[str]
    whole_matter: Mapped[bool]
    document_version_ids: Mapped[list[VersionId]] = json_of(list[str])
    required_views: Mapped[list[View]] = json_of(list[View])
    generation_id: Mapped[GenerationId | None] = mapped_column(ForeignKey(GenerationRow.id))
    authorization_ids: Mapped[list[str]] = json_of(list[str])
    security_epoch: Mapped[int]
    fingerprint: Mapped[str]
    outcome: Mapped[Readiness]
    covered: Mapped[list[VersionId]] = json_of(list[str])
    missing: Mapped[list[Gap]] = json_of(list[Gap])
    needs: Mapped[Needs | None] = json_of(Needs)

    generation: Mapped[GenerationRow | None] = relationship(lazy="joined", viewonly=True)


class CandidateRow(KnowledgeRow):
    __tablename__ = "knowledge_candidates"

    retrieval_id: Mapped[RetrievalId] = mapped_column(ForeignKey("knowledge_retrievals.id"), index=True)
    generation_id: Mapped[GenerationId] = mapped_column(ForeignKey(GenerationRow.id))
    document_version_id: Mapped[VersionId] = mapped_column(index=True)
    location: Mapped[Location] = json_of(Location)
    source_hash: Mapped[str]
    excerpt_hash: Mapped[str]
    lineage: Mapped[list[str]] = json_of(list[str])
    score: Mapped[float]


class LineageRow(KnowledgeRow):
    __tablename__ = "knowledge_lineages"

    candidate_id: Mapped[CandidateId] = mapped_column(ForeignKey(CandidateRow.id), unique=True)
    retrieval_id: Mapped[RetrievalId] = mapped_column(ForeignKey("knowledge_retrievals.id"))
    generation_id: Mapped[GenerationId] = mapped_column(ForeignKey(GenerationRow.id))
    document_version_id: Mapped[VersionId]
    spec_hash: Mapped[str]
    provider: Mapped[str]
    strategy_version: Mapped[str]
    rank: Mapped[int]
    matches: Mapped[list[Match]] = json_of(list[Match])


class RetrievalRow(KnowledgeRow):
    __tablename__ = "knowledge_retrievals"
    __table_args__ = (UniqueConstraint("tenant", "principal", "idempotency_key"),)

    principal: Mapped[str]
    idempotency_key: Mapped[str]
    input_hash: Mapped[str]
    readiness_id: Mapped[ReadinessId] = mapped_column(ForeignKey(ReadinessRow.id))
    matter_id: Mapped[MatterId]
    generation_id: Mapped[GenerationId] = mapped_column(ForeignKey(GenerationRow.id))
    scope: Mapped[str | None]
    query_hash: Mapped[str]
    strategy_version: Mapped[str]
    authorization_ids: Mapped[list[str]] = json_of(list[str])
    security_epoch: Mapped[int]
    searched: Mapped[list[VersionId]] = json_of(list[str])
    omitted: Mapped[list[Gap]] = json_of(list[Gap])
    views_used: Mapped[list[View]] = json_of(list[View])
    views_unavailable: Mapped[list[View]] = json_of(list[View])
    outcome: Mapped[RetrievalOutcome]
    rewrite_hashes: Mapped[list[str] | None] = json_of(list[str])

    candidates: Mapped[list[CandidateRow]] = relationship(order_by=CandidateRow.position, viewonly=True)
