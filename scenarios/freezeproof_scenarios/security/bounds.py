"""What a policy demands counts, whatever the caller asks for."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.effects.records import EffectClass
from freezeproof_contracts.ids import MatterId, VersionId
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import Problem
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.operations import AUDIT_MISMATCH, NOT_AUTHORIZED
from freezeproof_contracts.security.records import (
    Action,
    AuditFloor,
    Classification,
    Durability,
    Fact,
    Outcome,
    Rule,
    Timing,
)
from freezeproof_faults.world.audit import AuditStore
from freezeproof_faults.world.models import Models
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.domain import given as given_domain
from freezeproof_scenarios.effects import given as given_effects
from freezeproof_scenarios.security import calls, given, peers
from freezeproof_scenarios.security.calls import FAR, NEAR, OTHER_HASH, expect_moment

_MATTER, _LETTER = MatterId("matter-1"), VersionId("letter")
_HOUR = 3600


@check("security.policy-bounds-caller")
def the_policy_classifies_the_data(s: Stage) -> None:
    given.policy(
        s,
        Rule(effect=Outcome.DENY, data_class="privileged", region=FAR.region),
        Rule(effect=Outcome.DENY, data_class="privileged", principal="intern"),
        Rule(effect=Outcome.DENY, data_class="medical"),
        classifications=[
            Classification(resource=name, data_class=data_class)
            for name, data_class in ((_MATTER, "privileged"), (_LETTER, "privileged"), (_LETTER, "personal"))
        ],
    )
    s = s.clause("data-class")
    intern = s.as_("intern")

    named: list[tuple[dict[str, Any], list[str]]] = [
        ({"resource": _LETTER}, ["personal", "privileged"]),
        ({"matter_id": _MATTER}, ["privileged"]),
    ]
    for asked, classes in named:
        asking = calls.authorize(s, data_class="public", **asked)
        expect_fields(s, "a milder class does not get round the policy's", intern.call(asking), outcome=Outcome.DENY)
        intern.refused("nor does a read", security.verify_read(**asked), NOT_AUTHORIZED)
        recorded = {"outcome": Outcome.ALLOW, "data_class": "public", "classified_as": classes}
        expect_fields(s, "a decision records both", s.call(asking), **recorded)
    expect_fields(s, "other data is as the caller says", intern.call(calls.authorize(s)), outcome=Outcome.ALLOW)
    stricter = s.call(calls.authorize(s, resource=_LETTER, data_class="medical"))
    expect_fields(s, "the caller's class still counts", stricter, outcome=Outcome.DENY)

    sent: list[tuple[dict[str, Any], list[str] | None]] = [
        ({"matter_id": _MATTER}, ["privileged"]),
        ({"sources": ["lease", _LETTER]}, ["personal", "privileged"]),
        ({"sources": ["lease"]}, None),
    ]
    for data, found in sent:
        egress = s.call(calls.decide_egress(s, data_class="public", **data))
        allowed = [NEAR] if found else [NEAR, FAR]
        expect_fields(s, "data goes only where its class may", egress, allowed=allowed, classified_as=found, **data)


@check("security.policy-bounds-caller")
def the_policy_bounds_lifetimes_and_tools(s: Stage) -> None:
    paying: dict[str, Any] = {"effect": Outcome.ALLOW, "resource": peers.TOOL}
    given.policy(
        s,
        Rule(effect=Outcome.ALLOW, max_lifetime_seconds=3 * _HOUR),
        Rule(effect=Outcome.ALLOW, max_lifetime_seconds=2 * _HOUR),
        Rule(effect=Outcome.ALLOW, resource="unrelated", max_lifetime_seconds=1),
        Rule(**paying, least_effect_class=EffectClass.IDEMPOTENT_WRITE, approval_required=False),
        Rule(**paying, least_effect_class=EffectClass.HIGH_RISK),
        Rule(**paying, least_effect_class=EffectClass.NON_IDEMPOTENT_WRITE, approval_required=True),
        max_approval_seconds=2 * _HOUR,
    )

    for asked, lasts in ((100 * _HOUR, 2 * _HOUR), (_HOUR, _HOUR)):
        deciding: dict[str, Call[Any]] = {
            "an allow": calls.authorize(s),
            "an egress decision": calls.decide_egress(s),
            "a lease": calls.lease(s),
            "a grant": calls.grant(s, s.call(calls.request_approval(s))),
        }
        for what, each in deciding.items():
            start, who = s.now(), s.as_("approver") if what == "a grant" else s
            ends = who.call(each.but(lifetime_seconds=asked)).expires_at
            expect_moment(s.clause("lifetime"), f"{what} has the shorter lifetime", ends, start, plus=lasts)

    bound, free = (s.call(calls.authorize(s, Action.CALL_TOOL, resource=name)) for name in (peers.TOOL, "clock"))
    s, strictest = s.clause("effect-terms"), {"least_effect_class": EffectClass.HIGH_RISK, "approval_required": True}
    for allow in (bound, s.call(calls.verify(bound))):
        expect_fields(s, "an allow has the strictest terms of its rules", allow, **strictest)
    s.expect("another tool's has none", [free.least_effect_class, bool(free.approval_required)], equals=[None, False])


@check("security.classified-not-sent")
def a_provider_gets_nothing_that_the_policy_keeps_from_it(s: Stage) -> None:
    matter, closed = given_domain.matter(s), given_domain.matter(s, "Closed")
    letter = given_domain.document(s, matter)
    peers.model(s)
    given.policy(
        s,
        Rule(effect=Outcome.DENY, action=Action.CALL_MODEL, data_class="privileged"),
        Rule(effect=Outcome.DENY, action=Action.CALL_MODEL, matter_id=closed),
        classifications=[Classification(resource=letter.id, data_class="privileged")],
    )
    lineage: dict[str, dict[str, Any]] = {
        "from the classified document": {"matter_id": matter, "sources": [letter.id]},
        "from the closed matter": {"matter_id": closed},
        "from neither": {"matter_id": matter},
    }

    for prompt, where in lineage.items():
        s.attempt(peers.completion(s, prompt).but(data_class="public", **where))
    s.settle("model-gateway")

    s = s.clause("nothing-sent")
    prompts = [each.prompt for each in s.world(Models).completions()]
    s.expect("the provider receives only what it may", prompts, equals=["from neither"], by="model-gateway")
    asking = calls.decide_egress(s, data_class="public", sources=[letter.id])
    s.expect("since the document may go nowhere", s.call(asking).allowed, equals=[])


@check("security.policy-bounds-audit")
def the_policy_sets_a_floor_for_audits(s: Stage) -> None:
    floor = AuditFloor(facts=["payee", "countersigned by"], immutable=True, before_effect=True)
    given.policy(s, audit_floor=floor)
    store = s.world(AuditStore)
    scant = calls.require_audit(s, durability=Durability.DURABLE, timing=Timing.MAY_FOLLOW)

    s.clause("facts").refused("a requirement that lacks a fact is refused", scant, AUDIT_MISMATCH)
    peers.tool(s, needs_audit=True)
    s.attempt(given_effects.dispatching(peers.action(s)))
    s.clause("facts").expect("and its action has no effect", s.world(Tools).received(), equals=[], by="effects")

    facts = [Fact(name=name, value="房东") for name in ("amount", *floor.facts)]
    requirement = s.call(scant.but(idempotency_key=s.key(), facts=facts, action_hash=OTHER_HASH))
    s.work("security")

    expect_fields(s.clause("facts"), "one that has them is kept", requirement, facts=facts, minimum_facts=floor.facts)
    s.clause("timing").expect("the effect must wait for it", requirement.timing, equals=Timing.BEFORE_EFFECT)
    s.call(calls.commit_audit(requirement))
    kept = [requirement.durability, *(each.sent.durability for each in store.entries(OTHER_HASH))]
    s.clause("durability").expect("it is kept as the policy demands", kept, equals=[Durability.IMMUTABLE] * 2)

    given.policy(s, audit_floor=AuditFloor())
    asked = {"durability": Durability.IMMUTABLE, "timing": Timing.MAY_FOLLOW}
    expect_fields(s, "a floor changes only what it demands", s.call(calls.require_audit(s, **asked)), **asked)


@check("security.shadow-egress")
def a_shadow_policy_records_where_data_would_go(s: Stage) -> None:
    everything, marketing = Rule(effect=Outcome.ALLOW), Rule(effect=Outcome.DENY, purpose="marketing")
    given.policy(s, marketing)
    idle = s.call(calls.propose(s, everything, marketing))
    proposing = calls.propose(
        s,
        Rule(effect=Outcome.ALLOW, max_lifetime_seconds=_HOUR),
        Rule(effect=Outcome.DENY, data_class="privileged", region=FAR.region),
    )
    more = {
        "classifications": [Classification(resource=_MATTER, data_class="privileged")],
        "audit_floor": AuditFloor(facts=["countersigned by"]),
        "max_approval_seconds": _HOUR,
    }
    shadow, start = s.call(proposing.but(**more)), s.now()

    questions: list[dict[str, str]] = [{"matter_id": _MATTER}, {"purpose": "marketing"}, {}]
    stricter, looser, _ = (s.call(calls.decide_egress(s, lifetime_seconds=2 * _HOUR, **each)) for each in questions)
    s.work("security")

    expect_fields(s, "a policy keeps all that was proposed", shadow, **more)
    idly = s.clause("enforces-nothing")
    expect_fields(idly, "its classifications count for nothing", stricter, allowed=[NEAR, FAR], classified_as=None)
    expect_moment(idly, "nor its lifetimes", stricter.expires_at, start, plus=2 * _HOUR)
    idly.expect("nor its audit floor", not isinstance(s.attempt(calls.require_audit(s)), Problem))
    found = {
        name: [
            fields_of(each, "egress_decision_id", "enforced_allowed", "shadow_allowed")
            for each in s.items(security.egress_differences(policy_version_id=policy.id))
        ]
        for name, policy in (("differs", shadow), ("agrees", idle))
    }
    differing = [
        {"egress_decision_id": stricter.id, "enforced_allowed": [NEAR, FAR], "shadow_allowed": [NEAR]},
        {"egress_decision_id": looser.id, "enforced_allowed": [], "shadow_allowed": [NEAR, FAR]},
    ]
    s.clause("differences-recorded").expect(
        "its differences, and no agreement, are recorded", found, equals={"differs": differing, "agrees": []}
    )
