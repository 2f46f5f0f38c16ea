"""Mistakes in taking a resume, or an outside worker's result."""

from typing import Any

from freezeproof_contracts.runtime.operations import ReportResult, ResumeRun
from freezeproof_contracts.runtime.records import BranchResult, InterruptState, StepState
from freezeproof_contracts.security import operations as security
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Unit
from freezeproof_reference.owners.runtime import answers, control, endings, jobs, rules
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import InterruptRow, RunRow, StepRow
from freezeproof_reference.owners.runtime.tasks import delegated
from freezeproof_reference.owners.runtime.turns import Turn


@mutant(
    "runtime.join-is-idempotent/result-stands",
    replaces=answers.take_result,
    violates="an altered result is refused before the first is judged",
)
def last_result_wins(original: Original, c: Control, step: StepRow, report: ReportResult) -> None:
    """A second result replaces the first."""
    step.branch.result = None
    original(c, step, report)


@mutant(
    "runtime.model/agrees-with-model",
    replaces=answers.reject_late,
    violates="the backend agrees with the model at each step",
)
def late_result_revives_a_timed_out_attempt(original: Original, c: Control, step: StepRow) -> None:
    """A result that comes after its attempt has timed out is accepted all the same."""
    if step.state is StepState.RETRYABLE:
        endings.accept(c, step)
    else:
        original(c, step)


@mutant(
    "runtime.no-receipt-no-completion/step-not-accepted",
    "runtime.no-receipt-no-completion/run-not-completed",
    replaces=delegated.check_claim,
    violates="with a made-up receipt, the step is not accepted",
)
def claimed_receipt_is_believed(original: Original, turn: Turn, result: BranchResult) -> None:
    """A receipt's id is taken for the receipt."""
    turn.note(admission_receipt_id=result.admission_receipt_id)


@mutant(
    "runtime.no-receipt-no-completion/step-not-accepted",
    "runtime.no-receipt-no-completion/run-not-completed",
    replaces=rules.receipt_matches,
    violates="with another run's receipt, the step is not accepted",
)
def any_receipt_of_the_matter_will_do(original: Original, receipt: Any, run: RunRow, step: StepRow) -> Any:
    """A receipt's run is not compared with the step's."""
    return receipt.matter_id == run.matter_id


@mutant("runtime.old-resume/later-unanswered", replaces=answers.interrupt_for, violates="under a new key it is refused")
def resume_answers_whatever_is_open(original: Original, db: Unit, command: ResumeRun) -> Any:
    """The interrupt's id is used only to find the run."""
    named = original(db, command)
    return db.find(InterruptRow, run_id=named.run_id, state=InterruptState.OPEN) or named


@mutant("runtime.interrupt-repeats-nothing/acts-once", replaces=answers.go_on, violates="the act happens once")
def resume_runs_the_step_from_its_start(original: Original, c: Control, step: StepRow, output: Any) -> None:
    """Resuming runs the whole step again, the act before the interrupt included."""
    acted = step.refs.action_id is not None
    original(c, step, output)
    if acted and step.attempt == 1:
        control.add_attempt(c.db, c.plan, step.step, 2, c.db.now)


@mutant(
    "runtime.epoch-changes-while-waiting/asks-again",
    "runtime.epoch-changes-while-waiting/nothing-forbidden",
    replaces=jobs.ask_security,
    violates="the next step asks again",
)
def run_is_authorized_once(original: Original, turn: Turn) -> Any:
    """Steps rely on the allow under which the run started."""
    return turn.ctx.call(security.authorization(authorization_id=turn.run.authorization_id))
