"""Mistakes in migrating what security has stored."""

import sqlalchemy as sa
from alembic import op

from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit.rehearsing import AlgorithmColumn
from freezeproof_reference.owners.security.store import (
    AuthorizationRow,
)


def _migrating(original: Original, staged: AlgorithmColumn, statement: str) -> None:
    if staged.table == AuthorizationRow.__tablename__:
        op.execute(sa.text(statement))
    original(staged)


@mutant(
    "security.upgrade/reads-as-before",
    "security.upgrade/facts-stay-separate",
    replaces=AlgorithmColumn.backfill,
    violates="hold, no-recall and purge stay separate",
)
def no_recall_is_merged_into_purge(original: Original, staged: AlgorithmColumn) -> None:
    """The migration takes what may not be recalled for what must be purged."""
    _migrating(original, staged, "UPDATE security_lifecycle_decisions SET must_be_purged = NOT may_be_recalled")


@mutant(
    "security.upgrade/facts-stay-separate",
    replaces=AlgorithmColumn.backfill,
    violates="only the purge that was due is carried out",
)
def pending_purges_are_dropped(original: Original, staged: AlgorithmColumn) -> None:
    """The migration empties the work queue."""
    _migrating(original, staged, "UPDATE security_enforcements SET due_at = NULL")


@mutant("security.upgrade/nothing-invented", replaces=AlgorithmColumn.backfill, violates="nothing is invented")
def migration_fills_in_an_approver(original: Original, staged: AlgorithmColumn) -> None:
    """The migration makes the approver required, and so grants in the requester's name what was undecided."""
    granted = "state = 'granted', outcome = 'allow', approver = principal, expires_at = created_at"
    _migrating(original, staged, f"UPDATE security_approvals SET {granted} WHERE approver IS NULL")


@mutant(
    "security.approval-outlives-upgrade/still-covers",
    replaces=AlgorithmColumn.backfill,
    violates="it holds for the hash that was approved",
)
def approved_hashes_are_relabelled(original: Original, staged: AlgorithmColumn) -> None:
    """The migration gives each approved hash the name of the new algorithm."""
    relabelled = "replace(action_hash, 'sha256-jcs-1', 'sha256-jcs-2')"
    _migrating(original, staged, f"UPDATE security_approvals SET action_hash = {relabelled}")
