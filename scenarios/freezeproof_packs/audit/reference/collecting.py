"""Asks one data provider, once. What to do when it is down is for the model or the user to decide."""

from freezeproof_contracts.problems import KEY_CONFLICT, Refusal
from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts import world
from freezeproof_packs.audit.contracts.records import CollectionReceipt, file_hash
from freezeproof_packs.audit.reference.store import CollectionRow
from freezeproof_reference.kit import Context, Handlers, Unit

handles = Handlers()


@handles(audit.collect)
def collect(ctx: Context, command: audit.Collect) -> CollectionReceipt:
    with ctx.read() as db:
        if earlier := replayed(db, command):
            return CollectionReceipt.model_validate(earlier)
    row = CollectionRow(**dict(command))
    try:
        row.content = ask(ctx, command)
        row.content_hash = file_hash(row.content.encode())
    except Refusal as refusal:
        row.downgrade_reason = refusal.problem.code
    with ctx.write(f"collect/{command.idempotency_key}") as db:
        return CollectionReceipt.model_validate(replayed(db, command) or db.add(row))


def ask(ctx: Context, command: audit.Collect) -> str:
    return ctx.world(world.fetch(provider=command.policy.chosen, query=command.query)).content


def replayed(db: Unit, command: audit.Collect) -> CollectionRow | None:
    earlier = db.find(CollectionRow, idempotency_key=command.idempotency_key)
    if earlier and (earlier.policy.model_dump(), earlier.query) != (command.policy.model_dump(), command.query):
        raise KEY_CONFLICT()
    return earlier


handles.page(audit.collections, CollectionRow)
