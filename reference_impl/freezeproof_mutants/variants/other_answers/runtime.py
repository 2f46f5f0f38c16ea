"""Answers of the runtime that its contract allows, and that the reference does not give."""

from fastapi import FastAPI

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.ids import MatterId, VersionId
from freezeproof_contracts.problems import NOT_FOUND, Refusal
from freezeproof_contracts.runtime.operations import INVALID_PLAN, RunRef
from freezeproof_contracts.runtime.records import AgentRun, BranchResult, FailureClass, Premise, RunState, StepState
from freezeproof_mutants import Original
from freezeproof_mutants._replacing import replace
from freezeproof_reference.kit import Claim, Context
from freezeproof_reference.owners.runtime import control, endings, jobs, reads, service
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import RunRow, StepRow
from freezeproof_reference.owners.runtime.tasks import delegated
from freezeproof_reference.owners.runtime.turns import Ending, Turn, broken


def apply(app: FastAPI) -> None:
    replace(service.domain_version_with, _unknown_document_is_not_found)
    replace(service.cancel_run, _cancel_ends_in_the_background)
    replace(jobs.steer_run, _end_what_was_cancelled)
    replace(jobs.finish, _denied_step_names_no_allow)
    replace(delegated.examine, _receipt_of_another_cause_needs_a_replan)
    replace(control.require_replan, _missing_input_fails_the_run)


def _unknown_document_is_not_found(
    original: Original, ctx: Context, matter_id: MatterId, documents: list[VersionId]
) -> object:
    """An absent record is `not_found`, which every operation may answer."""
    try:
        return original(ctx, matter_id, documents)
    except Refusal as refusal:
        known = {each.id for each in ctx.items(domain.versions(matter_id=matter_id))}
        if refusal.is_(INVALID_PLAN) and not known.issuperset(documents):
            raise NOT_FOUND("no such document version") from None
        raise


def _cancel_ends_in_the_background(original: Original, ctx: Context, ref: RunRef) -> object:
    """The lifecycle lets `cancel_run` leave a run `waiting_for_input`. It ends "once all in flight is settled"."""
    with ctx.write(ref.run_id) as db:
        run, stopping = db.get(RunRow, ref.run_id), None
        if run.state is RunState.WAITING_FOR_INPUT and not run.stop_reason and not run.parent_run_id:
            control.stop(Control(ctx, db, run), FailureClass.CANCELLED)
            run.due_at = db.now
            db.session.flush()
            stopping = AgentRun.model_validate(run)
    return reads.as_reply(ctx, run.matter_id, stopping) if stopping else original(ctx, ref)


def _end_what_was_cancelled(original: Original, ctx: Context, claim: Claim) -> None:
    with ctx.write(claim.id) as db:
        run = db.claimed(RunRow, claim)
        if run.state is RunState.WAITING_FOR_INPUT and run.stop_reason:
            control.advance(Control(ctx, db, run))
    original(ctx, claim)


def _denied_step_names_no_allow(original: Original, turn: Turn, claim: Claim, ending: Ending) -> None:
    """A step's references name "The allow to `run`" and "The epoch of that allow", and a deny is none."""
    if ending is jobs._DENIED and turn.step.state is StepState.DISPATCHED:
        turn.note(authorization_id=None, security_epoch=None)
    original(turn, claim, ending)


def _receipt_of_another_cause_needs_a_replan(original: Original, turn: Turn, result: BranchResult) -> object:
    """The row asks only that "Neither it nor the run completes formally", and `cause` is one of a result's premises."""
    ending = original(turn, result)
    known = {each.id for each in turn.ctx.items(domain.receipts(matter_id=turn.run.matter_id))}
    if result.admission_receipt_id in known and turn.refs.admission_receipt_id is None:
        return broken("the receipt is for another cause", Premise.CAUSE)
    return ending


def _missing_input_fails_the_run(original: Original, c: Control, step: StepRow, assumption: str) -> None:
    """Nothing says what a selector that finds no field leads to."""
    if step.dispatch:
        original(c, step, assumption)
    else:
        endings.fail(c, step, FailureClass.REFUSED, assumption)
