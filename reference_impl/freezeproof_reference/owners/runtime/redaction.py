"""Which fields of each record hold text, and what stands there instead. It serves stored rows and replies alike."""

from typing import Any, TypeVar

from freezeproof_contracts.runtime.records import AgentRun, BranchResult, Interrupt, PlanVersion, Redaction, StepRun
from freezeproof_contracts.runtime.steps import StepDefinition
from freezeproof_contracts.values import Shape

Told = TypeVar("Told", AgentRun, PlanVersion, StepRun, Interrupt)
_Shape = TypeVar("_Shape", bound=Shape)
_TASK_TEXT = {"query": str, "prompt": str, "goal": str, "input": dict, "parameters": dict}


def _but(shape: _Shape | None, **changes: Any) -> _Shape | None:
    return shape and shape.model_copy(update=changes)


def of_run(run: Any) -> dict[str, Any]:
    outputs: dict[str, object] = {name: {} for name in run.outcome.outputs} if run.outcome else {}
    return {"input": {}, "outcome": _but(run.outcome, outputs=outputs)}


def of_plan(plan: Any) -> dict[str, Any]:
    return {"steps": [_blank_step(each) for each in plan.steps], "reason": None}


def _blank_step(step: StepDefinition) -> StepDefinition:
    blanks = {name: empty() for name, empty in _TASK_TEXT.items() if name in type(step.task).model_fields}
    return step.model_copy(update={"task": _but(step.task, **blanks)})


def of_step(step: Any) -> dict[str, Any]:
    output: object = None if step.output is None else {}
    return {"inputs": None, "output": output, "detail": None, "reflection": _but(step.reflection, reason=None)}


def of_result(result: BranchResult | None) -> BranchResult | None:
    return _but(result, output={})


def of_interrupt(interrupt: Any) -> dict[str, Any]:
    return {"prompt": "", "subject": {}, "mutation": None, "resume": _but(interrupt.resume, payload={})}


def withheld(record: Told) -> Told:
    if isinstance(record, StepRun):
        changes = of_step(record)
        changes["dispatch"] = record.dispatch and _but(record.dispatch, result=of_result(record.dispatch.result))
        changes["decisions"] = [_but(each, broken_assumption=None) for each in record.decisions]
    elif isinstance(record, Interrupt):
        changes = of_interrupt(record)
    else:
        changes = of_run(record) if isinstance(record, AgentRun) else of_plan(record)
    return record.model_copy(update={**changes, "redacted": record.redacted or Redaction.WITHHELD})
