"""Asks one data provider, once. What to do when it is down is for the model or the user to decide."""

from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.versions import V2
from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts import world
from freezeproof_packs.audit.contracts.providers import Provider
from freezeproof_packs.audit.contracts.records import CollectionReceipt, file_hash
from freezeproof_packs.audit.reference.store import CollectionRow
from freezeproof_reference.kit import Context, Handlers, Key

handles = Handlers()
COLLECTIONS = Key(
    CollectionRow, lambda row, asked: (row.policy.model_dump(), row.query) == (asked.policy.model_dump(), asked.query)
)


@handles(audit.collect)
def collect(ctx: Context, command: audit.Collect) -> CollectionReceipt:
    with ctx.read() as db:
        if earlier := COLLECTIONS.replayed(db, command):
            return CollectionReceipt.model_validate(earlier)
    if ctx.speaks(V2):
        require_unranked(command.policy.chosen)
    row = CollectionRow(**dict(command))
    try:
        row.content = ask(ctx, command)
        row.content_hash = file_hash(row.content.encode())
    except Refusal as refusal:
        row.downgrade_reason = refusal.problem.code
    with ctx.write(f"collect/{command.idempotency_key}") as db:
        return CollectionReceipt.model_validate(COLLECTIONS.replayed(db, command) or db.add(row))


def require_unranked(provider: str) -> None:
    if provider.upper() in list(Provider):
        raise audit.PROVIDER_RANKED()


def ask(ctx: Context, command: audit.Collect) -> str:
    return ctx.world(world.fetch(provider=command.policy.chosen, query=command.query)).content


handles.page(audit.collections, CollectionRow)
