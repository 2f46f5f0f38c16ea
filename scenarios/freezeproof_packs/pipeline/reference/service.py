"""The pipeline's writes. Each is one short transaction, and calls nobody."""

from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.values import Command
from freezeproof_packs.pipeline.contracts import directing
from freezeproof_packs.pipeline.contracts import operations as pipeline
from freezeproof_packs.pipeline.contracts.lifecycles import GATE, RUN
from freezeproof_packs.pipeline.contracts.operations import BOOK_HASH, COMMAND_HASH, EDIT_HASH, Piece
from freezeproof_packs.pipeline.contracts.records import (
    Artifact,
    ArtifactType,
    Book,
    CommandKind,
    CommandState,
    EventKind,
    GateKind,
    GateState,
    Policy,
    RunCommand,
    Status,
    StepAt,
)
from freezeproof_packs.pipeline.reference import layout, rules
from freezeproof_packs.pipeline.reference.ledger import Ledger
from freezeproof_packs.pipeline.reference.projections import shown_command
from freezeproof_packs.pipeline.reference.rules import Slot
from freezeproof_packs.pipeline.reference.runs import RunState, withdraw_moot_gates
from freezeproof_packs.pipeline.reference.store import ArtifactRow, BookRow, CommandRow, GateRow, RunRow
from freezeproof_reference.kit import (
    Context,
    Handlers,
    Key,
    Unit,
    require_transition,
    same_hash,
)

handles = Handlers()
BOOKS = Key(BookRow, same_hash(BOOK_HASH))
EDITS = Key(ArtifactRow, same_hash(EDIT_HASH), per=("book_id",))
COMMANDS = Key(CommandRow, same_hash(COMMAND_HASH), per=("book_id",))


@handles(pipeline.open_book)
def open_book(ctx: Context, request: pipeline.OpenBook) -> Book:
    key, premises = request.idempotency_key, [request.premise, *request.chapter_premises]
    with ctx.write(f"open/{key}") as db:
        if book := BOOKS.replayed(db, request):
            return Book.model_validate(book)
        input_hash = ctx.hash(BOOK_HASH, request)
        book = db.add(
            BookRow(
                idempotency_key=key,
                input_hash=input_hash,
                title=request.title,
                chapters=len(premises) - 1,
                directed=request.directed,
            )
        )
        ledger = Ledger(ctx, db, book.id)
        pieces = [Piece(type=ArtifactType.PREMISE, chapter=number, text=text) for number, text in enumerate(premises)]
        pieces += sorted(request.existing, key=lambda each: layout.INPUTS_FIRST.index(each.type))
        for piece in pieces:
            slot = Slot(piece.type, piece.chapter)
            layout.require_place(book, ledger.heads, slot, piece.text)
            rules.require_vacant(ledger.heads, slot)
            ledger.save_by_person(slot, piece.text)
        return Book.model_validate(book)


@handles(pipeline.edit)
def edit(ctx: Context, request: pipeline.Edit) -> Artifact:
    key, slot = request.idempotency_key, Slot(request.type, request.chapter)
    with ctx.write(request.book_id) as db:
        if row := EDITS.replayed(db, request):
            return Artifact.model_validate(row)
        ledger = Ledger(ctx, db, request.book_id)
        layout.require_place(ledger.book, ledger.heads, slot, request.text)
        rules.require_version(ledger.heads.get(slot), request.expected_version)
        row = ledger.save_by_person(slot, request.text, idempotency_key=key, input_hash=ctx.hash(EDIT_HASH, request))
        withdraw_moot_gates(ledger)
        return Artifact.model_validate(row)


@handles(pipeline.start)
def start(ctx: Context, request: pipeline.Start) -> RunCommand:
    with ctx.write(request.book_id) as db:
        if earlier := accepted_before(db, request.book_id, request):
            return earlier
        ledger = Ledger(ctx, db, request.book_id)
        run = RunRow(
            book_id=request.book_id,
            first_chapter=request.first_chapter,
            last_chapter=request.last_chapter or ledger.book.chapters,
            budget_id=request.budget_id,
            approvals=request.approvals,
            takeover=request.kind == "takeover",
            directed=ledger.book.directed,
            policy=request.policy or (Policy() if ledger.book.directed else None),
        )
        rules.require_free_chapters(ledger.book, run, db.all(RunRow, book_id=request.book_id))
        if not run.takeover:
            rules.require_unwritten(run, ledger.heads)
        return accept(RunState(ledger, db.add(run).id), request, CommandKind(request.kind))


@handles(pipeline.steer)
def steer(ctx: Context, request: pipeline.Steer) -> RunCommand:
    run, kind = named_run(ctx, request), CommandKind(request.kind)
    with ctx.write(run.book_id) as db:
        if earlier := accepted_before(db, run.book_id, request):
            return earlier
        state = RunState(Ledger(ctx, db, run.book_id), run.id)
        state.note_lapsed_lease()
        require_transition(RUN, state.status(), kind)
        only_step = request.only_step if kind is CommandKind.CONTINUE and not state.active else None
        if only_step:
            require_possible(state, only_step)
        obey(state, kind)
        return accept(state, request, kind, only_step=only_step)


def require_possible(state: RunState, step: StepAt) -> None:
    if step not in (task.at for task in state.plan().tasks):
        raise WRONG_STATE(f"the run cannot take that {step.step} step now; its workspace lists those that it can")


def obey(state: RunState, kind: CommandKind) -> None:
    if kind is CommandKind.PAUSE:
        state.halt(Status.PAUSED, CommandState.STOPPED)
    elif kind is CommandKind.CANCEL:
        state.halt(Status.CANCELLED, CommandState.STOPPED)
        for gate in state.open_gates().values():
            state.close_gate(gate, GateState.WITHDRAWN)
    else:
        state.run.halt = None


@handles(pipeline.approve)
def approve(ctx: Context, request: pipeline.Approve) -> RunCommand:
    run = named_run(ctx, request)
    with ctx.write(run.book_id) as db:
        if earlier := accepted_before(db, run.book_id, request):
            return earlier
        state, gate = RunState(Ledger(ctx, db, run.book_id), run.id), db.get(GateRow, request.gate_id)
        rules.require_gate_of(run, gate)
        require_transition(GATE, gate.state, "approve")
        rules.require_yes_or_no(gate)
        state.note_lapsed_lease()
        pass_gate(state, gate)
        return accept(state, request, CommandKind.APPROVE, gate.id)


def pass_gate(state: RunState, gate: GateRow) -> None:
    gate.approved_by = state.ledger.ctx.principal
    state.close_gate(gate, GateState.APPROVED)
    if gate.kind is GateKind.MODEL_CALLS:
        state.run.model_calls = 0


@handles(directing.set_policy)
def set_policy(ctx: Context, request: directing.SetPolicy) -> RunCommand:
    run = named_run(ctx, request)
    with ctx.write(run.book_id) as db:
        if earlier := accepted_before(db, run.book_id, request):
            return earlier
        state = RunState(Ledger(ctx, db, run.book_id), run.id)
        state.note_lapsed_lease()
        require_transition(RUN, state.status(), CommandKind.SET_POLICY)
        adopt_policy(state, request.policy)
        return accept(state, request, CommandKind.SET_POLICY)


def adopt_policy(state: RunState, policy: Policy) -> None:
    state.run.policy = policy
    withdraw_moot_gates(state.ledger)


def named_run(ctx: Context, request: pipeline.RunRef) -> RunRow:
    with ctx.read() as db:
        return db.get(RunRow, request.run_id)


def accepted_before(db: Unit, book_id: str, request: Command) -> RunCommand | None:
    row = COMMANDS.replayed(db, request, book_id=book_id)
    return shown_command(RunCommand.model_validate(row), row, db.now) if row else None


def accept(
    state: RunState, request: Command, kind: CommandKind, gate_id: str | None = None, only_step: StepAt | None = None
) -> RunCommand:
    """It is queued, unless it leads to no work or a command is active already."""
    idle = state.run.halt or kind is CommandKind.SET_POLICY
    ctx, active = state.ledger.ctx, state.active
    outcome = CommandState.DONE if idle else CommandState.MERGED if active else CommandState.QUEUED
    if active and not idle and getattr(request, "only_step", None) is None:
        active.only_step = None  # It now does this command's work too.
    row = state.db.add(
        CommandRow(
            book_id=state.run.book_id,
            run_id=state.run.id,
            idempotency_key=request.idempotency_key,
            input_hash=ctx.hash(COMMAND_HASH, request),
            kind=kind,
            principal=ctx.principal,
            gate_id=gate_id,
            state=outcome,
            merged_into=active.id if active and not idle else None,
            only_step=only_step,
            due_at=state.db.now if outcome is CommandState.QUEUED else None,
        )
    )
    state.log(EventKind.COMMAND_ACCEPTED, row.id, f"{kind} {outcome}")
    return RunCommand.model_validate(row)
