"""How each class of task is carried out."""

from collections.abc import Callable
from dataclasses import dataclass

from freezeproof_reference.owners.runtime.tasks import (
    admit,
    capability,
    delegated,
    interrupt,
    model,
    plan,
    retrieve,
    subgraph,
    tool,
)
from freezeproof_reference.owners.runtime.turns import Dropped, Ending, Turn


@dataclass(frozen=True)
class Task:
    perform: Callable[[Turn], Ending]
    """Make the call, for the first time."""
    recover: Callable[[Turn], Ending]
    """Go on when the call may have been made already."""
    prepare: Callable[[Turn], object] = lambda turn: None
    """Do what has no effect, and must be stored before the call."""
    abandon: Callable[[Turn], Ending] = lambda turn: Dropped()
    """Start nothing, and find out what was done."""
    recall: Callable[[Turn], object] = lambda turn: None
    """Ask the other owner to stop a call that another worker has in flight."""


_TASKS = {
    "retrieve": Task(retrieve.perform, retrieve.perform),
    "model": Task(model.perform, model.perform, abandon=model.abandon, recall=model.abandon),
    "capability": Task(
        capability.perform, capability.recover, capability.prepare, capability.abandon, capability.recall
    ),
    "tool": Task(tool.perform, tool.recover, tool.prepare, tool.abandon, tool.abandon),
    "interrupt": Task(interrupt.perform, interrupt.perform),
    "admit": Task(admit.perform, admit.recover, abandon=admit.abandon),
    "delegated": Task(delegated.perform, delegated.perform),
    "plan": Task(plan.perform, plan.perform, abandon=model.abandon, recall=model.abandon),
    "subgraph": Task(subgraph.perform, subgraph.perform, subgraph.prepare, subgraph.abandon),
}


def of(turn: Turn) -> Task:
    return _TASKS[turn.definition.task.type]
