"""What security has stored, across an upgrade."""

from typing import Any

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.effects.records import EffectClass
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import KEY_CONFLICT
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.operations import (
    APPROVAL_MISMATCH,
    AUTHORIZATION_REVOKED,
    NOT_APPROVED,
    STALE_EPOCH,
)
from freezeproof_contracts.security.records import Action, EnforcementState, Outcome, Timing
from freezeproof_faults.world.audit import AuditStore
from freezeproof_faults.world.policy import PolicySource
from freezeproof_faults.world.stores import STORES, Stores
from freezeproof_faults.world.tools import Tools
from freezeproof_faults.world.vault import Vault
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.effects import given as given_effects
from freezeproof_scenarios.security import calls, given, peers
from freezeproof_scenarios.security.marks import places_with


def _everything(s: Stage, requirements: list[Any], subjects: list[str]) -> dict[str, Any]:
    return {
        "epoch": s.call(security.epoch()),
        "policies": s.items(security.policies()),
        "authorizations": s.items(security.authorizations()),
        "approvals": s.items(security.approvals()),
        "leases": s.items(security.secret_leases()),
        "audit": [s.call(security.audit_requirement(requirement_id=each.id)) for each in requirements],
        "withheld": s.items(security.withheld()),
        **{subject: s.call(security.lifecycle(subject=subject)) for subject in subjects},
    }


def _given(found: dict[str, Any], subjects: list[str]) -> dict[str, set[str]]:
    """All that counts as decided, granted, recorded or held."""
    return {
        "decisions": {f"{each.id} {each.outcome}" for each in found["authorizations"]},
        "approvals": {f"{each.id} {each.outcome} {each.approver}" for each in found["approvals"]},
        "leases": {each.id for each in found["leases"]},
        "receipts": {each.receipt.id for each in found["audit"] if each.receipt},
        "holds": {f"{subject} {hold}" for subject in subjects for hold in found[subject].decision.legal_holds},
    }


@check("security.upgrade")
def decisions_survive_an_upgrade(s: Stage) -> None:
    given.allow_all(s)
    superseded = s.call(calls.authorize(s))
    given.deny(s, resource="sealed")
    asking = calls.authorize(s)
    allow, revoked, egress = s.call(asking), s.call(calls.authorize(s)), s.call(calls.decide_egress(s))
    s.call(calls.authorize(s, resource="sealed"))
    s.call(security.revoke_authorization(authorization_id=revoked.id))
    granted, pending = given.granted_approval(s, "payment"), s.call(calls.request_approval(s))
    lease = s.call(calls.lease(s))
    requirements = [s.call(calls.require_audit(s, timing=Timing.BEFORE_EFFECT)) for _ in range(2)]
    receipt = s.call(calls.commit_audit(requirements[0]))
    subjects = {
        "held": calls.decide_lifecycle(s, "held", place_holds=["case-7"]),
        "withheld": calls.decide_lifecycle(s, "withheld", may_be_recalled=False),
        "to purge": calls.decide_lifecycle(s, "to purge", must_be_purged=True, retention_ends_at=calls.later(s)),
        "held from purge": calls.purge(s, "held from purge", place_holds=["case-7"]),
    }
    for deciding in subjects.values():
        s.call(deciding)
    before = _everything(s, requirements, list(subjects))

    s.upgrade()

    after = _everything(s, requirements, list(subjects))
    s.clause("reads-as-before").expect("all reads as before", after, equals=before)
    had, has = _given(before, list(subjects)), _given(after, list(subjects))
    s.clause("nothing-invented").expect(
        "nothing is invented", {kind: has[kind] - had[kind] for kind in had}, equals={kind: set() for kind in had}
    )
    for subject in subjects:
        three = fields_of(before[subject].decision, "legal_holds", "may_be_recalled", "must_be_purged")
        expect_fields(
            s.clause("facts-stay-separate"), "hold, no-recall and purge stay separate", after[subject].decision, **three
        )
    s.clause("reads-as-before").expect("an old key replays", s.attempt(asking), equals=allow)
    s.refused("and still conflicts with other input", asking.but(resource="other"), KEY_CONFLICT)
    standing: list[tuple[Call[Any], object]] = [
        (calls.verify(allow), allow),
        (calls.verify_egress(egress), egress),
        (calls.verify_approval(granted), granted),
        (calls.verify_audit(receipt), receipt),
    ]
    for verifying, record in standing:
        s.clause("reads-as-before").expect("what held still holds", s.attempt(verifying), equals=record)
    s.clause("reads-as-before").refused("what was revoked stays so", calls.verify(revoked), AUTHORIZATION_REVOKED)
    s.clause("reads-as-before").refused("what was superseded stays so", calls.verify(superseded), STALE_EPOCH)
    s.clause("nothing-invented").refused("what was undecided stays so", calls.verify_approval(pending), NOT_APPROVED)
    s.expect("new decisions are made", s.call(calls.authorize(s)).outcome, equals=Outcome.ALLOW)
    s.call(calls.lease(s))
    s.require("the search finds a stored name", places_with(lease.credential, s.visible_stores()))
    secret = s.world(Vault).secret(lease.credential)
    s.clause("no-secret-stored").expect("no secret enters a table", places_with(secret, s.visible_stores()), equals=[])

    s.settle("security")
    kept = {subject for subject in subjects if s.world(Stores).holding(subject) == list(STORES)}
    s.clause("facts-stay-separate").expect(
        "only the purge that was due is carried out", kept, equals=set(subjects) - {"to purge"}
    )
    facts = s.call(security.lifecycle(subject="to purge")).enforcement
    s.clause("facts-stay-separate").expect(
        "and it is finished", {each.state for each in facts}, equals={EnforcementState.ENFORCED}
    )
    expect_fields(s, "the epoch carries on", given.new_epoch(s), epoch=3)


@check("security.approval-outlives-upgrade")
def an_approval_still_covers_its_action_after_an_upgrade(s: Stage) -> None:
    given.allow_all(s)
    peers.tool(s, EffectClass.HIGH_RISK)
    action = peers.action(s)
    grant = given_effects.approve(s, action)

    s.upgrade()

    s, verifying = s.clause("still-covers"), calls.verify_approval(grant)
    s.expect("it holds for the hash that was approved", s.attempt(verifying), equals=grant)
    other = peers.action(s, 200).action_hash
    if s.claims("effects"):  # A borrowed one is not upgraded, and goes on with the algorithm that it had.
        algorithms = {each.partition(":")[0] for each in (action.action_hash, other)}
        s.require("the new build hashes actions by another algorithm", len(algorithms) == 2)
    else:
        s.note("Effects is borrowed, so only security's build changed, and not the algorithm of action hashes.")
    s.refused("and for no other action's", verifying.but(action_hash=other), APPROVAL_MISMATCH)
    s.attempt(given_effects.dispatching(action))
    s.expect("its action goes out with no new approval", len(s.world(Tools).applied(action.id)), equals=1, by="effects")


@check("security.history-moves")
def history_needs_nothing_but_the_stores(s: Stage) -> None:
    epoch = given.allow_all(s)
    assert epoch.policy_version_id
    requirement = s.call(calls.require_audit(s))
    s.call(calls.commit_audit(requirement))
    given.seal(s, "letter")
    reads: list[Call[Any]] = [
        security.policy(policy_version_id=epoch.policy_version_id),
        security.authorization(authorization_id=s.call(calls.authorize(s, Action.ADMIT)).id),
        security.egress_decision(egress_decision_id=s.call(calls.decide_egress(s)).id),
        security.approval(approval_id=given.granted_approval(s, "payment").id),
        security.secret_lease(lease_id=s.call(calls.lease(s)).id),
        security.audit_requirement(requirement_id=requirement.id),
        security.lifecycle(subject="letter"),
    ]
    given.new_epoch(s)
    before = {each.operation.name: s.call(each) for each in reads}

    s.restore()

    with s.cut((call(PolicySource) | call(AuditStore)).before):
        s.attempt(calls.authorize(s, Action.ADMIT))  # So that the cut is seen.
        after = {each.operation.name: s.attempt(each) for each in reads}
    s.clause("refs-resolve").expect("each record is found by its id, and reads as before", after, equals=before)
