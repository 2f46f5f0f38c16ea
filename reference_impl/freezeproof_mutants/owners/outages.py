"""Mistakes that show only while a party stays down."""

from datetime import datetime, timedelta

from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Context, _retries
from freezeproof_reference.owners.application import sending
from freezeproof_reference.owners.application.store import DeliveryRow


@mutant(
    "application.model/resumes-after-outage",
    replaces=sending.settle,
    raises=OverflowError,
    violates="control.work answers as the contract says",
    report="https://github.com/apache/airflow/issues/28171",
)
def backoff_overflows(original: Original, ctx: Context, claim: Claim, ending: sending.Ending) -> None:
    """The wait doubles, and is capped only after it has been added to the time. The 35th passes the last date."""
    with ctx.read() as db:
        doubled = timedelta(seconds=8 * 2 ** db.get(DeliveryRow, claim.id).attempt_number)
    due_at = min(ctx.now() + doubled, ctx.after(3600))
    original(ctx, claim, ending)
    if ending.again:
        with ctx.write(claim.id) as db:
            db.claimed(DeliveryRow, claim).due_at = due_at


@mutant(
    "application.model/outage-spares-other-work",
    replaces=sending.send,
    violates="other work gets done while a delivery to a host waits for an outage",
    report="https://github.com/curie-eng/curie/pull/536",
)
def dead_host_holds_up_the_outbox(original: Original, ctx: Context, claim: Claim) -> None:
    """The outbox is sent strictly in order, so a delivery that keeps failing stops those to every other host."""
    with ctx.write(claim.id) as db:
        row = db.claimed(DeliveryRow, claim)
        if db.count(DeliveryRow, DeliveryRow.due_at.is_not(None), DeliveryRow.position < row.position):
            row.due_at = ctx.after(ctx.limits.retry_seconds)
            return
    original(ctx, claim)


@mutant(
    "domain.model/outage-bounds-work",
    replaces=_retries.next_try,
    violates="in an outage, an admission and its notice waits between its tries",
)
def failed_work_is_due_again_at_once(
    original: Original, now: datetime, retry_seconds: int, failures: int, error: Exception
) -> datetime:
    """Work that failed goes straight back on the queue, so a worker spins for as long as its peer is down."""
    return now


@mutant(
    "evaluation.model/resumes-after-outage",
    replaces=_retries.next_try,
    violates="a run that a judge scores is tried again within a day",
)
def backoff_has_no_ceiling(
    original: Original, now: datetime, retry_seconds: int, failures: int, error: Exception
) -> datetime:
    """The wait doubles without end, so work goes on waiting long after the outage is over."""
    return now + timedelta(seconds=retry_seconds << failures)
