"""The reference owner, but wherever the contract allows several answers it gives another."""

from fastapi import FastAPI

from freezeproof_contracts.problems import Refusal
from freezeproof_packs.audit.contracts.operations import FILES_CHANGED, OTHER_METHOD
from freezeproof_packs.audit.contracts.records import AuditResult, Code, Finding
from freezeproof_packs.audit.reference import method, rules
from freezeproof_packs.audit.reference.method import _mismatch
from freezeproof_packs.audit.reference.rules import finding, require_current
from freezeproof_reference import app

_SUBJECTS = {
    "active_location": "place",
    "active_hash": "active_profile_hash",
    "canonical_hash": "active_hash",
    "profile_hash": "active_profile_hash",
}


def create_app() -> FastAPI:
    rules.require_current = _another_method_is_a_change_of_files
    rules.finding = _a_missing_file_has_another_hash
    method._mismatch = _naming_another_field
    return app.create_app()


def _another_method_is_a_change_of_files(then: AuditResult, now: AuditResult) -> None:
    """`files_changed`: "The folder is no longer as it was audited", and the method lies in the folder."""
    try:
        require_current(then, now)
    except Refusal as refusal:
        raise FILES_CHANGED() if refusal.is_(OTHER_METHOD) else refusal from None


def _a_missing_file_has_another_hash(code: Code, subject: str, detail: str) -> Finding:
    """The subject is "a file's path for `unreadable`, `hash_mismatch`", and no text says which a missing file is."""
    return finding(Code.HASH_MISMATCH if detail == "it is missing" else code, subject, detail)


def _naming_another_field(subject: str, detail: str) -> Finding:
    """The subject is "the field of the method's identity", and one mismatch shows in several."""
    return _mismatch(_SUBJECTS.get(subject, subject), detail)
