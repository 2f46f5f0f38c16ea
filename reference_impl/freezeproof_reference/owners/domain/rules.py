"""The domain's guards. None does any I/O."""

from collections.abc import Collection, Iterable, Sequence

from freezeproof_contracts.domain.operations import (
    BAD_CITATION,
    BAD_DEPENDENCY,
    CONTENT_HASH,
    HUMAN_DECISION_REQUIRED,
    OUT_OF_SCOPE,
    SOURCE_REQUIRED,
    VERSION_CONFLICT,
    AdmissionCommand,
    Citation,
    Draft,
    Mutation,
    Revalidate,
    Write,
)
from freezeproof_contracts.domain.records import DependencyType, InvalidationCause, Judgement, Kind, Location, Validity
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.security.operations import STALE_EPOCH, SUBJECT_WITHHELD
from freezeproof_contracts.security.records import AuthorizationDecision
from freezeproof_reference.owners.domain.store import DecisionRow, MatterRow, ReceiptRow, VersionRow


def require_current_version(head: MatterRow, command: AdmissionCommand) -> None:
    if command.expected_domain_version != head.domain_version:
        raise VERSION_CONFLICT(f"expected version {command.expected_domain_version}; it is {head.domain_version}")


def require_stated_epoch(allow: AuthorizationDecision, command: AdmissionCommand) -> None:
    if command.security_epoch != allow.epoch:
        raise STALE_EPOCH(f"the command names epoch {command.security_epoch}; its allow is from {allow.epoch}")


def needs_human_decision(mutation: Mutation) -> bool:
    if isinstance(mutation, Write):
        return any(draft.kind in (Kind.FINDING, Kind.WORK_PRODUCT) for draft in mutation.drafts)
    return isinstance(mutation, Revalidate)


def require_human_decision(command: AdmissionCommand, in_force: DecisionRow | None) -> None:
    """`in_force` is the latest decision on the command's proposal."""
    accepting = {in_force.id} if in_force and in_force.judgement in (Judgement.ACCEPT, Judgement.MODIFY) else set()
    offered = set(command.human_decision_ids)
    if not offered <= accepting or (needs_human_decision(command.mutation) and not offered):
        raise HUMAN_DECISION_REQUIRED("name the latest human decision on this proposal, which must accept it")


def require_judged_content(command: AdmissionCommand, decision: DecisionRow) -> None:
    if not CONTENT_HASH.matches(decision.content_hash or "", command):
        raise HUMAN_DECISION_REQUIRED("the decision's `content_hash` is not the `domain.content` hash of this mutation")


def require_unspent(decision: DecisionRow, earlier: Iterable[ReceiptRow]) -> None:
    if any(decision.id in each.human_decision_ids for each in earlier):
        raise HUMAN_DECISION_REQUIRED("an earlier admission has spent the decision")


def require_informed(decision: DecisionRow, last_invalidation: ReceiptRow | None) -> None:
    if last_invalidation and last_invalidation.resulting_domain_version > (decision.domain_version or 0):
        raise HUMAN_DECISION_REQUIRED("the version has been invalidated since the decision was made")


def require_not_withheld(named: set[str], withheld: Collection[str]) -> None:
    if not named.isdisjoint(withheld):
        raise SUBJECT_WITHHELD()


def documents_in_scope(command: AdmissionCommand, fixed_by: ReceiptRow | None) -> set[str] | None:
    """`fixed_by` is an earlier admission that gave the documents of the command's scope. None: there is no bound."""
    given = None if command.document_version_ids is None else set[str](command.document_version_ids)
    if fixed_by is None:
        return given
    fixed = set(fixed_by.document_version_ids or ())
    if given not in (None, fixed):
        raise OUT_OF_SCOPE("an earlier admission gave this scope other documents; a wider task needs a new scope")
    return fixed


def require_no_document(beyond_scope: Iterable[VersionRow]) -> None:
    for each in beyond_scope:
        if each.kind is Kind.DOCUMENT and each.validity is not Validity.SUPERSEDED:
            raise OUT_OF_SCOPE(f"the document {each.id} is not in scope")


def require_source(draft: Draft, supports: Sequence[VersionRow]) -> None:
    """`supports` are the versions of `rests_on`. Any that is no document or claim has passed this guard itself."""
    traced = any(
        link.type is not DependencyType.CONTRADICTS and support.kind not in (Kind.DOCUMENT, Kind.CLAIM)
        for link, support in zip(draft.rests_on, supports, strict=True)
    )
    if draft.kind is Kind.DOCUMENT and draft.source is None:
        raise SOURCE_REQUIRED("a document needs its `source`")
    if draft.kind is Kind.EVIDENCE and not draft.citations:
        raise SOURCE_REQUIRED("evidence needs a citation")
    if draft.kind in (Kind.FINDING, Kind.WORK_PRODUCT) and not (draft.citations or traced):
        raise SOURCE_REQUIRED("a finding or work product needs a citation, or must rest on what has one")


def require_current_support(version: VersionRow | None) -> VersionRow:
    if version is None or version.validity is not Validity.CURRENT:
        raise BAD_DEPENDENCY()
    return version


def require_links_fit_kind(draft: Draft, only_products_cite: bool) -> None:
    if draft.bears_on and draft.kind is not Kind.EVIDENCE:
        raise BAD_DEPENDENCY("only evidence bears on other versions")
    if draft.citations and only_products_cite and draft.kind is not Kind.WORK_PRODUCT:
        raise BAD_CITATION("only a work product has citations")
    if draft.citations and draft.kind in (Kind.DOCUMENT, Kind.CLAIM):
        raise BAD_CITATION("only evidence, a finding or a work product has citations")


def resolve_citation(citation: Citation, document: VersionRow | None) -> tuple[VersionRow, Location]:
    place = citation.location
    if document is None or document.kind is not Kind.DOCUMENT or document.validity is not Validity.CURRENT:
        raise BAD_CITATION("it names no current document version in this matter")
    if place is None:
        raise BAD_CITATION("it has no location; a chunk id does not outlive its index")
    if not place.start < place.end <= len(document.text):
        raise BAD_CITATION("its span lies outside the document")
    if place.page not in (None, document.text.count("\f", 0, place.start) + 1):
        raise BAD_CITATION("its span is on another page")
    require_excerpt(citation, document.text[place.start : place.end])
    return document, place


def require_excerpt(citation: Citation, excerpt: str) -> None:
    if not TEXT_HASH.matches(citation.excerpt_hash, {"text": excerpt}):
        raise BAD_CITATION("other words stand at that place")


def validity_after(validity: Validity, cause: InvalidationCause) -> Validity:
    if cause is InvalidationCause.EVIDENCE_ADDED and validity is not Validity.STALE:
        return Validity.REVIEW_REQUIRED
    return Validity.STALE
