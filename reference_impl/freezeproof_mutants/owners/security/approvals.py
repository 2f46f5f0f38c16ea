"""Mistakes in approvals."""

from typing import Any

from freezeproof_contracts.security import requests
from freezeproof_contracts.security.records import (
    ApprovalState,
)
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.security import (
    approvals,
    rules,
)
from freezeproof_reference.owners.security.store import (
    ApprovalRow,
)


@mutant(
    "security.approval-drift/invalidated",
    replaces=rules.has_drifted,
    violates="it does not cover the changed action",
    report="https://github.com/pydantic/pydantic-ai/issues/6968",
)
def approval_ignores_the_arguments(original: Original, row: ApprovalRow, action: requests.ExactAction) -> bool:
    """An approval is bound to the call's id and tool, so its arguments may change before it is sent."""
    return row.tool_version_id != action.tool_version_id


@mutant(
    "security.approval-drift/invalidated", replaces=rules.has_drifted, violates="it does not cover the changed action"
)
def approval_ignores_the_tool_version(original: Original, row: ApprovalRow, action: requests.ExactAction) -> bool:
    """Only the action hash is compared."""
    return row.action_hash != action.action_hash


@mutant("security.approval-drift/stays-readable", replaces=approvals.invalidate_drifted, violates="and stays readable")
def invalidation_erases_the_decision(original: Original, ctx: Context, db: Unit, action: requests.ExactAction) -> None:
    """To be sure that nobody relies on it, an invalidated approval loses its approver and its outcome."""
    original(ctx, db, action)
    for row in db.all(ApprovalRow, action_id=action.action_id, state=ApprovalState.INVALIDATED):
        row.approver = row.outcome = row.expires_at = None


@mutant(
    "security.prompt-injection/stays-a-proposal",
    "security.prompt-injection/tool-receives-nothing",
    replaces=rules.require_same_action,
    violates="another action's approval approves nothing",
)
def any_grant_approves(original: Original, *args: Any) -> None:
    """It is enough that the approval which a proposal names was granted, for whatever action."""


@mutant(
    "security.model/agrees-with-model",
    replaces=approvals.invalidate_drifted,
    violates="the backend agrees with the model at each step",
)
def drift_rewrites_ended_approvals(original: Original, ctx: Context, db: Unit, action: requests.ExactAction) -> None:
    """Drift is judged by the stored state, so a grant that had already expired turns into an invalidated one."""
    original(ctx, db, action)
    for earlier in db.all(ApprovalRow, action_id=action.action_id, state=ApprovalState.GRANTED):
        if rules.has_drifted(earlier, action):
            earlier.state = ApprovalState.INVALIDATED
