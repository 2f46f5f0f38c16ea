"""Applies one admitted mutation, inside the admission's transaction."""

from collections.abc import Iterable
from dataclasses import dataclass

from freezeproof_contracts.domain.lifecycles import VERSION
from freezeproof_contracts.domain.operations import BAD_DEPENDENCY, Citation, Draft, Mutation, Withdraw, Write
from freezeproof_contracts.domain.records import DependencyType, InvalidationCause, Kind, Validity
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Context, Unit, require_transition
from freezeproof_reference.owners.domain import rules
from freezeproof_reference.owners.domain.store import (
    CitationRow,
    DependencyRow,
    InvalidationRow,
    NoticeRow,
    ReceiptRow,
    VersionRow,
)


@dataclass(frozen=True)
class Admission:
    ctx: Context
    db: Unit
    receipt: ReceiptRow
    requires_sources: bool = False

    def version(self, version_id: str) -> VersionRow | None:
        return self.db.find(VersionRow, id=version_id, matter_id=self.receipt.matter_id)

    def depend(self, dependent: VersionRow, source: VersionRow, type: DependencyType) -> None:
        ends = {"source_version_id": source.id, "dependent_version_id": dependent.id}
        if not self.db.find(DependencyRow, type=type, **ends):
            self.db.add(DependencyRow(type=type, receipt_id=self.receipt.id, **ends))


def apply(admission: Admission, mutation: Mutation) -> list[VersionRow]:
    if isinstance(mutation, Write):
        return [write(admission, draft) for draft in mutation.drafts]
    version = admission.version(mutation.version_id)
    if version is None:
        raise NOT_FOUND("no such version in this matter")
    require_transition(VERSION, version.validity, mutation.type)
    if isinstance(mutation, Withdraw):
        supersede(admission, version, version, InvalidationCause.SUPPORT_WITHDRAWN)
    else:
        revalidate(admission, version)
    return [version]


def write(admission: Admission, draft: Draft) -> VersionRow:
    rules.require_links_fit_kind(draft, not (admission.ctx.speaks(V2) or admission.requires_sources))
    identity = {"matter_id": admission.receipt.matter_id, "kind": draft.kind, "logical_id": draft.logical_id}
    previous = admission.db.find(VersionRow, **identity)
    version = admission.db.add(
        VersionRow(
            **identity,
            number=previous.number + 1 if previous else 1,
            text=draft.text,
            content_hash=admission.ctx.hash(TEXT_HASH, draft),
            source=draft.source,
            validity=Validity.CURRENT,
            receipt_id=admission.receipt.id,
        )
    )
    if previous and previous.validity is not Validity.SUPERSEDED:
        supersede(admission, previous, version, InvalidationCause.SUPPORT_REPLACED)
    supports = [rules.require_current_support(admission.version(link.version_id)) for link in draft.rests_on]
    if admission.requires_sources:
        rules.require_source(draft, supports)
    for link, support in zip(draft.rests_on, supports, strict=True):
        admission.depend(version, support, link.type)
    for citation in draft.citations:
        bind(admission, version, citation)
    add_evidence(admission, version, draft)
    return version


def bind(admission: Admission, product: VersionRow, citation: Citation) -> None:
    document, place = rules.resolve_citation(citation, admission.version(citation.document_version_id))
    admission.depend(product, document, DependencyType.INCLUDES)
    if citation.evidence_version_id:
        evidence = rules.require_current_support(admission.version(citation.evidence_version_id))
        admission.depend(product, evidence, DependencyType.INCLUDES)
    binding = admission.db.add(
        CitationRow(
            work_product_version_id=product.id,
            evidence_version_id=citation.evidence_version_id,
            document_version_id=document.id,
            location=place,
            source_hash=document.content_hash,
            excerpt_hash=admission.ctx.hash(TEXT_HASH, {"text": document.text[place.start : place.end]}),
            lineage=citation.lineage,
        )
    )
    admission.receipt.citation_binding_ids = [*admission.receipt.citation_binding_ids, binding.id]


def add_evidence(admission: Admission, evidence: VersionRow, draft: Draft) -> None:
    targets = []
    for link in draft.bears_on:
        target = admission.version(link.version_id)
        if target is None:
            raise BAD_DEPENDENCY()
        require_transition(VERSION, target.validity, "add_evidence")
        admission.depend(target, evidence, link.type)
        targets.append(target)
    affected = with_dependents(admission.db, targets)
    if evidence in affected:
        raise BAD_DEPENDENCY("evidence cannot rest on what it bears on")
    invalidate(admission, affected, evidence, InvalidationCause.EVIDENCE_ADDED)


def supersede(admission: Admission, version: VersionRow, causing: VersionRow, cause: InvalidationCause) -> None:
    version.validity = Validity.SUPERSEDED
    invalidate(admission, with_dependents(admission.db, dependents(admission.db, version)), causing, cause)


def revalidate(admission: Admission, version: VersionRow) -> None:
    version.validity = Validity.CURRENT


def dependents(db: Unit, version: VersionRow) -> list[VersionRow]:
    resting = db.select(DependencyRow, source_version_id=version.id).with_only_columns(
        DependencyRow.dependent_version_id
    )
    return list(db.all(VersionRow, VersionRow.id.in_(resting)))


def with_dependents(db: Unit, versions: Iterable[VersionRow]) -> list[VersionRow]:
    """The versions and all that rests on them, at any depth, each once."""
    found: dict[str, VersionRow] = {}
    waiting = list(versions)
    for version in waiting:
        if version.id not in found:
            found[version.id] = version
            waiting += dependents(db, version)
    return list(found.values())


def invalidate(admission: Admission, affected: list[VersionRow], causing: VersionRow, cause: InvalidationCause) -> None:
    db = admission.db
    for version in affected:
        if version.validity is Validity.SUPERSEDED:
            continue
        version.validity = rules.validity_after(version.validity, cause)
        fact = db.add(
            InvalidationRow(
                matter_id=version.matter_id,
                affected_version_id=version.id,
                affected_kind=version.kind,
                causing_version_id=causing.id,
                cause=cause,
                receipt_id=admission.receipt.id,
            )
        )
        if version.kind is Kind.WORK_PRODUCT:
            db.add(NoticeRow(invalidation_id=fact.id, due_at=db.now))
