"""Mistakes in what the domain refuses, and in its keys."""

from contextlib import suppress
from typing import Any

from freezeproof_contracts.domain.operations import (
    AdmissionCommand,
    Citation,
)
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security.operations import STALE_EPOCH
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.domain import mutations, rules, service
from freezeproof_reference.owners.domain.mutations import Admission
from freezeproof_reference.owners.domain.store import (
    DecisionRow,
    MatterRow,
    ReceiptRow,
)


@mutant(
    "domain.evidence-overtakes-proposal/out-of-date",
    "domain.evidence-overtakes-proposal/never-merged",
    "system.late-results-are-judged/difference-stops-acceptance",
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
    "domain.replay-same-input/same-receipt",
    replaces=service.admit,
    violates="a valid domain.admit succeeds",
    refuses=STALE_EPOCH,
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
    "domain.reply-lost-after-commit/no-second-version",
    "domain.replay-same-input/no-new-version",
    "domain.replay-other-input/history-unchanged",
    replaces=service.admit,
    violates={
        "domain.reply-lost-after-commit": "there is no second version",
        "domain.replay-same-input": "no new version",
        "domain.replay-other-input": "history is unchanged",
    },
)
def key_guards_only_the_receipt(original: Original, ctx: Context, command: AdmissionCommand) -> Any:
    """A repeated key is noticed only when the receipt is stored, after the objects have been written again."""
    with ctx.write(command.matter_id) as db:
        if first := db.find(ReceiptRow, matter_id=command.matter_id, idempotency_key=command.idempotency_key):
            mutations.apply(Admission(ctx, db, first), command.mutation)
    return original(ctx, command)


@mutant(
    "domain.missing-human-decision/nothing-created",
    replaces=rules.require_human_decision,
    violates="a security approval does not admit it",
)
def any_id_counts_as_a_decision(original: Original, command: AdmissionCommand, in_force: DecisionRow | None) -> None:
    """It is enough that the command names a decision; nobody looks it up."""
    if not command.human_decision_ids:
        original(command, in_force)


@mutant(
    "domain.stale-security-epoch/refused", replaces=service.check_authorization, violates="the admission is refused"
)
def old_epoch_is_tolerated(original: Original, ctx: Context, command: AdmissionCommand) -> None:
    """An allow that was good when it was made is accepted, though the rules have changed since."""
    try:
        original(ctx, command)
    except Refusal as refusal:
        if refusal.problem.code != "stale_epoch":
            raise


@mutant(
    "domain.wrong-citation/refused",
    replaces=rules.require_excerpt,
    violates="a product that cites a wrong span is refused",
)
def excerpt_is_taken_on_trust(original: Original, citation: Citation, excerpt: str) -> None:
    """The span is checked against the document's length, but its words are not."""
    with suppress(Refusal):
        original(citation, excerpt)
