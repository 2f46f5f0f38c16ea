"""The send boundary, with the backend held or killed at each of its steps."""

from freezeproof.checks import Stage, check, commit
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import IN_DOUBT, ActionState, Confirmation, Finding, Method, Phase
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from freezeproof_contracts.world.tools import Status
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.effects import expect, given
from freezeproof_scenarios.effects.given import INQUIRY, SEND
from freezeproof_scenarios.security.given import allow_all, deny

_IN_FLIGHT = (Phase.CREATED, Phase.DISPATCHING, Phase.SENT)


@check("effects.intent-before-send", limits={"remote_timeout_ms": 300_000})
def the_attempt_is_stored_and_no_lock_is_held(s: Stage) -> None:
    allow_all(s)
    tool = given.tool(s)
    action = s.call(given.proposal(s, tool))
    stored, proceeds = s.clause("attempt-stored"), s.clause("others-proceed")

    with s.hold(SEND.before) as held:
        dispatching = s.start(given.dispatching(action))
        held.reached()
        reading = s.start(effects.action(action_id=action.id))
        stored.expect("the action can be read while the remote holds its call", readable := reading.finishes())
        if readable:
            found = stored.succeeded(effects.action(action_id=action.id), reading.result())
            stored.expect(
                "the attempt is already stored",
                [{"number": each.number, "in flight": each.phase in _IN_FLIGHT} for each in found.attempts],
                equals=[{"number": held.calls[0].fields.get("attempt"), "in flight": True}],
            )
            expect.in_doubt(stored, found)
        other = s.start(lambda: given.dispatch(proceeds, proceeds.call(given.proposal(s, tool))))
        proceeds.expect("another action on the same tool and target proceeds", proceeded := other.finishes())
        if proceeded:
            expect.executed_once(s, other.result().action, recorded=proceeds)
        s.work("effects")  # A call that is merely slow must not be closed under its sender.

    dispatching.result()
    expect.executed_once(s, action, Confirmation.REPLY)


@check("effects.crash-before-intent", cases={"plain": False, "needing approval": True})
def a_killed_preparation_leaves_nothing_or_all(s: Stage, needs_approval: bool) -> None:
    allow_all(s)
    prepare = given.proposal(s, given.tool(s, needs_approval=needs_approval))

    s.crash(prepare, at=commit("effects"))

    s.settle("effects")
    stored, nothing, again = s.items(effects.actions()), s.clause("nothing-left"), s.clause("prepare-again")
    if s.window("the first commit has not happened", (s.crash_point.phase, s.crash_point.occurrence) == ("before", 1)):
        nothing.expect("there is no action", stored, equals=[])
    nothing.expect("there was no call", len(s.calls(SEND)), equals=0)
    action = again.call(prepare)
    again.expect("preparing again gives one action", s.items(effects.actions()), equals=[action])
    again.expect("the one that was stored, if any was", [each.id for each in stored], one_of=[[], [action.id]])
    if needs_approval:
        again.expect("it awaits approval", action.state, equals=ActionState.AWAITING_APPROVAL)
        asked = [each.id for each in s.items(security.approvals()) if each.action_id == action.id]
        again.expect("the approvers are asked once", asked, equals=[action.approval_id])
        given.approve(s, action)
    given.dispatch(s, action)
    expect.executed_once(s, action, recorded=again)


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
    afresh, once = s.clause("authorized-afresh"), s.clause("at-most-one-effect")
    afresh.expect("nothing is sent on the old authorization", given.sent(s, action), equals=calls)
    if not arrived:
        for each in (found,) if given.applied(s, action) else (found, later):
            s.clause("no-success-assumed").expect("no success is assumed", each.action.effect, differs_from="executed")

    epoch = allow_all(s).epoch
    given.dispatch(s, action)
    attempts = expect.executed_once(s, action, once=once).attempts
    if not arrived:
        allow = s.call(security.authorization(authorization_id=attempts[-1].authorization_id))
        use = {"action": Action.CALL_TOOL, "resource": action.tool, "principal": s.principal}
        expect_fields(afresh, "the later send is authorized afresh", allow, epoch=epoch, **use)
    in_flight = [each.number for each in later.attempts if each.phase in _IN_FLIGHT]
    s.expect("no attempt is left in flight", in_flight, equals=[])


@check("effects.crash-awaiting-reply", cases={"applied": Status.EXECUTED, "refused": Status.REFUSED})
def an_unanswered_call_stays_unknown(s: Stage, answer: Status) -> None:
    allow_all(s)
    prepare = given.proposal(s, given.tool(s))
    action = s.call(prepare)
    s.world(Tools).tool(action.tool).answers = answer

    with s.answer(INQUIRY, 503):
        s.crash(given.dispatching(action), at=SEND.after)

        s.window("the remote has the call, and has not answered", len(s.world(Tools).received()) == 1)
        unknown = s.clause("unknown-until-reconciled")
        expect.in_doubt(unknown, given.report(s, action))
        unknown.expect("it stays so when the key is replayed", s.call(prepare).effect, one_of=IN_DOUBT)
        expect.in_doubt(unknown, given.dispatch(s, action))
        s.settle("effects", until=lambda: s.calls(INQUIRY))
        found = given.dispatch(s, action)
        expect.in_doubt(unknown, found)
    s.settle("effects")

    s.clause("no-blind-resend").expect("nothing is resent", given.sent(s, action), equals=1)
    if answer is Status.EXECUTED:
        expect.executed_once(s, action, Confirmation.RECONCILIATION, recorded=unknown)
    else:
        expect.not_executed_for_good(s, action, Confirmation.RECONCILIATION, recorded=unknown)
    expect.only_attempt(s, "the attempt is cut off, and not unsent", found, phase=Phase.CUT_OFF)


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
    ends, once = s.clause("ends-executed"), s.clause("applied-once")
    found = expect.executed_once(s, action, Confirmation.RECONCILIATION, once=once, recorded=ends)
    once.expect("it was sent once", given.sent(s, action), equals=1)
    last = found.reconciliations[-1] if found.reconciliations else None
    inquiry = {"action_id": action.id, "method": Method.LOOKUP, "outcome": Finding.EXECUTED}
    expect_fields(ends, "a reconciliation receipt says how that was found", last, **inquiry)
    expect_fields(ends, "the result is recovered", found.receipt, result=action.parameters)
    s.expect("the inquiry names the latest attempt", last and last.attempt_id, equals=found.attempts[-1].id)
    s.expect("and gives its evidence", last and last.evidence, differs_from="")
    s.expect("a repeated dispatch gives that receipt", given.dispatch(s, action), equals=found)
    once.expect("and sends nothing", given.sent(s, action), equals=1)


@check("effects.crash-before-receipt")
def a_killed_reconciliation_is_taken_up_again(s: Stage) -> None:
    allow_all(s)
    action = given.action(s)
    given.lose_answer(s, action)

    s.crash(lambda: s.settle("effects"), at=commit("effects") | INQUIRY.after)

    s.window("the remote succeeded, and the receipt is not stored", given.report(s, action).receipt is None)
    s.settle("effects")
    once = s.clause("applied-once")
    expect.executed_once(s, action, Confirmation.RECONCILIATION, once=once, recorded=s.clause("ends-executed"))
    once.expect("it was sent once", given.sent(s, action), equals=1)
