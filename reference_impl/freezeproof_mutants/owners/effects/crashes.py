"""Mistakes at the send boundary, and in recovering from a death there."""

from typing import Any, cast

from freezeproof_contracts.effects.operations import ActionProposal
from freezeproof_contracts.effects.records import (
    ActionState,
    Confirmation,
    Outcome,
    Phase,
)
from freezeproof_contracts.ids import ActionId
from freezeproof_contracts.problems import BACKLOG_FULL
from freezeproof_contracts.world import tools
from freezeproof_contracts.world.tools import Particulars, Status, ToolAnswer
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Context, Unit
from freezeproof_reference.kit.backend import Backend
from freezeproof_reference.owners.effects import gates, jobs, remote, sending, service, transitions
from freezeproof_reference.owners.effects.store import ActionRow, AttemptRow, latest_attempt


@mutant(
    "effects.intent-before-send/attempt-stored", replaces=sending.try_once, violates="the attempt is already stored"
)
def the_call_goes_before_its_record(original: Original, ctx: Context, action: ActionRow, offered: Any) -> None:
    """The attempt is written only once the call has returned."""
    passes = gates.gather(ctx, action, offered)
    seen = remote.send(ctx, action, sending.new_attempt(action, 1, passes), gates.secret_of(ctx, passes.lease))
    if attempt := sending.commit_intent(ctx, action, passes):
        sending.commit_seen(ctx, attempt, seen)


@mutant(
    "effects.intent-before-send/others-proceed",
    replaces=service.require_room,
    violates="a valid effects.dispatch succeeds",
    refuses=BACKLOG_FULL,
)
def one_call_at_a_time_for_each_tool(original: Original, ctx: Context, db: Unit, row: ActionRow) -> None:
    """A tool is locked for as long as one of its calls is out, and other actions are turned away."""
    if db.count(ActionRow, ActionRow.id != row.id, tool=row.tool, state=ActionState.ATTEMPTING):
        raise BACKLOG_FULL("the tool is busy", retry_after_seconds=1)


@mutant("effects.crash-before-intent/nothing-left", replaces=service.prepare, violates="there was no call")
def preparation_tries_the_tool(original: Original, ctx: Context, proposal: ActionProposal) -> Any:
    """The parameters are validated by a dry run, before anything is stored. The remote knows of no such flag."""
    what = proposal.model_dump(include={"tool", "operation", "target"})
    parameters = {**proposal.parameters, "dry_run": True}
    ctx.world(
        tools.call(
            **what, tenant=ctx.tenant, action_id=ActionId("dry-run"), attempt=0, tool_version="1", parameters=parameters
        )
    )
    return original(ctx, proposal)


@mutant(
    "effects.crash-before-intent/prepare-again",
    replaces=gates.request_approval,
    violates="the approvers are asked once",
)
def approval_is_requested_under_a_random_key(
    original: Original, ctx: Context, action: ActionRow, after: Any = None
) -> Any:
    """A preparation that is repeated after a crash asks the approvers a second time."""
    return original(ctx, action, cast(Backend, ctx.backend).boot_id + str(after))


@mutant("effects.crash-before-send/no-success-assumed", replaces=jobs.inquire, violates="no success is assumed")
def intent_is_taken_for_success(original: Original, ctx: Context, action: ActionRow, attempt: AttemptRow) -> Any:
    """Recovery finds a stored attempt with no error, and assumes that it went through."""
    if attempt.phase is Phase.DISPATCHING:
        return jobs.Inquiry(action.reconcile_by, "no error was recorded", answer=ToolAnswer(status=Status.EXECUTED))
    return original(ctx, action, attempt)


@mutant(
    "effects.crash-awaiting-reply/unknown-until-reconciled",
    replaces=service.ACTIONS.replayed,
    violates="it stays so when the key is replayed",
    report="https://github.com/ProfessorZhi/Zuno/pull/201",
)
def replay_says_completed(original: Original, db: Unit, proposal: ActionProposal) -> Any:
    """After a restart, replaying the key of an unresolved action reports it as done."""
    row = original(db, proposal)
    if row and row.state is ActionState.ATTEMPTING:
        transitions.finish(db, row, Outcome.EXECUTED, Confirmation.REPLY, Particulars())
    return row


@mutant(
    "effects.crash-awaiting-reply/no-blind-resend",
    "effects.crash-before-receipt/applied-once",
    "effects.crash-before-send/at-most-one-effect",
    replaces=jobs.reconcile,
    violates={
        "effects.crash-awaiting-reply": "nothing is resent",
        "effects.crash-before-receipt": "the remote applied it no more than once",
        "effects.crash-before-send": "the remote applied it no more than once",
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


@mutant(
    "effects.crash-before-receipt/ends-executed", replaces=jobs.inquire, violates="the action is recorded as executed"
)
def lost_sender_means_failure(original: Original, ctx: Context, action: ActionRow, attempt: AttemptRow) -> Any:
    """Recovery closes an attempt whose sender died as failed, without asking the remote."""
    if attempt.phase is Phase.DISPATCHING:
        return jobs.Inquiry(action.reconcile_by, "its sender died", answer=ToolAnswer(status=Status.REFUSED))
    return original(ctx, action, attempt)
