"""What a plan is made of: steps, their tasks, and the inputs that they select."""

from collections.abc import Sequence
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.ids import CapabilityVersionId, ToolVersionId, VersionId
from freezeproof_contracts.model_gateway.records import Amount
from freezeproof_contracts.values import JsonObject, Name, Seconds, Shape, Text
from freezeproof_contracts.versions import V2, added

MAX_STEPS = 200
DECISION = "decision"


class Selector(Shape):
    """Names a value that a step is given."""

    step: Name | None = Field(
        default=None, description="The step whose accepted output it is. Absent: the run's input."
    )
    field: Name | None = Field(default=None, description="One top-level field of that object. Absent: all of it.")


def _require_type(schema: dict[str, Any]) -> None:
    schema["required"] = ["type", *schema.get("required", [])]


class _Task(Shape):
    # The class implies its `type`, but JSON must state it.
    model_config = ConfigDict(json_schema_extra=_require_type)


class RetrieveTask(_Task):
    """Ask knowledge whether the run's documents are ready, then for candidates.

    The output has `text` (the excerpts), `candidates` (as a capability's evidence), `citations` (as the domain's) and
    `omitted` (the documents that were not searched).
    """

    type: Literal["retrieve"] = Field(default="retrieve", description="The task class.")
    query: Text = Field(default="", description="What to look for. An input named `query` replaces it.")
    limit: int = Field(default=5, ge=1, le=50, description="The most candidates.")


class ModelTask(_Task):
    """Ask model-gateway for a completion, on the run's budget. The output has `text`."""

    type: Literal["model"] = Field(default="model", description="The task class.")
    role: Name = Field(description="The model role.")
    prompt: Text = Field(description="The instruction. The step's inputs, if any, follow it as JSON.")


class CapabilityTask(_Task):
    """Invoke a capability, on the run's budget.

    An input named `evidence` is a retrieve step's whole output, and its candidates become the invocation's evidence.
    The other inputs are laid over `input`. The output has `text`, `citations` and the provider's `payload`.
    """

    type: Literal["capability"] = Field(default="capability", description="The task class.")
    capability: Name = Field(description="The meaning that is required.")
    task_class: Name = Field(description="The class of task, as the capability names it.")
    capability_version_id: CapabilityVersionId | None = Field(
        default=None,
        description="The version that the plan assumes. If an incompatible one replaces it, the step needs a replan.",
    )
    quality_floor: int = Field(default=0, ge=0, le=100, description="The least quality that will do.")
    tools: list[Name] = Field(default=[], max_length=50, description="The tools that it is allowed to use.")
    input: JsonObject = Field(default={}, description="The fixed part of the input.")


class ToolTask(_Task):
    """Have effects prepare and dispatch an action. The output has `action_id`, `receipt_id` and `result`."""

    type: Literal["tool"] = Field(default="tool", description="The task class.")
    tool: Name = Field(description="The tool.")
    operation: Name = Field(description="Its operation.")
    target: Name = Field(description="What is acted on.")
    tool_version_id: ToolVersionId | None = Field(
        default=None, description="The version that the plan assumes. If another is current, the step needs a replan."
    )
    parameters: JsonObject = Field(default={}, description="The fixed parameters. The inputs are laid over them.")


class InterruptTask(_Task):
    """Wait for `resume`. The output has `payload` and, for a decision, `proposal` and `human_decision_id`."""

    type: Literal["interrupt"] = Field(default="interrupt", description="The task class.")
    prompt: Text = Field(description="The question. The step's inputs are shown with it.")
    needs_decision: bool = Field(
        default=False, description="Whether the answer is a human decision, made in the domain on the open proposal."
    )


class AdmitTask(_Task):
    """Have the domain admit one version.

    The input `content` is an object with `text` and perhaps `citations`, such as a capability step's output. The input
    `decision`, which findings and work products need, is the output of an interrupt step that needs a decision. The
    output has `receipt_id`, `version_id` and `text`. The admit steps of a run never overlap.
    """

    type: Literal["admit"] = Field(default="admit", description="The task class.")
    kind: Kind = Field(default=Kind.WORK_PRODUCT, description="What is admitted.")
    logical_id: Name = Field(description="Names the object in the matter.")


class DelegatedTask(_Task):
    """Wait for a worker outside the backend, which reads the running step and answers with `report_result`."""

    type: Literal["delegated"] = Field(default="delegated", description="The task class.")
    timeout_seconds: Seconds | None = Field(
        default=None, description="After this long without a result, the attempt has met a passing fault."
    )


Task = Annotated[
    RetrieveTask | ModelTask | CapabilityTask | ToolTask | InterruptTask | AdmitTask | DelegatedTask,
    Field(discriminator="type"),
]


class Acceptance(StrEnum):
    """What a result needs, beyond premises that still hold, before its step is accepted."""

    AUTOMATIC = "automatic"
    CONFIRMATION = "confirmation"
    ADMISSION = "admission"


class SideEffects(StrEnum):
    NONE = "none"
    ALLOWED = "allowed"


class StepDefinition(Shape):
    """One step of a plan. It depends on the steps in `depends_on`, and on those whose outputs it selects."""

    name: Name = Field(description="Unique in its plan.")
    task: Task = Field(description="What it does.")
    depends_on: list[Name] = Field(default=[], max_length=MAX_STEPS, description="Steps to be accepted before it.")
    inputs: dict[Name, Selector] = Field(default={}, max_length=MAX_STEPS, description="Its inputs, by name.")
    join: Literal["all"] = Field(default="all", description="It waits for every one of its dependencies.")
    side_effects: SideEffects = Field(
        default=SideEffects.ALLOWED,
        description="With `none`, it may not be a tool step, nor use tools by a capability.",
    )
    acceptance: Acceptance = Field(
        default=Acceptance.AUTOMATIC,
        description="`confirmation`: having acted, it interrupts, and is accepted on resume. `admission`: its result "
        "must name a receipt that the domain holds for this very step run.",
    )
    budget_share: Amount | None = Field(
        default=None, description="The most that one attempt of a model step may spend."
    )
    data_class: Name = Field(default="internal", description="The class of data for which it must be authorized.")
    conflict_keys: list[Name] = Field(
        default=[], max_length=20, description="Steps of one run that share a key never overlap, whatever their plan."
    )
    max_attempts: int | None = Field(
        default=None, ge=1, le=100, description="How often it is tried. Absent: the backend's `max_attempts`."
    )
    sources: list[VersionId] | None = added(
        V2,
        "Versions in the run's matter on which the step draws, besides those that its inputs bring with them.",
        max_length=100,
    )

    @property
    def dependencies(self) -> list[str]:
        selected = [selector.step for selector in self.inputs.values() if selector.step]
        return list(dict.fromkeys([*self.depends_on, *selected]))


def plan_fault(steps: Sequence[StepDefinition]) -> str | None:
    """Why these steps are no plan, if they are none."""
    graph = {step.name: step.dependencies for step in steps}
    if len(graph) < len(steps):
        return "two steps have the same name"
    for step in steps:
        if unknown := [name for name in step.dependencies if name not in graph]:
            return f"{step.name} depends on {unknown[0]}, which is not in the plan"
        uses_tools = isinstance(step.task, ToolTask) or (isinstance(step.task, CapabilityTask) and step.task.tools)
        if uses_tools and step.side_effects is SideEffects.NONE:
            return f"{step.name} calls a tool, and is allowed no side effects"
        if step.acceptance is Acceptance.ADMISSION and not isinstance(step.task, AdmitTask | DelegatedTask):
            return f"{step.name} needs an admission, and its task can make none"
        if isinstance(step.task, AdmitTask) and "content" not in step.inputs:
            return f"{step.name} admits, and has no input named content"
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as cycle:
        return f"the plan has a cycle: {', '.join(cycle.args[1])}"
    return None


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
