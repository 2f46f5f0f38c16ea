"""Mistakes in going on after a controller has died or stalled."""

from dataclasses import replace
from typing import Any

from freezeproof_contracts.runtime.records import (
    StepState,
)
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Unit
from freezeproof_reference.kit.store import new_id
from freezeproof_reference.owners.runtime import control, jobs, turns
from freezeproof_reference.owners.runtime.store import DispatchRow, PlanRow, StepRow
from freezeproof_reference.owners.runtime.tasks import admit, tool
from freezeproof_reference.owners.runtime.turns import Turn

_LANGGRAPH = "https://github.com/langchain-ai/langgraph"


def _start_over(turn: Turn) -> Any:
    turn.step.id, own = new_id(), turn.step.id
    tool.prepare(turn)
    turn.step.id = own
    return tool.perform(turn)


@mutant(
    "runtime.crash-before-checkpoint/effect-not-repeated",
    "runtime.crash-after-send/waits",
    "runtime.crash-after-send/not-called-again",
    "runtime.takeover/applies-once",
    replaces=tool.recover,
    violates={
        "runtime.crash-before-checkpoint": "the effect is not repeated",
        "runtime.crash-after-send": "the run waits for reconciliation",
        "runtime.takeover": "the step applies once",
    },
    report=f"{_LANGGRAPH}/issues/8039",
)
def step_without_checkpoint_runs_again(original: Original, turn: Turn) -> Any:
    """A step whose result was not checkpointed is taken not to have run, and prepares a new action."""
    return _start_over(turn) if turn.step.state is StepState.RUNNING else original(turn)


@mutant(
    "runtime.crash-before-checkpoint/completes",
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


@mutant(
    "runtime.crash-after-send/not-called-again",
    replaces=tool.is_still_to_send,
    violates="nor is effects asked to call it",
)
def unknown_effect_is_dispatched_again(original: Original, report: Any) -> Any:
    """Any action without a receipt is dispatched again, in the hope that effects will know better."""
    return report.receipt is None and report.action.state != "cancelled"


@mutant(
    "runtime.repair-from-receipt/completed-from-receipt",
    replaces=admit.recover,
    violates="the step is completed from its receipt",
)
def recovery_admits_before_it_looks(original: Original, turn: Turn) -> Any:
    """Recovery sends the admission again, which needs a new allow, and never looks for the receipt."""
    return admit.perform(turn)


@mutant(
    "runtime.crash-before-checkpoint/admission-not-repeated",
    "runtime.repair-from-receipt/one-admission",
    replaces=admit.recover,
    violates={
        "runtime.crash-before-checkpoint": "the admission is not repeated",
        "runtime.repair-from-receipt": "there is one admission",
    },
)
def recovery_admits_under_a_new_key(original: Original, turn: Turn) -> Any:
    """Recovery reads the matter's version again, and admits anew."""
    turn.own_admissions += len(admit.own_receipts(turn))
    turn.step.id, own = new_id(), turn.step.id
    ending = admit.perform(turn)
    turn.step.id = own
    return ending


@mutant(
    "runtime.takeover/writes-refused",
    replaces=jobs.reopen,
    violates="the stalled controller writes nothing",
    report="https://github.com/etcd-io/etcd/issues/11456",
)
def lease_is_not_checked_when_used(original: Original, turn: Turn, db: Unit, claim: Claim) -> Any:
    """The lease is checked when it is taken, and not in the transaction that relies on it."""
    return original(turn, db, replace(claim, fence=db.get(DispatchRow, claim.id).fence))


@mutant(
    "runtime.takeover/writes-refused",
    "runtime.takeover/starts-nothing",
    replaces=jobs.reopen,
    violates="the stalled controller starts nothing",
    report="https://github.com/aegra/aegra/issues/502",
)
def lease_is_held_by_name(original: Original, turn: Turn, db: Unit, claim: Claim) -> Any:
    """A write is let through if the lease's holder has the writer's name, which a successor may have too."""
    branch = db.get(DispatchRow, claim.id)
    return original(turn, db, replace(claim, fence=branch.fence) if branch.worker == claim.worker else claim)


@mutant("runtime.takeover/same-key", replaces=turns.step_key, violates="both controllers use the step's key")
def key_includes_the_lease(original: Original, turn: Turn) -> Any:
    """The key sent to other owners names the worker's lease, so a successor sends another."""
    return f"{original(turn)}/{turn.step.branch.fence}"
