"""Carries an open invocation on, one stored step at a time: in the call that made it, and later as background work."""

from collections.abc import Iterator
from contextlib import contextmanager

from freezeproof_contracts.capability.records import Advice, ChildKind, Failure
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security.operations import NOT_AUTHORIZED
from freezeproof_contracts.versions import V2
from freezeproof_contracts.world.providers import Answer, Decline, Step
from freezeproof_reference.kit import Claim, Context, Unit
from freezeproof_reference.owners.capability import (
    access,
    children,
    egress,
    endings,
    judging,
    provider,
    selection,
    withholding,
)
from freezeproof_reference.owners.capability.children import Progress
from freezeproof_reference.owners.capability.judging import Fault
from freezeproof_reference.owners.capability.store import OPEN, REGISTRY, ChildRow, InvocationRow


def resume(ctx: Context, claim: Claim) -> None:
    """Time has passed, so the principal may have lost the right to it."""
    with ctx.read() as db:
        row = db.get(InvocationRow, claim.id)
    ctx = ctx.acting_for(row.principal)
    carry_on(ctx, claim, lost_access(ctx, row) if row.state in OPEN else None)


def lost_access(ctx: Context, row: InvocationRow) -> Fault | None:
    try:
        access.authorize_again(ctx, row)
    except Refusal as refusal:
        if not refusal.is_(NOT_AUTHORIZED):
            raise
        return Fault(Failure.NOT_AUTHORIZED, refusal.problem.detail)
    return None


def carry_on(ctx: Context, claim: Claim, denied: Fault | None) -> None:
    while take_step(ctx, claim, denied):
        pass


def take_step(ctx: Context, claim: Claim, denied: Fault | None) -> bool:
    """False once there is nothing to do but wait."""
    with ctx.read() as db:
        row = db.get(InvocationRow, claim.id)
        barred = denied or bar_to_new_work(db, row)
    child = row.unfinished_child
    if row.state not in OPEN:
        if child:
            wind_down(ctx, claim, child)
        return False
    barred = barred or withholding.fault_in_sources(ctx, row)
    if child:
        progress = children.outcome_so_far(ctx, child)
        progress = progress or (Progress(fault=barred) if barred else children.advance(ctx, row, child))
        return store_progress(ctx, claim, progress)
    return store_step(ctx, claim, barred or egress.fault_before_turn(ctx, row) or next_step(ctx, row))


def bar_to_new_work(db: Unit, row: InvocationRow) -> Fault | None:
    if row.deadline and db.now >= row.deadline:
        return Fault(Failure.DEADLINE_PASSED, "the deadline passed")
    if not selection.still_served(db, row):
        return Fault(Failure.NO_LONGER_ELIGIBLE, "its version was retired, or its binding is no longer eligible")
    return None


def next_step(ctx: Context, row: InvocationRow) -> Step | Fault:
    excerpts = [each.excerpt for each in judging.distinct(row.evidence)]
    results = [child.result or "" for child in row.children]
    return provider.ask(ctx, row.binding, provider.turn_for(row.binding, row.id, row.input, excerpts, results))


@contextmanager
def holding(ctx: Context, claim: Claim, lock: str) -> Iterator[tuple[Unit, InvocationRow]]:
    """A write under the lease, which it renews."""
    with ctx.write(lock) as db:
        row = db.claimed(InvocationRow, claim)
        if row.due_at:
            row.due_at = ctx.after(ctx.limits.lease_seconds)
        with endings.timed(ctx, row):
            yield db, row


def store_step(ctx: Context, claim: Claim, step: Step | Fault) -> bool:
    with holding(ctx, claim, REGISTRY if isinstance(step, Fault) else claim.id) as (db, row):
        if row.state not in OPEN:
            return False
        if isinstance(step, Fault):
            retry_or_fail(ctx, db, row, step)
        elif isinstance(step, Answer):
            endings.succeed(ctx, db, row, step)
        elif isinstance(step, Decline):
            decline(ctx, db, row, step)
        else:
            number, kind = len(row.children) + 1, ChildKind(step.type)
            db.add(ChildRow(invocation_id=row.id, number=number, kind=kind, ask=step, labelled=ctx.speaks(V2)))
            return True
    return False


def retry_or_fail(ctx: Context, db: Unit, row: InvocationRow, fault: Fault) -> None:
    if fault.failure is Failure.PROVIDER_UNAVAILABLE:
        row.failed_attempts += 1
        if row.failed_attempts < ctx.limits.max_attempts:
            row.due_at = ctx.after(ctx.limits.retry_seconds)
            return
    endings.fail(db, row, fault)
    if row.advice is Advice.RETRY and ctx.speaks(V2) and selection.was_last_resort(db, row):
        row.advice = Advice.REPLAN


def decline(ctx: Context, db: Unit, row: InvocationRow, step: Decline) -> None:
    if step.type == "insufficient_evidence":
        endings.fall_short(ctx, db, row, step.reason)
    else:
        endings.turn_away(row, step.reason)


def store_progress(ctx: Context, claim: Claim, progress: Progress) -> bool:
    """A child's facts are stored even if the invocation was cancelled meanwhile."""
    with holding(ctx, claim, REGISTRY if progress.fault else claim.id) as (db, row):
        child = row.children[-1]
        children.note_ids(child, progress)
        child.result = result_to_keep(row, progress)
        if row.state not in OPEN:
            if row.unfinished_child is None:
                row.due_at = None
            return True
        row.advice = progress.wait or Advice.WAIT
        if progress.fault:
            endings.fail(db, row, progress.fault)
        if progress.wait:
            row.due_at = ctx.after(ctx.limits.retry_seconds)
        return progress.wait is None


def result_to_keep(row: InvocationRow, progress: Progress) -> str | None:
    """After an erasure, only that there was one."""
    return progress.result and "" if row.withheld else progress.result


def wind_down(ctx: Context, claim: Claim, child: ChildRow) -> None:
    progress = children.stop(ctx, child)
    with holding(ctx, claim, claim.id) as (_, row):
        children.note_ids(row.children[-1], progress)
        row.due_at = None
