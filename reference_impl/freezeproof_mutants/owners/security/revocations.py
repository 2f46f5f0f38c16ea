"""Mistakes around a tool call whose access is revoked."""

from typing import Any

from freezeproof_contracts.effects.records import ActionState, Effect
from freezeproof_contracts.security import requests
from freezeproof_contracts.security.records import (
    Action,
)
from freezeproof_mutants import Original, mutant
from freezeproof_mutants.owners.security.shortcuts import remembered
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.effects import gates, remote, transitions
from freezeproof_reference.owners.effects import jobs as reconciling
from freezeproof_reference.owners.effects.store import ActionRow
from freezeproof_reference.owners.security import (
    authorizations,
    policies,
    rules,
)
from freezeproof_reference.owners.security.store import AuthorizationRow


@mutant(
    "security.revoked-after-send/own-decision",
    replaces=authorizations.decide,
    violates="to reconcile is a right apart from calling",
)
def reconciling_needs_the_right_to_call(
    original: Original, ctx: Context, db: Unit, command: requests.Authorize, suspended: bool
) -> Any:
    """Whoever may not call a tool may not ask it what happened either, so the outcome stays unknown."""
    calling = {**dict(command), "principal": ctx.principal, "action": Action.CALL_TOOL}
    ruling = rules.judge(policies.policy_of(db, policies.current_epoch(db)).rules, calling, suspended=False)
    return original(ctx, db, command, suspended or (command.action is Action.RECONCILE and ruling.outcome == "deny"))


@mutant("security.revoked-after-send/no-new-attempt", replaces=reconciling.inquire, violates="there is no new attempt")
def reconciler_sends_the_call_again(original: Original, ctx: Context, action: ActionRow, attempt: Any) -> Any:
    """When an inquiry has had no answer, the reconciler repeats the call under its own name, to see what comes back."""
    if action.effect is Effect.RECONCILING:
        remote.send(ctx, action, attempt, None)
    return original(ctx, action, attempt)


@mutant(
    "security.revoked-after-send/not-marked-unexecuted",
    replaces=reconciling.conclude,
    violates="with all access gone, the outcome stays in doubt",
)
def forbidden_call_counts_as_not_executed(
    original: Original, ctx: Context, db: Unit, action: ActionRow, inquiry: Any
) -> None:
    """If security refuses the inquiry, the call is taken to have been forbidden, and so not to have happened."""
    original(ctx, db, action, inquiry)
    if inquiry.authorization_id is None:
        transitions.move(action, ActionState.READY, Effect.NOT_EXECUTED)


def _checked_already(original: Original, *args: Any) -> None:
    """The first call's decision is not asked about again."""


def _first_allow(original: Original, ctx: Context, action: ActionRow, to: Action) -> Any:
    return remembered((ctx.tenant, action.run_id, action.tool, to), original, ctx, action, to)


@mutant(
    "security.cached-allow/old-epoch-refused",
    replaces=gates.lease,
    violates="the second call is not sent",
    also={gates.authorize: _first_allow, gates.check_again: _checked_already},
    report="https://github.com/margince/margince/issues/2780",
)
def credential_is_checked_once_per_run(original: Original, ctx: Context, action: ActionRow, to: Action) -> Any:
    """Effects takes an allow and a lease for a run's first tool call, and keeps them for the rest."""
    return remembered((ctx.tenant, action.run_id, action.credential), original, ctx, action, to)


@mutant(
    "security.suspension-ends-allows/revoked",
    replaces=authorizations.revoke_risky_allows,
    violates="an earlier allow is refused",
)
def a_suspension_stops_only_new_allows(original: Original, db: Unit, principal: str) -> None:
    """What a suspended principal already holds is good until it expires."""


@mutant(
    "security.suspension-ends-allows/others-stand",
    replaces=authorizations.revoke_risky_allows,
    violates="another's allow stands",
)
def a_suspension_ends_the_tenants_allows(original: Original, db: Unit, principal: str) -> None:
    """The revocation does not ask whose an allow is."""
    for each in {row.principal for row in db.all(AuthorizationRow)}:
        original(db, each)
