"""From an idea to a confirmed premise, and the notes in which a person asks for another version."""

from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_packs.pipeline.contracts import directing
from freezeproof_packs.pipeline.contracts.answers import Candidate, Candidates
from freezeproof_packs.pipeline.contracts.directing import IDEA_HASH, NO_SUCH_CANDIDATE
from freezeproof_packs.pipeline.contracts.lifecycles import GATE, RUN
from freezeproof_packs.pipeline.contracts.operations import BAD_PLACE
from freezeproof_packs.pipeline.contracts.records import ArtifactType as Type
from freezeproof_packs.pipeline.contracts.records import CommandKind, GateKind, Policy, Run, RunCommand, StepKind
from freezeproof_packs.pipeline.reference import layout, rules, service
from freezeproof_packs.pipeline.reference.ledger import Ledger
from freezeproof_packs.pipeline.reference.rules import Slot
from freezeproof_packs.pipeline.reference.runs import RunState, withdraw_moot_gates
from freezeproof_packs.pipeline.reference.steps import MODULES
from freezeproof_packs.pipeline.reference.store import ArtifactRow, BookRow, GateRow, RunRow
from freezeproof_reference.kit import Context, Handlers, Key, require_transition, same_hash

handles = Handlers()
IDEAS = Key(BookRow, same_hash(IDEA_HASH))


@handles(directing.inspire)
def inspire(ctx: Context, request: directing.Inspire) -> Run:
    key = request.idempotency_key
    with ctx.write(f"open/{key}") as db:
        if book := IDEAS.replayed(db, request):
            return Run.model_validate(db.all(RunRow, book_id=book.id)[0])
        input_hash = ctx.hash(IDEA_HASH, request)
        book = db.add(
            BookRow(
                idempotency_key=key, input_hash=input_hash, title="Untitled", chapters=request.chapters, directed=True
            )
        )
        ledger = Ledger(ctx, db, book.id)
        ledger.save_by_person(Slot(Type.IDEA), request.idea)
        run = RunRow(
            book_id=book.id,
            first_chapter=1,
            last_chapter=book.chapters,
            budget_id=request.budget_id,
            approvals=request.approvals,
            takeover=False,
            directed=True,
            policy=request.policy or Policy(),
        )
        service.accept(RunState(ledger, db.add(run).id), request, CommandKind.START)
        return Run.model_validate(run)


@handles(directing.revise)
def revise(ctx: Context, request: directing.Revise) -> RunCommand:
    run, kind = service.named_run(ctx, request), StepKind(request.kind)
    with ctx.write(run.book_id) as db:
        if earlier := service.accepted_before(db, run.book_id, request):
            return earlier
        state = RunState(Ledger(ctx, db, run.book_id), run.id)
        artifact = state.ledger.artifact(request.artifact_id)
        require_revisable(state, artifact, kind)
        require_no_open_note(state, artifact)
        number = request.candidate if kind is StepKind.PATCH_CANDIDATE else None
        if kind is StepKind.PATCH_CANDIDATE:
            numbered(artifact, number)
        state.note_lapsed_lease()
        require_transition(RUN, state.status(), CommandKind.REVISE)
        state.ledger.save_note(artifact, request.note, kind, number)
        withdraw_moot_gates(state.ledger)
        return service.accept(state, request, CommandKind.REVISE)


def require_revisable(state: RunState, artifact: ArtifactRow, kind: StepKind) -> None:
    if not state.ledger.book.directed or artifact.type is not MODULES[kind].produces:
        raise BAD_PLACE(f"{kind} is for the {MODULES[kind].produces} of a directed book")
    if artifact.chapter and artifact.chapter not in state.run.chapters:
        raise BAD_PLACE(f"chapter {artifact.chapter} is not one of this run's")
    if artifact.stale or not artifact.head:
        raise WRONG_STATE("that version is stale, or has been replaced")
    if artifact.type is Type.CANDIDATES and layout.is_confirmed(state.ledger.heads):
        raise WRONG_STATE("a candidate has been confirmed; edit the premise instead")


def require_no_open_note(state: RunState, artifact: ArtifactRow) -> None:
    if state.facts().fresh(Slot(Type.NOTE, artifact.chapter)):
        raise WRONG_STATE("an earlier note has not been answered yet")


def numbered(artifact: ArtifactRow, number: int | None) -> Candidate:
    candidates = Candidates.model_validate_json(artifact.text).candidates
    if number is None or number > len(candidates):
        raise NO_SUCH_CANDIDATE(f"give `candidate`, from 1 to {len(candidates)}")
    return candidates[number - 1]


@handles(directing.confirm)
def confirm(ctx: Context, request: directing.Confirm) -> RunCommand:
    run = service.named_run(ctx, request)
    with ctx.write(run.book_id) as db:
        if earlier := service.accepted_before(db, run.book_id, request):
            return earlier
        state, gate = RunState(Ledger(ctx, db, run.book_id), run.id), db.get(GateRow, request.gate_id)
        rules.require_gate_of(run, gate)
        require_transition(GATE, gate.state, "confirm")
        if gate.kind is not GateKind.CANDIDATES:
            raise WRONG_STATE("this gate is not about candidates; approve it instead")
        chosen = numbered(state.ledger.artifact(gate.artifact_id), request.candidate)
        state.note_lapsed_lease()
        service.pass_gate(state, gate)
        adopt(state, chosen)
        withdraw_moot_gates(state.ledger)
        return service.accept(state, request, CommandKind.CONFIRM, gate.id)


def adopt(state: RunState, chosen: Candidate) -> None:
    state.ledger.book.title = chosen.title
    state.ledger.save_by_person(Slot(Type.PREMISE), chosen.premise)
