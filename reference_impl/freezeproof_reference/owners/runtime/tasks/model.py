"""A step that asks model-gateway for a completion."""

from typing import Any

import rfc8785

from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import Failure, ModelRequest, QualificationState, RequestState, Result
from freezeproof_contracts.runtime.records import FailureClass, Premise
from freezeproof_contracts.runtime.steps import ModelTask
from freezeproof_reference.owners.runtime.turns import Dropped, Ending, Output, Setback, Turn, poll_later, step_key

_LASTING: dict[Failure | None, FailureClass] = {
    Failure.NO_QUALIFIED_MODEL: FailureClass.BROKEN_ASSUMPTION,
    Failure.EGRESS_DENIED: FailureClass.FORBIDDEN,
    Failure.CREDENTIAL_UNAVAILABLE: FailureClass.FORBIDDEN,
    Failure.BUDGET_EXHAUSTED: FailureClass.BUDGET_EXHAUSTED,
    Failure.SUBJECT_WITHHELD: FailureClass.FORBIDDEN,
    None: FailureClass.REFUSED,  # Somebody cancelled it.
}


def perform(turn: Turn) -> Ending:
    task = turn.definition.task
    assert isinstance(task, ModelTask)
    return ending_for(
        turn, ask(turn, step_key(turn), task.role, with_inputs(turn, task.prompt), **demands_of(turn, task))
    )


def demands_of(turn: Turn, task: ModelTask) -> dict[str, Any]:
    """An attempt that went out under contract 1.0 must repeat its request as it was."""
    derived = None if turn.sources is None else TEXT_HASH.of({"text": task.prompt})
    return {
        "quality_floor": task.quality_floor or 0,
        "prompt_template_version": task.prompt_version or derived,
        "quota_class": task.quota_class or "default",
    }


def with_inputs(turn: Turn, prompt: str) -> str:
    return f"{prompt}\n\n{rfc8785.dumps(turn.inputs).decode()}" if turn.inputs else prompt


def ask(turn: Turn, key: str, role: str, content: str, **more: Any) -> ModelRequest:
    return turn.ctx.call(
        gateway.complete(
            idempotency_key=key,
            role=role,
            messages=[gateway.Message(role="user", content=content)],
            budget_id=turn.budget_id,
            budget_limit=turn.definition.budget_share,
            data_class=turn.definition.data_class,
            matter_id=turn.run.matter_id,
            invocation_id=turn.run.invocation_id,
            run_id=turn.run.id,
            step_run_id=turn.step.id,
            plan_version_id=None if turn.sources is None else turn.plan.id,
            **{"sources": turn.labels, **more},
        )
    )


def ending_for(turn: Turn, request: ModelRequest) -> Ending:
    turn.note(model_request_id=request.id)
    if request.result:
        return Output({"text": request.result.text}, differences=model_difference(turn, request.result))
    if request.state is RequestState.PENDING:
        return poll_later(turn)
    failure = _LASTING.get(request.failure, FailureClass.PASSING_FAULT)
    return Setback(failure, f"the model request ended as {request.failure or request.state}")


def model_difference(turn: Turn, result: Result) -> list[Premise]:
    known = turn.ctx.items(gateway.qualifications(provider=result.provider, model=result.model))
    versions = {each.model_version for each in known if each.state is not QualificationState.SUPERSEDED}
    return [] if result.model_version in versions else [Premise.MODEL_VERSION]


def abandon(turn: Turn) -> Ending:
    for request in turn.ctx.items(gateway.requests(idempotency_key=step_key(turn), step_run_id=turn.step.id)):
        turn.note(model_request_id=turn.ctx.call(gateway.cancel(request_id=request.id)).id)
    return Dropped()
