"""The work of effects under failed calls and outages."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from freezeproof.checks import Exchange, Failures, Stage, Write, call
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import ActionState, Effect, Method
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios.effects import given
from freezeproof_scenarios.security.given import allow_all


def _dispatching(s: Stage, **operation: Any) -> Write:
    allow_all(s)
    action = given.action(s, **operation)

    def ending() -> object:
        found = given.report(s, action)
        result = found.receipt and found.receipt.result
        return {"state": found.action.state, "effect": found.action.effect, "result": result}

    def uses_another_tool() -> bool:
        other = given.action(s)
        s.attempt(given.dispatching(other))
        return given.applied(s, other) == 1

    return Write(
        given.dispatching(action),
        lambda: given.report(s, action),
        elsewhere=lambda: {"times applied": given.applied(s, action)},
        ending=ending,
        outage=call(Tools).where(lambda each: each.fields.get("action_id") == action.id),
        bystander=uses_another_tool,
    )


def _looked_up(s: Stage) -> Write:
    return replace(_dispatching(s, reconcile_by=Method.LOOKUP), outage=None, bystander=None)


def _setback(s: Stage, write: Write, failed: Sequence[Exchange]) -> str | None:
    if write.call.operation is not effects.dispatch:
        return None
    action = s.call(effects.action(action_id=write.call.payload()["action_id"])).action
    applied = given.applied(s, action)
    if action.state in (ActionState.READY, ActionState.BLOCKED) and not applied:
        done = given.dispatch(s, action).action.effect is Effect.EXECUTED and given.applied(s, action) == 1
        return "not carried out, until it is dispatched again" if done else None
    unprovable = action.reconcile_by is Method.LOOKUP and not applied
    if action.effect is Effect.MANUAL and applied <= 1 and (unprovable or len(failed) >= s.limits.max_attempts):
        return "left to a person"
    inquiries = s.calls(given.INQUIRY.where(lambda each: each.fields.get("action_id") == action.id))
    if action.effect is Effect.RECONCILING and unprovable and 1 < len(inquiries) < s.limits.max_attempts:
        return "still asked about, since a lookup cannot prove that nothing was done"
    return None


FAILURES = Failures(
    work={
        "a dispatch with an audit and a secret": partial(_dispatching, needs_audit=True, credential="clerk"),
        "a dispatch to a tool that cannot close calls": _looked_up,
    },
    setback=_setback,
)
