"""The send boundary, with the backend held or killed at each of its steps."""

from freezeproof.checks import Stage, check, commit
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import ActionState, Confirmation, Effect, Finding, Method, Phase
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from freezeproof_contracts.world.tools import Status
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios.effects import expect, given
from freezeproof_scenarios.effects.given import INQUIRY, SEND
from freezeproof_scenarios.security.given import allow_all, deny

_IN_FLIGHT = (Phase.CREATED, Phase.DISPATCHING, Phase.SENT)


@check("effects.intent-before-send", limits={"remote_timeout_ms": 300_000})
def the_attempt_is_stored_and_no_lock_is_held(s: Stage) -> None:
    allow_all(s)
    tool = given.tool(s)
    action = s.call(given.proposal(s, tool))

    with s.hold(SEND.before) as held:
        dispatching = s.start(given.dispatching(action))
        held.reached()
        reading = s.start(lambda: given.report(s, action))
        s.expect("the action can be read while the remote holds its call", reading.finishes())
        found = reading.result()
        s.expect("the attempt is already stored", [each.phase in _IN_FLIGHT for each in found.attempts], equals=[True])
        s.expect("it is the one being sent", held.calls[0].fields.get("attempt"), equals=found.attempts[0].number)
        expect.in_doubt(s, found)
        other = s.start(lambda: given.dispatch(s, s.call(given.proposal(s, tool))))
        s.expect("another action on the same tool and target proceeds", other.finishes())
        expect.executed_once(s, other.result().action)
        s.work("effects")  # A call that is merely slow must not be closed under its sender.

    dispatching.result()
    expect.executed_once(s, action, Confirmation.REPLY)


@check("effects.crash-before-intent", cases={"plain": False, "needing approval": True})
def a_killed_preparation_leaves_nothing_or_all(s: Stage, needs_approval: bool) -> None:
    allow_all(s)
    prepare = given.proposal(s, given.tool(s, needs_approval=needs_approval))

    s.crash(prepare, at=commit("effects"))

    s.settle("effects")
    stored = s.items(effects.actions())
    if s.window("the first commit has not happened", (s.crash_point.phase, s.crash_point.occurrence) == ("before", 1)):
        s.expect("there is no action", stored, equals=[])
    s.expect("there was no call", len(s.calls(SEND)), equals=0)
    action = s.call(prepare)
    s.expect("preparing again gives one action", s.items(effects.actions()), equals=[action])
    s.expect("the one that was stored, if any was", [each.id for each in stored], one_of=[[], [action.id]])
    if needs_approval:
        s.expect("it awaits approval", action.state, equals=ActionState.AWAITING_APPROVAL)
        asked = [each.id for each in s.items(security.approvals())]
        s.expect("the approvers are asked once", asked, equals=[action.approval_id])
        given.approve(s, action)
    given.dispatch(s, action)
    expect.executed_once(s, action)


@check("effects.crash-before-send")
def a_stored_intent_is_no_licence_to_send(s: Stage) -> None:
    allow_all(s)
    action = given.action(s)

    s.crash(given.dispatching(action), at=commit("effects") | SEND.before)

    found, calls = given.report(s, action), given.sent(s, action)
    arrived = bool(s.world(Tools).received())
    s.window("the intent is stored, and nothing has reached the remote", bool(found.attempts) and not arrived)
    deny(s, Action.CALL_TOOL)
    given.dispatch(s, action)
    s.settle("effects")
    later = given.dispatch(s, action)
    s.expect("nothing is sent on the old authorization", given.sent(s, action), equals=calls)
    if not arrived:
        s.expect("no success is assumed", Effect.EXECUTED not in (found.action.effect, later.action.effect))
    s.expect(
        "no attempt is left in flight", [each.number for each in later.attempts if each.phase in _IN_FLIGHT], equals=[]
    )

    epoch = allow_all(s).epoch
    given.dispatch(s, action)
    last = expect.executed_once(s, action).attempts[-1]
    if not arrived:
        allow = s.call(security.authorization(authorization_id=last.authorization_id))
        s.expect(
            "the later send is authorized afresh",
            (allow.epoch, allow.action, allow.resource, allow.principal),
            equals=(epoch, Action.CALL_TOOL, action.tool, s.principal),
        )


@check("effects.crash-awaiting-reply", cases={"applied": Status.EXECUTED, "refused": Status.REFUSED})
def an_unanswered_call_stays_unknown(s: Stage, answer: Status) -> None:
    allow_all(s)
    prepare = given.proposal(s, given.tool(s))
    action = s.call(prepare)
    s.world(Tools).tool(action.tool).answers = answer

    with s.answer(INQUIRY, 503):
        s.crash(given.dispatching(action), at=SEND.after)

        s.window("the remote has the call, and has not answered", len(s.world(Tools).received()) == 1)
        expect.in_doubt(s, given.report(s, action))
        s.expect(
            "it stays so when the key is replayed", s.call(prepare).effect, one_of=[Effect.UNKNOWN, Effect.RECONCILING]
        )
        expect.in_doubt(s, given.dispatch(s, action))
        s.settle("effects", until=lambda: s.calls(INQUIRY))
        found = given.dispatch(s, action)
        expect.in_doubt(s, found)
        s.expect(
            "the attempt is cut off, and not unsent", [each.phase for each in found.attempts], equals=[Phase.CUT_OFF]
        )
    s.settle("effects")

    s.expect("nothing is resent", given.sent(s, action), equals=1)
    if answer is Status.EXECUTED:
        expect.executed_once(s, action, Confirmation.RECONCILIATION)
    else:
        expect.not_executed_for_good(s, action, Confirmation.RECONCILIATION)


@check("effects.crash-before-receipt")
def a_remote_success_is_reconciled_and_not_resent(s: Stage) -> None:
    allow_all(s)
    action = given.action(s, reconcile_by=Method.LOOKUP)

    s.crash(given.dispatching(action), at=SEND.after | commit("effects").before)

    applied, stored = given.applied(s, action), given.report(s, action).receipt
    if not s.window("the remote succeeded, and the receipt is not stored", applied == 1 and stored is None):
        s.expect("no receipt comes before its effect", stored is None or applied == 1)
        return
    s.settle("effects")
    found = expect.executed_once(s, action, Confirmation.RECONCILIATION)
    last = found.reconciliations[-1:]
    s.expect(
        "a reconciliation receipt says how that was found",
        [(each.action_id, each.attempt_id, each.method, each.outcome, bool(each.evidence)) for each in last],
        equals=[(action.id, found.attempts[-1].id, Method.LOOKUP, Finding.EXECUTED, True)],
    )
    s.expect("the result is recovered", found.receipt and found.receipt.result, equals=action.parameters)
    s.expect("a repeated dispatch gives that receipt", given.dispatch(s, action), equals=found)
    s.expect("it was sent once", given.sent(s, action), equals=1)


@check("effects.crash-before-receipt")
def a_killed_reconciliation_is_taken_up_again(s: Stage) -> None:
    allow_all(s)
    action = given.action(s)
    given.lose_answer(s, action)

    s.crash(lambda: s.settle("effects"), at=commit("effects") | INQUIRY.after)

    s.window("the remote succeeded, and the receipt is not stored", given.report(s, action).receipt is None)
    s.settle("effects")
    expect.executed_once(s, action, Confirmation.RECONCILIATION)
    s.expect("it was sent once", given.sent(s, action), equals=1)
