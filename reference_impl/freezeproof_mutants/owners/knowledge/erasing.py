"""Mistakes in erasing a document."""

from collections.abc import Sequence
from typing import Any

from freezeproof_contracts.knowledge.records import (
    GenerationState,
)
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.knowledge import (
    erasure,
    jobs,
    projections,
    retrieval,
)
from freezeproof_reference.owners.knowledge.store import (
    ItemRow,
)


@mutant("knowledge.erase/index-emptied", replaces=erasure.holders_of, violates="no batch of it is left")
def only_the_serving_generation_is_erased(original: Original, *arguments: object) -> Any:
    """Superseded and cancelled generations are forgotten, since nothing searches them."""
    return [each for each in original(*arguments) if each.state is GenerationState.SERVING]


@mutant("knowledge.erase/no-copy", replaces=erasure.forget_headings, violates="no store holds its words")
def headings_outlive_their_document(original: Original, *_: object) -> None:
    """Knowledge's own store is taken to hold no text."""


@mutant("knowledge.erase/late-work", replaces=jobs.take_back, violates="the late write is taken back")
def a_late_write_stays(original: Original, *_: object) -> None:
    """A worker looks for a tombstone before its write, and not after it."""


@mutant(
    "knowledge.erase/late-work", replaces=retrieval.require_not_erased, violates="the late retrieval gives none of it"
)
def a_late_retrieval_is_stored(original: Original, *_: object) -> None:
    """A retrieval that began before the erasure stores and returns what it found."""


@mutant("knowledge.erase/rest-serves", replaces=projections.without_erased, violates="it serves all its documents")
def an_erasure_looks_like_corruption(original: Original, ctx: Context, items: Sequence[ItemRow], holdings: Any) -> Any:
    """The erased batches are missed by the next look at the inventory."""
    return list(items), list(holdings)
