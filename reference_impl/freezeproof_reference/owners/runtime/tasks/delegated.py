"""A step whose result is handed in from outside, and is believed no further than other owners bear it out."""

from datetime import timedelta

from freezeproof_contracts.runtime.records import INPUT_HASH, BranchResult, FailureClass, Premise
from freezeproof_contracts.runtime.steps import DelegatedTask
from freezeproof_reference.owners.runtime.tasks import admit
from freezeproof_reference.owners.runtime.turns import Ending, Output, Pause, Setback, Turn


def perform(turn: Turn) -> Ending:
    task, begun_at = turn.definition.task, turn.step.branch.begun_at
    assert isinstance(task, DelegatedTask) and begun_at
    if task.timeout_seconds is None:
        return Pause(None)
    deadline = begun_at + timedelta(seconds=task.timeout_seconds)
    return Pause(deadline) if turn.ctx.now() < deadline else Setback(FailureClass.PASSING_FAULT, "no result came")


def examine(turn: Turn, result: BranchResult) -> Ending:
    if result.admission_receipt_id:
        check_claim(turn, result)
    return Output(result.output, result.admission_receipt_id, input_difference(turn, result))


def check_claim(turn: Turn, result: BranchResult) -> None:
    for receipt in admit.own_receipts(turn):
        if receipt.id == result.admission_receipt_id:
            turn.note(admission_receipt_id=receipt.id)
            turn.drawn_on.update(receipt.version_ids)


def input_difference(turn: Turn, result: BranchResult) -> list[Premise]:
    return [] if INPUT_HASH.matches(result.input_hash, {"inputs": turn.inputs}) else [Premise.INPUT]
