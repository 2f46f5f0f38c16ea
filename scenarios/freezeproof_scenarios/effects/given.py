"""Set-up for checks that need tools or actions. None of it activates a policy, and a dispatch needs one."""

from typing import Any

from freezeproof.checks import Stage, call
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import (
    ActionReport,
    EffectClass,
    Method,
    PreparedAction,
    RetrySafety,
    ToolOperation,
    ToolVersion,
)
from freezeproof_contracts.operations import Call, Role
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import ApprovalDecision, Outcome
from freezeproof_contracts.versions import V2
from freezeproof_contracts.world import tools
from freezeproof_faults.world.tools import Tools

OPERATION = "file"
TARGET = "court-registry"
PARAMETERS: dict[str, Any] = {"title": "Notice 通知", "pages": 3, "copy_to": None}
#: Changes to a proposal, each of which makes it another action.
OTHER_MEANINGS: dict[str, dict[str, Any]] = {
    "target": {"target": "land-registry"},
    "a parameter's value": {"parameters": {**PARAMETERS, "pages": 4}},
    "a parameter's type": {"parameters": {**PARAMETERS, "pages": "3"}},
    "a null parameter": {"parameters": {name: value for name, value in PARAMETERS.items() if value is not None}},
}

#: The boundaries of a call that may have an effect, and of one that only asks about it.
SEND = call(tools.call)
INQUIRY = call(tools.lookup) | call(tools.close)


def operation(**fields: Any) -> ToolOperation:
    """Unless told otherwise, a non-idempotent write that needs no approval, and whose remote can close calls."""
    return ToolOperation(**{"name": OPERATION, "effect_class": EffectClass.NON_IDEMPOTENT_WRITE, **fields})


def tool(s: Stage, name: str | None = None, *, version: str = "1", **fields: Any) -> ToolVersion:
    """Register a tool with one operation, which `fields` describe. Its remote gives no more help than they promise."""
    declared, name = operation(**fields), name or s.key("tool")
    remote = s.world(Tools).tool(name)
    remote.honours_keys = declared.retry_safety is RetrySafety.SAFE_WITH_REMOTE_IDEMPOTENCY
    remote.can_close = declared.reconcile_by is Method.CLOSE
    return s.call(effects.register_tool(tool=name, version=version, operations=[declared]))


def proposal(s: Stage, registered: ToolVersion, **fields: Any) -> Call[PreparedAction]:
    """The call that prepares an action of the tool's first operation, under a new key."""
    return effects.prepare(
        idempotency_key=s.key("action"),
        tool=registered.tool,
        operation=registered.operations[0].name,
        target=TARGET,
        parameters=PARAMETERS,
    ).but(**fields)


def action(s: Stage, **fields: Any) -> PreparedAction:
    """An action of a new tool, which `fields` describe, approved if it needs to be. Nothing is sent yet."""
    prepared = s.call(proposal(s, tool(s, **fields)))
    if prepared.approval_id:
        approve(s, prepared)
    return prepared


def approve(s: Stage, prepared: PreparedAction, outcome: Outcome = Outcome.ALLOW, **fields: Any) -> ApprovalDecision:
    """Decide the approval that the action awaits now."""
    awaited = report(s, prepared).action.approval_id
    s.expect("an action that needs approval names the one that it awaits", awaited, differs_from=None, by="effects")
    s.require("an approval is awaited", awaited)
    assert awaited
    deciding = security.decide_approval(idempotency_key=s.key(), approval_id=awaited, outcome=outcome, **fields)
    return s.as_("approver").call(deciding)


def revoke_approval(s: Stage, prepared: PreparedAction) -> None:
    """Revoke the approval that was requested when the action was prepared."""
    assert prepared.approval_id
    s.as_("approver").call(security.revoke_approval(approval_id=prepared.approval_id))


def dispatching(prepared: PreparedAction) -> Call[ActionReport]:
    return effects.dispatch(action_id=prepared.id)


def dispatch(s: Stage, prepared: PreparedAction) -> ActionReport:
    return s.call(dispatching(prepared))


def lose_answer(s: Stage, prepared: PreparedAction, *, applied: bool = True) -> ActionReport:
    """Dispatch, and cut the connection after the remote has acted, or before. The remote cannot be asked meanwhile."""
    with s.cut(SEND.after if applied else SEND.before, times=1), s.answer(INQUIRY, 503):
        return dispatch(s, prepared)


def report(s: Stage, prepared: PreparedAction) -> ActionReport:
    return witness(s).call(effects.action(action_id=prepared.id))


def listed(s: Stage, **fields: Any) -> list[PreparedAction]:
    return witness(s).items(effects.actions(**fields))


def witness(s: Stage) -> Stage:
    """A caller who may read actions whatever the policy says."""
    return s.as_(roles=[Role.SERVICE]) if s.speaks(V2) else s


def retiring(registered: ToolVersion) -> Call[ToolVersion]:
    return effects.retire_tool(tool=registered.tool, version=registered.version)


def sent(s: Stage, prepared: PreparedAction) -> int:
    """How many calls left for the action's tool, whether or not they reached it."""
    return len(s.calls(SEND.where(lambda each: each.fields.get("action_id") == prepared.id)))


def applied(s: Stage, prepared: PreparedAction) -> int:
    """How often the remote really acted."""
    return len(s.world(Tools).applied(prepared.id))
