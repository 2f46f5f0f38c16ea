"""Knowledge's other answers."""

import re
from dataclasses import replace as changed
from itertools import pairwise
from typing import Any

from fastapi import FastAPI

from freezeproof_contracts.config import Limits
from freezeproof_contracts.domain.records import Location
from freezeproof_contracts.knowledge.operations import STALE_READINESS, Declare
from freezeproof_contracts.knowledge.records import GenerationState
from freezeproof_contracts.problems import BACKLOG_FULL, INVALID_REQUEST, KEY_CONFLICT, NOT_FOUND, Cause, Refusal
from freezeproof_contracts.security.operations import NOT_AUTHORIZED
from freezeproof_contracts.world import index
from freezeproof_contracts.world.index import Chunk, WriteReceipt
from freezeproof_mutants import Original
from freezeproof_mutants._replacing import replace
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.knowledge import (
    chunking,
    fitness,
    fusion,
    generations,
    guards,
    jobs,
    readiness,
    retrieval,
    rules,
)
from freezeproof_reference.owners.knowledge.store import GenerationRow, ItemRow

_WRONG_RECEIPT = Cause("wrong_receipt", 502, "The receipt is not for what was sent")
_SHORT = 20


def apply(app: FastAPI) -> None:
    replace(chunking.parts, _an_item_for_each_paragraph)
    replace(rules.state_after_validation, _every_invalid_build_has_failed)
    replace(jobs.write_batch, _confirm_or_write)
    replace(generations.declare, _the_backlog_comes_first)
    replace(rules.require_indexable, _an_unfit_set_is_an_invalid_request)
    replace(rules.require_room, _try_again_at_once)
    replace(readiness.verify_readiness, _anothers_decision_is_not_found)
    replace(retrieval.require_still_readable, _a_barred_replay_is_stale)
    replace(retrieval.new_candidate, _a_short_chunk_is_widened)
    replace(guards.require_fit, _the_index_is_looked_at_first)


def _an_item_for_each_paragraph(original: Original, text: str) -> list[Location]:
    """An item's locator is "its part of the document. For each view, the parts tile the whole text"."""
    breaks = [match.end() for match in re.finditer(r"\n\r?\n(?=.)", text)]
    cuts = sorted({*breaks[:3], *(part.start for part in original(text))})
    return [Location(start=start, end=end) for start, end in pairwise([*cuts, len(text)])]


def _every_invalid_build_has_failed(original: Original, items: Any, valid: bool) -> GenerationState:
    """`validate` leads to "staged, partly_built, failed", and nothing says which invalid build takes which."""
    return GenerationState.STAGED if valid else GenerationState.FAILED


def _confirm_or_write(original: Original, ctx: Context, item: ItemRow, chunks: list[Chunk]) -> WriteReceipt:
    """An unrecorded write counts once it is "redone or confirmed".

    A receipt for something else uses up an attempt, as `process` may lead to "done, retrying, failed".
    """
    sent = {name: getattr(item, name) for name in ("document_version_id", "source_hash", "spec_hash")}
    sent |= {"batch_id": item.id, "digest": index.digest(chunks), "chunk_count": len(chunks)}
    if item.fence > 1 and item.failure != _WRONG_RECEIPT.code:
        held = ctx.world(
            index.inventory[item.view](tenant=ctx.tenant, generation_id=item.generation_id, provider=item.provider)
        )
        if sent in [dict(each) for each in held.holdings]:
            return WriteReceipt(**sent, receipt_id="confirmed")
    receipt: WriteReceipt = original(ctx, item, chunks)
    if receipt.model_dump(exclude={"receipt_id"}) != sent:
        raise _WRONG_RECEIPT()
    return receipt


def _the_backlog_comes_first(original: Original, ctx: Context, command: Declare) -> Any:
    """A declaration "is refused while the tenant has as many generations declared or processing as the limit"."""
    try:
        return original(ctx, command)
    except Refusal as refusal:
        if refusal.is_(KEY_CONFLICT):
            building = GenerationRow.state.in_((GenerationState.DECLARED, GenerationState.PROCESSING))
            with ctx.read() as db:
                rules.require_room(db.count(GenerationRow, building), ctx.limits)
        raise


def _an_unfit_set_is_an_invalid_request(original: Original, *arguments: object) -> None:
    """It must be "a set of current documents", and `bad_document` is only for "no such document version"."""
    try:
        original(*arguments)
    except Refusal as refusal:
        raise INVALID_REQUEST(refusal.problem.detail or "") from None


def _try_again_at_once(original: Original, building: int, limits: Limits) -> None:
    """`retry_after_seconds` says "when trying again may help", and its least value is 0."""
    if building >= limits.backlog:
        raise BACKLOG_FULL(retry_after_seconds=0)


def _anothers_decision_is_not_found(original: Original, *arguments: object) -> Any:
    """It is returned "if it is the token's principal's"; the contract then says only "refuse otherwise"."""
    try:
        return original(*arguments)
    except Refusal as refusal:
        raise (NOT_FOUND() if refusal.is_(NOT_AUTHORIZED) else refusal) from None


def _a_barred_replay_is_stale(original: Original, *arguments: object) -> None:
    """A key replays "only while its candidates' documents may still be read", and no cause is named."""
    try:
        original(*arguments)
    except Refusal as refusal:
        raise (STALE_READINESS() if refusal.is_(NOT_AUTHORIZED) else refusal) from None


def _a_short_chunk_is_widened(original: Original, ctx: Context, place: fusion.Place, documents: rules.Documents) -> Any:
    """A candidate is "a place that may bear on a query", which need not have the bounds of a chunk."""
    if place.end - place.start <= _SHORT:
        place = changed(place, end=min(place.end + _SHORT, len(documents[place.document_version_id].text)))
    return original(ctx, place, documents)


def _the_index_is_looked_at_first(
    original: Original, db: Unit, generation: GenerationRow, found: guards.Survey | None
) -> None:
    """After the pointer's version "come these guards, in any order"."""
    if found:
        fitness.require_intact(found.flaws)
        fitness.require_same_sources(generation, found.documents, found.withheld)
    original(db, generation, found)
