"""A second attempt passes every gate again, whatever became of the first."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.effects.records import (
    ActionState,
    Confirmation,
    ErrorClass,
    Gate,
    Phase,
    PreparedAction,
    RetrySafety,
)
from freezeproof_faults.world.audit import AuditStore
from freezeproof_faults.world.policy import PolicySource
from freezeproof_faults.world.tools import Tools
from freezeproof_faults.world.vault import Vault
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.effects import expect, given
from freezeproof_scenarios.effects.given import INQUIRY, SEND
from freezeproof_scenarios.security.calls import OTHER_HASH
from freezeproof_scenarios.security.given import allow_all, new_epoch

#: What makes an operation need each gate. An action needs no more, or another gate could stop it in that one's place.
_NEEDS: dict[Gate, dict[str, Any]] = {
    Gate.TOOL_VERSION: {},
    Gate.AUTHORIZATION: {},
    Gate.APPROVAL: {"needs_approval": True},
    Gate.CREDENTIAL: {"credential": "clerk"},
    Gate.AUDIT: {"needs_audit": True},  # Last, since shutting it ends every grant too.
}
_OWN_PASS = {Gate.APPROVAL: "approval_id", Gate.CREDENTIAL: "secret_lease_id", Gate.AUDIT: "audit_receipt_id"}


@contextmanager
def _shut(s: Stage, gate: Gate, action: PreparedAction) -> Iterator[None]:
    """What was shut for all actions is opened again afterwards."""
    policy, vault, audit = s.world(PolicySource), s.world(Vault), s.world(AuditStore)
    match gate:
        case Gate.TOOL_VERSION:
            given.tool(s, action.tool, version="2", retry_safety=action.retry_safety)
        case Gate.AUTHORIZATION:
            policy.suspend(s.principal)
        case Gate.APPROVAL:
            given.revoke_approval(s, action)
        case Gate.CREDENTIAL:
            vault.remove("clerk")
        case Gate.AUDIT:
            new_epoch(s)  # Until then the first attempt's receipt would still do.
            audit.misfile(OTHER_HASH)
    yield
    policy.reinstate(s.principal)
    vault.restore("clerk")
    audit.misfile(None)


@check("effects.known-not-sent")
def a_refused_connection_is_retried_through_the_gates(s: Stage) -> None:
    allow_all(s)
    actions = {gate: given.action(s, **needs) for gate, needs in _NEEDS.items()}
    recorded, gated = s.clause("recorded-not-sent"), s.clause("all-gates-again")

    with s.refuse(Tools):
        refused = [given.dispatch(s, action) for action in actions.values()]

    for found in refused:
        unsent = {"phase": Phase.NOT_SENT, "error_class": ErrorClass.CONNECTION_REFUSED}
        expect.only_attempt(recorded, "the attempt is recorded as not sent", found, **unsent)
        expect_fields(recorded, "the action is ready again", found.action, state=ActionState.READY)
    s.settle("effects")
    gated.expect("nothing is retried until a dispatch asks", len(s.calls(SEND)), equals=0)
    for gate, action in actions.items():
        with _shut(s, gate, action):
            found = given.dispatch(s, action)
        gated.expect(f"no retry passes a shut gate of {gate}", given.sent(s, action), equals=0)
        expect.waits_at(gated, found, gate)
        if given.sent(s, action) or gate is Gate.TOOL_VERSION:
            continue
        if gate is Gate.APPROVAL:
            given.approve(s, action)
        given.dispatch(s, action)
        attempts = expect.executed_once(s, action, Confirmation.REPLY).attempts
        for name in ("authorization_id", *([_OWN_PASS[gate]] if gate in _OWN_PASS else [])):
            first, last = getattr(attempts[0], name), getattr(attempts[-1], name)
            gated.expect(f"the retry has its own {name}", last or first, differs_from=first)


@check("effects.gate-lapses-in-queue", cases={"after the remote closed the call": True, "under its key": False})
def a_gate_lapses_before_a_resend(s: Stage, closed: bool) -> None:
    allow_all(s)
    safety = RetrySafety.NEEDS_RECONCILIATION if closed else RetrySafety.SAFE_WITH_REMOTE_IDEMPOTENCY
    actions = {gate: given.action(s, retry_safety=safety, **needs) for gate, needs in _NEEDS.items()}
    control = given.action(s, retry_safety=safety)

    with nullcontext() if closed else s.answer(INQUIRY, 503):
        with s.answer(SEND.before, 502):
            for action in (*actions.values(), control):
                given.dispatch(s, action)
        if closed:
            s.settle("effects")
        for gate, action in actions.items():
            with _shut(s, gate, action):
                given.dispatch(s, action)
            resent = given.sent(s, action) - 1
            s.clause("nothing-sent").expect(f"no resend passes a shut gate of {gate}", resent, equals=0)
        given.dispatch(s, control)

    expect.executed_once(s, control, Confirmation.REPLY)
