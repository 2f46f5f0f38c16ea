"""Mistakes in who sees parameters and results, and in erasing them."""

from collections.abc import Sequence
from typing import Any

from freezeproof_contracts.effects.records import ActionReport, Confirmation, Outcome, PreparedAction
from freezeproof_contracts.problems import UNAVAILABLE, Refusal
from freezeproof_contracts.world.tools import Particulars
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.effects import gates, transitions, withholding
from freezeproof_reference.owners.effects.store import ActionRow, ReceiptRow


@mutant(
    "effects.reads-authorized/suspended",
    "effects.reads-authorized/denied",
    replaces=withholding.hidden_from_reader,
    violates="action is refused to a suspended principal",
)
def any_token_reads_actions(original: Original, ctx: Context, found: Sequence[PreparedAction]) -> set[str]:
    """A token of the tenant is enough."""
    return set()


@mutant(
    "effects.reads-authorized/fails-closed",
    replaces=withholding.hidden_from_reader,
    violates="action is refused while the policy source gives no answer",
)
def actions_are_shown_when_security_is_down(original: Original, ctx: Context, found: Sequence[PreparedAction]) -> Any:
    """Only a no stops a read."""
    try:
        return original(ctx, found)
    except Refusal as refusal:
        if refusal.is_(UNAVAILABLE):
            return set()
        raise


@mutant(
    "effects.reads-authorized/writes-show-nothing",
    replaces=withholding.for_writer,
    violates="dispatch shows them no text",
)
def a_write_is_a_way_to_read(original: Original, ctx: Context, found: ActionReport) -> ActionReport:
    """Only the routes that read are guarded, though a dispatch of a finished action returns the same."""
    return found


@mutant("effects.source-barred/not-sent", replaces=gates.check_sources, violates="nothing is sent")
def seals_are_checked_only_at_preparation(original: Original, ctx: Context, action: ActionRow) -> None:
    """An action that was prepared before the seal goes out after it."""


@mutant("effects.source-barred/not-shown", replaces=withholding.without_text, violates="action shows no text")
def the_result_is_left_in(original: Original, found: ActionReport) -> Any:
    """The parameters are withheld, and the remote's echo of them is not."""
    return original(found).model_copy(update={"receipt": found.receipt})


@mutant("effects.source-barred/erased", replaces=withholding.erase_action, violates="the text is gone from each action")
def receipts_escape_an_erasure(original: Original, db: Unit, row: ActionRow) -> None:
    """A receipt never changes, so its result is left as it is."""
    transitions.call_off(row)
    row.parameters, row.withheld = {}, True


@mutant("effects.source-barred/stays-erased", replaces=transitions.finish, violates="a late result is not kept")
def a_late_result_brings_the_text_back(
    original: Original, db: Unit, action: ActionRow, outcome: Outcome, confirmed_by: Confirmation, said: Particulars
) -> None:
    """The reply to a call that was in flight is stored as any other."""
    original(db, action, outcome, confirmed_by, said)
    for receipt in db.all(ReceiptRow, action_id=action.id):
        receipt.result = said.result


@mutant(
    "effects.source-barred/outcome-kept", replaces=withholding.erase_action, violates="what was done has its receipt"
)
def an_erasure_deletes_receipts(original: Original, db: Unit, row: ActionRow) -> None:
    """The receipt holds the text, so it goes whole."""
    original(db, row)
    for receipt in db.all(ReceiptRow, action_id=row.id):
        db.session.delete(receipt)
