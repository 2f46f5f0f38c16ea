"""A step that asks a person."""

from freezeproof_contracts.runtime.steps import InterruptTask
from freezeproof_reference.owners.runtime.turns import Ask, Ending, Turn


def perform(turn: Turn) -> Ending:
    task = turn.definition.task
    assert isinstance(task, InterruptTask)
    # The proposal names this attempt, so a decision on what one plan drafted cannot admit what another did.
    return Ask(
        task.prompt, turn.inputs, f"proposal/{turn.step.id}" if task.needs_decision else None, task.payload_version
    )
