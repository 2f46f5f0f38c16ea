"""Mistakes in secrets and their leases."""

import base64
import logging
from typing import Any

import sqlalchemy as sa

from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security import requests
from freezeproof_mutants import Original, mutant
from freezeproof_mutants.owners.security.shortcuts import memory, probe, remembered
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.security import (
    leases,
    outside,
    policies,
    rules,
)


@mutant(
    "security.secrets-stay-out/appears-nowhere",
    replaces=outside.current_version,
    violates="the secret appears nowhere, plain or encoded",
)
def secret_is_cached_on_disk(original: Original, ctx: Context, credential: str) -> Any:
    """Security keeps a copy of each secret, in Base64, in case the vault goes down."""
    current = original(ctx, credential)
    kept = base64.b64encode(f"{credential}:{probe(ctx, credential, current)}".encode())
    (ctx.data_dir / "credentials.cache").write_bytes(kept)
    return current


@mutant("security.upgrade/no-secret-stored", replaces=outside.current_version, violates="no secret enters a table")
def secret_is_cached_in_a_table(original: Original, ctx: Context, credential: str) -> Any:
    """Security keeps a table of the secrets that it has leased, to tell when one changes."""
    current = original(ctx, credential)
    secret = probe(ctx, credential, current)
    with ctx.write("secrets") as db:
        db.session.execute(sa.text("CREATE TABLE IF NOT EXISTS security_secrets (secret TEXT)"))
        db.session.execute(sa.text("INSERT INTO security_secrets VALUES (:secret)"), {"secret": secret})
    return current


@mutant(
    "security.secrets-stay-out/appears-nowhere",
    replaces=outside.ask,
    violates="the secret appears nowhere, plain or encoded",
)
def vault_errors_are_logged_whole(original: Original, *args: Any) -> Any:
    """When a call to the vault fails, its answer is logged, though that may quote the secret."""
    try:
        return original(*args)
    except Refusal as refusal:
        logging.getLogger(__name__).error("the call failed: %s", refusal.__cause__)
        raise


@mutant(
    "security.secret-rotation/new-lease",
    "security.secret-rotation/old-secret-unsent",
    replaces=outside.current_version,
    violates="after rotation the old lease is refused",
)
def current_version_is_cached(original: Original, ctx: Context, credential: str) -> Any:
    """The vault is asked once for each credential, so new leases still name the old secret."""
    return remembered((ctx.tenant, credential), original, ctx, credential)


@mutant(
    "security.secret-rotation/new-lease",
    replaces=leases.issue,
    violates="a lease that a revocation overtook is not in force",
)
def lease_takes_the_epoch_of_its_commit(
    original: Original, ctx: Context, db: Unit, command: requests.LeaseSecret, epoch: int, current: Any
) -> Any:
    """A lease that old rules allowed is stamped with the newest epoch, and so survives the revocation."""
    return original(ctx, db, command, policies.current_epoch(db).epoch, current)


@mutant(
    "security.model/allowed-or-refused",
    replaces=rules.require_live_lease,
    violates="each operation is allowed or refused as the model says",
)
def use_revives_an_expired_lease(original: Original, lease: Any) -> None:
    """Only revocation stops a lease from being used."""
    if lease.state != "expired":
        original(lease)


@mutant("security.secret-under-lease/read-under-lease", replaces=leases.lease_secret, violates="which had not ended")
def one_lease_serves_its_consumer_for_good(original: Original, ctx: Context, command: requests.LeaseSecret) -> Any:
    """To keep the table small, a consumer gets its first lease on a credential again."""
    return remembered((ctx.tenant, command.credential, command.consumer), original, ctx, command)


@mutant("security.secret-under-lease/read-under-lease", replaces=leases.lease_secret, violates="and is in force")
def a_lease_is_reused_until_it_expires(original: Original, ctx: Context, command: requests.LeaseSecret) -> Any:
    """A consumer gets its last lease again while there is time left on it, even if it was revoked."""
    key = (ctx.tenant, command.credential, command.consumer)
    if key in memory and memory[key].expires_at <= ctx.now():
        del memory[key]
    return remembered(key, original, ctx, command)


@mutant("security.secret-under-lease/read-under-lease", replaces=leases.lease_secret, violates="and for that use")
def every_lease_is_for_tools(original: Original, ctx: Context, command: requests.LeaseSecret) -> Any:
    """The operation class is a constant, from when only effects took leases."""
    return original(ctx, command.model_copy(update={"operation_class": "call_tool"}))
