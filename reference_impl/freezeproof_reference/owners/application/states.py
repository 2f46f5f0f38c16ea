"""Moves an invocation from one state to the next."""

from freezeproof_contracts.application.lifecycles import INVOCATION
from freezeproof_contracts.application.records import Awaited, InvocationState, RequestState
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.application.store import InvocationRow

UNFINISHED = (InvocationState.ROUTING, InvocationState.WAITING, InvocationState.WORKING)
MAY_PUBLISH = (*UNFINISHED, InvocationState.WITHHELD)


def enter(ctx: Context, row: InvocationRow, state: InvocationState, waits_for: Awaited | None = None) -> None:
    row.state, row.waits_for = state, waits_for if ctx.speaks(V2) else None
    if ctx.speaks(V2) and state in (INVOCATION.final or ()):
        row.ended_at = ctx.now()


def note_acceptance(ctx: Context, row: InvocationRow, state: RequestState) -> None:
    if ctx.speaks(V2) and state is RequestState.ACCEPTED and row.request.state is not state:
        row.accepted_at = ctx.now()
    row.request.state = state
