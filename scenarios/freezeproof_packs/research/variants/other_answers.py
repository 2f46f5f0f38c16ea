"""The reference owner, but wherever the contract allows several answers it gives another."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date

from fastapi import FastAPI

from freezeproof_packs.research.contracts.findings import Applicability, Finding
from freezeproof_packs.research.contracts.operations import RECEIPT_MISMATCH, Finalize
from freezeproof_packs.research.contracts.proposals import Claim, Lead
from freezeproof_packs.research.contracts.records import Defect, Failure, JudgedElement
from freezeproof_packs.research.reference import applicability, branches, judging, official, rules
from freezeproof_packs.research.reference.applicability import resolve
from freezeproof_packs.research.reference.branches import findings
from freezeproof_packs.research.reference.judging import finalization
from freezeproof_packs.research.reference.material import Material
from freezeproof_packs.research.reference.official import download
from freezeproof_packs.research.reference.rules import defects_of
from freezeproof_packs.research.reference.store import FinalizationRow, ReceiptRow, SourceRow
from freezeproof_reference import app
from freezeproof_reference.kit import Context, Unit


def create_app() -> FastAPI:
    _vary()
    return app.create_app()


def create_rehearsal() -> FastAPI:
    from freezeproof_reference import rehearsal  # It is slow to import, and only an upgrade needs it.

    _vary()
    return rehearsal.create_app()


def _vary() -> None:
    applicability.resolve = _sources_from_last_to_first
    branches.findings = _findings_from_last_to_first
    official.download = _a_broken_exchange_is_malformed
    rules.defects_of = _a_misquote_is_no_evidence
    judging.finalization = _an_unknown_receipt_does_not_match


def _sources_from_last_to_first(sources: Collection[SourceRow], as_of: date) -> list[Applicability]:
    """Of `applicability`: "One for each source, in any order"."""
    return resolve(list(sources)[::-1], as_of)


def _findings_from_last_to_first(elements: Sequence[JudgedElement], material: Material) -> list[Finding]:
    """Of `findings`: "All that it lacks, in any order"."""
    return findings(elements, material)[::-1]


def _a_broken_exchange_is_malformed(ctx: Context, lead: Lead, as_of: date) -> bytes | Failure:
    """`failure` is "why it was rejected", and no text says which an error page or half an answer is."""
    body = download(ctx, lead, as_of)
    return Failure.MALFORMED if body is Failure.UNREACHABLE else body


def _a_misquote_is_no_evidence(claim: Claim, material: Material) -> Iterator[Defect]:
    """Of a claim's quotations: "It needs one, and each must hold"."""
    return (Defect.NO_EVIDENCE if each is Defect.MISQUOTED else each for each in defects_of(claim, material))


def _an_unknown_receipt_does_not_match(db: Unit, material: Material, command: Finalize) -> FinalizationRow:
    """`receipt_mismatch`: "The snapshot receipt does not match the stored material"."""
    if command.receipt and not db.find(ReceiptRow, id=command.receipt.id):
        raise RECEIPT_MISMATCH("no such receipt was issued")
    return finalization(db, material, command)
