"""What a record of security says, and what it does not prove."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import EffectClass
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.operations import AUDIT_MISMATCH
from freezeproof_contracts.security.records import (
    AUDIT_RECORD_HASH,
    Action,
    ApprovalState,
    AuditOutcome,
    Durability,
    InvalidationReason,
    LifecycleReason,
    Outcome,
    ReasonCode,
    Rule,
)
from freezeproof_faults.world.audit import AuditStore
from freezeproof_faults.world.models import Models
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.domain import given as given_domain
from freezeproof_scenarios.effects import given as given_effects
from freezeproof_scenarios.security import calls, given, peers
from freezeproof_scenarios.security.calls import OTHER_HASH, expect_moment


@check("security.receipt-proves-record")
def only_a_whole_committed_record_has_a_receipt(s: Stage) -> None:
    given.allow_all(s)
    store = s.world(AuditStore)

    def expect_no_receipt(clause: str, text: str) -> None:
        unmet = s.call(calls.require_audit(s, durability=Durability.IMMUTABLE))
        s.clause(clause).refused(text, calls.commit_audit(unmet), AUDIT_MISMATCH)
        found = s.call(security.audit_requirement(requirement_id=unmet.id)).receipt
        s.clause(clause).expect("and has no receipt", found, equals=None)

    requirement = s.call(calls.require_audit(s))
    receipt = s.call(calls.commit_audit(requirement))
    proof = {"outcome": AuditOutcome.COMMITTED, "digest": AUDIT_RECORD_HASH.of(requirement)}
    for each in (receipt, s.call(calls.verify_audit(receipt))):
        expect_fields(s.clause("outcome-and-digest"), "a receipt has the store's outcome and digest", each, **proof)

    for name, value in {"facts": [], "durability": Durability.DURABLE, "principal": "nobody", "epoch": 0}.items():
        store.alter(**{name: value})
        expect_no_receipt("altered", f"a record with other {name} is refused")
    store.alter()
    store.rejects = True
    expect_no_receipt("rejected", "a record that the store rejects is refused")


@check("security.decisions-say-why")
def each_decision_says_why(s: Stage) -> None:
    given.activated(s, Rule(effect=Outcome.ALLOW, action=Action.ADMIT), Rule(effect=Outcome.DENY, resource="sealed"))
    given.suspend(s, "intern")
    decisions = {
        ReasonCode.RULE_ALLOWS: s.call(calls.authorize(s, Action.ADMIT)),
        ReasonCode.RULE_DENIES: s.call(calls.authorize(s, Action.ADMIT, resource="sealed")),
        ReasonCode.NO_RULE_MATCHES: s.call(calls.authorize(s, Action.RUN)),
        ReasonCode.PRINCIPAL_SUSPENDED: s.as_("intern").call(calls.authorize(s, Action.ADMIT, resource="sealed")),
    }
    for code, decision in decisions.items():
        s.clause("authorization").expect("a decision has the code of its reason", decision.reason_code, equals=code)

    drifts: dict[InvalidationReason, dict[str, str]] = {
        InvalidationReason.ACTION_CHANGED: {"action_hash": OTHER_HASH},
        InvalidationReason.TOOL_VERSION_CHANGED: {"action_hash": OTHER_HASH, "tool_version_id": "bank-2"},
        InvalidationReason.EPOCH_ROSE: {},
    }
    pending = {reason: s.call(calls.request_approval(s)) for reason in drifts}
    epoch, approving = given.allow_all(s), s.clause("approval")
    for reason, drift in drifts.items():
        start = s.now()
        grant = s.as_("approver").call(calls.grant(s, pending[reason]))
        expect_moment(approving, "a grant says when it was given", grant.decided_at, start)
        expect_fields(approving, "and under which policy", grant, **dict(epoch), invalidation_reason=None)
        s.call(calls.request_approval(s, action_id=grant.action_id, **drift))
    given.new_epoch(s)
    for reason, approval in pending.items():
        ended = s.call(security.approval(approval_id=approval.id))
        why = {"state": ApprovalState.INVALIDATED, "invalidation_reason": reason}
        expect_fields(approving, "an approval says why it was invalidated", ended, **why)

    asked: dict[str, Any] = {"reason_code": LifecycleReason.AUTHORITY_ORDER, "exception_refs": ["ruling-12"]}
    start = s.now()
    s.call(calls.purge(s, "letter", exceptions=["backups"], **asked))
    in_force = s.call(security.lifecycle(subject="letter")).decision
    expect_fields(s.clause("lifecycle"), "a lifecycle decision keeps its code and rulings", in_force, **asked)
    expect_moment(s.clause("lifecycle"), "and says since when it is in force", in_force.created_at, start)


@check("security.decision-is-no-proof")
def an_allow_and_a_grant_do_nothing(s: Stage) -> None:
    matter = given_domain.matter(s)
    peers.tool(s, EffectClass.HIGH_RISK)
    peers.model(s)
    action, before = peers.action(s), given_domain.facts(s, matter)
    uses = [(Action.CALL_TOOL, peers.TOOL), (Action.CALL_MODEL, peers.PROVIDER)]
    uses += [(Action.ADMIT, matter), (Action.PUBLISH, matter)]

    ids: list[Any] = [given.allow(s, to, resource).id for to, resource in uses]
    ids.append(given_effects.approve(s, action).id)
    s.work("security")

    done = {
        "tool calls": s.world(Tools).received(),
        "attempts": given_effects.report(s, action).attempts,
        "model calls": s.world(Models).completions(),
    }
    s.clause("nothing-done").expect("nothing is done", done, equals={name: [] for name in done})
    s.clause("nothing-done").expect("nor admitted", given_domain.facts(s, matter), equals=before)
    requirement = s.call(calls.require_audit(s, action_hash=action.action_hash))
    unmet: dict[str, Any] = {"requirement_id": requirement.id, "action_hash": action.action_hash}
    for each in ids:
        verifying = security.verify_audit(receipt_id=each, **unmet)
        s.clause("no-receipt").refused("a decision is no audit receipt", verifying, AUDIT_MISMATCH, NOT_FOUND)
        reads: list[Call[Any]] = [
            domain.receipt(receipt_id=each),
            domain.version(version_id=each),
            gateway.request(request_id=each),
            application.delivery(delivery_id=each),
            *([effects.action(action_id=each)] if each != action.id else []),  # Each owner may count from 1.
        ]
        for read in reads:
            s.clause("no-receipt").refused("nor a record of work", read, NOT_FOUND, by=read.operation.party)
