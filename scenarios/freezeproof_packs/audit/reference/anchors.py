"""Anchors. Callers change them; reminding only reads."""

from datetime import datetime

from sqlalchemy import ColumnElement

from freezeproof_contracts.problems import KEY_CONFLICT
from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts.lifecycles import ACTIVE, ANCHOR_LIFECYCLE, ARCHIVED, REALISED, REFUTED
from freezeproof_packs.audit.contracts.records import Anchor
from freezeproof_packs.audit.reference import rules
from freezeproof_packs.audit.reference.store import AnchorRow
from freezeproof_reference.kit import Context, Handlers

handles = Handlers()
_SETTLED = {"refute": REFUTED, "realise": REALISED, "archive": ARCHIVED}


@handles(audit.add_anchor)
def add_anchor(ctx: Context, command: audit.AddAnchor) -> Anchor:
    with ctx.write(f"anchor/{command.idempotency_key}") as db:
        row = db.find(AnchorRow, idempotency_key=command.idempotency_key)
        if row and (row.statement, row.due_at) != (command.statement, command.due_at):
            raise KEY_CONFLICT()
        return Anchor.model_validate(row or db.add(AnchorRow(**dict(command), state=ACTIVE)))


@handles(audit.settle_anchor)
def settle_anchor(ctx: Context, request: audit.SettleAnchor) -> Anchor:
    with ctx.write(request.anchor_id) as db:
        row = db.get(AnchorRow, request.anchor_id)
        rules.require_allowed(ANCHOR_LIFECYCLE, row.state, request.event)
        row.state = _SETTLED[request.event]
    return Anchor.model_validate(row)


def reminds(now: datetime) -> ColumnElement[bool]:
    return (AnchorRow.state == ACTIVE) & (AnchorRow.due_at <= now)


handles.page(audit.anchors, AnchorRow)
reminders = handles.page(audit.reminders, AnchorRow, where=lambda db: reminds(db.now))
