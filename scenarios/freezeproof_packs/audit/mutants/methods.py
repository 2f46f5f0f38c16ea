"""Results that are credited to the wrong method."""

from collections.abc import Mapping
from typing import Any

from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_mutants import Original, mutant
from freezeproof_packs.audit.contracts.folder import METHOD, Place
from freezeproof_packs.audit.contracts.lifecycles import PASSED
from freezeproof_packs.audit.contracts.operations import AUDIT_FAILED, FILES_CHANGED, AuditReport
from freezeproof_packs.audit.contracts.records import AuditResult, MethodIdentity
from freezeproof_packs.audit.reference import method, rules, service
from freezeproof_packs.audit.reference.files import Folder
from freezeproof_packs.audit.reference.store import ReceiptRow, ReportRow
from freezeproof_reference.kit import Unit, require_transition

Candidates = Mapping[Place, Folder]


@mutant(
    "audit.method-identity/first-place-wins",
    replaces=method.active_place,
    violates="a faithful host copy passes, whatever it shadows",
)
def the_hosts_word_is_ignored(original: Original, candidates: Candidates) -> Any:
    """The active copy is always found by searching."""
    return original({place: each for place, each in candidates.items() if place is not Place.HOST})


@mutant(
    "audit.method-identity/first-place-wins",
    replaces=method.active_place,
    violates="a faithful project copy passes, whatever it shadows",
)
def the_user_shadows_the_project(original: Original, candidates: Candidates) -> Any:
    """The search begins at home."""
    place = original(candidates)
    return Place.USER if place is Place.PROJECT and candidates[Place.USER].has(METHOD) else place


@mutant(
    "audit.method-identity/first-place-wins",
    "audit.method-identity/mismatch-fails",
    replaces=method.active_place,
    violates="a reported location that is gone fails",
)
def a_missing_location_falls_through(original: Original, candidates: Candidates) -> Any:
    """When what the host loaded is gone, another copy is audited in its place."""
    return original({place: each for place, each in candidates.items() if place is not Place.HOST or each.has(METHOD)})


@mutant(
    "audit.method-identity/mismatch-fails",
    replaces=method.active_mismatches,
    violates="a copy that differs only in a file of the profile fails",
)
def only_the_core_file_is_compared(original: Original, identity: MethodIdentity) -> Any:
    """A copy may change the files of the profile."""
    return [each for each in original(identity) if each.subject != "active_profile_hash"]


@mutant(
    "audit.results-belong-to-a-version/not-current",
    replaces=rules.require_current,
    violates="after a change to the method's core file, it is not",
)
def a_pass_is_for_ever(original: Original, then: AuditResult, now: AuditResult) -> None:
    """A receipt stands for as long as its files do, whatever becomes of the method."""
    if not then.passed:
        raise AUDIT_FAILED()
    if then.files != now.files:
        raise FILES_CHANGED()


@mutant(
    "audit.results-belong-to-a-version/agrees-with-model",
    replaces=service.AUDITS.replayed,
    violates="the backend agrees with the model at each step",
)
def a_passed_report_is_not_audited_again(original: Original, db: Unit, command: AuditReport) -> Any:
    """Its old receipt is handed back, as if it were of the present method."""
    passed = db.get(ReportRow, command.report_id).state is PASSED
    return db.find(ReceiptRow, report_id=command.report_id) if passed else original(db, command)


@mutant(
    "audit.results-belong-to-a-version/allowed-or-refused",
    replaces=require_transition,
    violates="each operation is allowed or refused as the model says",
)
def an_unsaved_report_is_audited(original: Original, lifecycle: Lifecycle, state: str, event: str) -> None:
    """A report that never reached its folder gets a receipt, for whatever lies there."""
    if event != "audit_report":
        original(lifecycle, state, event)
