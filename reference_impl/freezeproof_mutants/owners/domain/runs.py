"""Mistakes in proving what a run has admitted."""

from typing import Any

from freezeproof_contracts.domain.operations import (
    AdmissionCommand,
    ReceiptsQuery,
)
from freezeproof_contracts.domain.records import Validity
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.domain import service
from freezeproof_reference.owners.domain.store import (
    VersionRow,
)


@mutant(
    "domain.checkpoint-without-receipt/finds-nothing",
    replaces=service.receipts.answer,
    violates="the query by cause finds nothing",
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
    "domain.crash-before-checkpoint/found-by-cause",
    replaces=service.admit,
    violates="the receipt is found by its cause",
    also={service.receipts.answer: _look_in_memory},
)
def causes_are_indexed_in_memory(original: Original, ctx: Context, command: AdmissionCommand) -> Any:
    """The index from steps to receipts is filled after the commit, in memory, and never rebuilt."""
    receipt = original(ctx, command)
    _CAUSES[receipt.id] = receipt.step_run_id
    return receipt


_ANSWERED: set[str] = set()


def _undo_the_unanswered(original: Original, ctx: Context, query: ReceiptsQuery) -> Any:
    page = original(ctx, query)
    for receipt in page.items:
        if query.step_run_id and receipt.id not in _ANSWERED:
            with ctx.write(query.matter_id) as db:
                for version in db.all(VersionRow, receipt_id=receipt.id):
                    version.validity = Validity.SUPERSEDED
    return page


@mutant(
    "domain.crash-before-checkpoint/not-repeated-or-undone",
    replaces=service.admit,
    violates="its claim stands",
    also={service.receipts.answer: _undo_the_unanswered},
)
def unanswered_admission_is_presumed_aborted(original: Original, ctx: Context, command: AdmissionCommand) -> Any:
    """When a run asks after an admission that it was never told of, what that admission wrote is withdrawn."""
    receipt = original(ctx, command)
    _ANSWERED.add(receipt.id)
    return receipt
