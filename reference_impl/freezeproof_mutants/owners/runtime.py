"""Mistakes in the runtime."""

from dataclasses import replace
from typing import Any

import sqlalchemy as sa
from alembic import op

from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.runtime.operations import ReportResult, ResumeRun
from freezeproof_contracts.runtime.records import BranchResult, FailureClass, InterruptState, StepState
from freezeproof_contracts.runtime.steps import StepDefinition, ToolTask
from freezeproof_contracts.security import operations as security
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Context, Unit
from freezeproof_reference.kit.store import new_id
from freezeproof_reference.owners.runtime import answers, control, endings, jobs, rules, turns
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import DispatchRow, InterruptRow, PlanRow, RunRow, StepRow
from freezeproof_reference.owners.runtime.tasks import admit, delegated, refusals, tool
from freezeproof_reference.owners.runtime.turns import Setback, Turn
from freezeproof_reference.rehearsal.staged import AlgorithmColumn

_LANGGRAPH = "https://github.com/langchain-ai/langgraph"


@mutant("runtime.plan-immutable", replaces=rules.require_draft, violates="an activated plan cannot be edited")
def active_plan_is_editable(original: Original, plan: PlanRow) -> None:
    """Only a superseded plan is protected from edits."""
    if plan.status == "superseded":
        original(plan)


@mutant(
    "runtime.steps-name-their-inputs",
    replaces=control.input_versions,
    violates="right names a result for each dependency",
)
def only_selected_inputs_are_named(original: Original, definition: StepDefinition, current: Any) -> Any:
    """A step run names the results that it selects from, but not those that it only waits for."""
    return original(definition.model_copy(update={"depends_on": []}), current)


def _selected_only(original: Original, definition: StepDefinition, current: Any) -> Any:
    return original(definition.model_copy(update={"depends_on": []}) if definition.inputs else definition, current)


@mutant(
    "runtime.join-is-idempotent",
    replaces=rules.has_joined,
    violates="two arrivals of one branch are no join",
    also={control.input_versions: _selected_only},
)
def join_fires_on_its_inputs(original: Original, definition: StepDefinition, current: Any) -> Any:
    """A join that selects inputs goes out as soon as it has them, without its other branches."""
    return _selected_only(original, definition, current)


@mutant(
    "runtime.join-is-idempotent",
    replaces=answers.take_result,
    violates="an altered result is refused before the first is judged",
)
def last_result_wins(original: Original, c: Control, step: StepRow, report: ReportResult) -> None:
    """A second result replaces the first."""
    step.branch.result = None
    original(c, step, report)


@mutant("runtime.retry-replan-reconcile", replaces=control.decide, violates="and leads to reconcile")
def reconcile_is_not_recorded(original: Original, c: Control, step: StepRow, kind: str, **reasons: Any) -> None:
    """Waiting for reconciliation is thought of as no decision, so nothing records it."""
    if kind != "reconcile":
        original(c, step, kind, **reasons)


@mutant("runtime.old-resume", replaces=answers.interrupt_for, violates="under a new key it is refused")
def resume_answers_whatever_is_open(original: Original, db: Unit, command: ResumeRun) -> Any:
    """The interrupt's id is used only to find the run."""
    named = original(db, command)
    return db.find(InterruptRow, run_id=named.run_id, state=InterruptState.OPEN) or named


def _start_over(turn: Turn) -> Any:
    turn.step.id, own = new_id(), turn.step.id
    tool.prepare(turn)
    turn.step.id = own
    return tool.perform(turn)


@mutant(
    "runtime.crash-before-checkpoint",
    "runtime.crash-after-send",
    replaces=tool.recover,
    violates={
        "runtime.crash-before-checkpoint": "the effect is not repeated",
        "runtime.crash-after-send": "the run waits for reconciliation",
    },
    report=f"{_LANGGRAPH}/issues/8039",
)
def step_without_checkpoint_runs_again(original: Original, turn: Turn) -> Any:
    """A step whose result was not checkpointed is taken not to have run, and prepares a new action."""
    return _start_over(turn) if turn.step.state is StepState.RUNNING else original(turn)


@mutant(
    "runtime.crash-before-checkpoint",
    replaces=control.add_first_attempts,
    violates="no step of the new plan is skipped",
    report="https://github.com/TauricResearch/TradingAgents/issues/1089",
)
def checkpoint_resumes_under_another_plan(original: Original, db: Unit, plan: PlanRow) -> None:
    """Progress is kept by step name, so a new plan skips what the old one did under the same name."""
    done = {step.step: step for step in db.all(StepRow, run_id=plan.run_id, state=StepState.ACCEPTED)}
    original(db, plan)
    for step in db.all(StepRow, plan_version_id=plan.id):
        if old := done.get(step.step):
            step.state, step.output, step.output_hash = old.state, old.output, old.output_hash


@mutant("runtime.crash-after-send", replaces=tool.is_still_to_send, violates="nor is effects asked to call it")
def unknown_effect_is_dispatched_again(original: Original, report: Any) -> Any:
    """Any action without a receipt is dispatched again, in the hope that effects will know better."""
    return report.receipt is None and report.action.state != "cancelled"


@mutant("runtime.repair-from-receipt", replaces=admit.recover, violates="the run ends as completed")
def recovery_admits_before_it_looks(original: Original, turn: Turn) -> Any:
    """Recovery sends the admission again, which needs a new allow, and never looks for the receipt."""
    return admit.perform(turn)


@mutant("runtime.late-branch", replaces=endings.plan_difference, violates="the late result is not accepted")
def late_result_is_accepted(original: Original, c: Control, step: StepRow) -> Any:
    """A result's plan is checked when it is dispatched, and not when it arrives."""
    return []


@mutant("runtime.epoch-changes-while-waiting", replaces=jobs.ask_security, violates="the next step asks again")
def run_is_authorized_once(original: Original, turn: Turn) -> Any:
    """Steps rely on the allow under which the run started."""
    return turn.ctx.call(security.authorization(authorization_id=turn.run.authorization_id))


@mutant(
    "runtime.takeover",
    replaces=jobs.reopen,
    violates="the stalled controller writes nothing, and starts nothing",
    report="https://github.com/etcd-io/etcd/issues/11456",
)
def lease_is_not_checked_when_used(original: Original, turn: Turn, db: Unit, claim: Claim) -> Any:
    """The lease is checked when it is taken, and not in the transaction that relies on it."""
    return original(turn, db, replace(claim, fence=db.get(DispatchRow, claim.id).fence))


@mutant("runtime.takeover", replaces=turns.step_key, violates="both controllers use the step's key")
def key_includes_the_lease(original: Original, turn: Turn) -> Any:
    """The key sent to other owners names the worker's lease, so a successor sends another."""
    return f"{original(turn)}/{turn.step.branch.fence}"


@mutant("runtime.upgrade", replaces=AlgorithmColumn.backfill, violates="a run, its plans and its steps read as before")
def upgrade_drops_pending_work(original: Original, staged: AlgorithmColumn) -> None:
    """The migration clears the old build's leases, and with them the only record that a branch is due."""
    if staged.table == "runtime_plans":
        op.execute(sa.text("UPDATE runtime_dispatches SET due_at = NULL"))
    original(staged)


@mutant(
    "runtime.upgrade", replaces=rules.can_resume, violates="the run ends as completed", report=f"{_LANGGRAPH}/pull/6162"
)
def new_reader_needs_a_new_field(original: Original, run: RunRow) -> Any:
    """The new build resumes only runs with a hash that old ones lack, although it declares their format readable."""
    upgraded = "hash_algorithm" in PlanRow.__table__.columns
    return original(run) and (not upgraded or run.command_hash.startswith("sha256-jcs-2"))


@mutant("runtime.single-step", replaces=control.write_checkpoint, violates="it has checkpoints")
def short_run_has_no_checkpoints(original: Original, c: Control, steps: Any) -> None:
    """A plan of one step takes a fast path that writes no checkpoint."""
    if len(c.plan.steps) > 1:
        original(c, steps)


@mutant("runtime.sibling-not-repeated", replaces=endings.retry, violates="the other's effect happened once")
def whole_group_is_retried(original: Original, c: Control, step: StepRow, setback: Setback) -> None:
    """A retry sends out again every branch that was dispatched with the failed one."""
    original(c, step, setback)
    for other in c.steps():
        if other.state is StepState.ACCEPTED and other.branch.group == step.branch.group:
            control.add_attempt(c.db, c.plan, other.step, other.attempt + 1, c.db.now)


@mutant(
    "runtime.resource-conflict", replaces=rules.conflict_keys, violates="while one is in flight, the other is not sent"
)
def only_the_first_key_is_held(original: Original, definition: StepDefinition) -> Any:
    """A step is taken to have one conflict key."""
    return original(definition)[:1]


@mutant("runtime.bounded-retry", replaces=rules.attempts_left, violates="retries stop at success or the limit")
def one_retry_too_many(original: Original, definition: StepDefinition, step: StepRow, default: int) -> Any:
    """The limit on attempts is read as a limit on retries."""
    return max(0, (definition.max_attempts or default) + 1 - step.attempt)


@mutant("runtime.bounded-retry", replaces=jobs.turn_at, violates="each is charged to the run's budget")
def retry_gets_a_fresh_budget(original: Original, ctx: Context, db: Unit, step: StepRow) -> Any:
    """Each retry opens a budget of its own."""
    turn = original(ctx, db, step)
    if step.attempt > 1:
        db.session.expunge(turn.run)
        turn.run.budget_id = turn.ctx.call(gateway.open_budget(idempotency_key=step.id, limit=turn.run.budget_limit)).id
    return turn


@mutant("runtime.drift-replans", replaces=refusals.setback_for, violates="the run waits for a new plan")
def drift_is_retried(original: Original, refusal: Refusal) -> Any:
    """Every conflict is taken for a passing fault."""
    setback = original(refusal)
    return replace(setback, failure=FailureClass.PASSING_FAULT) if refusal.problem.status == 409 else setback


@mutant("runtime.drift-replans", replaces=tool.planned_version, violates="the run waits for a new plan")
def planned_tool_version_is_ignored(original: Original, turn: Turn, task: ToolTask) -> Any:
    """An action is prepared for whichever version of the tool is current."""
    return None


@mutant("runtime.replan-barrier", replaces=jobs.begin, violates="only what was in flight has acted")
def barrier_is_not_checked_at_the_start(original: Original, turn: Turn, claim: Claim) -> Any:
    """A worker that holds its lease makes its call, although the step was withdrawn meanwhile."""
    original(turn, claim)
    return True


@mutant("runtime.interrupt-repeats-nothing", replaces=answers.go_on, violates="the act happens once")
def resume_runs_the_step_from_its_start(original: Original, c: Control, step: StepRow, output: Any) -> None:
    """Resuming runs the whole step again, the act before the interrupt included."""
    acted = step.refs.action_id is not None
    original(c, step, output)
    if acted and step.attempt == 1:
        control.add_attempt(c.db, c.plan, step.step, 2, c.db.now)


@mutant(
    "runtime.no-receipt-no-completion",
    replaces=delegated.check_claim,
    violates="with a made-up receipt, neither completes",
)
def claimed_receipt_is_believed(original: Original, turn: Turn, result: BranchResult) -> None:
    """A receipt's id is taken for the receipt."""
    turn.note(admission_receipt_id=result.admission_receipt_id)


@mutant(
    "runtime.no-receipt-no-completion",
    replaces=rules.receipt_matches,
    violates="with another run's receipt, neither completes",
)
def any_receipt_of_the_matter_will_do(original: Original, receipt: Any, run: RunRow, step: StepRow) -> Any:
    """A receipt's run is not compared with the step's."""
    return receipt.matter_id == run.matter_id


@mutant("runtime.cancel-in-flight", replaces=control.stop, violates="it claims no outcome with an effect in flight")
def cancel_ends_the_run_at_once(original: Original, c: Control, reason: FailureClass) -> None:
    """Cancelling withdraws every step, those with a call in flight too."""
    for step in c.steps():
        if step.state in rules.OUT:
            control.end_step(step, StepState.WITHDRAWN)
    original(c, reason)


@mutant(
    "runtime.model", replaces=rules.require_going_on, violates="each operation is allowed or refused as the model says"
)
def ended_run_can_be_replanned(original: Original, run: RunRow) -> None:
    """A run that has failed or abstained can be given a new plan."""
    if run.state not in ("failed", "abstained"):
        original(run)
