"""A step that acts on the world, through effects. While the effect is unknown it only waits."""

from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import ActionReport, ActionState, Confirmation, EffectReceipt, Gate, Outcome
from freezeproof_contracts.problems import WRONG_STATE, Refusal
from freezeproof_contracts.runtime.records import EffectReport, FailureClass, Premise, Wait
from freezeproof_contracts.runtime.steps import ToolTask
from freezeproof_contracts.versions import V2
from freezeproof_reference.owners.runtime import turn_taking
from freezeproof_reference.owners.runtime.turns import (
    Dropped,
    Ending,
    Output,
    Pause,
    Setback,
    Turn,
    broken,
    poll_later,
    step_key,
)

_SHUT: dict[Gate | None, Setback] = {
    Gate.TOOL_VERSION: broken("the tool has changed since the action was prepared", Premise.TOOL_VERSION),
    Gate.AUTHORIZATION: Setback(FailureClass.FORBIDDEN, "the principal may not call the tool"),
    Gate.APPROVAL: Setback(FailureClass.FORBIDDEN, "the action was not approved"),
    Gate.AUDIT: Setback(FailureClass.PASSING_FAULT, "no audit receipt could be had"),
    Gate.CREDENTIAL: Setback(FailureClass.PASSING_FAULT, "no secret lease could be had"),
    None: Setback(FailureClass.PASSING_FAULT, "the tool did not act"),
}


def prepare(turn: Turn) -> None:
    task = turn.definition.task
    assert isinstance(task, ToolTask)
    action = turn.ctx.call(
        effects.prepare(
            idempotency_key=step_key(turn),
            tool=task.tool,
            tool_version=planned_version(turn, task),
            operation=task.operation,
            target=task.target,
            parameters={**task.parameters, **turn.inputs},
            run_id=turn.run.id,
            plan_version_id=turn.plan.id,
            step_run_id=turn.step.id,
            sources=turn.labels,
            matter_id=turn.run.matter_id if turn.ctx.speaks(V2) else None,
        )
    )
    turn.note(action_id=action.id, tool_version_id=action.tool_version_id)
    if turn.ctx.speaks(V2):
        turn.keys = turn_taking.keys_of_action(action)


def planned_version(turn: Turn, task: ToolTask) -> str | None:
    if task.tool_version_id is None:
        return None
    current = turn.ctx.call(effects.tool(tool=task.tool))
    if current.id != task.tool_version_id:
        raise effects.TOOL_DRIFT()
    return current.version


def perform(turn: Turn) -> Ending:
    assert turn.refs.action_id
    try:
        report = turn.ctx.call(effects.dispatch(action_id=turn.refs.action_id))
    except Refusal as refusal:
        if not refusal.is_(WRONG_STATE):
            raise
        return recover(turn)  # It was cancelled on the way.
    if report.action.state is ActionState.AWAITING_APPROVAL:
        return poll_later(turn, Wait.APPROVAL)
    return conclude(turn, report)


def recover(turn: Turn) -> Ending:
    assert turn.refs.action_id
    report = turn.ctx.call(effects.action(action_id=turn.refs.action_id))
    return perform(turn) if is_still_to_send(report) else conclude(turn, report)


def is_still_to_send(report: ActionReport) -> bool:
    state = report.action.state
    return state is ActionState.AWAITING_APPROVAL or (state is ActionState.READY and not report.attempts)


def abandon(turn: Turn) -> Ending:
    if turn.refs.action_id is None:
        return Dropped()
    return settled(turn, turn.ctx.call(effects.cancel(action_id=turn.refs.action_id))) or Dropped()


def conclude(turn: Turn, report: ActionReport) -> Ending:
    if report.action.state is ActionState.CANCELLED:
        return settled(turn, report) or Setback(FailureClass.REFUSED, "the action was cancelled")
    if report.action.state in (ActionState.ATTEMPTING, ActionState.FINISHED):
        return settled(turn, report) or Dropped()
    # Cancelled first, so that no stalled worker can send this action after a retry has sent the next.
    ending = abandon(turn)
    return _SHUT[report.action.blocked_by] if isinstance(ending, Dropped) else ending


def settled(turn: Turn, report: ActionReport) -> Ending | None:
    """None if the action was never carried out, and has no receipt."""
    if waiting := account_for(turn, report):
        return waiting
    return ending_for(turn, report, report.receipt) if report.receipt else None


def account_for(turn: Turn, report: ActionReport) -> Pause | None:
    action, receipt = report.action, report.receipt
    if action.state is ActionState.ATTEMPTING:
        return poll_later(turn, Wait.RECONCILIATION, action.id)
    if receipt or action.state is ActionState.CANCELLED:
        executed = receipt is not None and receipt.outcome is Outcome.EXECUTED
        known = EffectReport(
            step_run_id=turn.step.id, action_id=action.id, executed=executed, receipt_id=receipt.id if receipt else None
        )
        turn.effects = [*(each for each in turn.effects if each.action_id != action.id), known]
    return None


def ending_for(turn: Turn, report: ActionReport, receipt: EffectReceipt) -> Ending:
    turn.note(effect_receipt_id=receipt.id)
    if receipt.outcome is Outcome.EXECUTED:
        output = {"action_id": receipt.action_id, "receipt_id": receipt.id, "result": receipt.result}
        return Output(output, differences=version_difference(turn, report))
    if receipt.confirmed_by is Confirmation.REPLY:
        return Setback(FailureClass.REFUSED, "the remote refused the action")
    return broken("the action was not executed, and its tool allows no second try")


def version_difference(turn: Turn, report: ActionReport) -> list[Premise]:
    current = turn.ctx.call(effects.tool(tool=report.action.tool))
    return [] if current.id == report.action.tool_version_id else [Premise.TOOL_VERSION]
