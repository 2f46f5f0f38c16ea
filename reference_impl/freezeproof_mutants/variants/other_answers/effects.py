"""Answers of effects that its contract allows, and that the reference does not give."""

from fastapi import FastAPI

from freezeproof_contracts.effects.operations import ActionProposal
from freezeproof_contracts.effects.records import Effect, Method
from freezeproof_contracts.ids import ApprovalId
from freezeproof_contracts.problems import INVALID_REQUEST, Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import ApprovalState
from freezeproof_mutants import Original
from freezeproof_mutants._replacing import replace
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.effects import gates, jobs, rules, sending
from freezeproof_reference.owners.effects.store import ActionRow, AttemptRow, ToolRow, latest_attempt


def apply(app: FastAPI) -> None:
    replace(gates.approval, _goes_on_awaiting)
    replace(rules.operation_of, _unknown_operation_is_invalid)
    replace(sending.step_back, _unsent_is_not_executed)
    replace(jobs.conclude, _no_inquiry_no_receipt)


def _goes_on_awaiting(original: Original, ctx: Context, action: ActionRow, offered: ApprovalId | None) -> object:
    """Offered a wrong approval, an action still awaits its own. Denied, it awaits a new one.

    `dispatch`: "A shut gate is no refusal: the action comes back `blocked` or `awaiting_approval`".
    """
    try:
        return original(ctx, action, offered)
    except Refusal as refusal:
        if not (refusal.is_(*security.APPROVAL_REFUSALS) and (own := action.approval_id)):
            raise
        state = ctx.call(security.approval(approval_id=own)).state
        if state is ApprovalState.PENDING:
            raise gates.ApprovalAwaited(own) from refusal
        if state is ApprovalState.DENIED:
            raise gates.ApprovalAwaited(gates.request_approval(ctx, action, after=own)) from refusal
        raise


def _unknown_operation_is_invalid(original: Original, tool: ToolRow, proposal: ActionProposal) -> object:
    """`operation` is "An operation of that version", so a request that names another "does not fit the contract"."""
    if proposal.operation not in {each.name for each in tool.operations}:
        raise INVALID_REQUEST("operation: the tool's current version has no such operation")
    return original(tool, proposal)


def _unsent_is_not_executed(
    original: Original, action: ActionRow, attempt: AttemptRow, shut: gates.Shut | None
) -> None:
    """In the lifecycle of an effect, `fail_to_send` leads to `not_executed` as well as to `unconfirmed`."""
    original(action, attempt, shut)
    action.effect = Effect.NOT_EXECUTED


def _no_inquiry_no_receipt(
    original: Original, ctx: Context, db: Unit, action: ActionRow, inquiry: jobs.Inquiry
) -> None:
    """An outcome that "goes straight to a person" has had no inquiry, and a receipt is "What one inquiry found"."""
    if inquiry.method is Method.MANUAL and latest_attempt(db, action).error_class:
        jobs.hand_to_a_person(db, action)
    else:
        original(ctx, db, action, inquiry)
