"""The send boundary: gates, a commit of the intent, the gates again, the call, and a commit of what was seen."""

from freezeproof_contracts.effects.lifecycles import WAITING
from freezeproof_contracts.effects.records import (
    IN_DOUBT,
    ActionReport,
    ActionState,
    Confirmation,
    Effect,
    ErrorClass,
    Gate,
    Phase,
)
from freezeproof_contracts.ids import ApprovalId
from freezeproof_contracts.problems import Refusal
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.effects import adapters, gates, remote, rules, transitions
from freezeproof_reference.owners.effects.gates import ApprovalAwaited, Passes, Shut
from freezeproof_reference.owners.effects.remote import Seen
from freezeproof_reference.owners.effects.store import ActionRow, AttemptRow, report


def try_once(ctx: Context, action: ActionRow, offered: ApprovalId | None) -> ActionReport | None:
    """How the attempt left the action, if one was made."""
    try:
        passes = gates.gather(ctx, action, offered)
        attempt = commit_intent(ctx, action, passes)
    except (Shut, ApprovalAwaited) as hindrance:
        record_hindrance(ctx, action, hindrance)
        return None
    return carry_out(ctx, action, attempt, passes) if attempt else None


def record_hindrance(ctx: Context, action: ActionRow, hindrance: Shut | ApprovalAwaited) -> None:
    """An action whose outcome is in doubt stays so: a shut gate says nothing about an earlier call."""
    with ctx.write(action.id) as db:
        action = db.locked(ActionRow, action.id)
        if isinstance(hindrance, ApprovalAwaited):
            action.approval_id = hindrance.approval_id
            if action.state in WAITING:
                transitions.move(action, ActionState.AWAITING_APPROVAL, action.effect)
        elif action.state in WAITING:
            transitions.block(action, hindrance.gate, hindrance.code)


def commit_intent(ctx: Context, action: ActionRow, passes: Passes) -> AttemptRow | None:
    """From this commit on the outcome is unknown, and if this process dies, reconciliation falls due by itself."""
    with ctx.write(action.id) as db:
        action = db.locked(ActionRow, action.id)
        earlier = db.all(AttemptRow, action_id=action.id)
        if not rules.may_send(action, earlier):
            return None
        with gates.at(Gate.TOOL_VERSION):
            adapters.keep_in_service(db, action)
        attempt = db.add(new_attempt(action, len(earlier) + 1, passes))
        transitions.move(action, ActionState.ATTEMPTING, Effect.UNKNOWN)
        action.approval_id = passes.approval_id
        action.due_at = ctx.after(ctx.limits.lease_seconds)
        action.fence += 1  # An inquiry that is under way knows nothing of this attempt, and must not settle it.
        return attempt


def new_attempt(action: ActionRow, number: int, passes: Passes) -> AttemptRow:
    return AttemptRow(
        action_id=action.id,
        number=number,
        phase=Phase.DISPATCHING,
        effect_before=action.effect,
        authorization_id=passes.authorization_id,
        approval_id=passes.approval_id,
        audit_receipt_id=passes.audit.id if passes.audit else None,
        secret_lease_id=passes.lease.id if passes.lease else None,
    )


def carry_out(ctx: Context, action: ActionRow, attempt: AttemptRow, passes: Passes) -> ActionReport:
    lapsed = Seen(Phase.NOT_SENT, ErrorClass.GATE_LAPSED)
    try:
        gates.check_again(ctx, action, passes)
        with gates.at(Gate.CREDENTIAL):
            secret = gates.secret_of(ctx, passes.lease)
        wanted = last_look(ctx, action)
    except Shut as shut:
        return commit_seen(ctx, attempt, lapsed, shut)
    except Refusal:
        commit_seen(ctx, attempt, lapsed)
        raise
    cancelled = Seen(Phase.NOT_SENT, ErrorClass.CANCELLED)
    return commit_seen(ctx, attempt, remote.send(ctx, action, attempt, secret) if wanted else cancelled)


def last_look(ctx: Context, action: ActionRow) -> bool:
    """False if, while the gates were checked, the action was cancelled or handed on to a person, or settled."""
    with gates.at(Gate.TOOL_VERSION), ctx.read() as db:
        gates.check_tool_version(db, action)
        action = db.get(ActionRow, action.id)
    return not action.cancel_requested and action.effect in (Effect.UNKNOWN, Effect.RECONCILING)


def commit_seen(ctx: Context, attempt: AttemptRow, seen: Seen, shut: Shut | None = None) -> ActionReport:
    """However late an answer comes, and whoever still wants it, an effect that it proves is recorded."""
    with ctx.write(attempt.action_id) as db:
        action, attempt = db.locked(ActionRow, attempt.action_id), db.get(AttemptRow, attempt.id)
        in_charge = attempt.phase is Phase.DISPATCHING and action.state is ActionState.ATTEMPTING
        note(db, attempt, seen)
        if seen.answer and (outcome := rules.outcome_of(seen.answer.status)):
            if action.state is not ActionState.FINISHED:
                transitions.finish(db, action, outcome, Confirmation.REPLY, seen.answer)
        elif in_charge and seen.phase is Phase.NOT_SENT and attempt.effect_before not in IN_DOUBT:
            step_back(action, attempt, shut)
        elif in_charge:
            action.due_at = db.now
        return report(db, action)


def note(db: Unit, attempt: AttemptRow, seen: Seen) -> None:
    attempt.phase, attempt.error_class = seen.phase, seen.error_class
    attempt.sent_at, attempt.transport_status = seen.sent_at, seen.transport_status
    if seen.phase is Phase.ANSWERED:
        attempt.answered_at = db.now
    if seen.answer:
        attempt.business_status, attempt.remote_reference = seen.answer.status, seen.answer.reference


def step_back(action: ActionRow, attempt: AttemptRow, shut: Shut | None) -> None:
    """Nothing left the process, so the action waits again."""
    if action.cancel_requested:
        transitions.move(action, ActionState.CANCELLED, attempt.effect_before)
        return
    transitions.move(action, ActionState.READY, attempt.effect_before)
    if shut:
        transitions.block(action, shut.gate, shut.code)
