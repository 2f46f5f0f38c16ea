"""Receipts that are credited to the wrong SKILL.md, profile or host."""

from dataclasses import replace
from typing import Any
from urllib.parse import quote

from freezeproof_mutants import Original, mutant
from freezeproof_packs.audit.contracts.folder import Place
from freezeproof_packs.audit.contracts.operations import Deliver
from freezeproof_packs.audit.contracts.records import AuditReceipt, AuditResult, Code, MethodIdentity
from freezeproof_packs.audit.contracts.resanity import SKILL
from freezeproof_packs.audit.reference import rules, service
from freezeproof_packs.audit.reference.files import Folder
from freezeproof_packs.audit.reference.method import Copies
from freezeproof_packs.audit.reference.resanity import skill

_ROW = "audit.skill-identity"


@mutant(f"{_ROW}/profiles", replaces=skill.parts_of, violates="the profile investing+anchors passes")
def parts_are_sorted_by_name(original: Original, profile: str) -> Any:
    """The normal order is taken to be that of the alphabet."""
    return sorted(original(profile))


@mutant(
    f"{_ROW}/first-place-wins", replaces=skill.active_copy, violates="no copy stands in for one that the host reports"
)
def the_hosts_copy_is_only_a_candidate(original: Original, copies: Copies) -> Any:
    """If it is gone, the search goes on."""
    found = {place: each for place, each in copies.candidates.items() if place is not Place.HOST or each.has(SKILL)}
    return original(replace(copies, candidates=found))


@mutant(
    f"{_ROW}/five-values",
    replaces=skill.locates,
    violates="the locator of a copy that is shadowed fails, though both are faithful",
)
def the_locator_is_only_a_remark(original: Original, locator: str, copy: Folder) -> bool:
    """Only the hashes are compared."""
    return True


@mutant(f"{_ROW}/active-is-canonical", replaces=skill.shadowed, violates="a copy with an altered reference fails")
def only_skill_md_must_be_canonical(original: Original, identity: MethodIdentity) -> Any:
    """A copy may have references of its own, if it declares them."""
    return () if identity.active_hash == identity.canonical_hash else original(identity)


@mutant(f"{_ROW}/spelling-is-free", replaces=skill.locates, violates="a locator with percent escapes passes")
def a_locator_is_compared_as_spelt(original: Original, locator: str, copy: Folder) -> Any:
    """Its escapes are not decoded, so no path with a space in it matches."""
    return original(quote(locator), copy)


@mutant(
    f"{_ROW}/only-the-result-is-lost",
    replaces=service.audited,
    violates="after a mismatch the whole report is returned",
)
def a_mismatch_withholds_the_report(original: Original, command: Deliver, receipt: AuditReceipt) -> Any:
    """Failing closed is taken to cover the report too."""
    delivery, closed = original(command, receipt), any(each.code is Code.METHOD_MISMATCH for each in receipt.findings)
    return delivery.model_copy(update={"text": ""}) if closed else delivery


@mutant(f"{_ROW}/current-identity", replaces=rules.require_host, violates="a pass that names no host counts for none")
def an_unknown_host_is_any_host(original: Original, result: AuditResult, host: str | None) -> None:
    """The hosts are compared only if both are known."""
    if result.method and result.method.host:
        original(result, host)
