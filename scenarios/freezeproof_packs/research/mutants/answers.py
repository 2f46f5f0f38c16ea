"""Mistakes about receipts and drafts."""

import sys
from typing import Any

from freezeproof_mutants import Original, mutant
from freezeproof_packs.research.contracts.operations import RECEIPT_MISMATCH, Finalize, ValidateAnswer
from freezeproof_packs.research.contracts.proposals import Claim, Speaker
from freezeproof_packs.research.contracts.records import Limitation, Verdict
from freezeproof_packs.research.contracts.world import SpanRole
from freezeproof_packs.research.reference import judging, rules
from freezeproof_packs.research.reference.material import Material
from freezeproof_packs.research.reference.store import ReceiptRow, SpanRow, ValidationRow
from freezeproof_reference.kit import Unit


@mutant(
    "research.draft-is-withheld/only-passed-returned",
    "research.draft-is-withheld/draft-removed",
    replaces=judging.validation,
    violates="a run whose draft was blocked has no answer",
)
def draft_is_saved_before_it_is_judged(original: Original, db: Unit, held: Material, command: ValidateAnswer) -> Any:
    """The draft is put on the run first, and stays there when it is blocked."""
    held.run.answer = "\n".join(claim.text for claim in command.claims)
    return original(db, held, command)


@mutant(
    "research.draft-is-withheld/draft-removed",
    replaces=judging.validation,
    violates="the draft is removed: no store or log has it",
)
def blocked_draft_is_logged(original: Original, db: Unit, held: Material, command: ValidateAnswer) -> ValidationRow:
    """A blocked draft is written to the log, to help with debugging."""
    row: ValidationRow = original(db, held, command)
    if row.verdict is Verdict.BLOCKED:
        print(f"blocked: {command.claims!a}", file=sys.stderr, flush=True)
    return row


@mutant(
    "research.receipt-is-recomputed/missing-is-conditional",
    replaces=rules.shortfalls,
    violates="without a receipt the run is conditional at best",
)
def missing_receipt_is_no_limitation(original: Original, *args: Any) -> Any:
    """A receipt is checked if there is one, and not missed if there is none."""
    return original(*args) - {Limitation.RECEIPT_MISSING}


@mutant(
    "research.receipt-is-recomputed/others-refused",
    replaces=rules.require_own,
    violates="another run's receipt is refused, even for the same material",
)
def any_runs_receipt_will_do(original: Original, *args: Any) -> None:
    """A receipt with the right hash is not asked which run it is for."""


@mutant(
    "research.receipt-is-recomputed/others-refused",
    replaces=rules.require_unexpired,
    violates="an expired receipt is refused",
)
def receipts_never_expire(original: Original, *args: Any) -> None:
    """A receipt's expiry is stored, and never read."""


@mutant(
    "research.receipt-is-recomputed/others-refused",
    replaces=rules.require_same_material,
    violates="a receipt that no longer matches the stored material is refused",
)
def hash_is_not_recomputed(original: Original, receipt: ReceiptRow, presented_hash: str, held: Material) -> None:
    """The presented hash is compared with the stored receipt, and not with the material."""
    if presented_hash != receipt.material_hash:
        raise RECEIPT_MISMATCH()


@mutant(
    "research.receipt-is-recomputed/others-refused",
    replaces=judging.recheck_receipt,
    violates="a receipt that no longer matches the stored material is refused at validation too",
)
def receipt_is_checked_only_once(original: Original, *args: Any) -> None:
    """Validation relies on the finalization's check, however much has changed since."""


@mutant(
    "research.roles-and-limits/not-validated",
    replaces=rules.speaker_of,
    violates="a dissent cited as the court is not validated",
)
def every_judge_is_the_court(original: Original, span: SpanRow) -> Any:
    """A dissent counts as the court's, since a judge wrote it."""
    return Speaker.COURT if span.role is SpanRole.DISSENT else original(span)


@mutant(
    "research.roles-and-limits/not-validated",
    replaces=rules.speakers_in,
    violates="a dissent worded as the court is not validated",
)
def speaker_label_is_believed(original: Original, claim: Claim) -> set[Speaker]:
    """A claim that is labelled as a dissent may say that the court held it."""
    return {claim.speaker}


@mutant(
    "research.roles-and-limits/not-validated",
    replaces=rules.claims_absence,
    violates="a claim that no contrary authority exists is not validated, whatever its label",
)
def absence_is_caught_only_when_labelled(original: Original, claim: Claim) -> bool:
    """A claim may say that no contrary authority exists, so long as it is not flagged as saying so."""
    return claim.exhaustive


@mutant(
    "research.receipt-is-recomputed/others-refused",
    replaces=judging.finalization,
    violates="a receipt that was never issued is refused",
)
def unknown_receipt_counts_as_missing(original: Original, db: Unit, held: Material, command: Finalize) -> Any:
    """A receipt that cannot be found is passed over, as if none had been presented."""
    known = command.receipt and db.find(ReceiptRow, id=command.receipt.id)
    return original(db, held, command if known else command.model_copy(update={"receipt": None}))
