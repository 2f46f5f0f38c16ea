"""Mistakes in a build that takes over another's runs."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from freezeproof_contracts.runtime.graphs import NodeFate
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.kit.rehearsing import AlgorithmColumn
from freezeproof_reference.owners.runtime import formats
from freezeproof_reference.owners.runtime.store import RunRow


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


@mutant(
    "runtime.graph-upgrade/declared",
    replaces=formats.node_rules,
    violates="the new build has a rule for each node at which a run stands",
)
def build_lists_only_its_own_nodes(original: Original, ctx: Context) -> Any:
    """A build says which nodes it has, and nothing of those that it had."""
    return [each for each in original(ctx) if each.fate is NodeFate.KEPT]


@mutant(
    "runtime.graph-upgrade/resumes",
    replaces=formats.has_node,
    violates="a run at a kept or renamed node completes, and repeats nothing",
)
def renamed_node_has_no_adapter(original: Original, ctx: Context, node: str) -> Any:
    """A checkpoint's node is looked up by its name alone."""
    return any(each.node == node and each.fate is NodeFate.KEPT for each in formats.node_rules(ctx))


@mutant(
    "runtime.graph-upgrade/removed-stops",
    replaces=formats.has_node,
    violates="a run at a removed node stops, and says why",
)
def removed_node_is_passed_through(original: Original, ctx: Context, node: str) -> Any:
    """A checkpoint's format is checked, and its nodes are not."""
    return True


@mutant(
    "runtime.graph-upgrade/history-unchanged",
    replaces=AlgorithmColumn.backfill,
    violates="checkpoints and step runs read as before, with nothing made up",
)
def upgrade_renames_nodes_in_history(original: Original, staged: AlgorithmColumn) -> None:
    """The migration rewrites old checkpoints to name the new node."""
    if staged.table == "runtime_plans":
        rewrite = """UPDATE runtime_checkpoints SET nodes = '["ask"]' WHERE CAST(nodes AS TEXT) LIKE '%interrupt%'"""
        op.execute(sa.text(rewrite))
    original(staged)


@mutant(
    "runtime.graph-upgrade/persistence-kept",
    replaces=AlgorithmColumn.backfill,
    violates="subgraph versions read as before",
)
def upgrade_gives_every_subgraph_a_thread(original: Original, staged: AlgorithmColumn) -> None:
    """The new build's default for persistence is applied to subgraphs that are already there."""
    if staged.table == "runtime_plans":
        op.execute(sa.text("UPDATE runtime_subgraphs SET persistence = 'per_thread'"))
    original(staged)
