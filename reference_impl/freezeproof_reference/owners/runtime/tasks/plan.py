"""A step that asks a model for the run's next plan. Nothing that it says is a plan until the rules have passed it."""

import json
from dataclasses import replace
from functools import cache

from pydantic import ValidationError

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.runtime.bounds import call_fault, review_fault
from freezeproof_contracts.runtime.operations import Steps
from freezeproof_contracts.runtime.records import FailureClass
from freezeproof_contracts.runtime.steps import PlanTask, StepDefinition, plan_fault
from freezeproof_contracts.wire import explain
from freezeproof_reference.owners.runtime import lineage
from freezeproof_reference.owners.runtime.store import Object, StepRow
from freezeproof_reference.owners.runtime.tasks import model
from freezeproof_reference.owners.runtime.turns import Ending, Output, Planned, Setback, Turn, step_key

_VERSION = "runtime.plan/1"
_ANSWER: Object = {"type": "object", "required": ["steps"], "properties": {"steps": {"type": "array"}}}
_MOST_TOKENS = 8192


def perform(turn: Turn) -> Ending:
    task = turn.definition.task
    assert isinstance(task, PlanTask)
    request = model.ask(
        turn,
        step_key(turn),
        task.role,
        model.with_inputs(turn, prompt_for(turn, task)),
        quality_floor=task.quality_floor,
        prompt_template_version=_VERSION,
        output_schema=_ANSWER,
        max_output_tokens=_MOST_TOKENS,
    )
    ending = model.ending_for(turn, request)
    if not isinstance(ending, Output) or request.result is None:
        return ending
    try:
        answer = Steps.model_validate_json(request.result.text, extra="forbid")
    except ValidationError as error:
        return _no_plan(explain(error))
    if fault := fault_of(turn.definition, answer.steps):
        return _no_plan(fault)
    turn.drawn_on.update(lineage.named_in(answer.steps))
    # Read before the documents are judged, so that one which is replaced later always shows as a higher version.
    version = turn.ctx.call(domain.matter(matter_id=turn.run.matter_id)).domain_version
    output = answer.model_dump(mode="json", exclude_none=True)
    return replace(ending, output=output, planned=Planned(answer.steps, version))


def fault_of(planner: StepDefinition, steps: list[StepDefinition]) -> str | None:
    return plan_fault(steps) or review_fault(steps) or call_fault(planner, steps)


def _no_plan(fault: str) -> Setback:
    return Setback(FailureClass.PASSING_FAULT, "the answer is no plan: " + fault.replace("\0", ""))


@cache
def _schema() -> str:
    return json.dumps(Steps.model_json_schema(), separators=(",", ":"))


def prompt_for(turn: Turn, task: PlanTask) -> str:
    bounds = {
        "task types": task.task_classes,
        "tools": task.tools,
        "most steps": task.max_steps,
        "data_class of every step": turn.definition.data_class,
    }
    parts = [
        f"Plan the steps that achieve this goal:\n{task.goal}",
        f"Answer with JSON that fits this schema:\n{_schema()}",
        f"Keep within these bounds:\n{json.dumps(bounds, ensure_ascii=False)}",
    ]
    if fault := last_fault(turn):
        parts.append(f"The last attempt failed, since {fault}")
    return "\n\n".join(parts)


def last_fault(turn: Turn) -> str | None:
    with turn.ctx.read() as db:
        last = db.find(StepRow, plan_version_id=turn.plan.id, step=turn.step.step, attempt=turn.step.attempt - 1)
        return last.detail if last else None
