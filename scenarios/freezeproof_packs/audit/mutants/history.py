"""Anchors and receipts whose history is rewritten, by a call or by a migration."""

from typing import Any

from alembic import op

from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_mutants import Original, mutant
from freezeproof_packs.audit.contracts.lifecycles import ANCHOR_LIFECYCLE, ARCHIVED
from freezeproof_packs.audit.contracts.operations import SettleAnchor
from freezeproof_packs.audit.reference import anchors
from freezeproof_packs.audit.reference.store import AnchorRow
from freezeproof_reference.kit import Context, require_transition
from freezeproof_reference.kit.rehearsing import AlgorithmColumn


@mutant(
    "audit.anchor-lifecycle/allowed-or-refused",
    replaces=require_transition,
    violates="each operation is allowed or refused as the model says",
)
def a_refuted_anchor_can_come_true(original: Original, lifecycle: Lifecycle, state: str, event: str) -> None:
    """Only an archived anchor is closed, so a wrong call can be rewritten as a right one."""
    if lifecycle is not ANCHOR_LIFECYCLE or state == ARCHIVED:
        original(lifecycle, state, event)


@mutant(
    "audit.anchor-lifecycle/agrees-with-model",
    replaces=anchors.settle_anchor,
    violates="the backend agrees with the model at each step",
)
def archiving_erases_the_statement(original: Original, ctx: Context, request: SettleAnchor) -> Any:
    """An archived anchor is reduced to a marker."""
    anchor = original(ctx, request)
    if anchor.state is ARCHIVED:
        with ctx.write(request.anchor_id) as db:
            db.get(AnchorRow, request.anchor_id).statement = ""
    return anchor


def _migrate(original: Original, staged: AlgorithmColumn, statement: str) -> None:
    if staged.table == "audit_acquisitions":
        op.execute(statement)
    original(staged)


@mutant("audit.upgrade/records-kept", replaces=AlgorithmColumn.backfill, violates="every record reads as it did")
def settled_anchors_are_tidied_away(original: Original, staged: AlgorithmColumn) -> None:
    """The migration keeps only the anchors that can still remind."""
    _migrate(original, staged, "DELETE FROM audit_anchors WHERE state <> 'active'")


@mutant("audit.upgrade/results-stand", replaces=AlgorithmColumn.backfill, violates="only the active anchor reminds")
def anchors_are_rebuilt_as_active(original: Original, staged: AlgorithmColumn) -> None:
    """The migration gives every anchor the default state."""
    _migrate(original, staged, "UPDATE audit_anchors SET state = 'active'")
