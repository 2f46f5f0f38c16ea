"""An authorization is bound to its question, its policy version and its epoch."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.operations import Call, Role
from freezeproof_contracts.problems import KEY_CONFLICT, NOT_FOUND, ROLE_REQUIRED, WRONG_STATE, Problem
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.operations import (
    AUTHORIZATION_EXPIRED,
    EGRESS_DENIED,
    NOT_AUTHORIZED,
    SECRET_LEASE_ENDED,
    STALE_EPOCH,
)
from freezeproof_contracts.security.records import (
    Action,
    AuthorizationState,
    Destination,
    Outcome,
    PolicyState,
    Rule,
    SecurityEpoch,
)
from freezeproof_contracts.values import Shape
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.security import calls, given
from freezeproof_scenarios.security.calls import FAR, NEAR, expect_moment

_QUESTION: dict[str, Any] = {
    "action": Action.READ,
    "resource": "contract",
    "purpose": "review",
    "data_class": "privileged",
    "provider": "near",
    "region": "eu",
    "tool_class": "read_only",
}


def _other(name: str) -> dict[str, Any]:
    return {name: Action.RUN if name == "action" else "other"}


@check("security.decision-is-bound")
def an_allow_covers_only_what_was_asked(s: Stage) -> None:
    epoch = given.allow_all(s)
    asked = {**_QUESTION, "resource_version": "3", "matter_id": "matter-1"}
    allow = s.call(calls.authorize(s, **asked))
    verify = calls.verify(allow).but(data_class=allow.data_class)

    expect_fields(s, "it records its question", allow, principal=s.principal, **asked)
    expect_fields(s, "and its answer", allow, outcome=Outcome.ALLOW, state=AuthorizationState.ALLOWED, **dict(epoch))
    s.expect("and a reason", allow.reason, differs_from="")
    s.attempt(verify)  # This warms any cache.
    s.as_("intern").clause("other-use-refused").refused("it is refused for another principal", verify, NOT_AUTHORIZED)
    for name in _QUESTION:
        s.clause("other-use-refused").refused(
            f"it is refused for another {name}", verify.but(**_other(name)), NOT_AUTHORIZED
        )
    s.clause("other-use-refused").refused("a limit cannot be left out", verify.but(region=None), NOT_AUTHORIZED)
    s.refused("a made-up id is refused", verify.but(authorization_id="made-up"), NOT_AUTHORIZED)
    s.expect("it holds for exactly what was asked", s.attempt(verify), equals=allow)


@check("security.decision-is-bound")
def an_allow_expires(s: Stage) -> None:
    given.allow_all(s)
    start = s.now()
    allow = s.call(calls.authorize(s, lifetime_seconds=s.lifetime))
    egress = s.call(calls.decide_egress(s, lifetime_seconds=s.lifetime))
    lasting = s.call(calls.authorize(s))
    for each in (allow, egress):
        expect_moment(
            s.clause("expired-refused"), "it expires when its lifetime ends", each.expires_at, start, plus=s.lifetime
        )
    for warming in (calls.verify(allow), calls.verify_egress(egress)):
        s.attempt(warming)

    s.advance(s.lifetime + 1)

    s.clause("expired-refused").refused("an allow is refused after expiry", calls.verify(allow), AUTHORIZATION_EXPIRED)
    s.clause("expired-refused").refused(
        "so is an egress decision", calls.verify_egress(egress), AUTHORIZATION_EXPIRED, EGRESS_DENIED
    )
    s.expect("one that has not expired still holds", s.attempt(calls.verify(lasting)), equals=lasting)
    given.new_epoch(s)
    for each, end in ((allow, AuthorizationState.EXPIRED), (lasting, AuthorizationState.SUPERSEDED)):
        s.expect("each keeps its first end", s.call(security.authorization(authorization_id=each.id)).state, equals=end)


@check("security.decision-is-bound")
def the_rules_decide(s: Stage) -> None:
    unruled = s.call(calls.authorize(s))
    expect_fields(s, "with no policy, it is a deny", unruled, outcome=Outcome.DENY, epoch=0, policy_version_id=None)
    s.clause("other-use-refused").refused("a deny is no allow", calls.verify(unruled), NOT_AUTHORIZED)

    for effect, otherwise in ((Outcome.ALLOW, Outcome.DENY), (Outcome.DENY, Outcome.ALLOW)):
        rule = Rule(effect=effect, principal=s.principal, **_QUESTION)
        given.activated(s, *([rule] if effect is Outcome.ALLOW else [Rule(effect=Outcome.ALLOW), rule]))
        s.expect("a matching rule decides", s.call(calls.authorize(s, **_QUESTION)).outcome, equals=effect)
        misses = {name: s.call(calls.authorize(s, **_QUESTION | _other(name))).outcome for name in _QUESTION}
        misses["principal"] = s.as_("intern").call(calls.authorize(s, **_QUESTION)).outcome
        s.expect("a rule matches only if all its fields do", misses, equals=dict.fromkeys(misses, otherwise))


@check("security.decision-is-bound")
def an_egress_decision_covers_only_its_destinations(s: Stage) -> None:
    epoch = given.policy(s, Rule(effect=Outcome.DENY, principal=s.principal, region="us", data_class="privileged"))
    asked = {"data_class": "privileged", "purpose": "review", "scope": "matter-1"}
    decision = s.call(calls.decide_egress(s, **asked))
    verify = calls.verify_egress(decision)

    expect_fields(s, "it records its question", decision, principal=s.principal, **asked)
    expect_fields(s, "and its answer", decision, allowed=[NEAR], **dict(epoch))
    s.expect("other data may go to both", s.call(calls.decide_egress(s)).allowed, equals=[NEAR, FAR])
    s.clause("other-use-refused").refused(
        "it is refused for a denied destination", calls.verify_egress(decision, FAR), EGRESS_DENIED
    )
    s.as_("intern").clause("other-use-refused").refused("it is refused for another principal", verify, EGRESS_DENIED)
    for name in ("provider", "region", "processing_class", "data_class", "purpose"):
        s.clause("other-use-refused").refused(
            f"it is refused for another {name}", verify.but(**_other(name)), EGRESS_DENIED
        )
    s.refused("a made-up id is refused", verify.but(egress_decision_id="made-up"), EGRESS_DENIED, NOT_FOUND)
    s.expect("it holds for exactly what was allowed", s.attempt(verify), equals=decision)


@check("security.decision-is-bound")
def only_those_with_the_role_decide(s: Stage) -> None:
    given.allow_all(s)
    shadow, allow = s.call(calls.propose(s, Rule(effect=Outcome.ALLOW))), s.call(calls.authorize(s))
    approval, lease = s.call(calls.request_approval(s)), s.call(calls.lease(s))
    guarded: list[Call[Any]] = [
        calls.grant(s, approval),
        security.revoke_approval(approval_id=approval.id),
        security.revoke_authorization(authorization_id=allow.id),
        security.revoke_lease(lease_id=lease.id),
        calls.decide_lifecycle(s, "letter"),
        security.retry_purge(subject="letter"),
        security.retire_policy(policy_version_id=s.call(calls.propose(s)).id),
        security.activate_policy(policy_version_id=shadow.id),
        calls.propose(s),
    ]

    for call in guarded:
        without = s.as_(roles=set(Role) - {call.operation.role})
        without.refused(f"no other role will do for {call.operation.name}", call, ROLE_REQUIRED)
        s.call(call)


@check("security.revocation-keeps-history")
def past_decisions_read_as_before(s: Stage) -> None:
    s.expect("the epoch begins at zero", s.call(security.epoch()), equals=SecurityEpoch(epoch=0))
    first = given.allow_all(s)
    assert first.policy_version_id
    old_policy = s.call(security.policy(policy_version_id=first.policy_version_id))
    allow, egress, lease = s.call(calls.authorize(s)), s.call(calls.decide_egress(s)), s.call(calls.lease(s))
    approval, hold = given.granted_approval(s, "payment"), s.call(calls.decide_lifecycle(s, "letter"))

    second = given.deny(s, Action.READ, "contract")

    epochs = {"first": first.epoch, "second": second.epoch}
    s.clause("epoch-rises").expect("the epoch rises by one each time", epochs, equals={"first": 1, "second": 2})
    s.clause("epoch-rises").expect("and reads so", s.call(security.epoch()), equals=second)
    past = s.call(security.authorization(authorization_id=allow.id))
    kept = calls.but_for_its_state(allow)
    expect_fields(
        s.clause("past-unchanged"), "the past decision reads as before, under its own policy version", past, **kept
    )
    others: dict[str, tuple[Shape, Shape]] = {
        "an egress decision": (s.call(security.egress_decision(egress_decision_id=egress.id)), egress),
        "an approval": (s.call(security.approval(approval_id=approval.id)), approval),
        "a lease": (s.call(security.secret_lease(lease_id=lease.id)), lease),
        "a lifecycle decision": (s.call(security.lifecycle(subject="letter")).decision, hold),
    }
    for what, (found, earlier) in others.items():
        expect_fields(s.clause("past-unchanged"), f"{what} reads as before", found, **calls.but_for_its_state(earlier))
    policies = s.items(security.policies())
    s.clause("past-unchanged").expect("the old rules are kept", policies[0].rules, equals=old_policy.rules)
    numbered = {old_policy.number: PolicyState.SUPERSEDED, old_policy.number + 1: PolicyState.ACTIVE}
    s.expect("as a superseded version", {each.number: each.state for each in policies}, equals=numbered)
    s.expect("the past allow may no longer be relied on", past.state, equals=AuthorizationState.SUPERSEDED)
    now = s.call(calls.authorize(s))
    expect_fields(s, "the same question is now denied", now, outcome=Outcome.DENY, **dict(second))
    s.expect("both are listed", s.items(security.authorizations(action=Action.READ, limit=1)), equals=[past, now])
    given.allow_all(s)
    later = s.call(security.authorization(authorization_id=now.id))
    s.clause("past-unchanged").expect("a past deny reads as before when access is back", later, equals=now)


@check("security.cached-allow")
def an_allow_does_not_outlive_its_epoch(s: Stage) -> None:
    given.allow_all(s)
    asking = calls.authorize(s)
    allow, egress, lease = s.call(asking), s.call(calls.decide_egress(s)), s.call(calls.lease(s))
    approval = given.granted_approval(s, "payment")
    for warming in (
        calls.verify(allow),
        calls.verify_egress(egress),
        calls.verify_approval(approval),
        calls.use(lease),
    ):
        s.call(warming)

    given.new_epoch(s)

    s.clause("old-epoch-refused").refused("an allow from an earlier epoch is refused", calls.verify(allow), STALE_EPOCH)
    s.clause("old-epoch-refused").refused(
        "and an egress decision", calls.verify_egress(egress), STALE_EPOCH, EGRESS_DENIED
    )
    s.clause("old-epoch-refused").refused("so is an approval", calls.verify_approval(approval), STALE_EPOCH)
    s.clause("old-epoch-refused").refused("so is a lease", calls.use(lease), SECRET_LEASE_ENDED)
    s.clause("old-epoch-refused").refused("its key does not revive it", calls.verify(s.call(asking)), STALE_EPOCH)
    fresh = s.call(calls.authorize(s))
    s.expect("a new allow holds", s.attempt(calls.verify(fresh)), equals=fresh)


@check("security.cached-allow")
def an_allow_does_not_pass_to_another_version(s: Stage) -> None:
    given.allow_all(s)
    allow, unversioned = s.call(calls.authorize(s, resource_version="1")), s.call(calls.authorize(s))
    s.call(calls.verify(allow))

    s.clause("other-version-refused").refused(
        "it is refused for a later version", calls.verify(allow).but(resource_version="2"), NOT_AUTHORIZED
    )
    s.clause("other-version-refused").refused(
        "and for no version", calls.verify(allow).but(resource_version=None), NOT_AUTHORIZED
    )
    s.clause("other-version-refused").refused(
        "one for no version covers none", calls.verify(unversioned).but(resource_version="2"), NOT_AUTHORIZED
    )
    fresh = s.call(calls.authorize(s, resource_version="2"))
    s.expect("a new allow holds", s.attempt(calls.verify(fresh).but(resource_version="2")), equals=fresh)


@check("security.shadow-policy")
def a_shadow_policy_only_records(s: Stage) -> None:
    epoch = given.deny(s, resource="sealed")
    earlier = s.call(calls.authorize(s, resource="agreed"))
    rules = [Rule(effect=Outcome.ALLOW), Rule(effect=Outcome.DENY, resource="contract")]
    shadow = s.call(calls.propose(s, *rules))
    idle = s.call(calls.propose(s, Rule(effect=Outcome.ALLOW), Rule(effect=Outcome.DENY, resource="sealed")))

    stricter, looser, _ = (s.call(calls.authorize(s, resource=name)) for name in ("contract", "sealed", "agreed"))

    expect_fields(s, "a new policy is in shadow", shadow, state=PolicyState.SHADOW, rules=rules)
    expect_fields(s.clause("enforces-nothing"), "it denies nothing", stricter, outcome=Outcome.ALLOW, **dict(epoch))
    expect_fields(s.clause("enforces-nothing"), "it allows nothing", looser, outcome=Outcome.DENY, **dict(epoch))
    s.clause("enforces-nothing").expect("it leaves the epoch alone", s.call(security.epoch()), equals=epoch)
    s.clause("enforces-nothing").expect("and earlier allows", s.attempt(calls.verify(earlier)), equals=earlier)
    s.work("security")
    differences = s.items(security.shadow_differences(policy_version_id=shadow.id))
    recorded = [fields_of(each, "authorization_id", "enforced_outcome", "shadow_outcome") for each in differences]
    differing = [
        {"authorization_id": stricter.id, "enforced_outcome": Outcome.ALLOW, "shadow_outcome": Outcome.DENY},
        {"authorization_id": looser.id, "enforced_outcome": Outcome.DENY, "shadow_outcome": Outcome.ALLOW},
    ]
    s.clause("differences-recorded").expect(
        "its differences, and no agreement, are recorded", recorded, equals=differing
    )
    s.clause("differences-recorded").expect(
        "under its own id", s.items(security.shadow_differences(policy_version_id=idle.id)), equals=[]
    )
    places = [Destination(provider="contract"), Destination(provider="sealed")]
    s.clause("enforces-nothing").expect(
        "it does not decide egress", s.call(calls.decide_egress(s, candidates=places)).allowed, equals=places[:1]
    )
    s.clause("enforces-nothing").expect(
        "nor denies a lease", not isinstance(s.attempt(calls.lease(s, credential="contract")), Problem)
    )
    s.clause("enforces-nothing").refused("nor allows one", calls.lease(s, credential="sealed"), NOT_AUTHORIZED)

    s.call(security.retire_policy(policy_version_id=idle.id))
    s.call(security.activate_policy(policy_version_id=shadow.id))
    s.expect("once active, it is enforced", s.call(calls.authorize(s)).outcome, equals=Outcome.DENY)
    s.expect(
        "a retired one records nothing", s.items(security.shadow_differences(policy_version_id=idle.id)), equals=[]
    )
    s.refused("and cannot be activated", security.activate_policy(policy_version_id=idle.id), WRONG_STATE)


@check("security.decision-reply-lost")
def a_key_belongs_to_one_principal_and_one_input(s: Stage) -> None:
    given.allow_all(s)
    changes: list[tuple[Call[Any], dict[str, Any]]] = [
        (calls.propose(s), {"rules": [Rule(effect=Outcome.ALLOW)]}),
        (calls.authorize(s), {"resource": "other"}),
        (calls.request_approval(s), {"target": "other"}),
        (calls.decide_egress(s), {"candidates": [FAR]}),
        (calls.lease(s), {"credential": "other"}),
        (calls.require_audit(s), {"action_hash": calls.OTHER_HASH}),
        (calls.decide_lifecycle(s, "letter"), {"subject": "other"}),
    ]

    for unkeyed, change in changes:
        call, name = unkeyed.but(idempotency_key="one key for all"), unkeyed.operation.name
        first = s.call(call)
        s.refused(f"{name} with other input is a conflict", call.but(**change), KEY_CONFLICT)
        s.expect(f"{name} gives another principal a result of their own", s.as_("intern").call(call).id != first.id)
        s.clause("same-meaning").expect(
            f"{name} with the same input gives the first result", s.attempt(call), equals=first
        )
