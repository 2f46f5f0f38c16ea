"""The places of a directed book, and what each is made from. Nothing here does I/O."""

from pydantic import ValidationError

from freezeproof_packs.pipeline.contracts.answers import Payoffs
from freezeproof_packs.pipeline.contracts.directing import NOT_PAYOFFS
from freezeproof_packs.pipeline.contracts.operations import BAD_PLACE
from freezeproof_packs.pipeline.contracts.records import WHOLE_BOOK
from freezeproof_packs.pipeline.contracts.records import ArtifactType as Type
from freezeproof_packs.pipeline.reference import rules
from freezeproof_packs.pipeline.reference.rules import Heads, Slot
from freezeproof_packs.pipeline.reference.store import BookRow

WINDOW = 3
"""How many chapters a rolling review reads."""

OF_BOOK: dict[Type, tuple[Type, ...]] = {
    Type.IDEA: (),
    Type.CANDIDATES: (Type.IDEA,),
    Type.CONTRACT: (Type.PREMISE,),
    Type.PROMISES: (Type.CONTRACT,),
    Type.OUTLINE: (Type.CONTRACT,),
    Type.WORLD_RULES: (Type.OUTLINE,),
    Type.CHARACTERS: (Type.OUTLINE,),
    Type.CHARACTER_RULES: (Type.CHARACTERS,),
    Type.VOLUMES: (Type.OUTLINE, Type.CHARACTER_RULES),
    Type.PAYOFFS: (Type.VOLUMES, Type.PROMISES),
    Type.TITLES: (Type.VOLUMES,),
}
OF_CHAPTER: dict[Type, tuple[Type, ...]] = {
    Type.TASK_SHEET: (Type.VOLUMES, Type.PAYOFFS, Type.PREMISE),
    Type.CONTEXT: (Type.TASK_SHEET, Type.CHARACTER_RULES, Type.WORLD_RULES),
    Type.DRAFT: (Type.CONTEXT,),
    Type.REVIEW: (Type.DRAFT, Type.PREMISE),
    Type.CHAPTER: (Type.DRAFT, Type.REVIEW),
    Type.CONTINUITY: (Type.CHAPTER,),
    Type.RETENTION: (Type.CHAPTER,),
    Type.STATE: (Type.CONTINUITY, Type.RETENTION),
    Type.ROLLING_REVIEW: (),
}
INPUTS_FIRST = (Type.PREMISE, Type.NOTE, *OF_BOOK, *OF_CHAPTER)
_NOT_BY_HAND = (Type.CANDIDATES, Type.NOTE, Type.RETENTION, Type.STATE, Type.ROLLING_REVIEW)


def place(type: Type, chapter: int) -> Slot:
    return Slot(type, WHOLE_BOOK if type in OF_BOOK else chapter)


def inputs_in(heads: Heads, slot: Slot, directed: bool) -> tuple[Slot, ...]:
    if not directed:
        return rules.inputs_of(slot)
    if slot.type is Type.ROLLING_REVIEW:
        return tuple(Slot(Type.CONTINUITY, slot.chapter - back) for back in reversed(range(WINDOW)))
    slots = (place(type, slot.chapter) for type in OF_BOOK.get(slot.type) or OF_CHAPTER.get(slot.type, ()))
    return tuple(each for each in slots if each in heads or each.type is not Type.PREMISE or not each.chapter)


def is_spared(heads: Heads, changed: Slot, dependent: Slot) -> bool:
    """A new plan is for the chapters that are still to be written."""
    text = heads.get(Slot(Type.CHAPTER, dependent.chapter))
    return changed.chapter == WHOLE_BOOK and text is not None and not text.stale


def is_confirmed(heads: Heads) -> bool:
    return Slot(Type.PREMISE) in heads


def require_place(book: BookRow, heads: Heads, slot: Slot, text: str) -> None:
    """That a person may write this text there."""
    rules.require_writable(book, slot)
    if not book.directed and slot.type not in rules.PLAIN:
        raise BAD_PLACE(f"only a directed book has a place for {slot.type}")
    if slot.type in _NOT_BY_HAND:
        raise BAD_PLACE(f"a person cannot write {slot}")
    if (slot.type in OF_BOOK and slot.chapter) or (slot.type in OF_CHAPTER and not slot.chapter):
        raise BAD_PLACE(f"{slot.type} {'takes no' if slot.chapter else 'needs a'} `chapter`")
    if slot.type is Type.IDEA and slot not in heads:
        raise BAD_PLACE("only a book that began with `inspire` has an idea")
    if Slot(Type.IDEA) in heads and not is_confirmed(heads) and slot.type is not Type.IDEA:
        raise BAD_PLACE("confirm a candidate first; until then only the idea can be edited")
    if slot.type is Type.PAYOFFS:
        try:
            Payoffs.read(text)
        except ValidationError as error:
            first = error.errors()[0]
            raise NOT_PAYOFFS(f"{'.'.join(map(str, first['loc'])) or 'the text'}: {first['msg']}") from None
