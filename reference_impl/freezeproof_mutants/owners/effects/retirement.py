"""Mistakes in taking a version of a tool out of service."""

from typing import Any

from freezeproof_contracts.effects.operations import RetireTool
from freezeproof_contracts.effects.records import ActionState, Confirmation, Effect, Outcome, ToolState
from freezeproof_contracts.world.tools import Particulars
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.effects import adapters, rules, transitions
from freezeproof_reference.owners.effects.store import ActionRow, ReceiptRow, ToolRow


@mutant("effects.tool-retired/no-new-calls", replaces=rules.require_in_service, violates="nothing is resent")
def retirement_is_only_a_label(original: Original, tool: ToolRow) -> None:
    """A retired version that is still the latest goes on taking calls."""


@mutant(
    "effects.tool-retired/doubts-settled",
    replaces=adapters.retire_tool,
    violates="the outcome is unknown: neither a success nor a failure",
)
def retirement_fails_what_is_open(original: Original, ctx: Context, command: RetireTool) -> Any:
    """Whatever is still in doubt is closed as not executed, so that the adapter can go."""
    retired = original(ctx, command)
    with ctx.write(retired.id) as db:
        for row in db.all(ActionRow, tool_version_id=retired.id, state=ActionState.ATTEMPTING):
            transitions.finish(db, row, Outcome.NOT_EXECUTED, Confirmation.RECONCILIATION, Particulars())
    return retired


@mutant("effects.tool-retired/retired-last", replaces=adapters.state_of, violates="until then it is still retiring")
def what_a_person_has_is_not_counted(original: Original, db: Unit, row: ToolRow) -> Any:
    """A version is retired once no worker has anything to do for it."""
    working = ActionRow.effect.in_((Effect.UNKNOWN, Effect.RECONCILING))
    idle = row.retired_at and not db.count(ActionRow, working, tool_version_id=row.id)
    return ToolState.RETIRED if idle else original(db, row)


@mutant("effects.tool-retired/history-kept", replaces=adapters.retire_tool, violates="an old receipt reads as before")
def remote_references_go_with_the_adapter(original: Original, ctx: Context, command: RetireTool) -> Any:
    """References that only the old adapter could resolve are cleared."""
    retired = original(ctx, command)
    with ctx.write(retired.id) as db:
        for row in db.all(ActionRow, tool_version_id=retired.id):
            for receipt in db.all(ReceiptRow, action_id=row.id):
                receipt.remote_reference = None
    return retired
