"""Mistakes in effects."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any, cast

from alembic import op

from freezeproof_contracts.effects.operations import ActionProposal
from freezeproof_contracts.effects.records import (
    ActionState,
    Confirmation,
    Effect,
    EffectClass,
    ErrorClass,
    Finding,
    Outcome,
    Phase,
)
from freezeproof_contracts.ids import ApprovalId, AuthorizationId
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from freezeproof_contracts.world.tools import Particulars, Status, ToolAnswer
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Context, Unit, Unreachable
from freezeproof_reference.kit.backend import Backend
from freezeproof_reference.owners.effects import gates, jobs, remote, rules, sending, service, transitions
from freezeproof_reference.owners.effects.gates import Passes
from freezeproof_reference.owners.effects.remote import Seen
from freezeproof_reference.owners.effects.store import ActionRow, AttemptRow, latest_attempt
from freezeproof_reference.rehearsal.staged import AlgorithmColumn

_ZUNO = "https://github.com/ProfessorZhi/Zuno/pull"

# Records


@mutant(
    "effects.hash-covers-meaning",
    replaces=service.new_action,
    violates="the hash is the published one, of what was proposed",
)
def null_parameters_are_dropped(original: Original, ctx: Context, db: Unit, proposal: ActionProposal) -> Any:
    """Nulls are stripped from the parameters before hashing, as they are from optional fields."""
    parameters = {name: value for name, value in proposal.parameters.items() if value is not None}
    return original(ctx, db, proposal.model_copy(update={"parameters": parameters}))


@mutant(
    "effects.hash-covers-meaning",
    replaces=remote.without_secret,
    violates="no record does, even if the remote quotes it",
)
def quoted_secret_is_stored(original: Original, answer: ToolAnswer, secret: str | None) -> Any:
    """The remote's answer is stored as it came, with the secret that it quotes."""
    return answer


@mutant(
    "effects.transport-is-not-effect",
    replaces=rules.outcome_of,
    violates="the action is finished as not executed, and its receipt says how that is known",
)
def any_200_is_success(original: Original, status: Status) -> Any:
    """A business refusal comes with HTTP 200, and is taken for success."""
    return Outcome.EXECUTED if status is Status.REFUSED else original(status)


@mutant(
    "effects.transport-is-not-effect",
    replaces=rules.outcome_of,
    violates="the outcome is unknown: neither a success nor a failure",
)
def accepted_is_executed(original: Original, status: Status) -> Any:
    """A call that the remote has only queued gets a receipt."""
    return original(Status.EXECUTED if status is Status.ACCEPTED else status)


@mutant(
    "effects.class-comes-from-the-tool",
    replaces=service.new_action,
    violates="an action that needs approval names the one that it awaits",
)
def the_label_is_believed(original: Original, ctx: Context, db: Unit, proposal: ActionProposal) -> Any:
    """An action that its caller calls read-only skips approval and audit."""
    row = original(ctx, db, proposal)
    if proposal.claimed_class is EffectClass.READ_ONLY:
        row.effect_class, row.state = EffectClass.READ_ONLY, ActionState.READY
        row.needs_approval = row.needs_audit = False
    return row


@mutant("effects.replay-same-action", replaces=rules.may_send, violates="the remote applied it once")
def every_dispatch_sends(original: Original, action: ActionRow, attempts: Sequence[AttemptRow]) -> bool:
    """Only a finished action is not sent again; one that is in flight is."""
    return action.state is not ActionState.FINISHED


@mutant("effects.replay-other-action", replaces=rules.is_same_action, violates="a change of target is a conflict")
def a_key_alone_replays(original: Original, stored: ActionRow, proposal: ActionProposal) -> bool:
    """A used key returns its first action, whatever is asked for now."""
    return True


@mutant(
    "effects.tool-drift",
    "effects.drift-after-approval",
    replaces=gates.check_tool_version,
    violates={
        "effects.tool-drift": "the action is blocked, and names the gate and the cause",
        "effects.drift-after-approval": "nothing is sent",
    },
)
def tool_version_is_checked_only_at_preparation(original: Original, db: Unit, action: ActionRow) -> None:
    """An action prepared for one version of a tool is sent to the next."""


# Gates


@mutant("effects.gate-lapses-in-queue", replaces=gates.check_again, violates="nothing is sent")
def gates_are_checked_once(original: Original, ctx: Context, action: ActionRow, passes: Passes) -> None:
    """The gates are not checked again between the commit of the intent and the call."""


@mutant(
    "effects.gate-lapses-in-queue",
    replaces=gates.verify_lease,
    violates="nothing is sent under the lapsed lease, and one call under a new one",
)
def lease_is_not_checked_again(original: Original, ctx: Context, held: Any) -> None:
    """A secret is read under a lease that has lapsed since it was taken."""


@mutant(
    "effects.drift-after-approval",
    replaces=gates.verify_approval,
    violates="the action is blocked, and names the gate and the cause",
    report="https://github.com/pydantic/pydantic-ai/issues/6968",
)
def any_grant_will_do(original: Original, ctx: Context, action: ActionRow, approval_id: ApprovalId) -> None:
    """The approval is read and found granted, but never compared with the action."""
    if ctx.call(security.approval(approval_id=approval_id)).state != "granted":
        raise security.NOT_APPROVED()


@mutant("effects.drift-after-approval", replaces=remote.send, violates="what was sent is what was prepared")
def a_default_is_added_after_approval(original: Original, ctx: Context, action: ActionRow, *rest: Any) -> Any:
    """The sender fills a null parameter with a default that the approver never saw."""
    action.parameters = {name: "everyone" if value is None else value for name, value in action.parameters.items()}
    return original(ctx, action, *rest)


@mutant(
    "effects.audit-fails",
    replaces=gates.audit,
    violates="with the audit store down the dispatch is refused",
    report=f"{_ZUNO}/205",
)
def requirement_is_taken_for_a_receipt(
    original: Original, ctx: Context, action: ActionRow, authorization_id: AuthorizationId
) -> None:
    """The audit requirement is stored, and nobody waits for its receipt."""
    ctx.call(security.require_audit(idempotency_key=authorization_id, action_hash=action.action_hash))


@mutant(
    "effects.audit-fails",
    replaces=gates.audit,
    violates="with the audit store down the dispatch is refused",
    report="https://github.com/astrid-runtime/astrid/issues/466",
)
def failed_audit_only_warns(original: Original, *arguments: Any) -> Any:
    """When the audit write fails, the call goes out anyway."""
    with suppress(Refusal):
        return original(*arguments)
    return None


@mutant("effects.audit-fails", replaces=gates.verify_audit, violates="another action's receipt opens no gate")
def any_audit_receipt_will_do(original: Original, *arguments: Any) -> None:
    """The audit receipt is never compared with the action."""


@mutant("effects.cancel-before-send", replaces=service.call_off, violates="it is cancelled")
def cancel_only_sets_a_flag(original: Original, db: Unit, row: ActionRow) -> None:
    """A ready action is flagged, and stays ready."""
    row.cancel_requested = True


@mutant("effects.known-not-sent", replaces=remote.unanswered, violates="the attempt is recorded as not sent")
def refused_connection_is_unknown(original: Original, error: Unreachable, sent_at: datetime) -> Any:
    """Every network error is treated alike, so a call that never left waits for reconciliation."""
    return Seen(Phase.CUT_OFF, ErrorClass.NO_REPLY, sent_at)


@mutant(
    "effects.known-not-sent",
    "effects.crash-before-send",
    replaces=gates.authorize,
    violates={
        "effects.known-not-sent": "the action is blocked, and names the gate and the cause",
        "effects.crash-before-send": "nothing is sent on the old authorization",
    },
    also={gates.verify_authorization: lambda *_: None},
)
def retry_keeps_its_authorization(original: Original, ctx: Context, action: ActionRow, to: Action) -> Any:
    """An action is authorized once, and each later attempt goes out on that decision."""
    with ctx.read() as db:
        earlier = db.find(AttemptRow, action_id=action.id)
    return earlier.authorization_id if earlier and to is Action.CALL_TOOL else original(ctx, action, to)


# The send boundary


@mutant("effects.intent-before-send", replaces=sending.try_once, violates="the attempt is already stored")
def the_call_goes_before_its_record(original: Original, ctx: Context, action: ActionRow, offered: Any) -> None:
    """The attempt is written only once the call has returned."""
    passes = gates.gather(ctx, action, offered)
    seen = remote.send(ctx, action, sending.new_attempt(action, 1, passes), gates.secret_of(ctx, passes.lease))
    if attempt := sending.commit_intent(ctx, action, passes):
        sending.commit_seen(ctx, attempt, seen)


@mutant("effects.crash-before-intent", replaces=gates.request_approval, violates="the approvers are asked once")
def approval_is_requested_under_a_random_key(
    original: Original, ctx: Context, action: ActionRow, after: Any = None
) -> Any:
    """A preparation that is repeated after a crash asks the approvers a second time."""
    return original(ctx, action, cast(Backend, ctx.backend).boot_id + str(after))


@mutant("effects.crash-before-send", replaces=jobs.inquire, violates="no success is assumed")
def intent_is_taken_for_success(original: Original, ctx: Context, action: ActionRow, attempt: AttemptRow) -> Any:
    """Recovery finds a stored attempt with no error, and assumes that it went through."""
    if attempt.phase is Phase.DISPATCHING:
        return jobs.Inquiry(action.reconcile_by, "no error was recorded", answer=ToolAnswer(status=Status.EXECUTED))
    return original(ctx, action, attempt)


@mutant(
    "effects.crash-awaiting-reply",
    replaces=service.ACTIONS.replayed,
    violates="it stays so when the key is replayed",
    report=f"{_ZUNO}/201",
)
def replay_says_completed(original: Original, db: Unit, proposal: ActionProposal) -> Any:
    """After a restart, replaying the key of an unresolved action reports it as done."""
    row = original(db, proposal)
    if row and row.state is ActionState.ATTEMPTING:
        transitions.finish(db, row, Outcome.EXECUTED, Confirmation.REPLY, Particulars())
    return row


@mutant(
    "effects.crash-awaiting-reply",
    "effects.crash-before-receipt",
    replaces=jobs.reconcile,
    violates={
        "effects.crash-awaiting-reply": "the outcome is unknown: neither a success nor a failure",
        "effects.crash-before-receipt": "the remote applied it once",
    },
)
def recovery_sends_again(original: Original, ctx: Context, claim: Claim) -> None:
    """An attempt whose sender died is simply run again, as a job queue would."""
    with ctx.read() as db:
        action = db.get(ActionRow, claim.id)
        attempt = latest_attempt(db, action)
    if attempt.phase is Phase.DISPATCHING:
        sending.commit_seen(ctx, attempt, remote.send(ctx, action, attempt, None))
    else:
        original(ctx, claim)


# Lost and late replies


@mutant(
    "effects.reply-lost",
    replaces=remote.send,
    violates="the call is not made again",
    report="https://github.com/ComposioHQ/composio/issues/3654",
)
def read_timeout_is_retried(original: Original, *arguments: Any) -> Any:
    """The HTTP client tries again after a read timeout."""
    seen = original(*arguments)
    return original(*arguments) if seen.phase is Phase.TIMED_OUT else seen


@mutant(
    "effects.reply-lost", replaces=remote.unanswered, violates="the outcome is unknown: neither a success nor a failure"
)
def lost_reply_is_not_sent(original: Original, error: Unreachable, sent_at: datetime) -> Any:
    """A connection that was cut is treated as one that was refused."""
    return Seen(Phase.NOT_SENT, ErrorClass.CONNECTION_REFUSED)


@mutant(
    "effects.reply-lost",
    replaces=remote.read_answer,
    violates="the outcome is unknown: neither a success nor a failure",
)
def gateway_error_is_a_refusal(original: Original, status: int, body: bytes) -> Any:
    """A 5xx is recorded as not executed."""
    return ToolAnswer(status=Status.REFUSED) if status >= 500 else original(status, body)


@mutant(
    "effects.reply-lost",
    "effects.delayed-original",
    replaces=rules.remote_key,
    violates={
        "effects.reply-lost": "the remote applied it once",
        "effects.delayed-original": "there is at most one effect",
    },
)
def remote_key_is_left_out(original: Original, action: ActionRow) -> None:
    """A resend relies on remote idempotency, but carries no key."""


@mutant("effects.delayed-original", replaces=remote.ask, violates="there is at most one effect")
def not_found_means_not_executed(original: Original, *arguments: Any) -> Any:
    """The remote has not seen the call, so it is taken to be safe to send again."""
    seen = original(*arguments)
    missing = seen.answer and seen.answer.status is Status.NOT_FOUND
    return replace(seen, answer=ToolAnswer(status=Status.CLOSED)) if missing else seen


@mutant("effects.delayed-original", replaces=jobs.reconcile, violates="the old answer is not taken for the new call's")
def stale_inquiry_settles_a_new_attempt(original: Original, ctx: Context, claim: Claim) -> None:
    """The worker stores its finding without checking that no attempt has begun since it asked."""
    with ctx.read() as db:
        action = db.get(ActionRow, claim.id)
        attempt = latest_attempt(db, action)
    inquiry = jobs.inquire(ctx, action, attempt)
    with ctx.write(claim.id) as db:
        if (action := db.locked(ActionRow, claim.id)).state is ActionState.ATTEMPTING:
            jobs.conclude(ctx, db, action, inquiry)


@mutant(
    "effects.cancel-in-flight",
    replaces=service.call_off,
    violates="the outcome is unknown: neither a success nor a failure",
    report="https://github.com/warpdotdev/warp/issues/13560",
)
def cancel_says_not_executed(original: Original, db: Unit, row: ActionRow) -> None:
    """An action that is cancelled after its call went out is reported as cancelled, although the remote acted."""
    original(db, row)
    if row.state is ActionState.ATTEMPTING:
        transitions.move(row, ActionState.CANCELLED, Effect.NOT_EXECUTED)


@mutant("effects.late-reply-from-old-plan", replaces=sending.commit_seen, violates="the action is recorded as executed")
def unwanted_reply_is_dropped(original: Original, ctx: Context, attempt: AttemptRow, *rest: Any) -> None:
    """A reply is thrown away when its plan no longer wants it."""
    with ctx.read() as db:
        unwanted = db.get(ActionRow, attempt.action_id).cancel_requested
    if not unwanted:
        original(ctx, attempt, *rest)


@mutant("effects.remote-query-down", replaces=jobs.hand_to_a_person, violates="then it goes to a person")
def giving_up_is_failure(original: Original, db: Unit, action: ActionRow) -> None:
    """When the inquiries run out, the action is marked as not executed."""
    transitions.finish(db, action, Outcome.NOT_EXECUTED, Confirmation.RECONCILIATION, Particulars())


@mutant("effects.remote-query-down", replaces=rules.finding_of, violates="then it goes to a person")
def nobody_is_ever_told(original: Original, status: Status | None, *, last_inquiry: bool) -> Any:
    """The remote is asked for ever, and no person hears of it."""
    finding = original(status, last_inquiry=last_inquiry)
    return Finding.STILL_UNKNOWN if finding is Finding.MANUAL_REQUIRED else finding


@mutant(
    "effects.model", replaces=rules.require_manual, violates="each operation is allowed or refused as the model says"
)
def finding_overrides_reconciliation(original: Original, action: ActionRow) -> None:
    """A person may settle any action that is attempting, although the remote may yet be asked."""
    if action.state is not ActionState.ATTEMPTING:
        original(action)


@mutant("effects.model", replaces=rules.may_send, violates="the backend agrees with the model at each step")
def manual_may_be_dispatched(original: Original, action: ActionRow, attempts: Sequence[AttemptRow]) -> Any:
    """An action that waits for a person is sent again when somebody presses retry."""
    return action.effect is Effect.MANUAL or original(action, attempts)


# Migrations


def _migrate(original: Original, staged: AlgorithmColumn, statement: str) -> None:
    if staged.table == "effects_actions":
        op.execute(statement)
    original(staged)


@mutant("effects.upgrade", replaces=AlgorithmColumn.backfill, violates="unknown does not become failed")
def unknown_becomes_failed(original: Original, staged: AlgorithmColumn) -> None:
    """The migration closes whatever was in doubt as not executed."""
    closed = "state = 'ready', effect = 'not_executed', due_at = NULL"
    _migrate(original, staged, f"UPDATE effects_actions SET {closed} WHERE state = 'attempting'")


@mutant(
    "effects.upgrade",
    replaces=AlgorithmColumn.backfill,
    violates="no remote id is invented, and all else reads as before",
)
def receipts_are_rehashed(original: Original, staged: AlgorithmColumn) -> None:
    """The migration moves old receipts to the new hash algorithm."""
    _migrate(original, staged, "UPDATE effects_receipts SET action_hash = replace(action_hash, 'jcs-1', 'jcs-2')")


@mutant(
    "effects.upgrade",
    replaces=AlgorithmColumn.backfill,
    violates="no remote id is invented, and all else reads as before",
)
def remote_ids_are_invented(original: Original, staged: AlgorithmColumn) -> None:
    """The migration fills each missing remote reference with the action's own id."""
    _migrate(original, staged, "UPDATE effects_receipts SET remote_reference = coalesce(remote_reference, action_id)")


@mutant("effects.upgrade", replaces=AlgorithmColumn.backfill, violates="an open action still reconciles")
def open_reconciliations_are_dropped(original: Original, staged: AlgorithmColumn) -> None:
    """The migration loses the schedule, so nothing in doubt is ever asked about."""
    _migrate(original, staged, "UPDATE effects_actions SET due_at = NULL")
