"""The rules of effects. None does any I/O."""

from collections.abc import Sequence

from freezeproof_contracts.effects.lifecycles import WAITING
from freezeproof_contracts.effects.operations import (
    BAD_PARAMETERS,
    BAD_TOOL,
    TOOL_DRIFT,
    ActionProposal,
    RecordFinding,
    RegisterTool,
)
from freezeproof_contracts.effects.records import (
    ACTION_HASH,
    ActionState,
    Effect,
    EffectClass,
    Finding,
    Method,
    Outcome,
    Phase,
    RetrySafety,
    ToolOperation,
)
from freezeproof_contracts.problems import IMMUTABLE, NOT_FOUND, WRONG_STATE
from freezeproof_contracts.security.records import AuthorizationDecision
from freezeproof_contracts.world.tools import Status
from freezeproof_reference.owners.effects.store import ActionRow, AttemptRow, ReconciliationRow, ToolRow


def require_distinct_operations(command: RegisterTool) -> None:
    if len({each.name for each in command.operations}) < len(command.operations):
        raise BAD_TOOL()


def require_same_meaning(stored: ToolRow, command: RegisterTool) -> None:
    if stored.operations != command.operations:
        raise IMMUTABLE("this version of the tool is registered with other operations")


def require_planned_version(current: ToolRow, planned: str | None) -> None:
    if planned not in (None, current.version):
        raise TOOL_DRIFT(f"the current version is {current.version}")


def require_in_service(tool: ToolRow) -> None:
    if tool.retired_at:
        raise TOOL_DRIFT(f"version {tool.version} is retired")


def operation_of(tool: ToolRow, proposal: ActionProposal) -> ToolOperation:
    for operation in tool.operations:
        if operation.name == proposal.operation:
            return operation
    raise NOT_FOUND("the tool's current version has no such operation")


def require_parameters(operation: ToolOperation, proposal: ActionProposal) -> None:
    if missing := [name for name in operation.required_parameters if name not in proposal.parameters]:
        raise BAD_PARAMETERS(f"supply {', '.join(missing)}")


def require_executed(compensated: ActionRow) -> None:
    if compensated.effect is not Effect.EXECUTED:
        raise WRONG_STATE(f"only an executed action can be compensated; this one is {compensated.effect}")


def needs_approval(operation: ToolOperation) -> bool:
    return operation.needs_approval or operation.effect_class is EffectClass.HIGH_RISK


def needs_audit(operation: ToolOperation) -> bool:
    return operation.needs_audit or operation.effect_class is EffectClass.HIGH_RISK


def is_stricter(allow: AuthorizationDecision, action: ActionRow) -> bool:
    return _raises_class(allow, action) or (bool(allow.approval_required) and not action.needs_approval)


def tighten(action: ActionRow, allow: AuthorizationDecision) -> None:
    """Security's terms only ever add to the tool's."""
    if _raises_class(allow, action):
        action.raised_class = allow.least_effect_class
    high_risk = action.class_in_force is EffectClass.HIGH_RISK
    action.needs_approval = action.needs_approval or high_risk or bool(allow.approval_required)
    action.needs_audit = action.needs_audit or high_risk


def _raises_class(allow: AuthorizationDecision, action: ActionRow) -> bool:
    rank = list(EffectClass).index
    return rank(allow.least_effect_class or EffectClass.READ_ONLY) > rank(action.class_in_force)


def is_same_action(stored: ActionRow, proposal: ActionProposal) -> bool:
    version = proposal.tool_version or stored.tool_version
    return ACTION_HASH.matches(stored.action_hash, {**dict(proposal), "tool_version": version})


def require_not_cancelled(action: ActionRow) -> None:
    if action.state is ActionState.CANCELLED:
        raise WRONG_STATE("the action was cancelled")


def may_send(action: ActionRow, attempts: Sequence[AttemptRow]) -> bool:
    """Either nothing can still take effect, or the remote will know a repeat for what it is."""
    if action.state in WAITING:
        return True
    return (
        action.retry_safety is RetrySafety.SAFE_WITH_REMOTE_IDEMPOTENCY
        and action.raised_class not in (EffectClass.NON_IDEMPOTENT_WRITE, EffectClass.HIGH_RISK)
        and action.effect in (Effect.UNKNOWN, Effect.RECONCILING)
        and not action.cancel_requested
        and attempts[-1].phase is not Phase.DISPATCHING
    )


def remote_key(action: ActionRow) -> str | None:
    """The same for every attempt."""
    return action.id if action.retry_safety is RetrySafety.SAFE_WITH_REMOTE_IDEMPOTENCY else None


def outcome_of(status: Status) -> Outcome | None:
    """What the remote's word settles for good."""
    return {Status.EXECUTED: Outcome.EXECUTED, Status.REFUSED: Outcome.NOT_EXECUTED}.get(status)


def method_for(action: ActionRow) -> Method:
    return Method.MANUAL if action.retry_safety is RetrySafety.MANUAL_ONLY else action.reconcile_by


def finding_of(status: Status | None, *, last_inquiry: bool) -> Finding:
    """`not_found` and `accepted` prove no more than silence does: the call may yet be carried out."""
    if status is Status.EXECUTED:
        return Finding.EXECUTED
    if status in (Status.REFUSED, Status.CLOSED):
        return Finding.NOT_EXECUTED
    return Finding.MANUAL_REQUIRED if last_inquiry else Finding.STILL_UNKNOWN


def may_try_again(action: ActionRow, status: Status) -> bool:
    """After an inquiry. A business refusal is final, and a call that never arrived need not be."""
    return (
        status is Status.CLOSED
        and action.retry_safety in (RetrySafety.NEEDS_RECONCILIATION, RetrySafety.SAFE_WITH_REMOTE_IDEMPOTENCY)
        and not action.cancel_requested
    )


def require_manual(action: ActionRow) -> None:
    if action.effect is not Effect.MANUAL:
        raise WRONG_STATE(f"the effect is {action.effect}, and does not wait for a person")


def is_same_finding(stored: ReconciliationRow, command: RecordFinding) -> bool:
    first = (stored.outcome, stored.evidence, stored.remote_reference)
    return first == (Finding(command.outcome), command.evidence, command.remote_reference)
