"""Mistakes in what a record says, and in what it is taken to prove."""

from dataclasses import replace
from typing import Any

from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.security import requests
from freezeproof_contracts.security.records import (
    AUDIT_RECORD_HASH,
    AuditOutcome,
    AuditReceipt,
    InvalidationReason,
    Outcome,
    ReasonCode,
)
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.security import (
    approvals,
    audit,
    outside,
    retention,
    rules,
    terms,
)
from freezeproof_reference.owners.security.store import ApprovalRow, RequirementRow


@mutant(
    "security.receipt-proves-record/outcome-and-digest",
    replaces=audit.proof_of,
    violates="a receipt has the store's outcome and digest",
)
def digest_is_checked_and_dropped(original: Original, *args: Any) -> Any:
    """The digest is compared, and not kept, so nobody can hold the store to it later."""
    return {**original(*args), "digest": None}


@mutant(
    "security.receipt-proves-record/rejected",
    replaces=audit.proof_of,
    violates="a record that the store rejects is refused",
)
def status_200_means_committed(original: Original, requirement: RequirementRow, kept: Any) -> Any:
    """The outcome in the store's answer is not read."""
    return original(requirement, kept.model_copy(update={"outcome": AuditOutcome.COMMITTED}))


@mutant(
    "security.receipt-proves-record/altered", replaces=audit.proof_of, violates="a record with other facts is refused"
)
def digest_is_of_what_was_sent(original: Original, requirement: RequirementRow, kept: Any) -> Any:
    """Security works the digest out itself, and does not compare it with the store's."""
    return original(requirement, kept.model_copy(update={"digest": AUDIT_RECORD_HASH.of(vars(requirement))}))


@mutant(
    "security.decisions-say-why/authorization",
    replaces=terms.judge_as,
    violates="a decision has the code of its reason",
)
def every_deny_has_one_code(original: Original, *args: Any, **options: Any) -> Any:
    """The code is derived from the outcome."""
    ruling = original(*args, **options)
    return ruling if ruling.outcome is Outcome.ALLOW else replace(ruling, code=ReasonCode.RULE_DENIES)


@mutant(
    "security.decisions-say-why/approval",
    replaces=rules.drift_reason,
    violates="an approval says why it was invalidated",
)
def all_drift_is_a_changed_action(original: Original, *args: Any) -> Any:
    """A new tool version is reported as a change of the action."""
    return InvalidationReason.ACTION_CHANGED


@mutant(
    "security.decisions-say-why/lifecycle",
    replaces=retention.new_decision,
    violates="a lifecycle decision keeps its code and rulings",
)
def rulings_are_not_stored(original: Original, *args: Any) -> Any:
    """The stores that are spared are kept, and not the rulings that spare them."""
    decision = original(*args)
    decision.exception_refs = None
    return decision


@mutant("security.decision-is-no-proof/nothing-done", replaces=approvals.decide_approval, violates="nothing is done")
def a_grant_dispatches_its_action(original: Original, ctx: Context, command: requests.DecideApproval) -> Any:
    """To save the requester a step, approving an action also sends it."""
    grant = original(ctx, command)
    ctx.acting_for(grant.requested_by).call(effects.dispatch(action_id=grant.action_id))
    return grant


@mutant(
    "security.decision-is-no-proof/no-receipt", replaces=audit.verify_audit, violates="a decision is no audit receipt"
)
def a_grant_counts_as_the_audit_record(original: Original, ctx: Context, use: requests.VerifyAudit) -> Any:
    """A stored grant already says who let what happen, so it is taken for the record."""
    with ctx.read() as db:
        grant = db.find(ApprovalRow, id=use.receipt_id, action_hash=use.action_hash)
    if grant is None:
        return original(ctx, use)
    where = {"audit_record_id": grant.id, "location": "approvals", "committed_at": grant.updated_at}
    return AuditReceipt.model_validate({**vars(grant), **where, "requirement_id": use.requirement_id, "outcome": None})


@mutant(
    "security.history-moves/refs-resolve",
    replaces=retention.lifecycle,
    violates="each record is found by its id, and reads as before",
)
def history_needs_the_policy_source(original: Original, ctx: Context, query: requests.SubjectRef) -> Any:
    """Where a subject stands is shown only after asking the policy source, so its history goes when that does."""
    outside.stands_suspended(ctx)
    return original(ctx, query)
