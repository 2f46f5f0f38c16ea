"""The agent that checks use, and its task classes."""

from typing import Any

from freezeproof.checks import Stage
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.records import AgentDefinition, AgentVersion, ResultType, TaskClass
from freezeproof_contracts.ids import CapabilityVersionId
from freezeproof_contracts.runtime.steps import (
    AdmitTask,
    CapabilityTask,
    InterruptTask,
    ModelTask,
    RetrieveTask,
    Selector,
    StepDefinition,
)
from freezeproof_scenarios.capability import given as capability
from freezeproof_scenarios.model_gateway.given import ROLE

AGENT = "counsel"

FIND = StepDefinition(name="find", task=RetrieveTask(), inputs={"query": Selector(field="question")})


def _admitting(content: str) -> list[StepDefinition]:
    drafted = {"content": Selector(step=content)}
    return [
        StepDefinition(name="review", task=InterruptTask(prompt="Is this right?", needs_decision=True), inputs=drafted),
        StepDefinition(
            name="admit", task=AdmitTask(logical_id="memo"), inputs={**drafted, "decision": Selector(step="review")}
        ),
    ]


QUESTION = TaskClass(name="question", result_type=ResultType.ANSWER)
"""Takes the simple route."""
LOOKUP = TaskClass(name="lookup", result_type=ResultType.ANSWER, plan=[FIND])
"""The shortest run: its answer is the excerpts."""
RESEARCH = TaskClass(
    name="research",
    result_type=ResultType.ANSWER,
    plan=[
        FIND,
        StepDefinition(
            name="answer",
            task=ModelTask(role=ROLE, prompt="Answer from the excerpts."),
            inputs={"excerpts": Selector(step="find", field="text")},
        ),
    ],
)
"""An ordinary answer from a run that needs nobody."""
EXTRACT = TaskClass(name="extract", result_type=ResultType.WORK_PRODUCT, plan=[FIND, *_admitting("find")])
"""The shortest way to a work product: the excerpts themselves, with no model."""
MEMO = TaskClass(
    name="memo",
    result_type=ResultType.WORK_PRODUCT,
    plan=[
        FIND,
        StepDefinition(
            name="draft",
            task=CapabilityTask(capability=capability.DRAFTING, task_class=capability.MEMO),
            inputs={"evidence": Selector(step="find"), "question": Selector(field="question")},
        ),
        *_admitting("draft"),
    ],
)
"""The whole way: a capability over a model drafts, a person decides, and the domain admits."""


def brief(capability_version_id: CapabilityVersionId | None = None) -> TaskClass:
    """An ordinary answer that a capability drafts: with an id, that version of it."""
    task = CapabilityTask(
        capability=capability.DRAFTING, task_class=capability.MEMO, capability_version_id=capability_version_id
    )
    drafting = StepDefinition(name="draft", task=task, inputs={"evidence": Selector(step="find")})
    return TaskClass(name="brief", result_type=ResultType.ANSWER, plan=[FIND, drafting])


def definition(*tasks: TaskClass, **fields: Any) -> AgentDefinition:
    return AgentDefinition(task_classes=list(tasks), **{"model_role": ROLE, **fields})


def drafted(s: Stage, defined: AgentDefinition, version: str = "1", agent: str = AGENT) -> AgentVersion:
    return s.call(application.define_agent(agent=agent, version=version, definition=defined))


def active(s: Stage, defined: AgentDefinition, version: str = "1", agent: str = AGENT) -> AgentVersion:
    return s.call(application.activate_agent(agent_version_id=drafted(s, defined, version, agent).id))
