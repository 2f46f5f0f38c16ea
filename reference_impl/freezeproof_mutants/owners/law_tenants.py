"""Mistakes that let one tenant reach another's records, or a caller act without the right."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import jwt

from freezeproof_contracts import identity
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.operations import AnyOperation
from freezeproof_contracts.problems import NOT_FOUND, ROLE_REQUIRED, Refusal
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Row, Unit, backend
from freezeproof_reference.owners.effects import service as actions
from freezeproof_reference.owners.effects.store import ActionRow

_LEAKS = ("security.cross-tenant/tenants-leak-nothing", "system.key-namespaces/tenants-leak-nothing")


def _in_any_tenant(db: Unit, table: Any, id: str) -> Any:
    return db.session.query(table).filter_by(id=id).first()


def _unfiltered(prefix: str, original: Original, db: Unit, table: type[Row], id: str) -> Any:
    return (table.__tablename__.startswith(prefix) and _in_any_tenant(db, table, id)) or original(db, table, id)


@mutant(*_LEAKS, replaces=Unit.get, violates="domain.version shows nothing of another tenant")
def domain_loads_by_id_alone(original: Original, db: Unit, table: type[Row], id: str) -> Any:
    """The domain loads a record by its id with no tenant filter, so it hands one tenant's documents to another."""
    return _unfiltered("domain", original, db, table, id)


@mutant(*_LEAKS, replaces=Unit.get, violates="runtime.run shows nothing of another tenant")
def runtime_loads_by_id_alone(original: Original, db: Unit, table: type[Row], id: str) -> Any:
    """The runtime loads a record by its id with no tenant filter."""
    return _unfiltered("runtime", original, db, table, id)


@mutant(*_LEAKS, replaces=Unit.get, violates="model-gateway.budget shows nothing of another tenant")
def gateway_loads_by_id_alone(original: Original, db: Unit, table: type[Row], id: str) -> Any:
    """The gateway loads a record by its id with no tenant filter."""
    return _unfiltered("model_gateway", original, db, table, id)


@mutant(
    "system.key-namespaces/tenants-refused",
    replaces=Unit.get,
    violates="effects.action answers another tenant's action_id as an unknown one",
)
def a_strangers_record_is_told_from_an_absent_one(original: Original, db: Unit, table: type[Row], id: str) -> Any:
    """The refusal says that the record is another tenant's, and so that it exists."""
    if (row := _in_any_tenant(db, table, id)) and row.tenant != db.tenant:
        raise NOT_FOUND("it belongs to another tenant")
    return original(db, table, id)


@mutant(
    "system.key-namespaces/tenants-change-nothing",
    replaces=actions.cancel,
    violates="another tenant's effects.cancel changes nothing",
)
def only_the_reply_is_filtered_by_tenant(original: Original, ctx: Context, command: effects.ActionRef) -> Any:
    """The update finds its row by id alone. The read that makes the reply has the filter, and finds nothing."""
    with ctx.write(command.action_id) as db:
        if row := _in_any_tenant(db, ActionRow, command.action_id):
            actions.call_off(replace(db, tenant=row.tenant), row)
    return original(ctx, command)


@mutant(
    "system.protocol/token-required",
    replaces=identity._verified,
    violates="effects.actions is refused with a token for another audience",
)
def any_audience_will_do(original: Original, token: str, key: str, second: int) -> Any:
    """A token that was signed for another service with the same key is accepted."""
    with suppress(jwt.InvalidAudienceError):
        return original(token, key, second)
    return jwt.decode(token, key, ["HS256"], options={"verify_aud": False})


@mutant(
    "system.protocol/role-required",
    "system.protocol/turned-away-whole",
    replaces=backend.require_role,
    violates="domain.decide is refused with every role but reviewer",
)
def an_admin_has_every_role(original: Original, operation: AnyOperation, caller: identity.Identity) -> None:
    """Whoever may configure the backend may also review and approve."""
    try:
        original(operation, caller)
    except Refusal as refusal:
        if not (refusal.is_(ROLE_REQUIRED) and "admin" in caller.roles):
            raise
