"""Mistakes that show when one call fails, or when a second fault meets the recovery from a first."""

from functools import partial
from typing import Any

import httpx

from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security.operations import NOT_AUTHORIZED
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Context, Unreachable, ports
from freezeproof_reference.owners.effects import jobs as effects_jobs
from freezeproof_reference.owners.effects.store import ActionRow
from freezeproof_reference.owners.runtime import jobs as runtime_jobs
from freezeproof_reference.owners.runtime.turns import Ending, Pause, Turn

_clients: dict[str, httpx.Client] = {}
_begun_here: set[str] = set()

_DISPATCH = "a dispatch with an audit and a secret ends rightly after"
_SEND = "effects's call to tools.call #1"


@mutant(
    "effects.model/survives-a-failed-call",
    replaces=Context.world_stream,
    violates=f"{_DISPATCH} a lost reply at {_SEND}",
    report="https://pkg.go.dev/net/http#Transport",
)
def client_resends_on_a_reused_connection(
    original: Original, ctx: Context, party: str, method: str, path: str, headers: Any = None, **options: Any
) -> Any:
    """As Go's client does for a POST with an `Idempotency-Key`, it sends again when a kept connection drops."""
    if party != "tools":
        yield from original(ctx, party, method, path, headers, **options)
        return
    if party not in _clients:
        _clients[party] = httpx.Client(trust_env=False, limits=httpx.Limits(keepalive_expiry=90))
    events: list[str] = []
    url = ctx.world_url(party) + path
    send = partial(ports.exchange, _clients[party], party, method, url, headers=headers, **options)
    try:
        response = send(extensions={"trace": lambda event, _: events.append(event)})
    except Unreachable as error:
        if error.timed_out or "connection.connect_tcp.started" in events:
            raise
        response = send()
    yield response


def _note_the_beginning(original: Original, turn: Turn, claim: Claim) -> Any:
    _begun_here.add(turn.step.id)
    return original(turn, claim)


@mutant(
    "runtime.model/survives-a-second-fault",
    replaces=runtime_jobs.take_up_again,
    also={runtime_jobs.begin: _note_the_beginning},
    violates=f"a run of a tool and a model ends rightly after a kill at {_SEND}, "
    "then a failure of each call's first tries",
    report="https://github.com/dbos-inc/dbos-transact-py/issues/716",
)
def failure_during_a_takeover_is_dropped(original: Original, turn: Turn) -> Ending:
    """A step that a dead process began is recovered once. If a peer is away just then, nobody comes back to it."""
    try:
        ending: Ending = original(turn)
    except Refusal as refusal:
        if turn.step.id in _begun_here or refusal.problem.status < 500:
            raise
        return Pause(None)
    _begun_here.add(turn.step.id)
    return ending


@mutant(
    "effects.model/survives-a-second-fault",
    replaces=effects_jobs.reconcile,
    violates=f"{_DISPATCH} a lost reply at {_SEND}, then a kill after writing call 1 of the recovery",
)
def inquiry_is_taken_off_the_queue_first(original: Original, ctx: Context, claim: Claim) -> None:
    """Reconciliation is struck off before it begins, so a crash in the middle of it leaves the action in doubt."""
    with ctx.write(claim.id) as db:
        db.claimed(ActionRow, claim).due_at = None
    original(ctx, claim)


@mutant(
    "domain.model/refused-as-unavailable",
    replaces=Context.call,
    violates="an admission and its notice is refused as unavailable when a call fails",
)
def silence_of_security_is_called_a_denial(original: Original, self: Context, call: Any) -> Any:
    """It fails closed, but tells the caller that the fault is theirs, so nobody tries again."""
    try:
        return original(self, call)
    except Refusal as refusal:
        if call.operation.party != "security" or refusal.problem.status < 500:
            raise
        raise NOT_AUTHORIZED() from refusal
