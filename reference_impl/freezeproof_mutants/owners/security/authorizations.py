"""Mistakes in deciding, and in saying what a decision still allows."""

from typing import Any

from freezeproof_contracts.security import requests
from freezeproof_contracts.security.operations import NOT_AUTHORIZED
from freezeproof_contracts.security.records import (
    Action,
    AuthorizationState,
)
from freezeproof_mutants import Original, mutant
from freezeproof_mutants.owners.security.shortcuts import memory, remembered
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.security import (
    authorizations,
    egress,
    policies,
    rules,
    states,
)
from freezeproof_reference.owners.security.store import (
    AuthorizationRow,
)


@mutant(
    "security.decision-is-bound/other-use-refused",
    replaces=rules.require_same_use,
    violates="it is refused for another principal",
)
def allow_is_a_bearer_token(original: Original, row: AuthorizationRow | None, principal: str, use: Any) -> Any:
    """Whoever presents an allow's id may use it."""
    return original(row, row.principal if row else principal, use)


@mutant(
    "security.decision-is-bound/other-use-refused",
    replaces=rules.require_same_use,
    violates="it is refused for another purpose",
)
def purpose_is_not_compared(original: Original, row: AuthorizationRow | None, principal: str, use: Any) -> Any:
    """An allow for one purpose serves any."""
    return original(row, principal, use.model_copy(update={"purpose": row.purpose}) if row else use)


@mutant(
    "security.cached-allow/other-version-refused",
    replaces=rules.require_same_use,
    violates="it is refused for a later version",
)
def allow_covers_later_versions(original: Original, row: AuthorizationRow | None, principal: str, use: Any) -> Any:
    """The resource's version is recorded, and never compared."""
    return original(row, principal, use.model_copy(update={"resource_version": row.resource_version}) if row else use)


@mutant(
    "security.decision-is-bound/expired-refused",
    replaces=states.has_expired,
    violates="an allow is refused after expiry",
)
def expiry_is_left_to_a_sweeper(original: Original, *args: Any) -> bool:
    """Expiry is stored, and nothing compares it with the time."""
    return False


@mutant(
    "security.cached-allow/old-epoch-refused",
    replaces=states.epoch_ended_at,
    violates="an allow from an earlier epoch is refused",
)
def epoch_is_cached(original: Original, db: Unit, epoch: int) -> Any:
    """Whether an epoch has ended is looked up once, and remembered."""
    return remembered((db.tenant, epoch), original, db, epoch)


@mutant(
    "security.epoch-change-during-interrupt/decision-refused",
    replaces=states.authorization_now,
    violates="the decision in the checkpoint is refused",
)
def allow_to_run_lasts_the_run(original: Original, db: Unit, stored: Any) -> Any:
    """So that long runs are not cut short, a new epoch spares allows to run."""
    decision = original(db, stored)
    spared = decision.action is Action.RUN and decision.state is AuthorizationState.SUPERSEDED
    return decision.model_copy(update={"state": AuthorizationState.ALLOWED}) if spared else decision


@mutant(
    "security.decision-reply-lost/same-meaning",
    "security.decision-reply-lost/no-implied-allow",
    replaces=authorizations.authorize,
    violates="even when the rules have changed",
)
def retry_decides_again(original: Original, ctx: Context, command: requests.Authorize) -> Any:
    """The key is scoped to the epoch, so asking again after a policy change can turn a deny into an allow."""
    with ctx.read() as db:
        key = f"{policies.current_epoch(db).epoch}/{command.idempotency_key}"
    return original(ctx, command.model_copy(update={"idempotency_key": key}))


def _with_revocation_list(original: Original, db: Unit, stored: Any) -> Any:
    return memory.get(stored.id) or original(db, stored)


@mutant(
    "security.revocation-survives-crash/still-refused",
    replaces=authorizations.revoke_authorization,
    violates="the revoked allow is refused",
    also={states.authorization_now: _with_revocation_list},
)
def revocation_list_lives_in_memory(original: Original, ctx: Context, command: requests.RevokeAuthorization) -> Any:
    """The store only logs a revocation. What is enforced is a list in memory, which a restart empties."""
    with ctx.write(command.authorization_id) as db:
        row = db.get(AuthorizationRow, command.authorization_id)
        row.revocation_reason = command.reason
        revoked = {"state": AuthorizationState.REVOKED, "revoked_at": db.now}
        return memory.setdefault(row.id, states.authorization_now(db, row).model_copy(update=revoked))


@mutant(
    "security.revoked-before-egress/nothing-sent",
    replaces=egress.egress_question,
    violates="no provider receives the data",
)
def egress_forgets_the_region(original: Original, *args: Any) -> Any:
    """The rules are asked about the provider, and not about where it is."""
    return {**original(*args), "region": None}


@mutant(
    "security.cross-tenant/refused",
    replaces=authorizations.verify_authorization,
    violates="security.verify_authorization answers as the contract says",
    malformed="tenant is another tenant",
)
def verification_cache_has_no_tenant(original: Original, ctx: Context, use: requests.VerifyAuthorization) -> Any:
    """Verified allows are cached by principal and use, and the tenant is not in the key."""
    return remembered((ctx.principal, use), original, ctx, use)


@mutant(
    "security.cross-tenant/no-sign",
    replaces=rules.require_same_use,
    violates="verify_authorization gives no sign of whether the id exists",
)
def refusal_tells_which_ids_exist(original: Original, row: AuthorizationRow | None, principal: str, use: Any) -> Any:
    """A helpful refusal says when an id belongs to another tenant."""
    if row:
        memory[row.id] = row.tenant
    elif use.authorization_id in memory:
        raise NOT_AUTHORIZED("it belongs to another tenant")
    return original(row, principal, use)


@mutant(
    "security.decision-is-bound/expired-refused",
    replaces=authorizations.verify_authorization,
    violates="an allow is refused after expiry",
)
def cached_allow_outlives_its_expiry(original: Original, ctx: Context, use: requests.VerifyAuthorization) -> Any:
    """A verified allow is cached for as long as its epoch lasts."""
    with ctx.read() as db:
        epoch = policies.current_epoch(db).epoch
    return remembered((ctx.tenant, ctx.principal, epoch, use), original, ctx, use)
