"""What a run needs next, in a book of either kind, and before any policy. Nothing here does I/O."""

from collections.abc import Iterator

from freezeproof_packs.pipeline.contracts.records import WHOLE_BOOK, GateKind
from freezeproof_packs.pipeline.contracts.records import ArtifactType as Type
from freezeproof_packs.pipeline.reference import directed_steps, layout, steps
from freezeproof_packs.pipeline.reference.planning import Facts, Plan, Question, Task
from freezeproof_packs.pipeline.reference.rules import Slot
from freezeproof_packs.pipeline.reference.steps import MAKERS, MODULES


def plan(facts: Facts) -> Plan:
    if not facts.directed:
        return steps.plan(facts)
    if not layout.is_confirmed(facts.heads):
        return steps.plan_of([before_confirmation(facts)])
    asked = {chapter: need for chapter in (WHOLE_BOOK, *facts.chapters) if (need := asked_by_note(facts, chapter))}
    ready = (slot for slot in by_products(facts) if all(map(facts.fresh, facts.inputs(slot))))
    wanted = (slot for slot in (*ends(facts), *ready) if not facts.fresh(slot) and slot.chapter not in asked)
    return steps.plan_of([*asked.values(), *(MAKERS[slot.type].inspect(facts, slot.chapter) for slot in wanted)])


def before_confirmation(facts: Facts) -> Task | Question:
    if candidates := facts.fresh(Slot(Type.CANDIDATES)):
        return asked_by_note(facts, WHOLE_BOOK) or Question(GateKind.CANDIDATES, candidates.id)
    return MODULES[directed_steps.Propose.kind].inspect(facts, WHOLE_BOOK)


def asked_by_note(facts: Facts, chapter: int) -> Task | Question | None:
    note = facts.fresh(Slot(Type.NOTE, chapter))
    return MODULES[note.asks_for].inspect(facts, chapter) if note and note.asks_for else None


def ends(facts: Facts) -> list[Slot]:
    """For each chapter, the place that finishes it."""
    return [Slot(Type.STATE if facts.directed else Type.CHAPTER, chapter) for chapter in facts.chapters]


def by_products(facts: Facts) -> list[Slot]:
    """What is made once its inputs are there, although nothing needs it."""
    windows = (Slot(Type.ROLLING_REVIEW, chapter) for chapter in facts.chapters if chapter % layout.WINDOW == 0)
    return [Slot(Type.TITLES), *windows] if facts.directed else []


def still_to_make(facts: Facts) -> list[Slot]:
    """Every place that the run will write if its reviews pass, each after its inputs."""
    found: dict[Slot, None] = {}

    def unmade(slots: tuple[Slot, ...] | list[Slot]) -> Iterator[Slot]:
        return (each for each in slots if each not in found and not facts.fresh(each))

    def visit(slot: Slot) -> None:
        for each in unmade(facts.inputs(slot)):
            visit(each)
        found[slot] = None

    for slot in unmade(ends(facts) if layout.is_confirmed(facts.heads) else [Slot(Type.CANDIDATES)]):
        visit(slot)
    return [*found, *(slot for slot in unmade(by_products(facts)) if not any(unmade(facts.inputs(slot))))]
