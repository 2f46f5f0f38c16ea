"""Chooses one provider of daily prices by priority, asks it once, and records the choice."""

from pydantic import ValidationError

from freezeproof_contracts.config import Config
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.wire import explain
from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts import world
from freezeproof_packs.audit.contracts.providers import (
    PACKET_HASH,
    POLICY_HASH,
    Acquisition,
    AuditSettings,
    Packet,
    Provider,
    Selection,
    SelectionPolicy,
)
from freezeproof_packs.audit.reference.rules import is_stated
from freezeproof_packs.audit.reference.store import AcquisitionRow
from freezeproof_reference.kit import BadSettings, Context, Handlers, Key, same_fields

handles = Handlers()
ACQUISITIONS = Key(AcquisitionRow, same_fields)


def ready_providers(config: Config) -> list[Provider]:
    """The highest first."""
    try:
        settings = AuditSettings.model_validate(config.settings.get("audit", {}), extra="forbid")
    except ValidationError as error:
        raise BadSettings(f"settings.audit in FREEZEPROOF_CONFIG is wrong: {explain(error)}") from None
    return [each for each in Provider if each in settings.ready_providers]


def choose(command: audit.Acquire, ready: list[Provider]) -> SelectionPolicy:
    provider = command.provider or next(iter(ready), None)
    if provider is None or provider not in ready:
        raise audit.PROVIDER_NOT_READY(f"the providers that are ready are: {', '.join(ready) or 'none'}")
    if provider is ready[0]:
        selection = Selection.REQUESTED if command.provider else Selection.AUTOMATIC
    elif is_stated(command.reason):
        selection = Selection.DOWNGRADE
    else:
        raise audit.REASON_REQUIRED(f"{ready[0]} is ready, so say why {provider} is to be asked instead")
    return SelectionPolicy(
        priority=list(Provider), ready=ready, provider=provider, selection=selection, reason=command.reason
    )


def fetch_packet(ctx: Context, provider: Provider, query: str, policy_hash: str) -> Packet:
    data = ctx.world(world.fetch(provider=provider, query=query, policy_hash=policy_hash))
    return Packet(query=query, policy_hash=policy_hash, content=data.content)


@handles(audit.acquire)
def acquire(ctx: Context, command: audit.Acquire) -> Acquisition:
    with ctx.read() as db:
        if earlier := ACQUISITIONS.replayed(db, command):
            return Acquisition.model_validate(earlier)
    policy = choose(command, ready_providers(ctx.config))
    row = AcquisitionRow(**dict(command), policy=policy, policy_hash=ctx.hash(POLICY_HASH, policy))
    try:
        row.packet = fetch_packet(ctx, policy.provider, command.query, row.policy_hash)
        row.packet_hash = ctx.hash(PACKET_HASH, row.packet)
    except Refusal as refusal:
        row.failure = refusal.problem.code
    with ctx.write(f"acquire/{command.idempotency_key}") as db:
        return Acquisition.model_validate(ACQUISITIONS.replayed(db, command) or db.add(row))


handles.page(audit.acquisitions, AcquisitionRow)
