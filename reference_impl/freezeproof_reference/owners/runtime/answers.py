"""The operations by which a waiting step gets its answer from outside."""

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import HumanDecision
from freezeproof_contracts.problems import INVALID_REQUEST, WRONG_STATE
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.operations import DECISION_REQUIRED, RESUME_HASH, ReportResult, ResumeRun
from freezeproof_contracts.runtime.records import (
    OUTPUT_HASH,
    BranchResult,
    BranchState,
    FailureClass,
    Interrupt,
    InterruptState,
    Premise,
    Resume,
    StepRun,
    StepState,
)
from freezeproof_contracts.runtime.steps import DelegatedTask
from freezeproof_contracts.security.records import AuthorizationDecision
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import (
    Context,
    Handlers,
    Key,
    Unit,
    same_hash,
)
from freezeproof_reference.owners.runtime import control, endings, erasure, gates, lineage, reads, rules
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import InterruptRow, Object, RunRow, StepRow

handles = Handlers()
RESUMES = Key(InterruptRow, same_hash(RESUME_HASH, "resume_hash"), per=("run_id",), column="resume_key")


@handles(runtime.resume)
def resume(ctx: Context, command: ResumeRun) -> Interrupt:
    with ctx.read() as db:
        interrupt = interrupt_for(db, command)
        run = db.get(RunRow, interrupt.run_id)
        earlier = RESUMES.replayed(db, command, run_id=run.id)
    if earlier:
        return reads.as_reply(ctx, run.matter_id, Interrupt.model_validate(earlier))
    rules.require_answerable(run, interrupt, command)
    rules.require_payload_version(interrupt, command)
    allow = allow_to_resume(ctx, run)
    decision = decision_in_force(ctx, run, interrupt, command)
    if decision and ctx.speaks(V2):
        rules.require_same_content(interrupt, decision)
    with ctx.write(run.root_id) as db:
        c = Control(ctx, db, db.get(RunRow, run.id))
        earlier = RESUMES.replayed(db, command, run_id=run.id)
        answered = Interrupt.model_validate(earlier or answer(c, command, allow, decision))
    return reads.as_reply(ctx, run.matter_id, answered)


def interrupt_for(db: Unit, command: ResumeRun) -> InterruptRow:
    return db.get(InterruptRow, command.interrupt_id)


def allow_to_resume(ctx: Context, run: RunRow) -> AuthorizationDecision:
    return gates.require_allow(ctx, run.matter_id)


def decision_in_force(ctx: Context, run: RunRow, interrupt: InterruptRow, command: ResumeRun) -> HumanDecision | None:
    if interrupt.proposal is None:
        if command.human_decision_id:
            raise DECISION_REQUIRED("this interrupt names no proposal")
        return None
    decisions = ctx.items(domain.decisions(matter_id=run.matter_id, proposal=interrupt.proposal))
    if not decisions or decisions[-1].id != command.human_decision_id:
        raise DECISION_REQUIRED("name the latest human decision on the interrupt's proposal")
    return decisions[-1]


def answer(c: Control, command: ResumeRun, allow: AuthorizationDecision, decision: HumanDecision | None) -> Interrupt:
    interrupt = interrupt_for(c.db, command)
    rules.require_answerable(c.run, interrupt, command)
    interrupt.state, interrupt.resume_key = InterruptState.ANSWERED, command.idempotency_key
    interrupt.resume_hash = c.ctx.hash(RESUME_HASH, command)
    interrupt.resume = Resume(
        **command.model_dump(exclude={"interrupt_id"}), principal=c.ctx.principal, authorization_id=allow.id
    )
    step = c.db.get(StepRow, interrupt.step_run_id)
    step.refs = step.refs.model_copy(update={"human_decision_id": command.human_decision_id})
    if decision and not rules.goes_ahead(decision):
        endings.fail(c, step, FailureClass.DECLINED, f"the human decision was {decision.judgement}")
    else:
        go_on(c, step, output_of(command, decision))
    control.assess(c, step)
    control.advance(c)
    return Interrupt.model_validate(interrupt)


def output_of(command: ResumeRun, decision: HumanDecision | None) -> Object:
    output: Object = {"payload": command.payload}
    if not rules.fits_the_contract(output):
        raise INVALID_REQUEST("the payload nests too deeply to be part of the step's output")
    return {**output, "proposal": decision.proposal, "human_decision_id": decision.id} if decision else output


def go_on(c: Control, step: StepRow, output: Object) -> None:
    """A step that acted before it interrupted keeps the result that it has."""
    step.branch.result = step.branch.result or endings.result_of(c, step, output)
    endings.accept(c, step)


@handles(runtime.report_result)
def report_result(ctx: Context, report: ReportResult) -> StepRun:
    with ctx.read() as db:
        run = db.get(RunRow, db.get(StepRow, report.step_run_id).run_id)
    with ctx.write(run.root_id) as db:
        c, step = Control(ctx, db, db.get(RunRow, run.id)), db.get(StepRow, report.step_run_id)
        if not isinstance(c.definition(step).task, DelegatedTask) or not (step.dispatch and step.dispatch.begun_at):
            raise WRONG_STATE("the step run is not a delegated one that has begun")
        rules.require_token(step.branch, report)
        take_result(c, step, report)
        db.session.flush()
        reported = StepRun.model_validate(step)
    return reads.as_reply(ctx, run.matter_id, reported)


def take_result(c: Control, step: StepRow, report: ReportResult) -> None:
    branch = step.branch
    if branch.result:
        rules.require_same_result(branch.result, report)
        return
    erasure.note(c, lineage.cited_in(report.output))
    branch.result = BranchResult(
        output={} if c.run.redacted else report.output,
        output_hash=c.ctx.hash(OUTPUT_HASH, report),
        input_hash=report.input_hash,
        admission_receipt_id=report.admission_receipt_id,
    )
    if step.state is StepState.RUNNING:
        branch.state, branch.due_at = BranchState.ARRIVED, c.db.now
    else:
        reject_late(c, step)


def reject_late(c: Control, step: StepRow) -> None:
    step.branch.state = BranchState.REJECTED_STALE
    step.branch.differences = endings.plan_difference(c, step) or [Premise.CAUSE]
