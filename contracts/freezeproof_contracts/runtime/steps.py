"""What a plan is made of: steps, their tasks, and the inputs that they select."""

from collections.abc import Sequence
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, NewType

from pydantic import ConfigDict, Field

from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.ids import CapabilityVersionId, ToolVersionId, VersionId
from freezeproof_contracts.model_gateway.records import Amount, Quality
from freezeproof_contracts.runtime.policies import Criteria, JoinKind, JoinPolicy, ReflectionPolicy
from freezeproof_contracts.values import Count, JsonObject, Name, Seconds, Shape, Text
from freezeproof_contracts.versions import V2, added, since

MAX_STEPS = 200
DECISION = "decision"
MEMORY = "memory"

SubgraphVersionId = NewType("SubgraphVersionId", Name)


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
    quality_floor: Quality | None = added(V2, "The request's `quality_floor`, which holds for fallbacks too.")
    prompt_version: Name | None = added(
        V2, "The request's `prompt_template_version`. Absent: one that the backend derives from `prompt`."
    )
    quota_class: Name | None = added(V2, "The quota on which the request draws. Absent: `default`.")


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
    payload_version: Count | None = added(V2, "The only layout of answer that it takes. Absent: any.")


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


class PlannedTask(StrEnum):
    """The task classes that a planner may be allowed to use."""

    RETRIEVE = "retrieve"
    MODEL = "model"
    CAPABILITY = "capability"
    TOOL = "tool"
    INTERRUPT = "interrupt"
    ADMIT = "admit"
    DELEGATED = "delegated"


@since(V2)
class PlanTask(_Task):
    """Ask model-gateway for the run's next plan, on the run's budget. No step may depend on this one.

    Its `acceptance` must be `automatic`.

    The model is given `goal`, the step's inputs and the `detail` of the attempt before, and must answer with a JSON
    object whose one field, `steps`, is as `start_run` takes it. An answer that `start_run` would refuse, that passes
    the bounds below, or that has a step of another `data_class` than this one, is a passing fault and is never stored
    as a plan. A sound one is the output. The commit that accepts it also replans the run, with the same documents.
    Behind a barrier, or in a run that is stopping, the attempt is withdrawn instead.
    """

    type: Literal["plan"] = Field(default="plan", description="The task class.")
    role: Name = Field(description="The model role.")
    goal: Text = Field(description="What the plan is to achieve.")
    task_classes: list[PlannedTask] = Field(min_length=1, max_length=20, description="All that its steps may be.")
    tools: list[Name] = Field(default=[], max_length=50, description="All that they may use, by a capability too.")
    max_steps: int = Field(default=20, ge=1, le=MAX_STEPS, description="The most steps.")
    activate: bool = Field(default=True, description="False: the plan stays a draft, for `activate_plan`.")
    quality_floor: Quality = Field(default=0, description="No model below it is called.")


@since(V2)
class SubgraphTask(_Task):
    """Run a subgraph as a child run, whose input is the step's inputs with `memory` laid over them.

    The child has its parent's principal, matter, documents, budget, answer policy and trace, and no invocation. Its
    steps must have this step's `data_class`, and use no tool if this step is allowed no side effects; otherwise the
    calling plan is an `invalid_plan`. The child cannot be replanned: one that needs it fails as `broken_assumption`.

    The output is that of the child's final step, and the child's effects are reported as this step's. If the child does
    not complete, this step ends for the same reason, or as `refused` if it was cancelled. The commit that stops the
    parent, or raises its barrier, cancels the child.
    """

    type: Literal["subgraph"] = Field(default="subgraph", description="The task class.")
    subgraph_version_id: SubgraphVersionId = Field(description="The subgraph. An unknown one is an `invalid_plan`.")


Task = Annotated[
    RetrieveTask
    | ModelTask
    | CapabilityTask
    | ToolTask
    | InterruptTask
    | AdmitTask
    | DelegatedTask
    | PlanTask
    | SubgraphTask,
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
    join_policy: JoinPolicy | None = added(
        V2, "It replaces `join`. Only for a step that has dependencies, and is no admit step."
    )
    criteria: Criteria | None = added(V2, "What its output must have. Not for an interrupt, admit or plan step.")
    reflection: ReflectionPolicy | None = added(V2, "When a model advises on it. Not for those three either.")

    @property
    def tools(self) -> list[str]:
        """Those that it may use, or plan to."""
        if isinstance(self.task, ToolTask):
            return [self.task.tool]
        return self.task.tools if isinstance(self.task, CapabilityTask | PlanTask) else []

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
        if step.tools and step.side_effects is SideEffects.NONE:
            return f"{step.name} calls a tool, and is allowed no side effects"
        if step.acceptance is Acceptance.ADMISSION and not isinstance(step.task, AdmitTask | DelegatedTask):
            return f"{step.name} needs an admission, and its task can make none"
        if isinstance(step.task, AdmitTask) and "content" not in step.inputs:
            return f"{step.name} admits, and has no input named content"
        if fault := _policy_fault(step, steps):
            return f"{step.name} {fault}"
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as cycle:
        return f"the plan has a cycle: {', '.join(cycle.args[1])}"
    return None


def _policy_fault(step: StepDefinition, steps: Sequence[StepDefinition]) -> str | None:
    if join := step.join_policy:
        if isinstance(step.task, AdmitTask) or not step.dependencies:
            return "can have no join policy"
        if (join.kind is JoinKind.QUORUM) != (join.quorum is not None) or (join.quorum or 0) > len(step.dependencies):
            return "has a quorum that does not fit its join"
    if (step.criteria or step.reflection) and isinstance(step.task, InterruptTask | AdmitTask | PlanTask):
        return "can have no criteria or reflection"
    if isinstance(step.task, PlanTask):
        awaited = any(step.name in each.dependencies for each in steps)
        if awaited or step.acceptance is not Acceptance.AUTOMATIC:
            return "plans, so its acceptance must be automatic and no step may depend on it"
    return None
