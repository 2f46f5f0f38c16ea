"""A step that runs a subgraph as a child run, and ends as that does."""

from freezeproof_contracts.runtime.graphs import Persistence
from freezeproof_contracts.runtime.records import FailureClass
from freezeproof_contracts.runtime.steps import SubgraphTask
from freezeproof_reference.owners.runtime import lineage
from freezeproof_reference.owners.runtime.store import RunRow, StepRow, SubgraphRow
from freezeproof_reference.owners.runtime.turns import Descend, Dropped, Ending, Output, Setback, Turn


def prepare(turn: Turn) -> None:
    task = turn.definition.task
    assert isinstance(task, SubgraphTask)
    with turn.ctx.read() as db:
        if db.get(SubgraphRow, task.subgraph_version_id).persistence is Persistence.PER_THREAD:
            turn.keys = [f"subgraph/{task.subgraph_version_id}"]


def perform(turn: Turn) -> Ending:
    return ending_of_child(turn) or Descend()


def abandon(turn: Turn) -> Ending:
    return ending_of_child(turn) or Dropped()


def ending_of_child(turn: Turn) -> Ending | None:
    """None if there is no child."""
    with turn.ctx.read() as db:
        child = db.find(RunRow, parent_step_run_id=turn.step.id)
        if child is None or child.outcome is None:
            return Descend() if child else None
        below = [source for step in db.all(StepRow, run_id=child.id) for source in lineage.passed_on(step)]
    turn.effects = child.outcome.effects
    if turn.sources is not None:
        turn.sources = list(dict.fromkeys([*turn.sources, *below]))
    if child.stop_reason is None:
        return Output(child.outcome.outputs[child.outcome.final_step or ""])
    failure = FailureClass.REFUSED if child.stop_reason is FailureClass.CANCELLED else child.stop_reason
    return Setback(failure, f"its subgraph stopped as {child.stop_reason}")
