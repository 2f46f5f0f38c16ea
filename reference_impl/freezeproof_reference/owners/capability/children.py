"""The model calls and tool actions that providers ask for. Their own owners make them, and keep the facts."""

import math
from dataclasses import dataclass
from typing import Any

from freezeproof_contracts.capability.records import Advice, ChildKind, Failure
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import ActionState, Effect
from freezeproof_contracts.ids import ActionId, ModelRequestId
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import RequestState
from freezeproof_contracts.problems import BACKLOG_FULL, Refusal
from freezeproof_contracts.world.providers import AskModel, AskTool
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.capability import access
from freezeproof_reference.owners.capability.judging import Fault
from freezeproof_reference.owners.capability.provider import EXECUTED
from freezeproof_reference.owners.capability.store import ChildRow, InvocationRow


@dataclass(frozen=True)
class Progress:
    """What became of a child. With no result, fault or wait, it can go on at once."""

    model_request_id: ModelRequestId | None = None
    action_id: ActionId | None = None
    result: str | None = None
    fault: Fault | None = None
    wait: Advice | None = None


def key_of(child: ChildRow) -> str:
    return f"capability/{child.id}"


def advance(ctx: Context, row: InvocationRow, child: ChildRow) -> Progress:
    try:
        if isinstance(child.ask, AskModel):
            return call_model(ctx, row, child, child.ask)
        return dispatch(ctx, child.action_id) if child.action_id else prepare(ctx, row, child, child.ask)
    except Refusal as refusal:
        if refusal.problem.status >= 500 or refusal.is_(BACKLOG_FULL):
            raise
        return Progress(fault=_failed(f"the {child.kind} call was refused: {refusal.problem.code}"))


def call_model(ctx: Context, row: InvocationRow, child: ChildRow, ask: AskModel) -> Progress:
    if row.budget_id is None:
        return Progress(fault=_failed("the provider asked for a model, and the invocation has no budget"))
    # From stored times, so that a repeat is the same input.
    seconds_left = max(1, math.floor((row.deadline - child.created_at).total_seconds())) if row.deadline else None
    labels = model_labels(row) if child.labelled else {}
    request = ctx.call(
        gateway.complete(
            idempotency_key=key_of(child),
            role=ask.role,
            messages=[gateway.Message(role="user", content=ask.prompt)],
            budget_id=row.budget_id,
            data_class=row.definition.data_class,
            deadline_seconds=seconds_left,
            matter_id=row.matter_id,
            run_id=row.run_id,
            step_run_id=row.step_run_id,
            capability_invocation_id=row.id,
            **labels,
        )
    )
    if request.result:
        return Progress(request.id, result=request.result.text)
    if request.state is RequestState.PENDING:
        return Progress(request.id, wait=Advice.WAIT)
    return Progress(request.id, fault=_failed(f"the model request ended: {request.failure or request.state}"))


def model_labels(row: InvocationRow) -> dict[str, Any]:
    """A binding fixes the provider's version and configuration, and so the prompts that it writes."""
    return {
        "quality_floor": row.requirement.quality_floor,
        "prompt_template_version": row.binding_id,
        "sources": access.subjects_of(row),
    }


def prepare(ctx: Context, row: InvocationRow, child: ChildRow, ask: AskTool) -> Progress:
    action = ctx.call(
        effects.prepare(
            idempotency_key=key_of(child),
            **ask.model_dump(exclude={"type"}),
            run_id=row.run_id,
            plan_version_id=row.plan_version_id,
            step_run_id=row.step_run_id,
            sources=access.subjects_of(row) if child.labelled else None,
            matter_id=row.matter_id if child.labelled else None,
        )
    )
    return Progress(action_id=action.id)


def outcome_so_far(ctx: Context, child: ChildRow) -> Progress | None:
    """For an action that was already sent. Reading it starts nothing, so it needs no gate."""
    if child.action_id is None:
        return None
    action = ctx.call(effects.action(action_id=child.action_id)).action
    if action.state is ActionState.ATTEMPTING:
        return Progress(wait=Advice.RECONCILE)
    return Progress(result=EXECUTED) if action.effect is Effect.EXECUTED else None


def dispatch(ctx: Context, action_id: ActionId) -> Progress:
    report = ctx.call(effects.dispatch(action_id=action_id))
    action = report.action
    if action.effect is Effect.EXECUTED:
        return Progress(result=EXECUTED)
    if action.state is ActionState.ATTEMPTING:
        return Progress(wait=Advice.RECONCILE)
    unsent = action.state is ActionState.READY and len(report.attempts) < ctx.limits.max_attempts
    if unsent or action.state is ActionState.AWAITING_APPROVAL:
        return Progress(wait=Advice.WAIT)
    return Progress(fault=_failed(f"the action was not executed: {action.blocked_code or action.state}"))


def stop(ctx: Context, child: ChildRow) -> Progress:
    """Have its owner start nothing more. It is found by its key, since its id may not have been stored."""
    if child.kind is ChildKind.MODEL:
        for request in ctx.items(gateway.requests(idempotency_key=key_of(child))):
            return Progress(ctx.call(gateway.cancel(request_id=request.id)).id)
    else:
        for action in ctx.items(effects.actions(idempotency_key=key_of(child))):
            return Progress(action_id=ctx.call(effects.cancel(action_id=action.id)).action.id)
    return Progress()


def note_ids(child: ChildRow, progress: Progress) -> None:
    child.model_request_id = child.model_request_id or progress.model_request_id
    child.action_id = child.action_id or progress.action_id


def _failed(detail: str) -> Fault:
    return Fault(Failure.CHILD_FAILED, detail)
