"""Outcomes that the remote cannot settle, and the person who then must."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import (
    ActionState,
    Confirmation,
    Effect,
    Finding,
    Method,
    Outcome,
    RetrySafety,
)
from freezeproof_contracts.problems import BACKLOG_FULL, KEY_CONFLICT, ROLE_REQUIRED, WRONG_STATE
from freezeproof_contracts.security.records import Action
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.effects import expect, given
from freezeproof_scenarios.effects.given import INQUIRY
from freezeproof_scenarios.security.given import allow_all, deny


@check("effects.remote-query-down", cases={"executed": Outcome.EXECUTED, "not executed": Outcome.NOT_EXECUTED})
def a_person_settles_what_the_remote_cannot(s: Stage, outcome: Outcome) -> None:
    allow_all(s)
    action, clerk, executed = given.action(s), s.as_("clerk"), outcome is Outcome.EXECUTED
    given.lose_answer(s, action, applied=executed)
    reference = next((each.reference for each in s.world(Tools).applied()), None)
    finding = effects.record_finding(
        idempotency_key=s.key(), action_id=action.id, outcome=outcome, evidence="By phone.", remote_reference=reference
    )

    unknown, handed, settles = s.clause("stays-unknown"), s.clause("goes-to-a-person"), s.clause("finding-settles")
    unsent = s.clause("nothing-resent")

    with s.cut(INQUIRY.before):
        s.work("effects")
        early = given.report(s, action)
        expect.in_doubt(unknown, early)
        given.dispatch(s, action)
        if len(early.reconciliations) < s.limits.max_attempts:
            unknown.expect("it is not given up at once", early.action.effect, differs_from=Effect.MANUAL)
            unknown.as_("clerk").refused("and is not yet a person's to settle", finding, WRONG_STATE)
        s.settle("effects")

    found = given.dispatch(s, action)
    unsent.expect("nothing is resent", given.sent(s, action), equals=1)
    expect.in_doubt(unknown, found)
    handed.expect("then it goes to a person", found.action.effect, equals=Effect.MANUAL)
    handed.expect(
        "each inquiry in vain is on record",
        [each.outcome for each in found.reconciliations],
        equals=[*[Finding.STILL_UNKNOWN] * (s.limits.max_attempts - 1), Finding.MANUAL_REQUIRED],
    )
    s.require("the action is with a person", found.action.effect is Effect.MANUAL)
    s.as_(roles=[]).refused("who must be a reviewer", finding, ROLE_REQUIRED)
    settled = settles.as_("clerk").call(finding)
    expect_fields(
        settles,
        "their finding is on record, under their name",
        settled.reconciliations[-1] if settled.reconciliations else None,
        method=Method.MANUAL,
        outcome=Finding(outcome),
        evidence="By phone.",
        manual_actor="clerk",
    )
    expect_fields(settles, "it settles the action", settled.action, effect=Effect(outcome), state=ActionState.FINISHED)
    said = {"outcome": outcome, "confirmed_by": Confirmation.PERSON, "remote_reference": reference}
    expect_fields(settles, "the receipt says what they found", settled.receipt, **said)
    s.expect("repeating it changes nothing", clerk.attempt(finding), equals=settled)
    contrary = finding.but(outcome=Outcome.NOT_EXECUTED if executed else Outcome.EXECUTED)
    clerk.refused("its key takes no other finding", contrary, KEY_CONFLICT)
    clerk.refused("nor does the action", contrary.but(idempotency_key=s.key()), WRONG_STATE)
    s.settle("effects")
    settles.expect("the action stays settled", given.dispatch(s, action), equals=settled)
    unsent.expect("nothing is resent", given.sent(s, action), equals=1)


@check("effects.remote-query-down", cases=["manual only", "no means of asking", "not allowed to ask"])
def a_remote_that_may_not_be_asked_is_left_to_a_person(s: Stage, why: str) -> None:
    allow_all(s)
    action = given.action(
        s,
        retry_safety=RetrySafety.MANUAL_ONLY if why == "manual only" else RetrySafety.SAFE_WITH_REMOTE_IDEMPOTENCY,
        reconcile_by=Method.MANUAL if why == "no means of asking" else Method.CLOSE,
    )
    if why == "not allowed to ask":
        deny(s, Action.RECONCILE)

    given.lose_answer(s, action)
    s.settle("effects")

    found = given.dispatch(s, action)
    handed = s.clause("goes-to-a-person")
    s.clause("nothing-resent").expect("nothing is resent", given.sent(s, action), equals=1)
    handed.expect("it goes to a person", found.action.effect, equals=Effect.MANUAL)
    if why != "not allowed to ask":
        handed.expect(
            "at once", [each.outcome for each in found.reconciliations], one_of=[[], [Finding.MANUAL_REQUIRED]]
        )
    s.expect("the remote is not asked", len(s.calls(INQUIRY)), equals=0)


@check("effects.remote-query-down", limits={"backlog": 1})
def doubts_do_not_pile_up_without_bound(s: Stage) -> None:
    allow_all(s)
    tool = given.tool(s)
    *doubted, excess = (s.call(given.proposal(s, tool)) for _ in range(s.limits.backlog + 1))
    for action in doubted:
        given.lose_answer(s, action)

    problem = s.refused("a dispatch past the backlog is refused", given.dispatching(excess), BACKLOG_FULL)

    s.expect("the refusal has `retry_after_seconds`", problem.retry_after_seconds, differs_from=None)
    s.expect("that action is still ready", expect.nothing_sent(s, excess).action.state, equals=ActionState.READY)
    given.dispatch(s, excess)
    for action in (*doubted, excess):
        expect.executed_once(s, action)
