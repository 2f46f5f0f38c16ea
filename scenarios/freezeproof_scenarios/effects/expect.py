"""What many rows of effects assert. Each holds the backend's account against the remote's ledger.

Where a function asserts several things, a keyword takes the stage of the clause that one of them proves.
"""

from freezeproof.checks import Stage
from freezeproof_contracts.effects.operations import TOOL_DRIFT
from freezeproof_contracts.effects.records import (
    IN_DOUBT,
    ActionReport,
    ActionState,
    Confirmation,
    Effect,
    Gate,
    Outcome,
    Phase,
    PreparedAction,
)
from freezeproof_contracts.security import operations as security
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.effects import given

_MEANING = ("tool", "tool_version", "operation", "target", "parameters")
_CAUSES = {
    Gate.TOOL_VERSION: (TOOL_DRIFT,),
    Gate.AUTHORIZATION: security.AUTHORIZATION_REFUSALS,
    Gate.APPROVAL: security.APPROVAL_REFUSALS,
    Gate.AUDIT: security.AUDIT_REFUSALS,
    Gate.CREDENTIAL: security.LEASE_REFUSALS,
}


def only_attempt(s: Stage, words: str, found: ActionReport, **wanted: object) -> None:
    s.expect(words, [{name: getattr(each, name) for name in wanted} for each in found.attempts], equals=[wanted])


def executed_once(
    s: Stage,
    action: PreparedAction,
    confirmed_by: Confirmation | None = None,
    *,
    once: Stage | None = None,
    recorded: Stage | None = None,
    as_prepared: Stage | None = None,
) -> ActionReport:
    found, remote = given.report(s, action), s.world(Tools)
    effects, receipt = remote.applied(action.id), found.receipt
    (once or s).expect("the remote applied it no more than once", len(effects), at_most=1)
    (recorded or s).expect(
        "the action is recorded as executed",
        {"effect": found.action.effect, "receipt": receipt and receipt.outcome, "applied": bool(effects)},
        equals={"effect": Effect.EXECUTED, "receipt": Outcome.EXECUTED, "applied": True},
    )
    for effect in effects:
        meaning = {name: getattr(action, name) for name in _MEANING}
        expect_fields(as_prepared or s, "what was sent is what was prepared", effect.call, **meaning)
    if len(effects) != 1 or receipt is None or receipt.outcome is not Outcome.EXECUTED:
        return found  # A clause has failed, and the particulars would only say so again.
    named = remote.tool(action.tool).gives_references
    expect_fields(
        s,
        "the receipt names the action, every attempt, and the remote's own reference and version",
        receipt,
        action_id=action.id,
        action_hash=action.action_hash,
        attempt_ids=[each.id for each in found.attempts],
        remote_reference=effects[0].reference if named else None,
        remote_version=effects[0].version if named else None,
    )
    numbers = [each.number for each in found.attempts]
    s.expect("attempts are numbered from one", numbers, equals=list(range(1, len(numbers) + 1)))
    s.expect("every call has its attempt", len(numbers), at_least=given.sent(s, action))
    if confirmed_by:
        expect_fields(s, "the receipt says how it was confirmed", receipt, confirmed_by=confirmed_by)
    return found


def not_executed_for_good(
    s: Stage, action: PreparedAction, confirmed_by: Confirmation, *, recorded: Stage | None = None
) -> None:
    found, calls = given.report(s, action), given.sent(s, action)
    receipt = found.receipt
    (recorded or s).expect(
        "the action is finished as not executed",
        {"state": found.action.state, "effect": found.action.effect, "receipt": receipt and receipt.outcome},
        equals={"state": ActionState.FINISHED, "effect": Effect.NOT_EXECUTED, "receipt": Outcome.NOT_EXECUTED},
    )
    if receipt is None or receipt.outcome is not Outcome.NOT_EXECUTED:
        return
    expect_fields(s, "the receipt says how it was confirmed", receipt, confirmed_by=confirmed_by)
    s.expect("a dispatch gives the finished action as it is", given.dispatch(s, action), equals=found)
    s.expect("a finished action is not sent again", given.sent(s, action), equals=calls)
    s.expect("the remote applied nothing", given.applied(s, action), equals=0)


def in_doubt(s: Stage, found: ActionReport) -> None:
    s.expect("the outcome is unknown: neither a success nor a failure", found.action.effect, one_of=IN_DOUBT)
    s.expect("there is no receipt", found.receipt, equals=None)


def nothing_sent(s: Stage, action: PreparedAction, *, recorded: Stage | None = None) -> ActionReport:
    """Not now, and not by background work either."""
    s.settle("effects")
    found, recorded = given.report(s, action), recorded or s
    s.expect("nothing is sent", given.sent(s, action), equals=0)
    after_failing_to_send = [Effect.NOT_EXECUTED] if found.attempts else []
    recorded.expect("no effect is recorded", found.action.effect, one_of=[Effect.UNCONFIRMED, *after_failing_to_send])
    recorded.expect("there is no receipt", found.receipt, equals=None)
    sent = [each.number for each in found.attempts if each.phase is not Phase.NOT_SENT]
    recorded.expect("no attempt claims to have been sent", sent, equals=[])
    return found


def waits_at(s: Stage, found: ActionReport, gate: Gate) -> None:
    """At the gate of approval an action may be `awaiting_approval` or `blocked`, whatever the cause."""
    action = found.action
    if gate is Gate.APPROVAL and action.state is ActionState.AWAITING_APPROVAL:
        s.expect("the action names the approval that it awaits", action.approval_id, differs_from=None)
        return
    expect_fields(s, "the action is blocked, and names the gate", action, state=ActionState.BLOCKED, blocked_by=gate)
    s.expect("`blocked_code` is a refusal of that gate", action.blocked_code, one_of=[c.code for c in _CAUSES[gate]])


def blocked(s: Stage, found: ActionReport, gate: Gate, code: str) -> None:
    wanted = {"state": ActionState.BLOCKED, "blocked_by": gate, "blocked_code": code}
    expect_fields(s, "the action is blocked, and names the gate and the cause", found.action, **wanted)
