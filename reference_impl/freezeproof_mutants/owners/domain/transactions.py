"""Mistakes in what lies between an admission's checks and its commit."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from freezeproof_contracts.application import operations as application
from freezeproof_contracts.domain.operations import AdmissionCommand
from freezeproof_contracts.domain.records import AdmissionReceipt
from freezeproof_contracts.problems import UNAVAILABLE, Refusal
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Context
from freezeproof_reference.owners.domain import jobs, service
from freezeproof_reference.owners.domain.store import InvalidationRow, MatterRow, NoticeRow


@mutant(
    "domain.revoked-before-commit/after-a-slow-answer",
    "domain.revoked-before-commit/after-a-wait-for-the-matter",
    replaces=service.has_lapsed,
    violates="the admission that waited is refused",
)
def an_answer_is_good_for_ever(original: Original, ctx: Context, good_until: datetime) -> bool:
    """Once security has confirmed an allow, the admission commits however long it has to wait."""
    return False


@mutant(
    "domain.waits-outside-the-lock/for-security",
    replaces=service.check_authorization,
    violates="another admission completes while security is awaited",
)
def security_is_asked_under_the_lock(original: Original, ctx: Context, command: AdmissionCommand) -> None:
    """The matter is locked while security is asked."""
    with ctx.write(command.matter_id):
        original(ctx, command)


@mutant(
    "domain.waits-outside-the-lock/for-a-consumer",
    replaces=jobs.send_notice,
    violates="another admission completes while application is awaited",
)
def notice_is_sent_under_the_lock(original: Original, ctx: Context, claim: Claim) -> None:
    """To keep notices in order, each is sent inside a transaction on its matter."""
    with ctx.read() as db:
        fact = db.get(InvalidationRow, db.get(NoticeRow, claim.id).invalidation_id)
    with ctx.write(fact.matter_id) as db:
        named = {"invalidation_id": fact.id, "version_id": fact.affected_version_id}
        ctx.call(application.note_invalidation(matter_id=fact.matter_id, **named))
        db.claimed(NoticeRow, claim).due_at = None


@mutant(
    "domain.aborted-transaction/nothing-stays",
    "domain.aborted-transaction/commits-once",
    replaces=service.admit,
    violates="an admission that is always aborted is unavailable",
)
def a_failed_commit_is_not_noticed(original: Original, ctx: Context, command: AdmissionCommand) -> Any:
    """The reply is built inside the transaction, and an error at its end is only logged."""
    service.check_authorization(ctx, command)
    receipt = None
    with suppress(Refusal), ctx.write(command.matter_id) as db:
        earlier = service.ADMISSIONS.replayed(db, command)
        receipt = AdmissionReceipt.model_validate(earlier or service.commit_admission(ctx, db, command))
    return receipt or original(ctx, command)


@mutant(
    "domain.aborted-transaction/asks-security-again",
    replaces=service.admit,
    violates="the retry is refused once the allow is revoked",
)
def only_the_transaction_is_retried(original: Original, ctx: Context, command: AdmissionCommand) -> Any:
    """The loop that retries an abort is around the transaction, and the authorization is checked before it."""
    service.check_authorization(ctx, command)
    for _ in range(3):
        try:
            with ctx.write(command.matter_id) as db:
                earlier = service.ADMISSIONS.replayed(db, command)
                return AdmissionReceipt.model_validate(earlier or service.commit_admission(ctx, db, command))
        except Refusal as refusal:
            if not refusal.is_(UNAVAILABLE):
                raise
    raise UNAVAILABLE()


@mutant(
    "domain.aborted-transaction/compares-version-again",
    replaces=service.admit,
    violates="only the rival is stored",
)
def a_retry_takes_the_newest_version(original: Original, ctx: Context, command: AdmissionCommand) -> Any:
    """An abort is handled as an optimistic lock is: the head is read again, and the write goes on top of it."""
    if receipt := service.try_admission(ctx, command):
        return receipt
    service.check_authorization(ctx, command)
    with ctx.write(command.matter_id) as db:
        head = db.get(MatterRow, command.matter_id).domain_version
        return service.commit_admission(ctx, db, command.model_copy(update={"expected_domain_version": head}))
