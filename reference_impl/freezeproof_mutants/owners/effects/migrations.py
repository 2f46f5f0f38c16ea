"""Mistakes in a migration of effects."""

from alembic import op

from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit.rehearsing import AlgorithmColumn


def _migrate(original: Original, staged: AlgorithmColumn, statement: str) -> None:
    if staged.table == "effects_actions":
        op.execute(statement)
    original(staged)


@mutant("effects.upgrade/unknown-kept", replaces=AlgorithmColumn.backfill, violates="unknown does not become failed")
def unknown_becomes_failed(original: Original, staged: AlgorithmColumn) -> None:
    """The migration closes whatever was in doubt as not executed."""
    closed = "state = 'ready', effect = 'not_executed', due_at = NULL"
    _migrate(original, staged, f"UPDATE effects_actions SET {closed} WHERE state = 'attempting'")


@mutant(
    "effects.upgrade/hashes-kept",
    replaces=AlgorithmColumn.backfill,
    violates="hashes are not recomputed",
)
def receipts_are_rehashed(original: Original, staged: AlgorithmColumn) -> None:
    """The migration moves old receipts to the new hash algorithm."""
    _migrate(original, staged, "UPDATE effects_receipts SET action_hash = replace(action_hash, 'jcs-1', 'jcs-2')")


@mutant(
    "effects.upgrade/no-invented-id",
    replaces=AlgorithmColumn.backfill,
    violates="no remote id is invented",
)
def remote_ids_are_invented(original: Original, staged: AlgorithmColumn) -> None:
    """The migration fills each missing remote reference with the action's own id."""
    _migrate(original, staged, "UPDATE effects_receipts SET remote_reference = coalesce(remote_reference, action_id)")


@mutant(
    "effects.upgrade/still-reconciles", replaces=AlgorithmColumn.backfill, violates="an open action still reconciles"
)
def open_reconciliations_are_dropped(original: Original, staged: AlgorithmColumn) -> None:
    """The migration loses the schedule, so nothing in doubt is ever asked about."""
    _migrate(original, staged, "UPDATE effects_actions SET due_at = NULL")


@mutant("effects.upgrade/no-invented-id", replaces=AlgorithmColumn.backfill, violates="no remote id is invented")
def request_ids_are_invented(original: Original, staged: AlgorithmColumn) -> None:
    """The migration fills each missing request id with the attempt's own id."""
    _migrate(original, staged, "UPDATE effects_attempts SET remote_request_id = coalesce(remote_request_id, id)")
