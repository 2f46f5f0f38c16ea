"""What several of the mistakes lean on."""

from typing import Any

from freezeproof_contracts.ids import SecretLeaseId
from freezeproof_contracts.world import vault
from freezeproof_mutants import Original
from freezeproof_reference.kit import Context

memory: dict[object, Any] = {}
"""The process's memory, for mistakes that keep there what belongs in a store, or nowhere."""


def remembered(key: object, original: Original, *args: Any) -> Any:
    if key not in memory:
        memory[key] = original(*args)
    return memory[key]


def probe(ctx: Context, credential: str, current: vault.CurrentVersion) -> str:
    read = vault.read(
        tenant=ctx.tenant, credential=credential, version=current.version, lease_id=SecretLeaseId("probe")
    )
    return ctx.world(read).secret
