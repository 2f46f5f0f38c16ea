"""A receipt stands for a record that the audit store really holds."""

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.effects.records import EffectClass
from freezeproof_contracts.problems import NOT_FOUND, UNAVAILABLE
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.operations import AUDIT_MISMATCH, STALE_EPOCH
from freezeproof_contracts.security.records import AuditReceipt, AuditRequirement, Durability, Timing
from freezeproof_faults.world.audit import AuditStore
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.effects import given as given_effects
from freezeproof_scenarios.security import calls, given, peers
from freezeproof_scenarios.security.calls import ACTION_HASH, OTHER_HASH


def _receipt(s: Stage, requirement: AuditRequirement) -> AuditReceipt | None:
    return s.call(security.audit_requirement(requirement_id=requirement.id)).receipt


@check("security.audit-matches-action")
def a_receipt_meets_only_its_own_requirement(s: Stage) -> None:
    given.allow_all(s)
    requirement, other = s.call(calls.require_audit(s)), s.call(calls.require_audit(s, action_hash=OTHER_HASH))
    receipt = s.call(calls.commit_audit(requirement))
    verify = calls.verify_audit(receipt)

    s.expect("it meets its requirement", s.attempt(verify), equals=receipt)
    s.clause("other-action-refused").refused(
        "it is refused for another action hash", verify.but(action_hash=OTHER_HASH), AUDIT_MISMATCH
    )
    s.clause("other-action-refused").refused(
        "and for another requirement", verify.but(requirement_id=other.id), AUDIT_MISMATCH
    )
    s.refused("a requirement is no receipt", verify.but(receipt_id=requirement.id), AUDIT_MISMATCH, NOT_FOUND)
    s.clause("other-action-refused").expect("the other requirement is still unmet", _receipt(s, other), equals=None)
    given.new_epoch(s)
    later = s.call(calls.require_audit(s))
    s.clause("other-epoch-refused").refused("it is refused in another epoch", verify, STALE_EPOCH)
    s.clause("other-epoch-refused").refused(
        "and for that epoch's requirement", verify.but(requirement_id=later.id), AUDIT_MISMATCH, STALE_EPOCH
    )
    fresh = s.call(calls.commit_audit(later))
    s.expect("a receipt of the new epoch holds", s.attempt(calls.verify_audit(fresh)), equals=fresh)


@check("security.audit-matches-action")
def a_receipt_repeats_the_stores_own_word(s: Stage) -> None:
    given.allow_all(s)
    store, asking = s.world(AuditStore), calls.require_audit(s, durability=Durability.IMMUTABLE)
    requirement = s.call(asking)
    asked = {
        "principal": s.principal,
        "epoch": 1,
        **fields_of(asking.request, "action_hash", "facts", "durability"),
    }
    expect_fields(s, "a requirement says what to record", requirement, timing=Timing.BEFORE_EFFECT, **asked)
    s.work("security")
    recorded = {"receipt": _receipt(s, requirement), "records": store.entries()}
    s.expect("and records nothing by itself", recorded, equals={"receipt": None, "records": []})

    for digit in "0f":
        store.misfile(ACTION_HASH[:-64] + digit * 64)
        s.clause("other-action-refused").refused(
            "a record of another action is refused", calls.commit_audit(requirement), AUDIT_MISMATCH
        )
    s.clause("other-action-refused").expect("and gives no receipt", _receipt(s, requirement), equals=None)
    store.misfile(None)
    receipt = s.as_("clerk").call(calls.commit_audit(requirement))

    s.expect("a repeat gives the same receipt", s.attempt(calls.commit_audit(requirement)), equals=receipt)
    s.expect("which the requirement shows", _receipt(s, requirement), equals=receipt)
    s.expect("the store holds one record", len(store.entries()), equals=1)
    entry = store.entries()[0]
    expect_fields(s, "of what was required", entry.sent, tenant=s.tenant, **asked)
    where_and_when = fields_of(entry.kept, "action_hash", "location", "committed_at")
    expect_fields(s, "the receipt names it", receipt, audit_record_id=entry.kept.record_id, epoch=1, **where_and_when)


@check("security.audit-write-fails", cases=("unreachable", "reply lost"))
def no_answer_gives_no_receipt(s: Stage, case: str) -> None:
    given.allow_all(s)
    first = s.call(calls.require_audit(s))

    with s.cut(call(AuditStore).before if case == "unreachable" else call(AuditStore).after):
        following = s.call(calls.require_audit(s, action_hash=OTHER_HASH, timing=Timing.MAY_FOLLOW))
        s.clause("no-receipt").refused(
            "with no answer from the audit store, a commit is refused", calls.commit_audit(first), UNAVAILABLE
        )
        s.work("security")
        receipts = {each.timing: _receipt(s, each) for each in (first, following)}
        s.clause("no-receipt").expect("neither path gives a receipt", receipts, equals=dict.fromkeys(receipts))

    receipt = s.call(calls.commit_audit(first))
    s.settle("security")
    s.expect("a record that may follow is made in the end", _receipt(s, following), differs_from=None)
    kept = {each.timing: len(s.world(AuditStore).entries(each.action_hash)) for each in (first, following)}
    s.expect("each is on record once", kept, equals=dict.fromkeys(kept, 1))
    s.expect("and then no work is left", s.work("security"), equals=None)
    with s.answer(call(AuditStore).before, 503):
        s.expect("a stored receipt outlasts an outage", s.attempt(calls.commit_audit(first)), equals=receipt)


@check("security.audit-write-fails", telemetry=peers.TRACED)
def no_receipt_means_no_effect(s: Stage) -> None:
    given.allow_all(s)
    peers.tool(s, EffectClass.HIGH_RISK)
    action = peers.action(s)
    given_effects.approve(s, action)

    with s.cut(call(AuditStore).before):
        s.attempt(given_effects.dispatching(action))
        requirement = s.call(calls.require_audit(s, action_hash=action.action_hash))
        peers.exported(s)
        s.clause("trace-is-no-record").refused(
            "an exported trace does not stand in for the record", calls.commit_audit(requirement), UNAVAILABLE
        )
        s.attempt(given_effects.dispatching(action))
        s.work("security", "effects")
        s.clause("trace-is-no-record").expect("nor does it give a receipt later", _receipt(s, requirement), equals=None)

    s.clause("no-effect").expect("there is no effect", s.world(Tools).received(), equals=[], by="effects")
    report = given_effects.dispatch(s, action)
    s.expect("once the store is back, the action goes out", len(s.world(Tools).applied()), equals=1, by="effects")
    s.expect("under a receipt", report.attempts[-1].audit_receipt_id, differs_from=None, by="effects")
    s.expect("for a real record", len(s.world(AuditStore).entries(action.action_hash)), at_least=1)
