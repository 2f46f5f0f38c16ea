"""The pipeline's guards, and the shape of a book. Nothing here does I/O."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from freezeproof_contracts.problems import NOT_FOUND, WRONG_STATE
from freezeproof_packs.pipeline.contracts.operations import (
    ALREADY_WRITTEN,
    BAD_PLACE,
    CHAPTERS_TAKEN,
    VERSION_CONFLICT,
)
from freezeproof_packs.pipeline.contracts.records import WHOLE_BOOK, ArtifactType, GateKind, Status
from freezeproof_packs.pipeline.reference.store import ArtifactRow, BookRow, CommandRow, GateRow, RunRow

PREMISE, CONTRACT, OUTLINE, TASK_SHEET, DRAFT, REVIEW, CHAPTER, *_ = ArtifactType
PLAIN = (PREMISE, CONTRACT, OUTLINE, TASK_SHEET, DRAFT, REVIEW, CHAPTER)
"""The types in a book that is not directed."""


class Slot(NamedTuple):
    type: ArtifactType
    chapter: int = WHOLE_BOOK

    def __str__(self) -> str:
        return f"the {self.type} of chapter {self.chapter}" if self.chapter else f"the book's {self.type}"


Heads = Mapping[Slot, ArtifactRow]


def inputs_of(slot: Slot) -> tuple[Slot, ...]:
    chapter = slot.chapter
    return {
        PREMISE: (),
        CONTRACT: (Slot(PREMISE),),
        OUTLINE: (Slot(CONTRACT),),
        TASK_SHEET: (Slot(OUTLINE), Slot(PREMISE, chapter)),
        DRAFT: (Slot(TASK_SHEET, chapter),),
        REVIEW: (Slot(DRAFT, chapter), Slot(PREMISE, chapter)),
        CHAPTER: (Slot(DRAFT, chapter), Slot(REVIEW, chapter)),
    }[slot.type]


def direct_dependents(heads: Heads, changed: set[Slot]) -> set[Slot]:
    return {slot for slot, row in heads.items() if any((d.type, d.chapter) in changed for d in row.dependencies)}


def dependents(heads: Heads, changed: Slot) -> set[Slot]:
    found: set[Slot] = set()
    while more := direct_dependents(heads, {changed, *found}) - found:
        found |= more
    return found


def require_writable(book: BookRow, slot: Slot) -> None:
    if slot.type is REVIEW:
        raise BAD_PLACE("only a step writes a review; approve its gate to overrule it")
    if slot.chapter > book.chapters:
        raise BAD_PLACE(f"there is no chapter {slot.chapter}: the book ends with chapter {book.chapters}")
    if slot.type in (CONTRACT, OUTLINE) and slot.chapter != WHOLE_BOOK:
        raise BAD_PLACE(f"the {slot.type} belongs to the whole book, so leave `chapter` out")
    if slot.type in (TASK_SHEET, DRAFT, CHAPTER) and slot.chapter == WHOLE_BOOK:
        raise BAD_PLACE(f"a {slot.type} belongs to a chapter, so give `chapter`")


def require_vacant(heads: Heads, slot: Slot) -> None:
    if slot in heads:
        raise BAD_PLACE(f"{slot} is given twice")


def require_version(head: ArtifactRow | None, expected: int) -> None:
    if (version := head.version if head else 0) != expected:
        raise VERSION_CONFLICT(f"version {expected} was expected, and the head is version {version}")


def require_free_chapters(book: BookRow, run: RunRow, others: Iterable[RunRow]) -> None:
    if not run.first_chapter <= run.last_chapter <= book.chapters:
        raise BAD_PLACE(f"chapters {run.first_chapter} to {run.last_chapter} are not a part of 1 to {book.chapters}")
    for other in others:
        if other.halt is not Status.CANCELLED and set(other.chapters) & set(run.chapters):
            raise CHAPTERS_TAKEN(f"run {other.id} has chapters {other.first_chapter} to {other.last_chapter}")


def require_unwritten(run: RunRow, heads: Heads) -> None:
    for slot in heads:
        if slot.type in (DRAFT, CHAPTER) and slot.chapter in run.chapters:
            raise ALREADY_WRITTEN(f"chapter {slot.chapter} has text")


def require_gate_of(run: RunRow, gate: GateRow) -> None:
    if gate.run_id != run.id:
        raise NOT_FOUND("the run has no such gate")


def require_yes_or_no(gate: GateRow) -> None:
    if gate.kind is GateKind.CANDIDATES:
        raise WRONG_STATE("this gate asks for a choice; send `confirm` with a candidate's number")


def has_lapsed(command: CommandRow, now: datetime) -> bool:
    return command.leased_until is not None and command.leased_until <= now
