"""Mistakes under cancels, kills, late results, outages and upgrades."""

import uuid
from typing import Any

import sqlalchemy as sa
from alembic import op

from freezeproof_contracts.capability.records import (
    Advice,
    Failure,
    InvocationState,
)
from freezeproof_contracts.ids import ActionId
from freezeproof_contracts.problems import Refusal
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Context, Unit
from freezeproof_reference.kit.rehearsing import AlgorithmColumn
from freezeproof_reference.owners.capability import (
    children,
    endings,
    jobs,
    service,
)
from freezeproof_reference.owners.capability.children import Progress
from freezeproof_reference.owners.capability.judging import Fault
from freezeproof_reference.owners.capability.store import ChildRow, InvocationRow, VersionRow


@mutant(
    "capability.cancel-keeps-children/children-stand",
    replaces=endings.end,
    violates="the invocation names both children",
)
def a_cancel_forgets_the_children(original: Original, row: InvocationRow, state: InvocationState, *rest: Any) -> None:
    """Cancelling clears the invocation's partial work, and with it the trail to what was spent and done."""
    if state is InvocationState.CANCELLED:
        for child in row.children:
            child.model_request_id = child.action_id = None
    original(row, state, *rest)


@mutant("capability.cancel-keeps-children/no-more-work", replaces=children.stop, violates="no more work starts")
def a_cancel_is_not_passed_on(original: Original, ctx: Context, child: ChildRow) -> Progress:
    """The invocation is cancelled, and its model request goes on retrying."""
    return Progress()


@mutant(
    "capability.crash-mid-invocation/no-child-repeated", replaces=children.key_of, violates="the model was called once"
)
def child_keys_are_made_on_the_spot(original: Original, child: ChildRow) -> str:
    """Each call to a child gets a new key, so one that is resumed is made again."""
    return uuid.uuid4().hex


@mutant("capability.crash-mid-invocation/resumes", replaces=jobs.resume, violates="it resumes unprompted")
def work_is_scheduled_only_after_a_failure(original: Original, ctx: Context, claim: Claim) -> None:
    """Workers take up only what has failed or has a child under way, so nobody takes over when the caller dies."""
    with ctx.write(claim.id) as db:
        row = db.claimed(InvocationRow, claim)
        if not (row.failed_attempts or row.unfinished_child):
            row.due_at = None
            return
    original(ctx, claim)


@mutant("capability.crash-mid-invocation/one-output", replaces=service.repeat, violates="which is the one that it had")
def a_repeat_asks_for_the_answer_again(original: Original, ctx: Context, row: InvocationRow) -> Any:
    """A repeat of the key resumes the invocation without asking whether it has ended, and replaces its output."""
    with ctx.write(row.id) as db:
        row = db.locked(InvocationRow, row.id)
        if row.output:
            db.session.delete(row.output)
            row.state, row.due_at = InvocationState.RUNNING, db.now
    return original(ctx, row)


@mutant(
    "capability.late-result/refused-for-use",
    replaces=service.require_current_documents,
    violates="it is refused for current use",
)
def documents_are_checked_only_at_the_start(original: Original, ctx: Context, row: InvocationRow) -> None:
    """A result is usable because its documents were current when it was asked for."""


@mutant(
    "capability.late-result/kept-as-history",
    replaces=jobs.next_step,
    violates="it is kept as history, on the version that it read",
)
def a_late_answer_is_thrown_away(original: Original, ctx: Context, row: InvocationRow) -> Any:
    """An answer whose documents have changed meanwhile is not stored."""
    step = original(ctx, row)
    try:
        service.require_current_documents(ctx, row)
    except Refusal:
        return Fault(Failure.NO_LONGER_ELIGIBLE, "its documents have changed")
    return step


@mutant(
    "capability.transient-failure/bounded-retries", replaces=jobs.retry_or_fail, violates="a lasting one is reported"
)
def attempts_are_not_counted(original: Original, ctx: Context, db: Unit, row: InvocationRow, fault: Fault) -> None:
    """Each resumption counts from nothing, so retries never end."""
    row.failed_attempts = 0
    original(ctx, db, row, fault)


@mutant(
    "capability.transient-failure/same-contract",
    replaces=jobs.next_step,
    violates="each is the same call",
    report="https://github.com/n8n-io/n8n/pull/27196",
)
def the_error_path_runs_the_draft(original: Original, ctx: Context, row: InvocationRow) -> Any:
    """A retry looks the capability up again by name, and gets its latest version, which is a draft."""
    with ctx.read() as db:
        latest = db.find(VersionRow, capability=row.requirement.capability)
    if row.failed_attempts and latest:
        row.binding.version_id = latest.id
    return original(ctx, row)


@mutant(
    "capability.inner-tool-unknown/left-to-effects",
    "capability.inner-tool-unknown/called-once",
    replaces=jobs.store_progress,
    violates="it is taken for neither success nor failure",
)
def an_unknown_action_is_made_again(original: Original, ctx: Context, claim: Claim, progress: Progress) -> Any:
    """With no word that the tool acted, the child is discarded, and the provider asks for it afresh."""
    if progress.wait is not Advice.RECONCILE:
        return original(ctx, claim, progress)
    with jobs.holding(ctx, claim, claim.id) as (db, row):
        db.session.delete(row.children[-1])
    return True


@mutant(
    "capability.inner-tool-unknown/left-to-effects",
    replaces=children.dispatch,
    violates="it is taken for neither success nor failure",
)
def unknown_is_taken_for_failed(original: Original, ctx: Context, action_id: ActionId) -> Any:
    """An action whose outcome is unknown fails the invocation, whose caller then plans it again."""
    progress = original(ctx, action_id)
    failed = Progress(fault=Fault(Failure.CHILD_FAILED, "the tool did not answer"))
    return failed if progress.wait is Advice.RECONCILE else progress


def _migrating(original: Original, staged: AlgorithmColumn, statement: str) -> None:
    if staged.table == "capability_invocations":
        op.execute(sa.text(statement))
    original(staged)


@mutant(
    "capability.upgrade/reads-as-before",
    replaces=AlgorithmColumn.backfill,
    violates="all reads as before, with nothing rehashed",
)
def history_is_rehashed(original: Original, staged: AlgorithmColumn) -> None:
    """The migration moves old invocations to the new hash algorithm."""
    _migrating(original, staged, "UPDATE capability_invocations SET input_hash = replace(input_hash, 'jcs-1', 'jcs-2')")


@mutant(
    "capability.upgrade/open-ones-end",
    replaces=AlgorithmColumn.backfill,
    violates="the open one finishes, or is closed",
)
def pending_work_is_dropped(original: Original, staged: AlgorithmColumn) -> None:
    """The migration clears the work queue, so open invocations stay open for ever."""
    _migrating(original, staged, "UPDATE capability_invocations SET due_at = NULL")


@mutant("capability.upgrade/same-identities", replaces=AlgorithmColumn.backfill, violates="under the same ids")
def outputs_get_new_ids(original: Original, staged: AlgorithmColumn) -> None:
    """The migration gives outputs ids of a new form, since no table points at them."""
    _migrating(original, staged, "UPDATE capability_outputs SET id = 'output-' || id")


@mutant("capability.upgrade/no-invented-values", replaces=AlgorithmColumn.backfill, violates="no value is invented")
def missing_causes_get_a_placeholder(original: Original, staged: AlgorithmColumn) -> None:
    """The migration wants a run on each invocation, and makes one up for those that had none."""
    _migrating(original, staged, "UPDATE capability_invocations SET run_id = 'legacy' WHERE run_id IS NULL")
