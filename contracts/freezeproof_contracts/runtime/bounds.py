"""What contract 2.0 asks of a plan beyond `plan_fault`: of subgraphs, of a planner's steps, and of reviews."""

from collections.abc import Sequence
from graphlib import TopologicalSorter

from freezeproof_contracts.runtime.steps import (
    DECISION,
    Acceptance,
    AdmitTask,
    InterruptTask,
    PlanTask,
    Selector,
    SideEffects,
    StepDefinition,
    SubgraphTask,
)


def subgraph_fault(steps: Sequence[StepDefinition]) -> str | None:
    """Why this plan can be no subgraph."""
    for step in steps:
        if isinstance(step.task, AdmitTask | PlanTask | SubgraphTask) or step.acceptance is Acceptance.ADMISSION:
            return f"{step.name} admits, plans or calls a subgraph, which only a run's own plan may do"
    return None


def call_fault(caller: StepDefinition, called: Sequence[StepDefinition]) -> str | None:
    """Why the steps of a subgraph, or those that a planner gave, would have more rights than the step they are for."""
    task = caller.task
    for step in called:
        if step.data_class != caller.data_class:
            return f"{step.name} has another data class than {caller.name}"
        if step.tools and caller.side_effects is SideEffects.NONE:
            return f"{step.name} calls a tool, and {caller.name} is allowed no side effects"
        if isinstance(task, PlanTask) and step.task.type not in task.task_classes:
            return f"{step.name} is of the class {step.task.type}, which is not allowed"
        if isinstance(task, PlanTask) and not set(step.tools) <= set(task.tools):
            return f"{step.name} uses a tool that is not allowed"
    too_many = isinstance(task, PlanTask) and len(called) > task.max_steps
    return "the plan has too many steps" if too_many else None


def reviewed_by(steps: Sequence[StepDefinition], review: StepDefinition) -> list[StepDefinition]:
    """The admit steps that take their decision from this step."""
    if not (isinstance(review.task, InterruptTask) and review.task.needs_decision):
        return []
    admits = (step for step in steps if isinstance(step.task, AdmitTask))
    return [step for step in admits if step.inputs.get(DECISION, Selector()).step == review.name]


def review_fault(steps: Sequence[StepDefinition]) -> str | None:
    """Why a reviewer could not be shown what their decision would admit. The steps must be a plan."""
    graph = {step.name: step.dependencies for step in steps}
    before: dict[str, set[str]] = {}
    for name in TopologicalSorter(graph).static_order():
        before[name] = set(graph[name]).union(*(before[each] for each in graph[name]))
    for review in steps:
        admits = reviewed_by(steps, review)
        if len(admits) > 1:
            return f"the decision of {review.name} is used by two admit steps"
        selected = [each.step for admit in admits for name, each in admit.inputs.items() if name != DECISION]
        if unseen := [name for name in selected if name and name not in before[review.name]]:
            return f"{review.name} must depend on {unseen[0]}, whose output its decision admits"
    return None
