"""Security's calls to the world. Where there is no answer, nothing is assumed."""

from typing import TypeVar

from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import UNAVAILABLE, Cause, Refusal
from freezeproof_contracts.security.operations import NO_SUCH_CREDENTIAL
from freezeproof_contracts.security.records import HIGH_RISK, Action
from freezeproof_contracts.values import Shape
from freezeproof_contracts.versions import V2
from freezeproof_contracts.world import policy, vault
from freezeproof_reference.kit import Context

_Reply = TypeVar("_Reply", bound=Shape)


def ask(ctx: Context, call: Call[_Reply], *expected: Cause) -> _Reply:
    """Any refusal but the expected ones is an outage, and the service's own words are never passed on."""
    try:
        return ctx.world(call)
    except Refusal as refusal:
        cause = next((each for each in expected if refusal.is_(each)), None)
        raise (cause() if cause else UNAVAILABLE(f"{call.operation.party} gave no usable answer")) from refusal


def is_suspended(ctx: Context, action: Action) -> bool:
    return (action in HIGH_RISK or (action is Action.READ and ctx.speaks(V2))) and stands_suspended(ctx)


def stands_suspended(ctx: Context) -> bool:
    return ask(ctx, policy.standing(tenant=ctx.tenant, principal=ctx.principal)).suspended


def current_version(ctx: Context, credential: str) -> vault.CurrentVersion:
    return ask(ctx, vault.current(tenant=ctx.tenant, credential=credential), NO_SUCH_CREDENTIAL)
