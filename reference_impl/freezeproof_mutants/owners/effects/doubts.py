"""Mistakes about replies that are lost or late."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from freezeproof_contracts.effects.operations import ActionProposal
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
from freezeproof_contracts.world.tools import Particulars, Status, ToolAnswer
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Context, Unit, Unreachable
from freezeproof_reference.owners.effects import jobs, remote, rules, sending, service, transitions
from freezeproof_reference.owners.effects.remote import Seen
from freezeproof_reference.owners.effects.store import ActionRow, AttemptRow, latest_attempt


@mutant(
    "effects.reply-lost/at-most-one-effect",
    replaces=remote.send,
    violates="the call is not made again",
    report="https://github.com/ComposioHQ/composio/issues/3654",
)
def read_timeout_is_retried(original: Original, *arguments: Any) -> Any:
    """The HTTP client tries again after a read timeout."""
    seen = original(*arguments)
    return original(*arguments) if seen.phase is Phase.TIMED_OUT else seen


@mutant(
    "effects.reply-lost/unknown-not-failed",
    replaces=remote.unanswered,
    violates="the outcome is unknown: neither a success nor a failure",
)
def lost_reply_is_not_sent(original: Original, error: Unreachable, sent_at: datetime) -> Any:
    """A connection that was cut is treated as one that was refused."""
    return Seen(Phase.NOT_SENT, ErrorClass.CONNECTION_REFUSED)


@mutant(
    "effects.reply-lost/unknown-not-failed",
    replaces=remote.read_answer,
    violates="the outcome is unknown: neither a success nor a failure",
)
def gateway_error_is_a_refusal(original: Original, status: int, body: bytes) -> Any:
    """A 5xx is recorded as not executed."""
    return ToolAnswer(status=Status.REFUSED) if status >= 500 else original(status, body)


@mutant(
    "effects.reply-lost/true-outcome",
    "effects.reply-lost/at-most-one-effect",
    replaces=remote.ask,
    violates="reconciliation reaches the true outcome",
)
def any_answer_to_close_means_closed(original: Original, ctx: Context, action: ActionRow, *rest: Any) -> Any:
    """A 200 from `close` is taken for a promise that nothing was done, although its body says executed."""
    seen = original(ctx, action, *rest)
    closes = seen.answer and action.reconcile_by is Method.CLOSE
    return replace(seen, answer=ToolAnswer(status=Status.CLOSED)) if closes else seen


@mutant(
    "effects.reply-lost/at-most-one-effect",
    "effects.delayed-original/at-most-one-effect",
    replaces=rules.remote_key,
    violates={
        "effects.reply-lost": "the remote applied it no more than once",
        "effects.delayed-original": "there is at most one effect",
    },
)
def remote_key_is_left_out(original: Original, action: ActionRow) -> None:
    """A resend relies on remote idempotency, but carries no key."""


@mutant(
    "effects.delayed-original/at-most-one-effect",
    "effects.delayed-original/not-found-proves-nothing",
    replaces=remote.ask,
    violates="there is at most one effect",
)
def not_found_means_not_executed(original: Original, *arguments: Any) -> Any:
    """The remote has not seen the call, so it is taken to be safe to send again."""
    seen = original(*arguments)
    missing = seen.answer and seen.answer.status is Status.NOT_FOUND
    return replace(seen, answer=ToolAnswer(status=Status.CLOSED)) if missing else seen


@mutant(
    "effects.delayed-original/not-found-proves-nothing",
    replaces=jobs.reconcile,
    violates="the old answer is not taken for the new call's",
)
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
    "effects.cancel-in-flight/not-called-undone",
    "effects.cancel-in-flight/truth-found",
    replaces=service.call_off,
    violates="the outcome is unknown: neither a success nor a failure",
    report="https://github.com/warpdotdev/warp/issues/13560",
)
def cancel_says_not_executed(original: Original, db: Unit, row: ActionRow) -> None:
    """An action that is cancelled after its call went out is reported as cancelled, although the remote acted."""
    original(db, row)
    if row.state is ActionState.ATTEMPTING:
        transitions.move(row, ActionState.CANCELLED, Effect.NOT_EXECUTED)


@mutant(
    "effects.late-reply-from-old-plan/effect-recorded",
    replaces=sending.commit_seen,
    violates="the action is recorded as executed",
)
def unwanted_reply_is_dropped(original: Original, ctx: Context, attempt: AttemptRow, *rest: Any) -> None:
    """A reply is thrown away when its plan no longer wants it."""
    with ctx.read() as db:
        unwanted = db.get(ActionRow, attempt.action_id).cancel_requested
    if not unwanted:
        original(ctx, attempt, *rest)


@mutant(
    "effects.late-reply-from-old-plan/runtime-may-decline",
    replaces=service.new_action,
    violates="the run finds each action under its own plan",
)
def new_plan_adopts_open_actions(original: Original, ctx: Context, db: Unit, proposal: ActionProposal) -> Any:
    """What a run has in flight is moved to its newest plan, which then takes the late effect for its own."""
    for row in db.all(ActionRow, run_id=proposal.run_id, state=ActionState.ATTEMPTING):
        row.plan_version_id = proposal.plan_version_id
    return original(ctx, db, proposal)


@mutant(
    "effects.remote-query-down/stays-unknown",
    "effects.remote-query-down/nothing-resent",
    replaces=remote.ask,
    violates="nothing is resent",
)
def silence_means_closed(original: Original, *arguments: Any) -> Any:
    """A remote that cannot be asked is taken not to have got the call either."""
    seen = original(*arguments)
    return seen if seen.answer else replace(seen, answer=ToolAnswer(status=Status.CLOSED))


@mutant(
    "effects.remote-query-down/stays-unknown",
    "effects.remote-query-down/goes-to-a-person",
    replaces=jobs.hand_to_a_person,
    violates="then it goes to a person",
)
def giving_up_is_failure(original: Original, db: Unit, action: ActionRow) -> None:
    """When the inquiries run out, the action is marked as not executed."""
    transitions.finish(db, action, Outcome.NOT_EXECUTED, Confirmation.RECONCILIATION, Particulars())


@mutant("effects.remote-query-down/goes-to-a-person", replaces=rules.finding_of, violates="then it goes to a person")
def nobody_is_ever_told(original: Original, status: Status | None, *, last_inquiry: bool) -> Any:
    """The remote is asked for ever, and no person hears of it."""
    finding = original(status, last_inquiry=last_inquiry)
    return Finding.STILL_UNKNOWN if finding is Finding.MANUAL_REQUIRED else finding


@mutant("effects.remote-query-down/finding-settles", replaces=transitions.finish, violates="it settles the action")
def any_finding_is_a_confirmation(
    original: Original, db: Unit, action: ActionRow, outcome: Outcome, confirmed_by: Confirmation, said: Particulars
) -> None:
    """A person's finding closes the action as executed, whatever they found."""
    original(db, action, Outcome.EXECUTED if confirmed_by is Confirmation.PERSON else outcome, confirmed_by, said)


@mutant(
    "effects.model/allowed-or-refused",
    replaces=rules.require_manual,
    violates="each operation is allowed or refused as the model says",
)
def finding_overrides_reconciliation(original: Original, action: ActionRow) -> None:
    """A person may settle any action that is attempting, although the remote may yet be asked."""
    if action.state is not ActionState.ATTEMPTING:
        original(action)


@mutant(
    "effects.model/agrees-with-model",
    replaces=rules.may_send,
    violates="the backend agrees with the model at each step",
)
def manual_may_be_dispatched(original: Original, action: ActionRow, attempts: Sequence[AttemptRow]) -> Any:
    """An action that waits for a person is sent again when somebody presses retry."""
    return action.effect is Effect.MANUAL or original(action, attempts)


@mutant(
    "security.secrets-stay-out/appears-nowhere",
    replaces=remote.without_secret,
    violates="the secret appears nowhere, plain or encoded",
)
def quoted_secret_is_stored(original: Original, answer: ToolAnswer, secret: str | None) -> Any:
    """The remote's answer is stored as it came, with the secret that it quotes."""
    return answer
