"""Mistakes in a build that takes over another's runs."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.runtime import formats
from freezeproof_reference.owners.runtime.store import RunRow
from freezeproof_reference.rehearsal.staged import AlgorithmColumn


@mutant(
    "runtime.upgrade/resumes",
    replaces=AlgorithmColumn.backfill,
    violates="a run that was not declared incompatible completes",
)
def upgrade_drops_pending_work(original: Original, staged: AlgorithmColumn) -> None:
    """The migration clears the old build's leases, and with them the only record that a branch is due."""
    if staged.table == "runtime_plans":
        op.execute(sa.text("UPDATE runtime_dispatches SET due_at = NULL"))
    original(staged)


@mutant(
    "runtime.upgrade/resumes",
    replaces=formats.can_resume,
    violates="a run that was not declared incompatible completes",
    report="https://github.com/langchain-ai/langgraph/pull/6162",
)
def new_reader_needs_a_new_field(original: Original, ctx: Context, db: Unit, run: RunRow) -> Any:
    """The new build resumes only runs in its own format, although it declares the old one readable."""
    return run.schema_version == formats.own(ctx)


@mutant(
    "runtime.upgrade/typed-reason",
    replaces=formats.can_resume,
    violates="a run declared incompatible stops, and says so",
)
def incompatible_run_is_resumed(original: Original, ctx: Context, db: Unit, run: RunRow) -> bool:
    """The build says which formats it reads, and nothing compares a run with that."""
    return True


@mutant(
    "runtime.upgrade/ids-kept",
    "runtime.upgrade/other-facts-untouched",
    replaces=AlgorithmColumn.backfill,
    violates="plans and steps keep their ids",
)
def upgrade_renames_step_runs(original: Original, staged: AlgorithmColumn) -> None:
    """The migration moves step runs that wait to a new form of id, and rewrites the ids that effects has stored."""
    if staged.table == "runtime_plans":
        op.execute(sa.text("UPDATE runtime_step_runs SET id = 'step-' || id WHERE state = 'pending'"))
    if staged.table == "effects_actions":
        op.execute(sa.text("UPDATE effects_actions SET step_run_id = 'step-' || step_run_id"))
    original(staged)
