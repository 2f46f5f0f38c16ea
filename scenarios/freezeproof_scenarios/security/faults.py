"""Security under lost replies, kills and outages."""

from typing import Any

from freezeproof.checks import HttpReply, Stage, call, check, commit
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import UNAVAILABLE, Problem
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.operations import (
    AUTHORIZATION_REVOKED,
    NOT_APPROVED,
    NOT_AUTHORIZED,
    SECRET_LEASE_ENDED,
    STALE_EPOCH,
)
from freezeproof_contracts.security.records import HIGH_RISK, Action, Outcome, Rule
from freezeproof_faults.world.policy import PolicySource
from freezeproof_scenarios._moved import moved
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.security import calls, given
from freezeproof_scenarios.security.calls import FAR, NEAR, expect_moment


@check("security.decision-reply-lost")
def asking_again_gives_the_stored_decision(s: Stage) -> None:
    given.deny(s, resource="sealed")
    questions = {Outcome.ALLOW: calls.authorize(s), Outcome.DENY: calls.authorize(s, resource="sealed")}

    for asking in questions.values():
        s.lose_reply(asking)

    stored = s.items(security.authorizations())
    s.expect("each decision was stored", [each.outcome for each in stored], equals=list(questions))
    for asking, decision in zip(questions.values(), stored, strict=True):
        s.clause("same-meaning").expect("asking again gives it", s.attempt(asking), equals=decision)
    s.clause("no-implied-allow").refused(
        "a deny that nobody heard is no allow", calls.verify(stored[1]), NOT_AUTHORIZED
    )
    given.deny(s, resource="contract")
    again = {outcome: s.call(asking) for outcome, asking in questions.items()}
    for answer, decision in zip(again.values(), stored, strict=True):
        meaning = fields_of(decision, "id", "outcome", "epoch")
        expect_fields(s.clause("same-meaning"), "even when the rules have changed", answer, **meaning)
    s.clause("no-implied-allow").expect(
        "new rules do not turn the deny into an allow", again[Outcome.DENY].outcome, equals=Outcome.DENY
    )
    s.clause("same-meaning").expect("nothing is stored twice", len(s.items(security.authorizations())), equals=2)


@check("security.decision-reply-lost")
def a_retry_that_overlaps_its_original_gets_the_same_decision(s: Stage) -> None:
    given.allow_all(s)
    racers: list[Call[Any]] = [calls.authorize(s, Action.ADMIT), calls.decide_egress(s), calls.lease(s)]

    for asking in racers:
        with s.hold(call(PolicySource).after) as held:
            first = s.start(asking)
            held.reached()
            second = s.start(asking)
            second.settle()
        s.clause("same-meaning").expect(
            "both get one decision", second.result(), equals=s.succeeded(asking, first.result())
        )


@check("security.revocation-survives-crash", cases=("allow", "policy", "approval", "lease"))
def a_committed_revocation_outlives_the_process(s: Stage, case: str) -> None:
    given.allow_all(s)
    start = s.now()
    allow, approval, lease = s.call(calls.authorize(s)), given.granted_approval(s, "payment"), s.call(calls.lease(s))
    stricter = s.call(calls.propose(s, Rule(effect=Outcome.ALLOW), Rule(effect=Outcome.DENY, action=Action.READ)))
    revoking: Call[Any]
    using: Call[Any]
    revoking, using, cause = {
        "allow": (security.revoke_authorization(authorization_id=allow.id), calls.verify(allow), AUTHORIZATION_REVOKED),
        "policy": (security.activate_policy(policy_version_id=stricter.id), calls.verify(allow), STALE_EPOCH),
        "approval": (security.revoke_approval(approval_id=approval.id), calls.verify_approval(approval), NOT_APPROVED),
        "lease": (security.revoke_lease(lease_id=lease.id), calls.use(lease), SECRET_LEASE_ENDED),
    }[case]
    revoking = revoking if case == "policy" else revoking.but(reason="left the firm")
    s.call(using)

    s.crash(revoking, at=commit("security").after)

    stored = _is_revoked(s, case)
    if s.window("the revocation has committed", stored):
        s.clause("still-refused").refused("after the restart the earlier allow is refused", using, cause)
    else:
        s.expect("a revocation is all or nothing", not isinstance(s.attempt(using), Problem))
    again: Any = s.call(revoking)
    s.clause("still-refused").refused("it is refused once the revocation is repeated", using, cause)
    if case == "policy":
        s.expect("the epoch rose once", again.epoch, equals=2)
    else:
        expect_moment(s, "it says when it was revoked", again.revoked_at, start)
        s.expect("and why", again.revocation_reason, equals="left the firm")
        s.expect("a later revocation changes nothing", s.attempt(revoking.but(reason="other")), equals=again)


def _is_revoked(s: Stage, case: str) -> bool:
    if case == "policy":
        return s.items(security.policies())[-1].state == "active"
    listing: Any = {"allow": security.authorizations, "approval": security.approvals, "lease": security.secret_leases}
    return bool(s.items(listing[case]())[0].state == "revoked")


@check("security.revocation-survives-crash")
def an_acknowledged_revocation_outlives_the_process(s: Stage) -> None:
    given.allow_all(s)
    revoked, kept = s.call(calls.authorize(s)), s.call(calls.authorize(s))
    s.call(security.revoke_authorization(authorization_id=revoked.id))

    s.kill()
    s.restart()

    s.clause("still-refused").refused("the revoked allow is refused", calls.verify(revoked), AUTHORIZATION_REVOKED)
    s.expect("the other still holds", s.attempt(calls.verify(kept)), equals=kept)


@check("security.policy-outage")
def high_risk_waits_for_the_policy_source(s: Stage) -> None:
    given.allow_all(s)
    risky: list[Call[Any]] = [calls.authorize(s, action) for action in sorted(HIGH_RISK)]
    risky += [calls.decide_egress(s), calls.lease(s)]
    earlier = [each.but(idempotency_key=s.key()) for each in risky]
    warmed = [s.call(each) for each in earlier]
    before = _decisions(s)

    with s.cut(call(PolicySource).before):
        for each in risky:
            s.clause("high-risk-refused").refused(
                "with the policy source unreachable, high risk is refused", each, UNAVAILABLE
            )
        for each, first in zip(earlier, warmed, strict=True):
            replay = s.attempt(each)
            seen = replay.code if isinstance(replay, Problem) else replay
            s.expect("a stored decision replays, or is unavailable too", seen, one_of=[first, UNAVAILABLE.code])
    for answer in (500, HttpReply.json({})):
        with s.answer(call(PolicySource).before, answer):
            s.clause("high-risk-refused").refused(
                "an error from it, or an answer that says nothing, is no allow either", risky[0], UNAVAILABLE
            )

    s.clause("high-risk-refused").expect("nothing was stored", _decisions(s), equals=before)
    again = s.clause("works-again")
    *allows, egress, lease = (again.call(each) for each in risky)
    again.expect("once it returns, they work again", {each.outcome for each in allows}, equals={Outcome.ALLOW})
    again.expect("egress too", egress.allowed, equals=[NEAR, FAR])
    again.expect("and leases", again.call(calls.use(lease)).id, equals=lease.id)


def _decisions(s: Stage) -> dict[str, object]:
    return {"authorizations": s.items(security.authorizations()), "leases": s.items(security.secret_leases())}


@check("security.policy-outage")
def the_policy_source_has_the_last_word(s: Stage) -> None:
    given.allow_all(s)
    s.call(calls.authorize(s, Action.ADMIT))

    s.world(PolicySource).suspend(s.principal)

    outcomes = {action: s.call(calls.authorize(s, action)).outcome for action in sorted(HIGH_RISK)}
    s.expect("a suspended principal is denied what is high risk", outcomes, equals=dict.fromkeys(outcomes, "deny"))
    s.expect("may send data nowhere", s.call(calls.decide_egress(s)).allowed, equals=[])
    s.refused("and gets no lease", calls.lease(s), NOT_AUTHORIZED)
    s.expect("others go on", s.as_("intern").call(calls.authorize(s, Action.ADMIT)).outcome, equals=Outcome.ALLOW)


__getattr__ = moved(__name__, decisions_survive_an_upgrade="upgrades")
