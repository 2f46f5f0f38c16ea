"""Mistakes that show when an admission is killed, raced or left unanswered."""

from typing import Any, cast

from sqlalchemy.orm import Session, object_session

from freezeproof_contracts.domain.operations import (
    VERSION_CONFLICT,
    AdmissionCommand,
)
from freezeproof_contracts.domain.records import AdmissionReceipt
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.domain import mutations, rules, service
from freezeproof_reference.owners.domain.mutations import Admission
from freezeproof_reference.owners.domain.store import MatterRow, ReceiptRow


@mutant(
    "domain.matters-are-independent/other-completes",
    replaces=service.commit_admission,
    violates="a valid domain.admit succeeds",
    refuses=VERSION_CONFLICT,
)
def one_counter_for_all_matters(original: Original, ctx: Context, db: Unit, command: AdmissionCommand) -> Any:
    """The update that advances the head lacks its matter, so it advances every matter of the tenant."""
    receipt = original(ctx, db, command)
    for matter in db.all(MatterRow):
        matter.domain_version = receipt.resulting_domain_version
    return receipt


@mutant(
    "domain.crash-before-commit/retry-commits-once", replaces=mutations.apply, violates="the domain version rises once"
)
def receipt_commits_before_its_objects(original: Original, admission: Admission, mutation: Any) -> Any:
    """The receipt is committed first, to reserve the key, and the objects follow in a second transaction."""
    admission.db.session.commit()
    return original(admission, mutation)


@mutant(
    "domain.crash-before-commit/nothing-exists",
    replaces=service.new_receipt,
    violates="no version, receipt or object exists",
)
def head_moves_in_a_commit_of_its_own(
    original: Original, ctx: Context, head: MatterRow, command: AdmissionCommand
) -> Any:
    """The next domain version is claimed by a compare-and-set that commits before the admission does."""
    receipt = original(ctx, head, command)
    head.domain_version = receipt.resulting_domain_version
    cast(Session, object_session(head)).commit()
    return receipt


@mutant(
    "domain.reply-lost-after-commit/same-receipt",
    replaces=service.ADMISSIONS.replayed,
    violates="a retry returns that receipt",
    report="https://github.com/delta-io/delta/pull/7345",
)
def retry_takes_its_own_commit_for_a_rival(original: Original, db: Unit, command: AdmissionCommand) -> Any:
    """The version is compared before the key is looked up."""
    rules.require_current_version(db.get(MatterRow, command.matter_id), command)
    return original(db, command)


@mutant(
    "domain.concurrent-admissions/one-commits",
    "domain.concurrent-admissions/other-conflicts",
    replaces=service.admit,
    violates="exactly one commits",
    report="https://github.com/Eventuous/eventuous/pull/582",
)
def version_is_checked_outside_the_lock(original: Original, ctx: Context, command: AdmissionCommand) -> Any:
    """The version is compared before the lock is taken, and the loser is told that it won."""
    with ctx.read() as db:
        if earlier := service.ADMISSIONS.replayed(db, command):
            return AdmissionReceipt.model_validate(earlier)
        rules.require_current_version(db.get(MatterRow, command.matter_id), command)
    service.check_authorization(ctx, command)
    with ctx.write(command.matter_id) as db:
        head = db.get(MatterRow, command.matter_id).domain_version
        current = command.model_copy(update={"expected_domain_version": head})
        earlier = service.ADMISSIONS.replayed(db, command)
        return AdmissionReceipt.model_validate(earlier or service.commit_admission(ctx, db, current))


@mutant(
    "domain.concurrent-admissions/other-conflicts",
    "domain.concurrent-admissions/receipts-match",
    "domain.checkpoint-without-receipt/version-is-no-proof",
    replaces=service.commit_admission,
    violates={
        "domain.concurrent-admissions": "the receipt is the winner's own",
        "domain.checkpoint-without-receipt": "the step's own admission is not answered as if it were done",
    },
)
def next_version_is_taken_for_its_own(original: Original, ctx: Context, db: Unit, command: AdmissionCommand) -> Any:
    """A command that finds the version that it would have made is taken for a retry, and gets that receipt."""
    rival = db.find(ReceiptRow, matter_id=command.matter_id, prior_domain_version=command.expected_domain_version)
    return rival or original(ctx, db, command)
