"""Mistakes that show only in another build, another folder or another store."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alembic import op

from freezeproof_contracts.problems import KEY_CONFLICT
from freezeproof_contracts.values import Command
from freezeproof_mutants import Original, mutant
from freezeproof_packs.delegation.contracts.records import AnyRecord, KnowledgeEntry
from freezeproof_packs.delegation.reference import archives, callers
from freezeproof_packs.delegation.reference.store import EntryRow, ProjectRow
from freezeproof_packs.delegation.reference.worktrees import Worktree
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.kit.rehearsing import AlgorithmColumn

_ROW = "delegation.backup-and-upgrade"
_RULES = "delegation.archives-keep-the-rules"
_REFUSED = "an archive that breaks a rule is refused"


@mutant(f"{_ROW}/upgrade-keeps-records", replaces=AlgorithmColumn.backfill, violates="an upgrade changes no record")
def a_migration_cuts_the_chains(original: Original, staged: AlgorithmColumn) -> None:
    """The grants' references to each other are cleared for the migration, and never put back."""
    if staged.table == "delegation_grants":
        op.execute("UPDATE delegation_grants SET parent_id = NULL")
    original(staged)


@mutant(f"{_ROW}/keys-replay", replaces=callers.stamped_before, violates="a key from before the upgrade replays")
def hashes_are_compared_as_text(original: Original, ctx: Context, db: Unit, table: Any, command: Command) -> Any:
    """The repeat is hashed with the new build's algorithm, and so never matches."""
    row = original(ctx, db, table, command)
    if row and row.input_hash != callers.stamp(ctx, command)["input_hash"]:
        raise KEY_CONFLICT()
    return row


@mutant(f"{_ROW}/backup-is-whole", replaces=Worktree.check_out, violates="it holds the task's work and the skills")
def a_moved_worktree_is_begun_again(original: Original, worktree: Worktree) -> None:
    """Git notes a worktree's absolute path. Where that is gone, the branch is thrown away with it."""
    noted = worktree.repository / "worktrees" / worktree.folder.name / "gitdir"
    if noted.exists() and not Path(noted.read_text().strip()).exists():
        (worktree.repository / "refs" / "heads" / worktree.branch).unlink()
    original(worktree)


@mutant(f"{_ROW}/archive-is-whole", replaces=archives.row_of, violates="an archive carries every record whole")
def import_knows_only_the_old_fields(original: Original, record: AnyRecord) -> Any:
    """A project's further repositories are not imported."""
    row = original(record)
    if isinstance(row, ProjectRow):
        row.linked_repository_ids = None
    return row


@mutant(f"{_RULES}/forgery-refused", replaces=archives.require_linked, violates=_REFUSED)
def imported_links_are_believed(original: Original, records: Sequence[AnyRecord]) -> None:
    """Only `open_task` asks whether a repository is the project's."""


@mutant(f"{_RULES}/forgery-refused", replaces=archives.require_sound, violates=_REFUSED)
def an_imported_skill_names_its_folder(original: Original, records: Sequence[AnyRecord], tenant: str) -> None:
    """A skill's name is taken from the archive, and never compared with its text."""
    original([each for each in records if not (isinstance(each, KnowledgeEntry) and each.skill_name)], tenant)


@mutant(
    f"{_RULES}/true-one-is-whole",
    replaces=archives.row_of,
    violates="the true archive is stored with its awkward text unchanged",
)
def an_imported_description_is_normalised(original: Original, record: AnyRecord) -> Any:
    """It is put in the same Unicode form as the skill's name."""
    row = original(record)
    if isinstance(row, EntryRow) and row.skill_description:
        row.skill_description = unicodedata.normalize("NFKC", row.skill_description)
    return row
