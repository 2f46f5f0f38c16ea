"""The audit owner's tables."""

from datetime import date, datetime

from sqlalchemy import CheckConstraint, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from freezeproof_packs.audit.contracts.folder import BoundFile
from freezeproof_packs.audit.contracts.operations import StopAfter
from freezeproof_packs.audit.contracts.providers import Packet, Provider, SelectionPolicy
from freezeproof_packs.audit.contracts.records import AnchorState, Finding, MethodIdentity, ProviderPolicy, ReportState
from freezeproof_packs.audit.contracts.trials import Layer
from freezeproof_reference.kit import Listed, Row, json_of, owner_metadata


class AuditRow(Row):
    __abstract__ = True
    metadata = owner_metadata()


class ReportRow(AuditRow, Listed):
    __tablename__ = "audit_reports"
    listed_by = ("tenant", "folder")
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"),)

    idempotency_key: Mapped[str]
    folder: Mapped[str]
    text: Mapped[str]
    hash: Mapped[str]
    claims: Mapped[list[str]] = json_of(list[str])
    evidence: Mapped[list[str]] = json_of(list[str])
    as_of: Mapped[date | None]
    state: Mapped[ReportState]
    stop_after: Mapped[StopAfter | None]


class ReceiptRow(AuditRow, Listed):
    __tablename__ = "audit_receipts"
    listed_by = ("tenant", "report_id")
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"),)

    idempotency_key: Mapped[str | None]
    """None for the audit that a delivery makes."""
    report_id: Mapped[str] = mapped_column(ForeignKey(ReportRow.id))
    passed: Mapped[bool]
    assurance: Mapped[str]
    findings: Mapped[list[Finding]] = json_of(list[Finding])
    files: Mapped[list[BoundFile]] = json_of(list[BoundFile])
    method: Mapped[MethodIdentity | None] = json_of(MethodIdentity)


class AnchorRow(AuditRow, Listed):
    __tablename__ = "audit_anchors"
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"),)

    idempotency_key: Mapped[str]
    statement: Mapped[str]
    due_at: Mapped[datetime]
    state: Mapped[AnchorState]


class CollectionRow(AuditRow, Listed):
    __tablename__ = "audit_collections"
    __table_args__ = (
        UniqueConstraint("tenant", "idempotency_key"),
        CheckConstraint("(content IS NULL) <> (downgrade_reason IS NULL)", name="content_or_reason"),
    )

    idempotency_key: Mapped[str]
    policy: Mapped[ProviderPolicy] = json_of(ProviderPolicy)
    query: Mapped[str]
    content: Mapped[str | None]
    content_hash: Mapped[str | None]
    downgrade_reason: Mapped[str | None]


class AcquisitionRow(AuditRow, Listed):
    __tablename__ = "audit_acquisitions"
    __table_args__ = (
        UniqueConstraint("tenant", "idempotency_key"),
        CheckConstraint("(packet_hash IS NULL) <> (failure IS NULL)", name="packet_or_failure"),
    )

    idempotency_key: Mapped[str]
    query: Mapped[str]
    provider: Mapped[Provider | None]
    """As the caller named it. The policy has the one that was asked."""
    reason: Mapped[str | None]
    policy: Mapped[SelectionPolicy] = json_of(SelectionPolicy)
    policy_hash: Mapped[str]
    packet: Mapped[Packet | None] = json_of(Packet)
    packet_hash: Mapped[str | None]
    failure: Mapped[str | None]


class TrialRow(AuditRow, Listed):
    __tablename__ = "audit_trials"
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"),)

    idempotency_key: Mapped[str]
    receipt_id: Mapped[str] = mapped_column(ForeignKey(ReceiptRow.id))
    checkout: Mapped[str]
    layer: Mapped[Layer]
    passed: Mapped[bool]
    independent: Mapped[bool]
    minor_flaws: Mapped[list[str]] = json_of(list[str])
