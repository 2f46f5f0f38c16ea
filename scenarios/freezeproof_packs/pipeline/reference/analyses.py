"""Analyses: the route that queues one, and the job that puts it to the model."""

from pydantic import ValidationError

from freezeproof_contracts.model_gateway.records import Failure
from freezeproof_packs.pipeline.contracts import directing
from freezeproof_packs.pipeline.contracts.analysis import Advice, Analysis, AnalysisState
from freezeproof_packs.pipeline.contracts.directing import ANALYSIS_HASH, ANALYST
from freezeproof_packs.pipeline.contracts.operations import BAD_PLACE
from freezeproof_packs.pipeline.contracts.records import ArtifactType
from freezeproof_packs.pipeline.reference import advice
from freezeproof_packs.pipeline.reference.ledger import Ledger
from freezeproof_packs.pipeline.reference.model_calls import Outcome, ask
from freezeproof_packs.pipeline.reference.rules import Slot
from freezeproof_packs.pipeline.reference.runs import RunState
from freezeproof_packs.pipeline.reference.service import named_run
from freezeproof_packs.pipeline.reference.store import AnalysisRow, ArtifactRow, RunRow
from freezeproof_reference.kit import Claim, Context, Handlers, Key, Unit, same_hash

handles = Handlers()
ANALYSES = Key(AnalysisRow, same_hash(ANALYSIS_HASH), per=("run_id",))
_INSTRUCTION = (
    "Advise the author of this book what to do next. Choose among the workspace's commands and possible steps, and "
    "prefer the least work. If an edit follows, say how deep it goes, what it touches, and which payoffs it undoes."
)


@handles(directing.analyze)
def analyze(ctx: Context, request: directing.Analyze) -> Analysis:
    run = named_run(ctx, request)
    with ctx.write(run.book_id) as db:
        if earlier := ANALYSES.replayed(db, request):
            return Analysis.model_validate(earlier)
        if request.edit_id and Ledger(ctx, db, run.book_id).artifact(request.edit_id).step_id:
            raise BAD_PLACE("a step wrote that version, so it is no edit")
        row = queue(db, principal=ctx.principal, input_hash=ctx.hash(ANALYSIS_HASH, request), **dict(request))
        return Analysis.model_validate(row)


handles.page(directing.analyses, AnalysisRow, within=RunRow)


def queue(db: Unit, **columns: object) -> AnalysisRow:
    return db.add(AnalysisRow(state=AnalysisState.QUEUED, due_at=db.now, **columns))


def answer(ctx: Context, claim: Claim) -> None:
    """The prompt is stored first, so that a worker which takes this up again makes the same request."""
    with ctx.read() as db:
        run = db.get(RunRow, db.get(AnalysisRow, claim.id).run_id)
    with ctx.write(run.book_id) as db:
        row = db.claimed(AnalysisRow, claim)
        prompt = row.prompt = row.prompt or prompt_for(RunState(Ledger(ctx, db, run.book_id), run.id), row)
    asker = ctx.acting_for(row.principal)
    outcome = ask(asker, prompt, key=row.id, role=ANALYST, purpose="analysis", answer=Advice, budget_id=run.budget_id)
    with ctx.write(run.book_id) as db:
        row = db.claimed(AnalysisRow, claim)
        if outcome.text is None and outcome.failure is None:
            row.due_at = ctx.after(ctx.limits.retry_seconds)
        else:
            row.due_at, row.prompt = None, None
            conclude(RunState(Ledger(ctx, db, run.book_id), run.id), row, outcome)


def prompt_for(state: RunState, row: AnalysisRow) -> str:
    sections = {"the workspace": advice.workspace(state).model_dump_json(), "the question": row.question}
    if row.edit_id:
        edit, book_id = state.ledger.artifact(row.edit_id), state.run.book_id
        slot = Slot(edit.type, edit.chapter)
        before = state.db.find(ArtifactRow, book_id=book_id, version=edit.version - 1, **slot._asdict())
        payoffs = state.ledger.heads.get(Slot(ArtifactType.PAYOFFS))
        texts = {f"{slot}, before the edit": before, f"{slot}, as edited": edit, "the payoffs": payoffs}
        sections |= {title: each.text for title, each in texts.items() if each}
    return "\n\n".join([_INSTRUCTION, *(f"# {title}\n\n{text}" for title, text in sections.items() if text)])


def conclude(state: RunState, row: AnalysisRow, outcome: Outcome) -> None:
    try:
        advised = Advice.model_validate_json(outcome.text or "")
    except ValidationError:
        row.state, row.failure = AnalysisState.FAILED, outcome.failure or Failure.INVALID_OUTPUT
        return
    edit = state.ledger.artifact(row.edit_id) if row.edit_id else None
    row.state, row.findings = AnalysisState.DONE, advice.findings(state, advised, edit)
