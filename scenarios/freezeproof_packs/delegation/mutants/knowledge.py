"""Mistakes about skills and self-model candidates."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from freezeproof_mutants import Original, mutant
from freezeproof_packs.delegation.contracts.records import Scope
from freezeproof_packs.delegation.reference import knowledge, rules, skills
from freezeproof_packs.delegation.reference.store import EntryRow, ExecutionRow
from freezeproof_reference.kit import Unit

_SELF = "delegation.self-model-is-only-a-candidate"
_SKILLS = "delegation.skills-are-portable"


@mutant(f"{_SELF}/cites-own-work", replaces=rules.require_own_work, violates="another member's work is no evidence")
def only_the_first_evidence_is_checked(
    original: Original, member_id: str | None, evidence: Iterable[ExecutionRow]
) -> None:
    """One execution of the member's own lets any others through."""
    original(member_id, list(evidence)[:1])


@mutant(f"{_SELF}/private", replaces=knowledge.reaching, violates="a colleague on the same task is shown none")
def only_personal_entries_are_private(original: Original, member_id: str, project_id: str) -> Any:
    """The filter names the scope `personal`, and was not told of the new one."""
    return sa.or_(original(member_id, project_id), EntryRow.scope == Scope.SELF_MODEL_CANDIDATE)


@mutant(f"{_SELF}/stays-a-candidate", replaces=rules.is_reuse, violates="use leaves it a candidate, and adds no fact")
def reuse_confirms_a_guess(original: Original, execution: ExecutionRow, entry: EntryRow) -> Any:
    """A candidate that later work has used becomes a personal memory."""
    if entry.scope is Scope.SELF_MODEL_CANDIDATE:
        entry.scope, entry.evidence = Scope.PERSONAL, None
    return original(execution, entry)


@mutant(f"{_SKILLS}/read-as-saved", replaces=skills.read_skill, violates="a skill is the same however it was saved")
def a_skill_is_stored_as_saved(original: Original, saved: str) -> Any:
    """The byte-order mark is kept, so other tools find no `---` at the start."""
    return original(saved)._replace(text=saved)


@mutant(f"{_SKILLS}/invalid-refused", replaces=skills.checked_name, violates="each invalid skill is refused")
def a_name_may_have_capitals(original: Original, given: str) -> Any:
    """The name is put in lower case, and so no longer matches the file."""
    return original(given.lower())


@mutant(
    f"{_SKILLS}/found-as-files",
    replaces=knowledge.skill_files,
    violates="a worker finds the newest of each name as a file",
)
def the_oldest_skill_wins(original: Original, db: Unit) -> dict[str, str]:
    """The files are written from the newest to the oldest, and each overwrites the last."""
    return {each.skill_name: each.text for each in reversed(db.all(EntryRow)) if each.skill_name}


@mutant(
    f"{_SKILLS}/shared-by-all", replaces=knowledge.reaching, violates="they reach another member in another project"
)
def what_a_worker_teaches_stays_with_its_member(original: Original, member_id: str, project_id: str) -> Any:
    """Only the owner's entries are shared."""
    own = sa.select(ExecutionRow.id).filter_by(member_id=member_id)
    return sa.and_(original(member_id, project_id), (EntryRow.origin == "user") | EntryRow.requested_by.in_(own))
