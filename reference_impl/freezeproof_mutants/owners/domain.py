"""Mistakes in the domain."""

from contextlib import suppress
from typing import Any

import sqlalchemy as sa
from alembic import op

from freezeproof_contracts.domain.operations import (
    ADMISSION_HASH,
    VERSION_CONFLICT,
    AdmissionCommand,
    Citation,
    ReceiptsQuery,
)
from freezeproof_contracts.domain.records import AdmissionReceipt, InvalidationCause, Validity
from freezeproof_contracts.problems import KEY_CONFLICT, Refusal
from freezeproof_contracts.security.operations import STALE_EPOCH
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.domain import mutations, rules, service
from freezeproof_reference.owners.domain.mutations import Admission
from freezeproof_reference.owners.domain.store import DecisionRow, InvalidationRow, MatterRow, ReceiptRow, VersionRow
from freezeproof_reference.rehearsal.staged import AlgorithmColumn


@mutant("domain.receipt-names-its-cause", replaces=service.new_receipt, violates="it carries the cause and decisions")
def receipt_forgets_the_step(original: Original, *args: Any) -> Any:
    """The receipt names the run, but not the step that drove the admission."""
    receipt = original(*args)
    receipt.step_run_id = None
    return receipt


@mutant("domain.history-is-immutable", replaces=mutations.supersede, violates="each holds what was given")
def revision_overwrites_the_text(
    original: Original, admission: Admission, version: VersionRow, causing: VersionRow, cause: InvalidationCause
) -> None:
    """Revising an object also updates its earlier version, so that old links show the new text."""
    version.text, version.content_hash = causing.text, causing.content_hash
    original(admission, version, causing, cause)


@mutant(
    "domain.invalidation-follows-dependencies",
    replaces=mutations.with_dependents,
    violates="added evidence puts its dependents, and only them, under review",
)
def invalidation_stops_after_one_step(original: Original, db: Unit, versions: list[VersionRow]) -> list[VersionRow]:
    """Only direct dependents are invalidated."""
    return versions


@mutant("domain.revalidation-keeps-history", replaces=mutations.revalidate, violates="the invalidation stays readable")
def revalidation_erases_the_invalidation(original: Original, admission: Admission, version: VersionRow) -> None:
    """Confirming a product hides the facts that had made it stale, by pointing them at their cause."""
    original(admission, version)
    for fact in admission.db.all(InvalidationRow, affected_version_id=version.id):
        fact.affected_version_id = fact.causing_version_id


@mutant(
    "domain.matters-are-independent",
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


@mutant("domain.crash-before-commit", replaces=mutations.apply, violates="the domain version rises once")
def receipt_commits_before_its_objects(original: Original, admission: Admission, mutation: Any) -> Any:
    """The receipt is committed first, to reserve the key, and the objects follow in a second transaction."""
    admission.db.session.commit()
    return original(admission, mutation)


@mutant(
    "domain.reply-lost-after-commit",
    replaces=service.ADMISSIONS.replayed,
    violates="a retry returns that receipt",
    report="https://github.com/delta-io/delta/pull/7345",
)
def retry_takes_its_own_commit_for_a_rival(original: Original, db: Unit, command: AdmissionCommand) -> Any:
    """The version is compared before the key is looked up."""
    rules.require_current_version(db.get(MatterRow, command.matter_id), command)
    return original(db, command)


@mutant(
    "domain.concurrent-admissions",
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
    "domain.evidence-overtakes-proposal",
    "system.late-results-are-judged",
    replaces=service.commit_admission,
    violates={
        "domain.evidence-overtakes-proposal": "the proposal is refused as out of date",
        "system.late-results-are-judged": "the late admission is refused if the matter has moved on, and only then",
    },
)
def outdated_proposal_is_merged(original: Original, ctx: Context, db: Unit, command: AdmissionCommand) -> Any:
    """A proposal that expects an older version is rebased on the newest."""
    head = max(db.get(MatterRow, command.matter_id).domain_version, command.expected_domain_version)
    return original(ctx, db, command.model_copy(update={"expected_domain_version": head}))


@mutant(
    "domain.replay-same-input", replaces=service.admit, violates="a valid domain.admit succeeds", refuses=STALE_EPOCH
)
def replay_needs_a_current_authorization(original: Original, ctx: Context, command: AdmissionCommand) -> Any:
    """Authorization is checked before the key, so a caller cannot learn of its own commit once the epoch has moved."""
    service.check_authorization(ctx, command)
    return original(ctx, command)


@mutant(
    "domain.replay-other-input/conflict",
    replaces=service.ADMISSIONS.replayed,
    violates="another mutation is a conflict",
)
def replay_ignores_the_input(original: Original, db: Unit, command: AdmissionCommand) -> Any:
    """Any command under a used key gets the first receipt."""
    return db.find(ReceiptRow, matter_id=command.matter_id, idempotency_key=command.idempotency_key)


@mutant(
    "domain.missing-human-decision",
    replaces=rules.require_human_decision,
    violates="a security approval does not admit it",
)
def any_id_counts_as_a_decision(original: Original, command: AdmissionCommand, in_force: DecisionRow | None) -> None:
    """It is enough that the command names a decision; nobody looks it up."""
    if not command.human_decision_ids:
        original(command, in_force)


@mutant("domain.stale-security-epoch", replaces=service.check_authorization, violates="the admission is refused")
def old_epoch_is_tolerated(original: Original, ctx: Context, command: AdmissionCommand) -> None:
    """An allow that was good when it was made is accepted, though the rules have changed since."""
    try:
        original(ctx, command)
    except Refusal as refusal:
        if refusal.problem.code != "stale_epoch":
            raise


@mutant(
    "domain.wrong-citation", replaces=rules.require_excerpt, violates="a product that cites a wrong span is refused"
)
def excerpt_is_taken_on_trust(original: Original, citation: Citation, excerpt: str) -> None:
    """The span is checked against the document's length, but its words are not."""
    with suppress(Refusal):
        original(citation, excerpt)


@mutant(
    "domain.upgrade",
    replaces=AlgorithmColumn.backfill,
    violates="all reads as before: not renumbered or rehashed, and nothing invented",
)
def history_is_rehashed(original: Original, staged: AlgorithmColumn) -> None:
    """The migration moves old receipts to the new hash algorithm."""
    if staged.table == "domain_receipts":
        op.execute(sa.text("UPDATE domain_receipts SET input_hash = replace(input_hash, 'jcs-1:', 'jcs-2:')"))
    original(staged)


@mutant("domain.upgrade", replaces=service.ADMISSIONS.replayed, violates="an old key replays")
def replay_compares_under_the_new_algorithm(original: Original, db: Unit, command: AdmissionCommand) -> Any:
    """After the upgrade, a repeated command is hashed the new way and compared with a hash made the old way."""
    receipt = original(db, command)
    upgraded = "hash_algorithm" in ReceiptRow.__table__.columns
    if receipt and upgraded and receipt.input_hash == ADMISSION_HASH.of(command):
        raise KEY_CONFLICT()
    return receipt


@mutant("domain.model", replaces=rules.validity_after, violates="the backend agrees with the model at each step")
def evidence_softens_stale(original: Original, validity: Validity, cause: InvalidationCause) -> Any:
    """Added evidence sets review required, even on a version that was already stale."""
    return original(Validity.CURRENT, cause)


@mutant(
    "domain.checkpoint-without-receipt", replaces=service.receipts.answer, violates="the query by cause finds nothing"
)
def latest_receipt_stands_in(original: Original, ctx: Context, query: ReceiptsQuery) -> Any:
    """When no receipt matches the step, the query falls back to any of the same run."""
    page = original(ctx, query)
    return page if page.items else original(ctx, query.model_copy(update={"step_run_id": None}))


_CAUSES: dict[str, str | None] = {}


def _look_in_memory(original: Original, ctx: Context, query: ReceiptsQuery) -> Any:
    page = original(ctx, query)
    return page.model_copy(
        update={"items": [each for each in page.items if not query.step_run_id or each.id in _CAUSES]}
    )


@mutant(
    "domain.crash-before-checkpoint",
    replaces=service.admit,
    violates="the receipt is found by its cause",
    also={service.receipts.answer: _look_in_memory},
)
def causes_are_indexed_in_memory(original: Original, ctx: Context, command: AdmissionCommand) -> Any:
    """The index from steps to receipts is filled after the commit, in memory, and never rebuilt."""
    receipt = original(ctx, command)
    _CAUSES[receipt.id] = receipt.step_run_id
    return receipt
