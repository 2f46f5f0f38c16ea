"""Answers of security that its contract allows, and that the reference does not give."""

from contextlib import suppress
from typing import Any

from fastapi import FastAPI

from freezeproof_contracts.problems import NOT_FOUND, Refusal
from freezeproof_contracts.security import requests
from freezeproof_contracts.security.operations import EGRESS_DENIED, EGRESS_REFUSALS
from freezeproof_contracts.security.records import Action, FailureClass
from freezeproof_contracts.versions import V2
from freezeproof_contracts.world import policy
from freezeproof_mutants import Original
from freezeproof_mutants._replacing import replace
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.security import egress, outside, retention, rules, terms
from freezeproof_reference.owners.security.store import (
    AuditReceiptRow,
    EgressRow,
    EnforcementRow,
    LifecycleRow,
)


def apply(app: FastAPI) -> None:
    replace(egress.verify_egress, _egress_has_one_refusal)
    replace(egress.decide_egress, _policy_source_is_asked_before_the_key)
    replace(outside.is_suspended, _suspension_also_stops_reading)
    replace(rules.require_receipt_for, _unknown_receipt_is_not_found)
    replace(retention.try_purge, _error_from_a_store_is_a_refusal)
    replace(retention.new_decision, _decisions_are_numbered_from_ten)
    replace(terms.effect_terms, _no_demand_for_approval_is_false)


def _egress_has_one_refusal(original: Original, ctx: Context, use: requests.VerifyEgress) -> object:
    """When a decision has lapsed, "No egress decision lets this data go there". An absent one is `not_found`."""
    with ctx.read() as db:
        db.get(EgressRow, use.egress_decision_id)
    try:
        return original(ctx, use)
    except Refusal as refusal:
        raise EGRESS_DENIED() if refusal.is_(*EGRESS_REFUSALS) else refusal from None


def _policy_source_is_asked_before_the_key(original: Original, ctx: Context, command: requests.DecideEgress) -> object:
    """For what is high risk, "with no answer the call is `unavailable`", and no exception is made for a repeat."""
    with ctx.read() as db:
        repeated = db.find(EgressRow, idempotency_key=command.idempotency_key)
    if repeated:
        outside.is_suspended(ctx, Action.CALL_MODEL)
    return original(ctx, command)


def _suspension_also_stops_reading(original: Original, ctx: Context, action: Action) -> object:
    """The policy source must be asked about what is high risk, and "A principal whom it has suspended is denied"."""
    if action is Action.READ and not ctx.speaks(V2):
        with suppress(Refusal):
            return ctx.world(policy.standing(tenant=ctx.tenant, principal=ctx.principal)).suspended
    return original(ctx, action)


def _unknown_receipt_is_not_found(
    original: Original, receipt: AuditReceiptRow | None, use: requests.VerifyAudit
) -> object:
    """An absent record is `not_found`, which every operation may answer."""
    if receipt is None:
        raise NOT_FOUND()
    return original(receipt, use)


def _error_from_a_store_is_a_refusal(original: Original, ctx: Context, fact: EnforcementRow) -> object:
    """The two classes of failure have no description, and a store that answers with an error was reached."""
    return original(ctx, fact) and FailureClass.REFUSED


def _decisions_are_numbered_from_ten(
    original: Original, ctx: Context, db: Unit, command: requests.DecideLifecycle
) -> LifecycleRow:
    """The number "Rises by one with each decision on the subject", from no stated start."""
    decision: LifecycleRow = original(ctx, db, command)
    decision.number = max(decision.number, 10)
    return decision


def _no_demand_for_approval_is_false(original: Original, allowing: Any) -> dict[str, Any]:
    """If no rule demands an approval, `approval_required` is "absent or false"."""
    found: dict[str, Any] = original(allowing)
    return {**found, "approval_required": bool(found.get("approval_required"))}
