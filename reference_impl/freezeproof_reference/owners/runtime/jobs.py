"""The runtime's background work.

A branch's turn has two commits, each fenced by its lease: one before the call that may act, and one after it. A worker
that finds the first without the second asks the other owner what became of the call.
"""

from dataclasses import replace

from pydantic import ValidationError

from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.runtime.records import ENDED, BranchState, FailureClass, Premise, RunState, StepState
from freezeproof_contracts.runtime.steps import AdmitTask
from freezeproof_contracts.security.records import AuthorizationDecision, Outcome
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Claim, Context, Unit
from freezeproof_reference.owners.runtime import (
    control,
    endings,
    erasure,
    formats,
    gates,
    lineage,
    premises,
    rules,
    tasks,
    turn_taking,
    weighing,
)
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import DispatchRow, PlanRow, RunRow, StepRow
from freezeproof_reference.owners.runtime.tasks import delegated, refusals
from freezeproof_reference.owners.runtime.turns import (
    Descend,
    Dropped,
    Ending,
    Pause,
    Setback,
    Turn,
    broken,
    poll_later,
)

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
    with ctx.write(run.root_id) as db:
        run = db.claimed(RunRow, claim)
        run.due_at = None
        if run.redacted and run.state not in ENDED:
            control.advance(Control(ctx, db, run))


def open_run(ctx: Context, claim: Claim, run: RunRow) -> None:
    budget = ctx.call(gateway.open_budget(idempotency_key=f"run/{run.id}", limit=run.budget_limit, run_id=run.id))
    with ctx.write(run.root_id) as db:
        run = db.claimed(RunRow, claim)
        run.budget_id, run.due_at = budget.id, None
        if run.state is RunState.CREATED:
            control.advance(Control(ctx, db, run))


def turn_at(ctx: Context, db: Unit, step: StepRow) -> Turn:
    run, plan = db.get(RunRow, step.run_id), db.get(PlanRow, step.plan_version_id)
    admissions = db.count(StepRow, _HAS_ADMITTED, plan_version_id=plan.id)
    db.session.refresh(step, ["dispatch"])
    drawn_on = erasure.drawn_on(db, run.root_id).union(step.sources or [])
    return Turn(on_behalf_of(ctx, run), run, plan, step, step.refs, step.effects, admissions, drawn_on, step.sources)


def drive_branch(ctx: Context, claim: Claim) -> None:
    with ctx.read() as db:
        turn = turn_at(ctx, db, db.get(StepRow, db.get(DispatchRow, claim.id).step_run_id))
        resumable = formats.can_resume(ctx, db, turn.run)
    ctx.trace.ids.update(run=turn.run.id, step=turn.step.id)
    if not resumable and not turn.run.stop_reason:
        stop_incompatible(turn, claim)
        return
    try:
        named = {*lineage.named_in(turn.plan.steps), *(turn.plan.sources or ())}
        turn.behind = erasure.behind(turn.ctx, [each for each in turn.sources or () if each in named])
        turn.drawn_on.update(turn.behind)
        ending = take_turn(turn, claim)
    except Refusal as refusal:
        ending = refusals.setback_for(refusal)
    except ValidationError:
        ending = broken("its inputs do not fit its task")
    finish(turn, claim, weighing.weigh(turn, ending))


def stop_incompatible(turn: Turn, claim: Claim) -> None:
    with turn.ctx.write(turn.run.root_id) as db:
        c, step = reopen(turn, db, claim)
        if step.state in rules.OUT and not c.run.stop_reason:
            step.branch.due_at = db.now
            control.stop(c, FailureClass.INCOMPATIBLE_BUILD)
            control.advance(c)


def take_turn(turn: Turn, claim: Claim) -> Ending:
    task = tasks.of(turn)
    if (result := turn.step.branch.result) and not turn.run.redacted:
        return delegated.examine(turn, result)
    if turn.step.state is not StepState.DISPATCHED or (turn.refs.action_id and rules.is_halted(turn.run, turn.step)):
        return take_up_again(turn)
    allow = ask_security(turn)
    turn.note(authorization_id=allow.id, security_epoch=allow.epoch)
    if setback := hindrance(turn) if allow.outcome is Outcome.ALLOW else _DENIED:
        return give_up(turn, setback) if turn.refs.action_id else setback
    set_share(turn)
    task.prepare(turn)
    try:
        has_begun = begin(turn, claim)
    except turn_taking.Taken:
        return poll_later(turn)
    return task.perform(turn) if has_begun else task.abandon(turn)


def set_share(turn: Turn) -> None:
    """The gateway keeps it, since a capability's requests and a reflection draw on it as well as the step's own."""
    limit = turn.definition.budget_share
    if limit is not None and turn.ctx.speaks(V2):
        turn.ctx.call(gateway.set_share(budget_id=turn.budget_id, step_run_id=turn.step.id, limit=limit))


def hindrance(turn: Turn) -> Setback | None:
    """Why a step that is authorized must not begin. The domain itself judges what an admission rests on."""
    if premises.is_barred(turn):
        return weighing.BARRED
    if not isinstance(turn.definition.task, AdmitTask) and premises.sources_moved(turn):
        return broken("one of its sources is not a current version in the matter", Premise.DOCUMENT)
    return None


def give_up(turn: Turn, setback: Setback) -> Ending:
    ending = tasks.of(turn).abandon(turn)
    return setback if isinstance(ending, Dropped) else ending


def ask_security(turn: Turn) -> AuthorizationDecision:
    return gates.authorize(turn.ctx, turn.run.matter_id, data_class=turn.definition.data_class)


def take_up_again(turn: Turn) -> Ending:
    """After a pause, or another worker's death. What was already done is found out even if nothing more may be."""
    task = tasks.of(turn)
    if rules.is_halted(turn.run, turn.step):
        return task.abandon(turn)
    if ask_security(turn).outcome is not Outcome.ALLOW:
        return give_up(turn, _DENIED)
    return give_up(turn, weighing.BARRED) if premises.is_barred(turn) else task.recover(turn)


def reopen(turn: Turn, db: Unit, claim: Claim) -> tuple[Control, StepRow]:
    """The rows as they now are, if the lease is still this worker's."""
    branch = db.claimed(DispatchRow, claim)
    return Control(turn.ctx, db, db.get(RunRow, turn.run.id)), db.get(StepRow, branch.step_run_id)


def begin(turn: Turn, claim: Claim) -> bool:
    """False if the step run was withdrawn while the worker made ready."""
    with turn.ctx.write(turn.run.root_id) as db:
        c, step = reopen(turn, db, claim)
        if step.state is not StepState.DISPATCHED or rules.is_halted(c.run, step):
            return False
        turn_taking.take(c, step, turn.keys)
        step.state, step.refs, step.started_at = StepState.RUNNING, turn.refs, c.stamp
        step.branch.fencing_token, step.branch.begun_at = claim.fence, db.now
    turn.step = step
    return True


def finish(turn: Turn, claim: Claim, ending: Ending) -> None:
    with turn.ctx.write(turn.run.root_id) as db:
        c, step = reopen(turn, db, claim)
        step.refs, step.effects, step.sources = turn.refs, turn.effects, turn.sources
        erasure.note(c, turn.drawn_on)
        if c.run.redacted and not isinstance(ending, Pause | Descend):
            ending, turn.reflection = Dropped(), None
        if step.state not in rules.OUT:
            step.branch.due_at = None
        elif step.branch.state is BranchState.ARRIVED and turn.step.branch.result is None:
            step.branch.due_at = db.now  # A result was reported during this turn, and the next will judge it.
        else:
            before = (step.state, step.waits_for)
            step.reflection = turn.reflection
            endings.apply(c, step, ending)
            control.assess(c, step)
            if (step.state, step.waits_for) != before:
                control.advance(c)
