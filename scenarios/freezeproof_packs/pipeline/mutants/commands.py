"""Mistakes in taking commands."""

import threading
from typing import Any

from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.problems import UNAVAILABLE
from freezeproof_mutants import Original, mutant
from freezeproof_packs.pipeline.contracts.lifecycles import RUN
from freezeproof_packs.pipeline.contracts.operations import RunRef, Steer
from freezeproof_packs.pipeline.contracts.records import (
    CommandKind,
    CommandState,
    EventKind,
    RunCommand,
    Status,
    StepState,
)
from freezeproof_packs.pipeline.reference import jobs, projections, rules, runs, service, steps
from freezeproof_packs.pipeline.reference.ledger import Ledger
from freezeproof_packs.pipeline.reference.runs import RunState
from freezeproof_packs.pipeline.reference.store import CommandRow, GateRow, RunRow, StepRow
from freezeproof_reference.kit import Claim, Context, require_transition

_engine = threading.Lock()


@mutant(
    "pipeline.one-run-identity/binds-to-named-run",
    "pipeline.one-run-identity/other-run-untouched",
    replaces=service.named_run,
    violates="the command names its run",
)
def commands_go_to_the_latest_run(original: Original, ctx: Context, request: RunRef) -> RunRow | None:
    """The run's id is used only to find the book, whose newest run gets the command."""
    book_id = original(ctx, request).book_id
    with ctx.read() as db:
        return db.find(RunRow, book_id=book_id)


@mutant(
    "pipeline.one-run-identity/other-run-untouched",
    replaces=rules.require_gate_of,
    violates="one run cannot approve the other's gate",
)
def any_run_approves_a_gate(original: Original, run: RunRow, gate: GateRow) -> None:
    """A gate is looked up by its id alone."""


@mutant("pipeline.one-active-command/one-active", replaces=service.steer, violates="one command is active")
def active_command_is_read_before_the_lock(original: Original, ctx: Context, request: Steer) -> Any:
    """Whether a command is active is read first, and the new one is stored in a later transaction."""
    with ctx.read() as db:
        idle = runs.active_command(db, request.run_id) is None
    if not idle or request.kind != "continue":
        return original(ctx, request)
    run = service.named_run(ctx, request)
    with ctx.write(run.book_id) as db:
        state = RunState(Ledger(ctx, db, run.book_id), run.id)
        require_transition(RUN, state.status(), CommandKind.CONTINUE)
        state.active = None
        earlier = service.accepted_before(db, run.book_id, request)
        return earlier or service.accept(state, request, CommandKind.CONTINUE)


@mutant(
    "pipeline.one-active-command/agrees-with-model",
    replaces=service.obey,
    violates="a queued run has one active command, and any other has none",
)
def pause_leaves_the_command_queued(original: Original, state: RunState, kind: CommandKind) -> None:
    """A pause sets the run's flag and forgets its command. Only the state machine sends a pause under this row."""
    if kind is CommandKind.PAUSE:
        state.run.halt, state.active = Status.PAUSED, None
    else:
        original(state, kind)


def _under_the_engines_lock(original: Original, ctx: Context, request: RunRef) -> Any:
    if not _engine.acquire(timeout=1):
        raise UNAVAILABLE("the engine is busy")
    try:
        return original(ctx, request)
    finally:
        _engine.release()


@mutant(
    "pipeline.control-plane-stays-light/commands-answer",
    replaces=steps.perform,
    violates="a valid pipeline.steer succeeds",
    refuses=UNAVAILABLE,
    also={service.steer: _under_the_engines_lock},
)
def a_step_holds_the_engines_lock(original: Original, *args: Any) -> Any:
    """Commands and steps share one lock, so a command times out behind a slow model."""
    with _engine:
        return original(*args)


@mutant(
    "pipeline.control-plane-stays-light/no-work-in-routes",
    replaces=service.approve,
    violates="no route does a step's work",
)
def approve_takes_the_next_step(original: Original, ctx: Context, request: RunRef) -> RunCommand:
    """To feel quick, the route takes the first step itself."""
    command: RunCommand = original(ctx, request)
    with ctx.write(command.id) as db:
        row = db.get(CommandRow, command.id)
        row.worker, row.due_at = "route", ctx.after(ctx.limits.lease_seconds)
    jobs.take_step(ctx, Claim(row.id, row.fence, "route"))
    return command


@mutant(
    "pipeline.control-plane-stays-light/no-chapter-text",
    replaces=jobs.save,
    violates="no projection, and no reply to a command, carries any text of the book",
)
def the_log_quotes_the_text(original: Original, state: RunState, step: StepRow, text: str) -> None:
    """The event of a finished step shows how its text begins."""
    original(state, step, text)
    state.log(EventKind.STEP_ENDED, step.id, text[:40])


@mutant(
    "pipeline.control-plane-stays-light/projections-answer",
    replaces=steps.perform,
    violates="a valid pipeline.progress succeeds",
    refuses=UNAVAILABLE,
    also={projections.progress: _under_the_engines_lock},
)
def progress_waits_for_the_step(original: Original, *args: Any) -> Any:
    """To be consistent, progress is read under the lock that a step holds, and times out behind a slow model."""
    with _engine:
        return original(*args)


@mutant("pipeline.one-active-command/no-chapter-twice", replaces=service.obey, violates="no chapter is started twice")
def continue_begins_the_step_anew(original: Original, state: RunState, kind: CommandKind) -> None:
    """A continue during a step takes the place of the active command, and drops what that had begun."""
    if kind is CommandKind.CONTINUE and (step := state.unfinished_step()):
        state.end_step(step, StepState.DISCARDED)
        state.end_command(CommandState.STOPPED)
    original(state, kind)


@mutant(
    "pipeline.one-active-command/allowed-or-refused",
    replaces=require_transition,
    violates="each operation is allowed or refused as the model says",
)
def resume_is_another_continue(original: Original, lifecycle: Lifecycle, state: str, event: str) -> None:
    """A resume is taken from a run that was never paused."""
    if not (event == CommandKind.RESUME and lifecycle.allows(state, CommandKind.CONTINUE)):
        original(lifecycle, state, event)
