"""The domain's tables."""

from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from freezeproof_contracts.domain.records import (
    DependencyType,
    InvalidationCause,
    Judgement,
    Kind,
    Location,
    MutationType,
    Source,
    Validity,
    Withheld,
)
from freezeproof_contracts.ids import AdmissionReceiptId, AuthorizationId, InvalidationId, MatterId, VersionId
from freezeproof_reference.kit import Listed, Row, Scheduled, json_of, owner_metadata


class DomainRow(Row):
    __abstract__ = True
    metadata = owner_metadata()


class MatterRow(DomainRow):
    __tablename__ = "domain_matters"
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"),)

    idempotency_key: Mapped[str]
    title: Mapped[str]
    domain_version: Mapped[int]
    requires_sources: Mapped[bool | None]


class ReceiptRow(DomainRow, Listed):
    __tablename__ = "domain_receipts"
    listed_by = ("matter_id",)
    __table_args__ = (
        UniqueConstraint("matter_id", "idempotency_key"),
        CheckConstraint("resulting_domain_version = prior_domain_version + 1", name="one_step"),
        Index(None, "matter_id", "proposal"),
    )

    matter_id: Mapped[MatterId] = mapped_column(ForeignKey(MatterRow.id))
    idempotency_key: Mapped[str]
    input_hash: Mapped[str]
    mutation: Mapped[MutationType]
    expected_domain_version: Mapped[int]
    prior_domain_version: Mapped[int]
    resulting_domain_version: Mapped[int]
    version_ids: Mapped[list[str]] = json_of(list[str])
    human_decision_ids: Mapped[list[str]] = json_of(list[str])
    citation_binding_ids: Mapped[list[str]] = json_of(list[str])
    proposal: Mapped[str]
    run_id: Mapped[str | None]
    plan_version_id: Mapped[str | None]
    step_run_id: Mapped[str | None]
    provenance: Mapped[list[str]] = json_of(list[str])
    principal: Mapped[str]
    authorization_id: Mapped[AuthorizationId]
    security_epoch: Mapped[int]
    scope: Mapped[str | None]
    document_version_ids: Mapped[list[str] | None] = json_of(list[str])


class DependencyRow(DomainRow):
    __tablename__ = "domain_dependencies"

    source_version_id: Mapped[VersionId] = mapped_column(ForeignKey("domain_versions.id"), index=True)
    dependent_version_id: Mapped[VersionId] = mapped_column(ForeignKey("domain_versions.id"), index=True)
    type: Mapped[DependencyType]
    receipt_id: Mapped[AdmissionReceiptId] = mapped_column(ForeignKey(ReceiptRow.id))


class CitationRow(DomainRow):
    __tablename__ = "domain_citations"

    work_product_version_id: Mapped[VersionId] = mapped_column(ForeignKey("domain_versions.id"), index=True)
    evidence_version_id: Mapped[VersionId | None] = mapped_column(ForeignKey("domain_versions.id"))
    document_version_id: Mapped[VersionId] = mapped_column(ForeignKey("domain_versions.id"))
    location: Mapped[Location] = json_of(Location)
    source_hash: Mapped[str]
    excerpt_hash: Mapped[str]
    lineage: Mapped[str | None]


class VersionRow(DomainRow, Listed):
    __tablename__ = "domain_versions"
    listed_by = ("matter_id",)
    __table_args__ = (
        UniqueConstraint("matter_id", "kind", "logical_id", "number"),
        Index(None, "matter_id", "withheld"),
    )

    matter_id: Mapped[MatterId] = mapped_column(ForeignKey(MatterRow.id))
    kind: Mapped[Kind]
    logical_id: Mapped[str]
    number: Mapped[int]
    text: Mapped[str]
    content_hash: Mapped[str]
    source: Mapped[Source | None] = json_of(Source)
    validity: Mapped[Validity]
    receipt_id: Mapped[AdmissionReceiptId] = mapped_column(ForeignKey(ReceiptRow.id))
    withheld: Mapped[Withheld | None]
    """Only ever `erased`, which makes the row its own tombstone. Seals are security's to keep."""

    dependencies: Mapped[list[DependencyRow]] = relationship(
        foreign_keys=DependencyRow.dependent_version_id, order_by=DependencyRow.position, viewonly=True
    )
    citations: Mapped[list[CitationRow]] = relationship(
        foreign_keys=CitationRow.work_product_version_id, order_by=CitationRow.position, viewonly=True
    )


class DecisionRow(DomainRow, Listed):
    __tablename__ = "domain_decisions"
    listed_by = ("matter_id",)
    __table_args__ = (
        UniqueConstraint("matter_id", "idempotency_key"),
        UniqueConstraint("matter_id", "proposal", "number"),
    )

    matter_id: Mapped[MatterId] = mapped_column(ForeignKey(MatterRow.id))
    idempotency_key: Mapped[str]
    decided_by: Mapped[str]
    proposal: Mapped[str]
    judgement: Mapped[Judgement]
    note: Mapped[str]
    number: Mapped[int]
    content_hash: Mapped[str | None]
    sources: Mapped[list[str] | None] = json_of(list[str])
    domain_version: Mapped[int | None]
    withheld: Mapped[Withheld | None]
    erased_note_hash: Mapped[str | None]
    """Lets the decision's key replay once its note is gone."""


class InvalidationRow(DomainRow, Listed):
    __tablename__ = "domain_invalidations"
    listed_by = ("matter_id", "affected_version_id")

    matter_id: Mapped[MatterId] = mapped_column(ForeignKey(MatterRow.id))
    affected_version_id: Mapped[VersionId] = mapped_column(ForeignKey(VersionRow.id))
    affected_kind: Mapped[Kind]
    causing_version_id: Mapped[VersionId] = mapped_column(ForeignKey(VersionRow.id))
    cause: Mapped[InvalidationCause]
    receipt_id: Mapped[AdmissionReceiptId] = mapped_column(ForeignKey(ReceiptRow.id))


class NoticeRow(DomainRow, Scheduled):
    """The outbox: application has yet to hear of this invalidation."""

    __tablename__ = "domain_notices"

    invalidation_id: Mapped[InvalidationId] = mapped_column(ForeignKey(InvalidationRow.id), unique=True)
