"""Anchors. Callers change them; reminding only reads."""

from datetime import datetime

from sqlalchemy import ColumnElement

from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts.lifecycles import ACTIVE, ANCHOR_LIFECYCLE, ARCHIVED, REALISED, REFUTED
from freezeproof_packs.audit.contracts.records import Anchor
from freezeproof_packs.audit.reference.store import AnchorRow
from freezeproof_reference.kit import Context, Handlers, Key, require_transition, same_fields

handles = Handlers()
_SETTLED = {"refute": REFUTED, "realise": REALISED, "archive": ARCHIVED}
ANCHORS = Key(AnchorRow, same_fields)


@handles(audit.add_anchor)
def add_anchor(ctx: Context, command: audit.AddAnchor) -> Anchor:
    with ctx.write(f"anchor/{command.idempotency_key}") as db:
        row = ANCHORS.replayed(db, command)
        return Anchor.model_validate(row or db.add(AnchorRow(**dict(command), state=ACTIVE)))


@handles(audit.settle_anchor)
def settle_anchor(ctx: Context, request: audit.SettleAnchor) -> Anchor:
    with ctx.write(request.anchor_id) as db:
        row = db.get(AnchorRow, request.anchor_id)
        require_transition(ANCHOR_LIFECYCLE, row.state, request.event)
        row.state = _SETTLED[request.event]
    return Anchor.model_validate(row)


def reminds(now: datetime) -> ColumnElement[bool]:
    return (AnchorRow.state == ACTIVE) & (AnchorRow.due_at <= now)


handles.page(audit.anchors, AnchorRow)
reminders = handles.page(audit.reminders, AnchorRow, where=lambda db: reminds(db.now))
