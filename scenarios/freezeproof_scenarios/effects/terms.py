"""What security's policy may add to the gates that a tool asks for."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.effects.records import EffectClass, Gate, RetrySafety
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action, Outcome, Rule
from freezeproof_faults.world.audit import AuditStore
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.effects import expect, given
from freezeproof_scenarios.security.given import allow_all, policy

ROW = "effects.policy-tightens"


def _terms(tool: str, **terms: Any) -> Rule:
    return Rule(effect=Outcome.ALLOW, action=Action.CALL_TOOL, resource=tool, **terms)


@check(ROW)
def a_raised_class_brings_its_gates(s: Stage) -> None:
    allow_all(s)
    raised, forbidden, other = (given.action(s, effect_class=EffectClass.READ_ONLY) for _ in range(3))
    policy(
        s,
        *(_terms(each.tool, least_effect_class=EffectClass.HIGH_RISK) for each in (raised, forbidden)),
        Rule(effect=Outcome.DENY, resource=forbidden.tool, tool_class=EffectClass.HIGH_RISK),
    )
    gated = s.clause("class-raised")

    waiting = given.dispatch(s, raised)

    expect.nothing_sent(gated, raised)
    expect.waits_at(gated, waiting, Gate.APPROVAL)
    classes = {"effect_class": EffectClass.READ_ONLY, "raised_class": EffectClass.HIGH_RISK}
    expect_fields(gated, "it shows the tool's class, and security's", waiting.action, **classes)
    grant = given.approve(gated, raised)
    given.dispatch(s, raised)
    attempt = expect.executed_once(s, raised).attempts[-1]
    gated.expect("its attempt names the approval", attempt.approval_id, equals=grant.id)
    gated.expect("it was audited", len(s.world(AuditStore).entries(raised.action_hash)), at_least=1)
    allow = s.call(security.authorization(authorization_id=attempt.authorization_id))
    gated.expect("it was allowed under the raised class", allow.tool_class, equals=EffectClass.HIGH_RISK)
    expect.waits_at(gated, given.dispatch(s, forbidden), Gate.AUTHORIZATION)
    expect.nothing_sent(gated, forbidden)
    s.expect("another tool's action keeps its class", given.dispatch(s, other).action.raised_class, equals=None)
    expect.executed_once(s, other)


@check(ROW)
def terms_only_ever_add(s: Stage) -> None:
    allow_all(s)
    plain = given.action(s)
    risky = s.call(given.proposal(s, given.tool(s, effect_class=EffectClass.HIGH_RISK)))
    lenient = _terms(risky.tool, least_effect_class=EffectClass.READ_ONLY, approval_required=False)
    policy(s, _terms(plain.tool, approval_required=True), lenient)
    demanded, kept = s.clause("approval-demanded"), s.clause("never-lowered")

    found = given.dispatch(s, risky)
    expect.nothing_sent(kept, risky)
    expect.waits_at(kept, found, Gate.APPROVAL)
    expect_fields(kept, "it is as dangerous as it was", found.action, raised_class=None, needs_audit=True)

    for _ in ("under the demand", "once it is dropped"):
        found = given.dispatch(s, plain)
        expect.nothing_sent(demanded, plain)
        expect.waits_at(demanded, found, Gate.APPROVAL)
        allow_all(s)
    given.dispatch(s, plain)  # An approval that was asked for in an earlier epoch may have to be asked for again.
    grant = given.approve(demanded, plain)
    given.dispatch(s, plain)
    attempt = expect.executed_once(s, plain).attempts[-1]
    demanded.expect("its attempt names the approval", attempt.approval_id, equals=grant.id)


@check(ROW)
def a_raised_class_ends_the_trust_in_resending(s: Stage) -> None:
    allow_all(s)
    action = given.action(
        s, effect_class=EffectClass.IDEMPOTENT_WRITE, retry_safety=RetrySafety.SAFE_WITH_REMOTE_IDEMPOTENCY
    )
    expect.in_doubt(s, given.lose_answer(s, action))
    policy(s, _terms(action.tool, least_effect_class=EffectClass.NON_IDEMPOTENT_WRITE))

    with s.answer(given.INQUIRY, 503):
        given.dispatch(s, action)

    s.clause("no-resend").expect("nothing is resent", given.sent(s, action), equals=1)
    s.settle("effects")
    expect.executed_once(s, action)
