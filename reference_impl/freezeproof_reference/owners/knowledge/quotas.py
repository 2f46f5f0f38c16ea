"""How much a tenant builds at once, in all and at each index provider."""

from typing import Any

import sqlalchemy as sa

from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import BuildQuota, GenerationState
from freezeproof_contracts.world.index import DEFAULT_PROVIDER
from freezeproof_reference.kit import Claim, Context, Handlers, Unit
from freezeproof_reference.owners.knowledge import rules
from freezeproof_reference.owners.knowledge.store import GenerationRow, ItemRow, QuotaRow

handles = Handlers()
LOCK = "declare"
"""One for the tenant, as there is one backlog."""
BUILDING = GenerationRow.state.in_((GenerationState.DECLARED, GenerationState.PROCESSING))
_WAIT_SECONDS = 1


@handles(knowledge.set_quota)
def set_quota(ctx: Context, command: knowledge.SetQuota) -> BuildQuota:
    with ctx.write(LOCK) as db:
        row = db.find(QuotaRow, provider=command.provider) or db.add(QuotaRow(provider=command.provider))
        row.max_characters, row.max_workers = command.max_characters, command.max_workers
        return shown(db, row)


@handles(knowledge.quota)
def quota(ctx: Context, query: knowledge.QuotaRef) -> BuildQuota:
    with ctx.read() as db:
        return shown(db, db.find(QuotaRow, provider=query.provider) or QuotaRow(provider=query.provider))


def shown(db: Unit, row: QuotaRow) -> BuildQuota:
    building = db.select(GenerationRow, BUILDING, *_under(row, GenerationRow.provider))
    used = db.session.scalar(building.with_only_columns(sa.func.sum(GenerationRow.characters)))
    return BuildQuota(
        provider=row.provider, max_characters=row.max_characters, max_workers=row.max_workers, characters=int(used or 0)
    )


def _under(row: QuotaRow, provider: Any) -> list[sa.ColumnElement[bool]]:
    return [sa.func.coalesce(provider, DEFAULT_PROVIDER) == row.provider] if row.provider else []


def binding(db: Unit, provider: str | None) -> list[QuotaRow]:
    return [each for each in db.all(QuotaRow) if each.provider in (None, provider or DEFAULT_PROVIDER)]


def require_within(ctx: Context, db: Unit, provider: str | None, characters: int) -> None:
    for each in binding(db, provider):
        rules.require_quota(shown(db, each), characters, ctx.limits)


def take_turn(ctx: Context, claim: Claim) -> bool:
    """False if too many items are being worked on. This one is then put back."""
    with ctx.write("workers") as db:
        item = db.claimed(ItemRow, claim)
        if item.due_at is None:
            return False
        others = (ItemRow.busy_until > db.now, ItemRow.id != item.id)
        for each in binding(db, item.provider):
            if each.max_workers and db.count(ItemRow, *others, *_under(each, ItemRow.provider)) >= each.max_workers:
                item.due_at = ctx.after(_WAIT_SECONDS)
                return False
        item.busy_until = item.due_at
        return True
