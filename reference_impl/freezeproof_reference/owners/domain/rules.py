"""The domain's guards. None does any I/O."""

from freezeproof_contracts.domain.operations import (
    BAD_CITATION,
    BAD_DEPENDENCY,
    HUMAN_DECISION_REQUIRED,
    VERSION_CONFLICT,
    AdmissionCommand,
    Citation,
    Draft,
    Mutation,
    Revalidate,
    Write,
)
from freezeproof_contracts.domain.records import InvalidationCause, Judgement, Kind, Location, Validity
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.security.operations import STALE_EPOCH
from freezeproof_contracts.security.records import AuthorizationDecision
from freezeproof_reference.owners.domain.store import DecisionRow, MatterRow, VersionRow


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


def require_current_support(version: VersionRow | None) -> VersionRow:
    if version is None or version.validity is not Validity.CURRENT:
        raise BAD_DEPENDENCY()
    return version


def require_links_fit_kind(draft: Draft) -> None:
    if draft.bears_on and draft.kind is not Kind.EVIDENCE:
        raise BAD_DEPENDENCY("only evidence bears on other versions")
    if draft.citations and draft.kind is not Kind.WORK_PRODUCT:
        raise BAD_CITATION("only a work product has citations")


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
