"""Mistakes in an upgrade of the domain."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from freezeproof_contracts.domain.operations import (
    ADMISSION_HASH,
    AdmissionCommand,
)
from freezeproof_contracts.problems import KEY_CONFLICT
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Unit
from freezeproof_reference.kit.rehearsing import AlgorithmColumn
from freezeproof_reference.owners.domain import service
from freezeproof_reference.owners.domain.store import ReceiptRow


@mutant(
    "domain.upgrade/reads-as-before",
    replaces=AlgorithmColumn.backfill,
    violates="all reads as before, and is not renumbered or rehashed",
)
def history_is_rehashed(original: Original, staged: AlgorithmColumn) -> None:
    """The migration moves old receipts to the new hash algorithm."""
    if staged.table == "domain_receipts":
        op.execute(sa.text("UPDATE domain_receipts SET input_hash = replace(input_hash, 'jcs-1:', 'jcs-2:')"))
    original(staged)


@mutant("domain.upgrade/nothing-invented", replaces=AlgorithmColumn.backfill, violates="no value is invented")
def missing_runs_are_filled_in(original: Original, staged: AlgorithmColumn) -> None:
    """The new build wants a run on every receipt, and the migration gives old ones a placeholder."""
    if staged.table == "domain_receipts":
        op.execute(sa.text("UPDATE domain_receipts SET run_id = coalesce(run_id, 'legacy')"))
    original(staged)


@mutant("domain.upgrade/old-keys-replay", replaces=service.ADMISSIONS.replayed, violates="an old key replays")
def replay_compares_under_the_new_algorithm(original: Original, db: Unit, command: AdmissionCommand) -> Any:
    """After the upgrade, a repeated command is hashed the new way and compared with a hash made the old way."""
    receipt = original(db, command)
    upgraded = "hash_algorithm" in ReceiptRow.__table__.columns
    if receipt and upgraded and receipt.input_hash == ADMISSION_HASH.of(command):
        raise KEY_CONFLICT()
    return receipt
