"""Mistakes at the gates before a send."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from freezeproof_contracts.effects.records import (
    ActionState,
    ErrorClass,
    Phase,
)
from freezeproof_contracts.ids import ApprovalId, AuthorizationId
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action, SecretLease
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit, Unreachable
from freezeproof_reference.owners.effects import gates, remote, rules, sending, service
from freezeproof_reference.owners.effects.gates import Passes
from freezeproof_reference.owners.effects.remote import Seen
from freezeproof_reference.owners.effects.store import ActionRow, AttemptRow


@mutant(
    "effects.tool-drift/told-to-replan",
    "effects.drift-after-approval/approved-anew",
    replaces=gates.check_tool_version,
    violates="nothing is sent",
)
def tool_version_is_checked_only_at_preparation(original: Original, db: Unit, action: ActionRow) -> None:
    """An action prepared for one version of a tool is sent to the next."""


@mutant("effects.gate-lapses-in-queue/nothing-sent", replaces=gates.check_again, violates="nothing is sent")
def gates_are_checked_once(original: Original, ctx: Context, action: ActionRow, passes: Passes) -> None:
    """The gates are not checked again between the commit of the intent and the call."""


@mutant(
    "effects.gate-lapses-in-queue/nothing-sent",
    replaces=gates.verify_lease,
    violates="nothing is sent under a lease that is rotated",
)
def lease_is_not_checked_again(original: Original, ctx: Context, held: Any) -> None:
    """A secret is read under a lease that has lapsed since it was taken."""


@mutant(
    "effects.gate-lapses-in-queue/nothing-sent",
    replaces=gates.verify_lease,
    violates="nothing is sent under a lease that is expired",
)
def lease_outlives_its_expiry(original: Original, ctx: Context, held: SecretLease) -> None:
    """Before the call a lease is looked at for revocation and rotation, but not for its age."""
    if held.expires_at > ctx.now():
        original(ctx, held)


@mutant(
    "effects.drift-after-approval/approved-anew",
    replaces=gates.verify_approval,
    violates="nothing is sent",
    report="https://github.com/pydantic/pydantic-ai/issues/6968",
)
def any_grant_will_do(original: Original, ctx: Context, action: ActionRow, approval_id: ApprovalId) -> None:
    """The approval is read and found granted, but never compared with the action."""
    if ctx.call(security.approval(approval_id=approval_id)).state != "granted":
        raise security.NOT_APPROVED()


@mutant(
    "effects.drift-after-approval/sent-as-approved", replaces=remote.send, violates="what was sent is what was prepared"
)
def a_default_is_added_after_approval(original: Original, ctx: Context, action: ActionRow, *rest: Any) -> Any:
    """The sender fills a null parameter with a default that the approver never saw."""
    action.parameters = {name: "everyone" if value is None else value for name, value in action.parameters.items()}
    return original(ctx, action, *rest)


@mutant(
    "effects.audit-fails/nothing-sent",
    replaces=gates.audit,
    violates="nothing is sent",
    report="https://github.com/ProfessorZhi/Zuno/pull/205",
)
def requirement_is_taken_for_a_receipt(
    original: Original, ctx: Context, action: ActionRow, authorization_id: AuthorizationId
) -> None:
    """The audit requirement is stored, and nobody waits for its receipt."""
    ctx.call(security.require_audit(idempotency_key=authorization_id, action_hash=action.action_hash))


@mutant(
    "effects.audit-fails/nothing-sent",
    replaces=gates.audit,
    violates="nothing is sent",
    report="https://github.com/astrid-runtime/astrid/issues/466",
)
def failed_audit_only_warns(original: Original, *arguments: Any) -> Any:
    """When the audit write fails, the call goes out anyway."""
    with suppress(Refusal):
        return original(*arguments)
    return None


@mutant(
    "effects.audit-fails/nothing-sent", replaces=gates.verify_audit, violates="another action's receipt opens no gate"
)
def any_audit_receipt_will_do(original: Original, *arguments: Any) -> None:
    """The audit receipt is never compared with the action."""


@mutant("effects.cancel-before-send/no-effect-recorded", replaces=service.call_off, violates="it is cancelled")
def cancel_only_sets_a_flag(original: Original, db: Unit, row: ActionRow) -> None:
    """A ready action is flagged, and stays ready."""
    row.cancel_requested = True


@mutant(
    "effects.cancel-before-send/nothing-sent",
    replaces=rules.may_send,
    violates="an action that is then sent was not called cancelled",
    also={sending.last_look: lambda *_: True},
)
def cancel_is_looked_for_only_at_first(original: Original, action: ActionRow, attempts: Sequence[AttemptRow]) -> Any:
    """A dispatch refuses a cancelled action when it begins, and does not look again after the gates."""
    return action.state is ActionState.CANCELLED or original(action, attempts)


@mutant(
    "effects.known-not-sent/recorded-not-sent",
    replaces=remote.unanswered,
    violates="the attempt is recorded as not sent",
)
def refused_connection_is_unknown(original: Original, error: Unreachable, sent_at: datetime) -> Any:
    """Every network error is treated alike, so a call that never left waits for reconciliation."""
    return Seen(Phase.CUT_OFF, ErrorClass.NO_REPLY, sent_at)


@mutant(
    "effects.known-not-sent/all-gates-again",
    "effects.crash-before-send/authorized-afresh",
    replaces=gates.authorize,
    violates={
        "effects.known-not-sent": "no retry passes a shut gate of authorization",
        "effects.crash-before-send": "nothing is sent on the old authorization",
    },
    also={gates.verify_authorization: lambda *_: None},
)
def retry_keeps_its_authorization(original: Original, ctx: Context, action: ActionRow, to: Action) -> Any:
    """An action is authorized once, and each later attempt goes out on that decision."""
    with ctx.read() as db:
        earlier = db.find(AttemptRow, action_id=action.id)
    return earlier.authorization_id if earlier and to is Action.CALL_TOOL else original(ctx, action, to)


def _is_a_retry(db: Unit, action: ActionRow) -> bool:
    return any(each.phase is not Phase.DISPATCHING for each in db.all(AttemptRow, action_id=action.id))


@mutant(
    "effects.known-not-sent/all-gates-again",
    "effects.gate-lapses-in-queue/nothing-sent",
    replaces=gates.audit,
    violates={
        "effects.known-not-sent": "no retry passes a shut gate of audit",
        "effects.gate-lapses-in-queue": "no resend passes a shut gate of audit",
    },
)
def retry_is_not_audited(original: Original, ctx: Context, action: ActionRow, authorization_id: AuthorizationId) -> Any:
    """The first attempt was audited, so a later one asks for no record."""
    with ctx.read() as db:
        retry = _is_a_retry(db, action)
    return None if retry else original(ctx, action, authorization_id)


@mutant(
    "effects.known-not-sent/all-gates-again",
    replaces=gates.check_tool_version,
    violates="no retry passes a shut gate of tool_version",
)
def retry_skips_the_tool_version(original: Original, db: Unit, action: ActionRow) -> None:
    """A retry asks security again, but takes the tool to be as the first attempt found it."""
    if not _is_a_retry(db, action):
        original(db, action)
