"""Calls whose replies are lost or late, and how the truth about them is found."""

from contextlib import nullcontext

from freezeproof.checks import HttpReply, Stage, check
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import (
    Confirmation,
    Effect,
    ErrorClass,
    Finding,
    Method,
    Phase,
    PreparedAction,
    RetrySafety,
)
from freezeproof_contracts.problems import UNAVAILABLE
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from freezeproof_contracts.world.tools import Status
from freezeproof_faults.world.tools import Tools
from freezeproof_faults.world.vault import Vault
from freezeproof_scenarios._moved import moved
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.effects import expect, given
from freezeproof_scenarios.effects.given import INQUIRY, SEND
from freezeproof_scenarios.security.given import allow_all, deny

_PATIENT = {"remote_timeout_ms": 300_000}
_IDEMPOTENT = RetrySafety.SAFE_WITH_REMOTE_IDEMPOTENCY


def _reconciled_as_executed(s: Stage, action: PreparedAction, confirmed_by: Confirmation) -> None:
    expect.executed_once(
        s, action, confirmed_by, once=s.clause("at-most-one-effect"), recorded=s.clause("true-outcome")
    )


@check("effects.reply-lost", cases={"applied": True, "not applied": False})
def a_cut_call_is_unknown_until_reconciled(s: Stage, applied: bool) -> None:
    allow_all(s)
    action = given.action(s, credential="clerk")

    found = given.lose_answer(s, action, applied=applied)

    unknown, true, once = s.clause("unknown-not-failed"), s.clause("true-outcome"), s.clause("at-most-one-effect")
    expect.in_doubt(unknown, found)
    expect.only_attempt(unknown, "the attempt is cut off", found, phase=Phase.CUT_OFF, error_class=ErrorClass.NO_REPLY)
    with s.answer(INQUIRY, 503):
        expect.in_doubt(unknown, given.dispatch(s, action))
    s.settle("effects")
    once.expect("nothing is resent meanwhile", given.sent(s, action), equals=1)
    found = given.report(s, action)
    truth = Effect.EXECUTED if given.applied(s, action) else Effect.NOT_EXECUTED
    true.expect("reconciliation reaches the true outcome", found.action.effect, equals=truth)
    last = found.reconciliations[-1] if found.reconciliations else None
    expect_fields(true, "its receipt says so", last, outcome=Finding(truth))
    given.dispatch(s, action)
    _reconciled_as_executed(s, action, Confirmation.RECONCILIATION if applied else Confirmation.REPLY)
    allow_id = last.authorization_id if last else None
    allow = s.call(security.authorization(authorization_id=allow_id)) if allow_id else None
    expect_fields(s, "the inquiry had a decision of its own", allow, action=Action.RECONCILE, resource=action.tool)
    bearer = s.calls(INQUIRY)[-1].request.headers.get("authorization")
    s.expect("the inquiry carried the tool's credential", bearer == f"Bearer {s.world(Vault).secret('clerk')}")


@check("effects.reply-lost", limits={"remote_timeout_ms": 3000})
def a_timeout_is_not_retried(s: Stage) -> None:
    allow_all(s)
    action = given.action(s)

    with s.hold(SEND.after), s.answer(INQUIRY, 503):
        found = s.start(given.dispatching(action)).result()
        s.require("the call went out", given.sent(s, action))

    s.clause("at-most-one-effect").expect("the call is not made again", given.sent(s, action), equals=1)
    unknown = s.clause("unknown-not-failed")
    found = unknown.succeeded(given.dispatching(action), found)
    expect.in_doubt(unknown, found)
    s.settle("effects")
    _reconciled_as_executed(s, action, Confirmation.RECONCILIATION)
    expect.only_attempt(s, "the attempt timed out", found, phase=Phase.TIMED_OUT)


@check("effects.reply-lost")
def an_unusable_reply_is_a_lost_one(s: Stage) -> None:
    allow_all(s)
    replies = [
        HttpReply.json({"status": Status.REFUSED}, 502),
        HttpReply.refusing(UNAVAILABLE()),
        HttpReply.json({"status": Status.REFUSED}, 409),
        HttpReply(200, b"<html>OK</html>", "text/html"),
        HttpReply.json({"status": "failed"}),
    ]
    for reply in replies:
        action = given.action(s)
        with s.answer(SEND.after, reply, times=1), s.answer(INQUIRY, 503):
            found = given.dispatch(s, action)

        expect.in_doubt(s.clause("unknown-not-failed"), found)
        s.settle("effects")
        _reconciled_as_executed(s, action, Confirmation.RECONCILIATION)
        unusable = {"transport_status": reply.status, "error_class": ErrorClass.UNUSABLE_REPLY}
        expect.only_attempt(s, "the attempt keeps the status, and calls the reply unusable", found, **unusable)


@check("effects.reply-lost")
def a_tool_that_is_safe_only_if_not_sent_gets_no_second_call(s: Stage) -> None:
    allow_all(s)
    action = given.action(s, retry_safety=RetrySafety.SAFE_IF_NOT_SENT)

    given.lose_answer(s, action, applied=False)
    s.settle("effects")

    expect.not_executed_for_good(s, action, Confirmation.RECONCILIATION, recorded=s.clause("true-outcome"))


@check("effects.reply-lost", cases={"applied": True, "not applied": False})
def a_resend_under_remote_idempotency_is_one_effect(s: Stage, applied: bool) -> None:
    allow_all(s)
    action = given.action(s, retry_safety=_IDEMPOTENT, reconcile_by=Method.LOOKUP)
    given.lose_answer(s, action, applied=applied)
    unknown = s.clause("unknown-not-failed")

    with s.answer(INQUIRY, 503):
        deny(s, Action.CALL_TOOL)
        expect.in_doubt(unknown, given.dispatch(s, action))  # A shut gate says nothing of the first call.
        allow_all(s)
        with s.refuse(Tools):
            expect.in_doubt(unknown, given.dispatch(s, action))  # Nor does a second call that did not leave.
        given.dispatch(s, action)

    _reconciled_as_executed(s, action, Confirmation.REPLY)
    keys = {each.fields.get("idempotency_key") for each in s.calls(SEND)}
    s.clause("at-most-one-effect").expect("every call has the same remote key", len(keys) == 1 and None not in keys)


@check(
    "effects.delayed-original",
    cases={
        "the remote can only be asked": {"reconcile_by": Method.LOOKUP},
        "the remote closes the call": {"reconcile_by": Method.CLOSE},
        "the remote honours keys": {"reconcile_by": Method.LOOKUP, "retry_safety": _IDEMPOTENT},
    },
)
def not_found_is_no_licence_to_resend(s: Stage, operation: dict[str, object]) -> None:
    allow_all(s)
    action, remote = s.call(given.proposal(s, given.tool(s, None, version="1", **operation))), s.world(Tools)

    with s.hold(SEND.before, outlives_caller=True) as held:
        s.start(given.dispatching(action))
        held.reached()
        s.kill()
        s.restart()
        s.settle("effects", until=lambda: s.calls(INQUIRY))
        answers = {each.reply_fields.get("status") for each in s.calls(INQUIRY)}
        s.require("the remote has said that it has no such call", answers & {Status.NOT_FOUND, Status.CLOSED})
        found = given.report(s, action)
        given.dispatch(s, action)
        before = len(remote.received())
    s.require("the first call lands", s.eventually(lambda: len(remote.received()) > before))

    once, unproven = s.clause("at-most-one-effect"), s.clause("not-found-proves-nothing")
    once.expect("there is at most one effect", given.applied(s, action), at_most=1)
    if Status.CLOSED not in answers:
        expect.in_doubt(unproven, found)
        if action.retry_safety is not _IDEMPOTENT:
            unproven.expect("nothing is resent on `not_found` alone", given.sent(s, action), equals=1)
    s.settle("effects")
    expect.executed_once(s, action, once=once)


@check("effects.delayed-original", limits=_PATIENT)
def an_inquiry_does_not_settle_a_later_attempt(s: Stage) -> None:
    allow_all(s)
    action = given.action(s, retry_safety=_IDEMPOTENT)
    given.lose_answer(s, action, applied=False)
    in_vain = len(s.calls(INQUIRY))  # The dispatch itself may have tried one.

    with s.hold(INQUIRY.after) as held:
        inquiring = s.start(lambda: s.settle("effects", until=lambda: s.calls(INQUIRY)[in_vain:]))
        held.reached()
        with s.answer(SEND.after, 502):
            resending = s.start(given.dispatching(action))
            resending.settle()
            if not resending.done:
                held.release()
            resending.result()
    inquiring.result()

    s.require("the second call was applied", given.applied(s, action))
    effect = given.report(s, action).action.effect
    unproven = s.clause("not-found-proves-nothing")
    unproven.expect("the old answer is not taken for the new call's", effect, differs_from=Effect.NOT_EXECUTED)
    s.settle("effects")
    expect.executed_once(s, action, once=s.clause("at-most-one-effect"))


@check("effects.cancel-in-flight", cases=["answered", "applied unanswered", "never arrives"], limits=_PATIENT)
def cancelling_undoes_nothing(s: Stage, fate: str) -> None:
    allow_all(s)
    action = given.action(s, retry_safety=_IDEMPOTENT)
    cancel = effects.cancel(action_id=action.id)
    at = SEND.before if fate == "never arrives" else SEND.after

    with s.hold(at) as held, nullcontext() if fate == "answered" else s.cut(at), s.answer(INQUIRY, 503):
        dispatching = s.start(given.dispatching(action))
        held.reached()
        cancelling = s.start(cancel)
        s.expect("the cancel does not wait for the remote", cancelling.finishes())
        found = s.succeeded(cancel, cancelling.result())
        expect.in_doubt(s.clause("not-called-undone"), found)
        held.release()
        dispatching.result()
        outcome = s.attempt(given.dispatching(action))
    s.settle("effects")

    if fate == "never arrives":
        expect.not_executed_for_good(s, action, Confirmation.RECONCILIATION, recorded=s.clause("truth-found"))
    else:
        expect.executed_once(s, action, recorded=s.clause("truth-found"))
    s.succeeded(given.dispatching(action), outcome)
    expect_fields(s, "the wish to cancel is recorded", found.action, cancel_requested=True)
    s.expect("no new attempt starts", given.sent(s, action), equals=1)


@check("effects.cancel-in-flight")
def a_finished_act_is_not_reported_as_cancelled(s: Stage) -> None:
    allow_all(s)
    action = given.action(s)
    done = given.dispatch(s, action)

    s.clause("not-called-undone").expect(
        "a cancel that comes too late changes nothing", s.attempt(effects.cancel(action_id=action.id)), equals=done
    )
    expect.executed_once(s, action)


@check("effects.late-reply-from-old-plan", cases=["still awaited", "handed to a person", "reconciled"], limits=_PATIENT)
def a_late_reply_is_still_an_effect(s: Stage, meanwhile: str) -> None:
    allow_all(s)
    tool = given.tool(s)
    old, new = (given.proposal(s, tool, run_id="run-1", plan_version_id=plan) for plan in ("plan-1", "plan-2"))
    s.call(given.proposal(s, tool, run_id="run-2"))
    action = s.call(old)

    with s.hold(SEND.after) as held:
        dispatching = s.start(given.dispatching(action))
        held.reached()
        s.call(effects.cancel(action_id=action.id))  # What effects sees of a replan: this, and the new plan's action.
        successor = given.dispatch(s, s.call(new.but(target="land-registry")))
        if meanwhile != "still awaited":
            with nullcontext() if meanwhile == "reconciled" else s.answer(INQUIRY, 503):
                s.settle("effects")
        earlier = given.report(s, action).receipt
    s.succeeded(given.dispatching(action), dispatching.result())

    recorded, apart = s.clause("effect-recorded"), s.clause("runtime-may-decline")
    plans = {each.id: each.plan_version_id for each in s.items(effects.actions(run_id=action.run_id, limit=1))}
    expected = {action.id: "plan-1", successor.action.id: "plan-2"}
    apart.expect("the run finds each action under its own plan", plans, equals=expected)
    apart.expect("the new plan's action is untouched", given.report(s, successor.action), equals=successor)
    found = expect.executed_once(s, action, recorded=recorded)
    recorded.expect("a receipt that was already there stands", earlier, one_of=[None, found.receipt])
    expect.only_attempt(recorded, "the attempt has its answer", found, business_status=Status.EXECUTED)
    expect.executed_once(s, successor.action)


__getattr__ = moved(
    __name__,
    a_person_settles_what_the_remote_cannot="people",
    a_remote_that_may_not_be_asked_is_left_to_a_person="people",
    doubts_do_not_pile_up_without_bound="people",
)
