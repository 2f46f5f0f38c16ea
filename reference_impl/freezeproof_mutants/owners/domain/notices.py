"""Mistakes in the domain's notices."""

from freezeproof_contracts.domain.records import Validity
from freezeproof_contracts.problems import Refusal
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Context
from freezeproof_reference.owners.domain import jobs
from freezeproof_reference.owners.domain.store import InvalidationRow, NoticeRow, VersionRow


@mutant(
    "domain.stale-while-consumer-offline/no-second-fact",
    replaces=jobs.send_notice,
    violates="no fact is added meanwhile",
)
def each_retry_records_the_invalidation_again(original: Original, ctx: Context, claim: Claim) -> None:
    """The facts double as a log of notices, so a notice that could not be delivered leaves one more."""
    try:
        original(ctx, claim)
    except Refusal:
        with ctx.write(claim.id) as db:
            fact = db.get(InvalidationRow, db.get(NoticeRow, claim.id).invalidation_id)
            same = ("matter_id", "affected_version_id", "affected_kind", "causing_version_id", "cause", "receipt_id")
            db.add(InvalidationRow(**{name: getattr(fact, name) for name in same}))
        raise


@mutant(
    "domain.stale-while-consumer-offline/no-second-fact",
    replaces=jobs.send_notice,
    violates="application is told of that fact in the end",
)
def notice_is_sent_once(original: Original, ctx: Context, claim: Claim) -> None:
    """The outbox row is closed before application has answered."""
    with ctx.write(claim.id) as db:
        db.claimed(NoticeRow, claim).due_at = None
    original(ctx, claim)


@mutant("domain.stale-while-consumer-offline/stays-stale", replaces=jobs.send_notice, violates="it stays so")
def undelivered_invalidation_is_taken_back(original: Original, ctx: Context, claim: Claim) -> None:
    """Invalidation and notice are one saga, so a notice that fails makes the product current again."""
    try:
        original(ctx, claim)
    except Refusal:
        with ctx.write(claim.id) as db:
            fact = db.get(InvalidationRow, db.get(NoticeRow, claim.id).invalidation_id)
            db.get(VersionRow, fact.affected_version_id).validity = Validity.CURRENT
        raise
