"""Mistakes in keeping the ledger, and in picking up from it."""

from datetime import datetime
from typing import Any

from freezeproof_mutants import Original, mutant
from freezeproof_packs.pipeline.contracts.records import ArtifactType, CommandState, StepRun
from freezeproof_packs.pipeline.reference import jobs, projections, rules, steps
from freezeproof_packs.pipeline.reference.ledger import Ledger
from freezeproof_packs.pipeline.reference.planning import Facts, Task
from freezeproof_packs.pipeline.reference.rules import Heads, Slot
from freezeproof_packs.pipeline.reference.runs import RunState
from freezeproof_packs.pipeline.reference.store import ArtifactRow, CommandRow, StepRow

_saved_here: set[str] = set()


@mutant(
    "pipeline.edits-mark-dependents/exactly-dependents-stale",
    replaces=rules.dependents,
    violates="a chapter's premise makes exactly its dependents stale",
)
def staleness_goes_one_level(original: Original, heads: Heads, changed: Slot) -> set[Slot]:
    """Only what was made straight from the edited text becomes stale."""
    return rules.direct_dependents(heads, {changed})


@mutant(
    "pipeline.edits-mark-dependents/polish-leaves-planning",
    replaces=rules.dependents,
    violates="a polish makes nothing stale",
)
def an_edit_makes_its_whole_chapter_stale(original: Original, heads: Heads, changed: Slot) -> Any:
    """Staleness goes by chapter, so that a polish sends the chapter back to planning."""
    return original(heads, Slot(ArtifactType.PREMISE, changed.chapter))


@mutant(
    "pipeline.restart-from-artifacts/nothing-running",
    replaces=projections.shown_step,
    violates="once the lease has run out, nothing shows as running",
)
def a_dead_step_shows_as_running(
    original: Original, step: StepRun, active: CommandRow | None, now: datetime
) -> StepRun:
    """The list of steps shows the stored state, whatever has become of the lease."""
    return step


def _remember(original: Original, state: RunState, step: StepRow, text: str) -> None:
    original(state, step, text)
    _saved_here.add(step.artifact_id or "")


@mutant(
    "pipeline.restart-from-artifacts/progress-never-falls",
    "pipeline.restart-from-artifacts/progress-from-artifacts",
    replaces=steps.earned,
    violates="progress never falls",
    also={jobs.save: _remember},
)
def progress_is_counted_in_memory(original: Original, facts: Facts) -> list[tuple[int, ArtifactRow]]:
    """The engine counts what it saves, and begins from nothing after a restart."""
    return [(points, row) for points, row in original(facts) if row.id in _saved_here]


@mutant("pipeline.restart-from-artifacts/drafts-kept", replaces=RunState.halt, violates="no stage saves its work twice")
def recovery_begins_the_chapter_again(original: Original, state: RunState, status: Any, ending: CommandState) -> None:
    """After a crash the unfinished chapter's draft is not trusted, and is written again."""
    step = state.unfinished_step()
    if ending is CommandState.INTERRUPTED and step:
        draft = state.ledger.heads.get(Slot(ArtifactType.DRAFT, step.chapter))
        if draft:
            draft.stale = True
    original(state, status, ending)


@mutant("pipeline.restart-from-artifacts/drafts-kept", replaces=Ledger.note_repair, violates="what was saved is kept")
def a_repair_is_written_over_the_draft(original: Original, ledger: Ledger, draft: ArtifactRow) -> None:
    """The versions of a draft share one text, as they would share a file."""
    original(ledger, draft)
    for earlier in ledger.db.all(ArtifactRow, book_id=draft.book_id, type=draft.type, chapter=draft.chapter):
        earlier.text, earlier.content_hash = draft.text, draft.content_hash


@mutant("pipeline.takeover/inventoried", replaces=jobs.take_inventory, violates="every artifact is inventoried")
def inventory_skips_unfinished_work(original: Original, state: RunState) -> None:
    """Drafts are left out of the inventory."""
    original(state)
    state.run.inventory = [row.id for row in state.ledger.heads.values() if row.type is not ArtifactType.DRAFT]


@mutant("pipeline.takeover/smallest-step-offered", replaces=steps.urgency, violates="it is the smallest one")
def the_first_gap_is_offered(original: Original, task: Task) -> tuple[int, int]:
    """The book is taken up at its first unfinished chapter, although a later one lacks only a review."""
    return task.chapter, 0


@mutant("pipeline.takeover/inventoried", replaces=jobs.take_inventory, violates="every artifact is inventoried")
def inventory_skips_what_is_stale(original: Original, state: RunState) -> None:
    """What will be made again is taken not to be there."""
    original(state)
    state.run.inventory = [row.id for row in state.ledger.heads.values() if not row.stale]


@mutant("pipeline.takeover/artifacts-kept", replaces=jobs.take_inventory, violates="they are kept as they were")
def takeover_lifts_protection(original: Original, state: RunState) -> None:
    """What is taken over becomes the run's own, to be replaced as it likes."""
    original(state)
    for row in state.ledger.heads.values():
        row.protected = False
