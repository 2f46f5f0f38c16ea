"""The pipeline's reads. They take no lock, and show a lease that has run out before any worker has noticed."""

from datetime import datetime

from freezeproof_contracts.values import Page
from freezeproof_contracts.versions import V2
from freezeproof_packs.pipeline.contracts import directing
from freezeproof_packs.pipeline.contracts import operations as pipeline
from freezeproof_packs.pipeline.contracts.analysis import Workspace
from freezeproof_packs.pipeline.contracts.inspection import Inspection, Matrix
from freezeproof_packs.pipeline.contracts.records import (
    CommandState,
    Content,
    NextAction,
    Progress,
    RunCommand,
    Status,
    StepRun,
    StepState,
)
from freezeproof_packs.pipeline.reference import advice, inspection, rules
from freezeproof_packs.pipeline.reference.ledger import Ledger
from freezeproof_packs.pipeline.reference.runs import RunState, active_command
from freezeproof_packs.pipeline.reference.steps import FULL_POINTS, earned
from freezeproof_packs.pipeline.reference.store import (
    ArtifactRow,
    BookRow,
    CommandRow,
    EventRow,
    GateRow,
    RunRow,
    StepRow,
    TicketRow,
)
from freezeproof_reference.kit import Context, Handlers, Unit

handles = Handlers()


def state_of(ctx: Context, db: Unit, run_id: str) -> RunState:
    return RunState(Ledger(ctx, db, db.get(RunRow, run_id).book_id), run_id)


@handles(pipeline.progress)
def progress(ctx: Context, query: pipeline.RunRef) -> Progress:
    with ctx.read() as db:
        state = state_of(ctx, db, query.run_id)
        status, counted = state.status(), earned(state.facts())
        return Progress(
            id=query.run_id,
            status=status,
            current=sum(points for points, _ in counted),
            total=FULL_POINTS * len(state.run.chapters),
            evidence=[row.id for _, row in counted],
            next_action=next_action(state, status),
            chapters=inspection.matrix(state).summary if ctx.speaks(V2) or state.run.directed else None,
        )


def next_action(state: RunState, status: Status) -> NextAction:
    return state.next_action(status)


@handles(directing.matrix)
def matrix(ctx: Context, query: pipeline.RunRef) -> Matrix:
    with ctx.read() as db:
        return inspection.matrix(state_of(ctx, db, query.run_id))


@handles(directing.inspect)
def inspect(ctx: Context, query: directing.InspectQuery) -> Inspection:
    with ctx.read() as db:
        state = state_of(ctx, db, query.run_id)
        if query.chapter and query.chapter not in state.run.chapters:
            raise pipeline.BAD_PLACE(f"chapter {query.chapter} is not one of this run's")
        facts = state.facts()
        modules = inspection.modules_at(facts, query.chapter)
        found = [inspection.step_progress(state, facts, each, query.chapter) for each in modules]
        return Inspection(id=query.run_id, steps=found)


@handles(directing.workspace)
def workspace(ctx: Context, query: pipeline.RunRef) -> Workspace:
    with ctx.read() as db:
        return advice.workspace(state_of(ctx, db, query.run_id))


@handles(pipeline.commands)
def commands(ctx: Context, query: pipeline.OfRun) -> Page[RunCommand]:
    with ctx.read() as db:
        active = active_command(db, db.get(RunRow, query.run_id).id)
        page = db.page(CommandRow, RunCommand, query)
    return page.model_copy(update={"items": [shown_command(each, active, db.now) for each in page.items]})


def shown_command(command: RunCommand, active: CommandRow | None, now: datetime) -> RunCommand:
    if active and active.id == command.id and rules.has_lapsed(active, now):
        return command.model_copy(update={"state": CommandState.INTERRUPTED, "lease": None})
    return command


@handles(pipeline.steps)
def steps(ctx: Context, query: pipeline.OfRun) -> Page[StepRun]:
    with ctx.read() as db:
        active = active_command(db, db.get(RunRow, query.run_id).id)
        page = db.page(StepRow, StepRun, query)
    return page.model_copy(update={"items": [shown_step(each, active, db.now) for each in page.items]})


def shown_step(step: StepRun, active: CommandRow | None, now: datetime) -> StepRun:
    if step.state is StepState.RUNNING and active and rules.has_lapsed(active, now):
        return step.model_copy(update={"state": StepState.SUSPENDED})
    return step


@handles(pipeline.content)
def content(ctx: Context, query: pipeline.ArtifactRef) -> Content:
    with ctx.read() as db:
        row = db.get(ArtifactRow, query.artifact_id)
        return Content(artifact_id=row.id, text=row.text, content_hash=row.content_hash)


handles.read(directing.book, BookRow)
handles.page(pipeline.events, EventRow, within=RunRow)
handles.page(pipeline.gates, GateRow, within=RunRow)
handles.page(pipeline.runs, RunRow, within=BookRow)
handles.page(pipeline.tickets, TicketRow, within=BookRow)
handles.page(pipeline.artifacts, ArtifactRow, within=BookRow)
