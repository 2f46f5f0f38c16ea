"""Mistakes with the remote's id for a call."""

from typing import Any

import httpx

from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.effects import remote
from freezeproof_reference.owners.effects.store import ActionRow


@mutant(
    "effects.request-id-early/stored-before-body",
    replaces=remote.exchange,
    violates="the id is stored while the body is awaited",
)
def the_whole_reply_is_read_first(
    original: Original, ctx: Context, call: Any, secret: str | None, headers: Any, on_named: Any = None
) -> Any:
    """The id is stored once the client has the body, so a reply that stalls leaves none."""
    seen = original(ctx, call, secret, headers)
    if seen.request_id and on_named:
        on_named(seen.request_id)
    return seen


@mutant("effects.request-id-early/kept-on-error", replaces=remote.request_id_of, violates="the attempt has the id")
def an_error_is_not_looked_into(original: Original, response: httpx.Response, secret: str | None) -> Any:
    """An error status is raised before the headers are read."""
    return original(response, secret) if response.is_success else None


@mutant("effects.request-id-early/used-to-ask", replaces=remote.naming_the_call, violates="each inquiry names the call")
def the_id_is_only_logged(original: Original, ctx: Context, action: ActionRow) -> dict[str, str]:
    """The id is stored, and reconciliation does not use it."""
    return {}
