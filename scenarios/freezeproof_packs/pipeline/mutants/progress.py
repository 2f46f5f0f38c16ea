"""Mistakes in showing how far a run has come, and in going on from there."""

import threading
from typing import Any

import sqlalchemy as sa
from alembic import op

from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.problems import KEY_CONFLICT, UNAVAILABLE
from freezeproof_mutants import Original, mutant
from freezeproof_packs.pipeline.contracts.directing import IDEA_HASH, Inspire
from freezeproof_packs.pipeline.contracts.inspection import ChapterProgress, Standing, StepProgress
from freezeproof_packs.pipeline.contracts.operations import RunRef
from freezeproof_packs.pipeline.contracts.records import ArtifactType, CommandKind, CommandState, StepState
from freezeproof_packs.pipeline.reference import candidates, inspection, jobs, model_calls, projections, service, steps
from freezeproof_packs.pipeline.reference.planning import Facts
from freezeproof_packs.pipeline.reference.rules import Slot
from freezeproof_packs.pipeline.reference.runs import RunState
from freezeproof_packs.pipeline.reference.steps import StepModule
from freezeproof_packs.pipeline.reference.store import BookRow, CommandRow, StepRow
from freezeproof_reference.kit import Context
from freezeproof_reference.kit.rehearsing import AlgorithmColumn

_ledger = threading.Lock()


@mutant(
    "pipeline.chapter-matrix/from-artifacts",
    replaces=inspection.chapter_progress,
    violates="the milestones are those that the artifacts show",
)
def the_matrix_counts_what_is_stale(original: Original, facts: Facts, chapter: int, needs_repair: bool) -> Any:
    """A repaired draft is shown as reviewed, by the review of the draft before it."""
    line, review = original(facts, chapter, needs_repair), facts.heads.get(Slot(ArtifactType.REVIEW, chapter))
    return line.model_copy(update={"done": [*line.done, "reviewed"]}) if review and review.stale else line


@mutant("pipeline.chapter-matrix/summary", replaces=inspection.summary, violates="the summary is worked out from them")
def progress_is_a_share_of_finished_chapters(original: Original, state: RunState, lines: list[ChapterProgress]) -> Any:
    """Progress stands still until a whole chapter is finished."""
    summary = original(state, lines)
    return summary.model_copy(update={"current": summary.total * summary.finished // len(lines)})


@mutant(
    "pipeline.step-progress/standing", replaces=inspection.standing_of, violates="a module shows how it stands, and why"
)
def a_gate_is_not_shown(original: Original, state: RunState, facts: Facts, module: StepModule, chapter: int) -> Any:
    """A module that waits for a person looks like any that has not started."""
    standing = original(state, facts, module, chapter)
    return Standing.NOT_STARTED if standing is Standing.NEEDS_PERSON else standing


@mutant(
    "pipeline.step-progress/answer-is-validated", replaces=StepModule.validate, violates="a blank answer fails the step"
)
def any_answer_is_a_draft(original: Original, module: StepModule, text: str) -> bool:
    """Only the gateway's word that the call succeeded is checked."""
    return True


def _under_the_ledgers_lock(original: Original, ctx: Context, request: RunRef) -> Any:
    if not _ledger.acquire(timeout=1):
        raise UNAVAILABLE("the ledger is busy")
    _ledger.release()
    return original(ctx, request)


@mutant(
    "pipeline.projections-answer-during-work/answered",
    replaces=steps.perform,
    violates="a valid pipeline.workspace succeeds",
    refuses=UNAVAILABLE,
    also={projections.workspace: _under_the_ledgers_lock},
)
def the_workspace_waits_for_the_step(original: Original, *args: Any) -> Any:
    """To be consistent, the workspace is read only between steps."""
    with _ledger:
        return original(*args)


@mutant(
    "pipeline.projections-answer-during-work/light",
    replaces=inspection.step_progress,
    violates="no projection carries any text of the book",
)
def a_label_previews_the_text(
    original: Original, state: RunState, facts: Facts, module: StepModule, chapter: int
) -> Any:
    """A completed module's label shows how its text begins."""
    shown: StepProgress = original(state, facts, module, chapter)
    made = module.progress(facts, chapter)
    return shown.model_copy(update={"label": made.text[:40]}) if made else shown


@mutant(
    "pipeline.restart-waits-for-a-person/shown-as-recoverable",
    replaces=RunState.stopped_step,
    violates="the interrupted step is shown as recoverable",
)
def only_a_stored_halt_is_recoverable(original: Original, state: RunState) -> Any:
    """Until a worker has noticed the lost lease, no step is offered for recovery."""
    return original(state) if state.run.halt else None


@mutant(
    "pipeline.restart-waits-for-a-person/waits", replaces=jobs.begin, violates="nothing moves until a person says so"
)
def a_restart_goes_on_by_itself(original: Original, state: RunState, command: CommandRow) -> Any:
    """The next worker takes up a dead one's step without asking."""
    command.state = CommandState.QUEUED
    return original(state, command)


@mutant(
    "pipeline.restart-waits-for-a-person/from-last-artifact", replaces=service.obey, violates="no step is begun twice"
)
def recovery_begins_the_step_anew(original: Original, state: RunState, kind: CommandKind) -> None:
    """The interrupted step is dropped, with the answer that may have been paid for."""
    if kind is CommandKind.RECOVER and (step := state.unfinished_step()):
        state.end_step(step, StepState.DISCARDED)
    original(state, kind)


@mutant(
    "pipeline.continue-skips-finished-chapters/no-second-job",
    replaces=jobs.take_inventory,
    violates="so does a new run after a cancel",
)
def a_new_run_trusts_no_state(original: Original, state: RunState) -> None:
    """A chapter counts as finished only in the run that finished it."""
    original(state)
    for slot, row in state.ledger.heads.items():
        row.stale |= slot.type is ArtifactType.STATE


@mutant(
    "pipeline.continue-skips-finished-chapters/never-idle",
    replaces=jobs.next_step,
    violates="a completed run makes what it now lacks",
)
def a_completed_run_stays_completed(original: Original, state: RunState) -> StepRow | None:
    """Once the last chapter's last step has run, a continue succeeds and does nothing."""
    last = state.latest_step
    ended = last and (last.kind, last.chapter) == ("state", state.run.last_chapter)
    return None if ended else original(state)


@mutant("pipeline.upgrade/reads-as-before", replaces=AlgorithmColumn.backfill, violates="all reads as before")
def old_artifacts_lose_their_protection(original: Original, staged: AlgorithmColumn) -> None:
    """The migration resets a column that it should only have copied."""
    if staged.table == "pipeline_artifacts":
        op.execute(sa.text("UPDATE pipeline_artifacts SET protected = false"))
    original(staged)


@mutant("pipeline.upgrade/old-keys-replay", replaces=candidates.inspire, violates="an old key replays")
def an_old_idea_is_hashed_anew(original: Original, ctx: Context, request: Inspire) -> Any:
    """A stored hash is compared with one that the present algorithm makes."""
    with ctx.read() as db:
        book = db.find(BookRow, idempotency_key=request.idempotency_key)
    if book and book.input_hash != ctx.hash(IDEA_HASH, request):
        raise KEY_CONFLICT("the key was used with other input")
    return original(ctx, request)


@mutant("pipeline.upgrade/work-goes-on", replaces=model_calls.ask, violates="the repair is paid for once")
def the_gateways_key_is_a_hash(original: Original, ctx: Context, prompt: str, **more: Any) -> Any:
    """A request is keyed by the hash of its prompt, which the new build computes differently."""
    return original(ctx, prompt, **{**more, "key": ctx.hash(TEXT_HASH, {"text": prompt})})
