"""A rule may name a matter, and reading is decided as anything else is."""

from typing import Any

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import UNAVAILABLE, Cause
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.operations import EGRESS_DENIED, NOT_AUTHORIZED
from freezeproof_contracts.security.records import (
    Action,
    Outcome,
    Rule,
)
from freezeproof_faults.world.policy import PolicySource
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.security import calls, given, reading
from freezeproof_scenarios.security.calls import FAR, NEAR

_CLOSED, _OPEN = MatterId("closed-matter"), MatterId("open-matter")


@check("security.reads-are-decided")
def reading_is_decided_each_time(s: Stage) -> None:
    letter = security.verify_read(matter_id=_CLOSED, resource="letter")
    s.clause("denied").refused("with no policy, nobody may read", letter, NOT_AUTHORIZED)

    reading.expect_authorized(s, [letter, security.verify_read(matter_id=_CLOSED)], matter_id=_CLOSED)

    s.expect("nothing is stored", s.items(security.authorizations()), equals=[])
    epoch = given.deny(s, Action.READ, "letter")
    s.clause("denied").refused("a rule may close one resource", letter, NOT_AUTHORIZED)
    s.clause("denied").expect("and leave the rest open", s.attempt(letter.but(resource="lease")), equals=epoch)
    given.deny(s, Action.READ, _CLOSED)
    s.clause("by-matter").refused("a rule whose resource is the matter closes what is in it", letter, NOT_AUTHORIZED)
    given.allow_all(s)
    given.suspend(s)
    s.clause("suspended").expect(
        "a suspended principal gets no allow to read", s.call(calls.authorize(s)).outcome, equals=Outcome.DENY
    )
    with s.cut(call(PolicySource).before):
        s.clause("fails-closed").refused("no allow to read is given during an outage", calls.authorize(s), UNAVAILABLE)


@check("security.rule-names-matter")
def a_rule_decides_in_its_matter_alone(s: Stage) -> None:
    questions: dict[str, dict[str, Any]] = {
        "in the matter": {"matter_id": _CLOSED},
        "on the matter": {"resource": _CLOSED},
        "in another": {"matter_id": _OPEN},
        "in none": {},
    }
    for effect, otherwise in ((Outcome.DENY, Outcome.ALLOW), (Outcome.ALLOW, Outcome.DENY)):
        (given.policy if effect is Outcome.DENY else given.activated)(s, Rule(effect=effect, matter_id=_CLOSED))
        s.clause("decides").expect(
            "a rule on a matter decides there, and nowhere else",
            {name: s.call(calls.authorize(s, **asked)).outcome for name, asked in questions.items()},
            equals={name: effect if _CLOSED in asked.values() else otherwise for name, asked in questions.items()},
        )

    given.policy(s, Rule(effect=Outcome.DENY, matter_id=_CLOSED, region=FAR.region))
    closed, egress = (s.call(calls.decide_egress(s, matter_id=each)) for each in (_CLOSED, _OPEN))
    text = "a rule on a matter decides where its data may go"
    expect_fields(s.clause("decides"), text, closed, matter_id=_CLOSED, allowed=[NEAR])
    expect_fields(s.clause("decides"), text, egress, matter_id=_OPEN, allowed=[NEAR, FAR])

    allow, whole = s.call(calls.authorize(s, matter_id=_OPEN)), s.call(calls.authorize(s, resource=_OPEN))
    uses: list[tuple[Call[Any], Cause]] = [
        (calls.verify(allow), NOT_AUTHORIZED),
        (calls.verify(whole), NOT_AUTHORIZED),
        (calls.verify_egress(egress), EGRESS_DENIED),
    ]
    for use, cause in uses:
        s.call(use.but(matter_id=_OPEN))
        s.clause("bound").refused("a decision is refused for another matter", use.but(matter_id=_CLOSED), cause)
    unplaced = calls.verify(s.call(calls.authorize(s)))
    s.clause("bound").refused("one that names no matter serves none", unplaced.but(matter_id=_CLOSED), NOT_AUTHORIZED)
