"""The runtime's background work.

A branch's turn has two commits, each fenced by its lease: one before the call that may act, and one after it. A worker
that finds the first without the second asks the other owner what became of the call.
"""

from dataclasses import replace

from pydantic import ValidationError

from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.runtime.records import BranchState, FailureClass, RunState, StepState
from freezeproof_contracts.security.records import AuthorizationDecision, Outcome
from freezeproof_reference.kit import Claim, Context, Unit
from freezeproof_reference.owners.runtime import control, endings, formats, gates, premises, rules, tasks
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import DispatchRow, PlanRow, RunRow, StepRow
from freezeproof_reference.owners.runtime.tasks import delegated, refusals
from freezeproof_reference.owners.runtime.turns import Dropped, Ending, Output, Setback, Turn, broken

_HAS_ADMITTED = StepRow.refs["admission_receipt_id"].as_string().is_not(None)
_DENIED = Setback(FailureClass.FORBIDDEN, "the principal may no longer run this matter")


def on_behalf_of(ctx: Context, run: RunRow) -> Context:
    return replace(ctx.acting_for(run.principal), trace=replace(ctx.trace, trace_id=run.trace_id))


def steer_run(ctx: Context, claim: Claim) -> None:
    with ctx.read() as db:
        run = db.get(RunRow, claim.id)
        in_flight = [turn_at(ctx, db, step) for step in db.all(StepRow, run_id=run.id, state=StepState.RUNNING)]
    if run.state is RunState.CREATED:
        open_run(on_behalf_of(ctx, run), claim, run)
        return
    for turn in in_flight:
        tasks.of(turn).recall(turn)
    with ctx.write(run.id) as db:
        db.claimed(RunRow, claim).due_at = None


def open_run(ctx: Context, claim: Claim, run: RunRow) -> None:
    budget = ctx.call(gateway.open_budget(idempotency_key=f"run/{run.id}", limit=run.budget_limit, run_id=run.id))
    with ctx.write(run.id) as db:
        run = db.claimed(RunRow, claim)
        run.budget_id, run.due_at = budget.id, None
        if run.state is RunState.CREATED:
            control.advance(Control(ctx, db, run))


def turn_at(ctx: Context, db: Unit, step: StepRow) -> Turn:
    run, plan = db.get(RunRow, step.run_id), db.get(PlanRow, step.plan_version_id)
    admissions = db.count(StepRow, _HAS_ADMITTED, plan_version_id=plan.id)
    db.session.refresh(step, ["dispatch"])
    return Turn(on_behalf_of(ctx, run), run, plan, step, step.refs, step.effects, admissions)


def drive_branch(ctx: Context, claim: Claim) -> None:
    with ctx.read() as db:
        turn = turn_at(ctx, db, db.get(StepRow, db.get(DispatchRow, claim.id).step_run_id))
        resumable = formats.can_resume(ctx, db, turn.run)
    if not resumable and not turn.run.stop_reason:
        stop_incompatible(turn, claim)
        return
    try:
        ending = take_turn(turn, claim)
    except Refusal as refusal:
        ending = refusals.setback_for(refusal)
    except ValidationError:
        ending = broken("its inputs do not fit its task")
    finish(turn, claim, weigh(turn, ending))


def stop_incompatible(turn: Turn, claim: Claim) -> None:
    with turn.ctx.write(turn.run.id) as db:
        c, step = reopen(turn, db, claim)
        if step.state in rules.OUT and not c.run.stop_reason:
            step.branch.due_at = db.now
            control.stop(c, FailureClass.INCOMPATIBLE_BUILD)
            control.advance(c)


def take_turn(turn: Turn, claim: Claim) -> Ending:
    task = tasks.of(turn)
    if result := turn.step.branch.result:
        return delegated.examine(turn, result)
    if turn.step.state is not StepState.DISPATCHED:
        return take_up_again(turn)
    allow = ask_security(turn)
    turn.note(authorization_id=allow.id, security_epoch=allow.epoch)
    if allow.outcome is not Outcome.ALLOW:
        return _DENIED
    task.prepare(turn)
    return task.perform(turn) if begin(turn, claim) else task.abandon(turn)


def ask_security(turn: Turn) -> AuthorizationDecision:
    return gates.authorize(turn.ctx, turn.run.matter_id, data_class=turn.definition.data_class)


def take_up_again(turn: Turn) -> Ending:
    """After a pause, or another worker's death. What was already done is found out even if nothing more may be."""
    task = tasks.of(turn)
    if rules.is_halted(turn.run, turn.step):
        return task.abandon(turn)
    if ask_security(turn).outcome is Outcome.ALLOW:
        return task.recover(turn)
    ending = task.abandon(turn)
    return _DENIED if isinstance(ending, Dropped) else ending


def reopen(turn: Turn, db: Unit, claim: Claim) -> tuple[Control, StepRow]:
    """The rows as they now are, if the lease is still this worker's."""
    branch = db.claimed(DispatchRow, claim)
    return Control(turn.ctx, db, db.get(RunRow, turn.run.id)), db.get(StepRow, branch.step_run_id)


def begin(turn: Turn, claim: Claim) -> bool:
    """False if the step run was withdrawn while the worker made ready."""
    with turn.ctx.write(turn.run.id) as db:
        _, step = reopen(turn, db, claim)
        if step.state is not StepState.DISPATCHED:
            return False
        step.state, step.refs = StepState.RUNNING, turn.refs
        step.branch.fencing_token, step.branch.begun_at = claim.fence, db.now
    turn.step = step
    return True


def weigh(turn: Turn, ending: Ending) -> Ending:
    """Adds what the controller must know of other owners, since it cannot ask them under its lock."""
    if isinstance(ending, Output):
        if not rules.fits_the_contract(ending.output):
            return Setback(FailureClass.REFUSED, "its output nests too deeply")
        if turn.refs.admission_receipt_id is None:  # The domain has judged the premises of what it admitted.
            return replace(ending, differences=list(dict.fromkeys([*ending.differences, *premises.moved(turn)])))
    if isinstance(ending, Setback) and ending.failure is FailureClass.PASSING_FAULT:
        return replace(ending, budget_left=turn.ctx.call(gateway.budget(budget_id=turn.budget_id)).remaining)
    return ending


def finish(turn: Turn, claim: Claim, ending: Ending) -> None:
    with turn.ctx.write(turn.run.id) as db:
        c, step = reopen(turn, db, claim)
        step.refs, step.effects = turn.refs, turn.effects
        if step.state not in rules.OUT:
            step.branch.due_at = None
        elif step.branch.state is BranchState.ARRIVED and turn.step.branch.result is None:
            step.branch.due_at = db.now  # A result was reported during this turn, and the next will judge it.
        else:
            before = (step.state, step.waits_for)
            endings.apply(c, step, ending)
            if (step.state, step.waits_for) != before:
                control.advance(c)
