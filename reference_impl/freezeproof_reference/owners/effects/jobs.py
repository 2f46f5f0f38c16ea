"""Reconciliation: finding out what became of a call. It asks, and never sends the call again."""

from dataclasses import dataclass

from freezeproof_contracts.effects.operations import RECONCILER
from freezeproof_contracts.effects.records import (
    ActionState,
    Confirmation,
    Effect,
    ErrorClass,
    Finding,
    Method,
    Outcome,
    Phase,
)
from freezeproof_contracts.ids import AuthorizationId
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security.records import Action
from freezeproof_contracts.world.tools import ToolAnswer
from freezeproof_reference.kit import Claim, Context, Unit
from freezeproof_reference.owners.effects import gates, remote, rules, transitions
from freezeproof_reference.owners.effects.store import ActionRow, AttemptRow, ReconciliationRow, latest_attempt


@dataclass(frozen=True)
class Inquiry:
    method: Method
    evidence: str
    authorization_id: AuthorizationId | None = None
    answer: ToolAnswer | None = None
    request_id: str | None = None


def reconcile(ctx: Context, claim: Claim) -> None:
    with ctx.read() as db:
        action = db.get(ActionRow, claim.id)
        attempt = latest_attempt(db, action)
    inquiry = inquire(ctx.acting_for(RECONCILER), action, attempt)
    with ctx.write(claim.id) as db:
        action = db.claimed(ActionRow, claim)
        if action.state is ActionState.ATTEMPTING:  # Otherwise the sender has reported in the meantime.
            conclude(ctx, db, action, inquiry)


def inquire(ctx: Context, action: ActionRow, attempt: AttemptRow) -> Inquiry:
    method = rules.method_for(action)
    if method is Method.MANUAL:
        return Inquiry(method, "the tool leaves an unknown outcome to a person")
    try:
        authorization_id = gates.authorize(ctx, action, Action.RECONCILE)
        secret = gates.secret_of(ctx, gates.lease(ctx, action, Action.RECONCILE))
    except Refusal as refusal:
        return Inquiry(method, f"the remote could not be asked: {refusal.problem.code}")
    seen = remote.ask(ctx, action, attempt, secret)
    evidence = f"the remote said {seen.answer.status}" if seen.answer else f"no answer: {seen.error_class}"
    return Inquiry(method, evidence, authorization_id, seen.answer, seen.request_id)


def conclude(ctx: Context, db: Unit, action: ActionRow, inquiry: Inquiry) -> None:
    attempt, answer = latest_attempt(db, action), inquiry.answer
    if attempt.phase is Phase.DISPATCHING:
        attempt.phase, attempt.error_class = Phase.CUT_OFF, ErrorClass.SENDER_LOST
    made = db.count(ReconciliationRow, action_id=action.id, attempt_id=attempt.id) + 1
    last_inquiry = inquiry.method is Method.MANUAL or made >= ctx.limits.max_attempts
    finding = rules.finding_of(answer.status if answer else None, last_inquiry=last_inquiry)
    db.add(
        ReconciliationRow(
            action_id=action.id,
            attempt_id=attempt.id,
            method=inquiry.method,
            evidence=inquiry.evidence,
            outcome=finding,
            authorization_id=inquiry.authorization_id,
            remote_request_id=inquiry.request_id,
        )
    )
    if answer and finding in (Finding.EXECUTED, Finding.NOT_EXECUTED):
        settle(db, action, Outcome(finding), answer)
    elif finding is Finding.MANUAL_REQUIRED:
        hand_to_a_person(db, action)
    else:
        action.effect, action.due_at = Effect.RECONCILING, ctx.after(ctx.limits.retry_seconds)


def settle(db: Unit, action: ActionRow, outcome: Outcome, answer: ToolAnswer) -> None:
    if rules.may_try_again(action, answer.status):
        transitions.move(action, ActionState.READY, Effect.NOT_EXECUTED)
    else:
        transitions.finish(db, action, outcome, Confirmation.RECONCILIATION, answer)


def hand_to_a_person(db: Unit, action: ActionRow) -> None:
    transitions.move(action, ActionState.ATTEMPTING, Effect.MANUAL)
