"""Mistakes in who sees parameters and results, and in erasing them."""

import base64
import json
from collections.abc import Sequence
from typing import Any

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.effects.records import ActionReport, Confirmation, Outcome, PreparedAction
from freezeproof_contracts.ids import VersionId
from freezeproof_contracts.problems import UNAVAILABLE, Refusal
from freezeproof_contracts.security.records import Action
from freezeproof_contracts.world.tools import Particulars
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit, _lineage
from freezeproof_reference.owners.effects import gates, transitions, withholding
from freezeproof_reference.owners.effects.store import ActionRow, ErasureRow, ReceiptRow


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


@mutant("effects.source-barred/out-of-stores", replaces=withholding.erase_action, violates="and from the stores")
def erased_parameters_are_archived(original: Original, db: Unit, row: ActionRow) -> None:
    """What is erased is first put by in another table, in Base64."""
    kept = base64.b64encode(json.dumps(row.parameters).encode()).decode()
    db.add(ErasureRow(subject=f"{row.id}/{kept}"))
    original(db, row)


@mutant("effects.source-barred/follows-derivation", replaces=_lineage.own_sources, violates="nor is one sent")
def sources_are_taken_as_given(original: Original, ctx: Context, version_id: VersionId) -> Any:
    """A seal or a purge finds only the actions that name its subject."""
    return []


@mutant(
    "effects.source-barred/follows-derivation",
    replaces=_lineage.own_sources,
    violates="evidence that was added later bars nothing",
)
def every_dependency_is_a_source(original: Original, ctx: Context, version_id: VersionId) -> Any:
    """A memo is taken to quote the evidence that was later filed against it."""
    if not original(ctx, version_id):
        return []
    return [each.source_version_id for each in ctx.call(domain.version(version_id=version_id)).dependencies]


@mutant(
    "effects.reads-authorized/by-matter",
    "effects.reads-authorized/by-source",
    replaces=withholding.read_questions,
    violates="action is refused when the policy closes its matter",
)
def a_reader_needs_only_the_tool(original: Original, shown: PreparedAction) -> Any:
    """Security is not told whose text the parameters hold."""
    return [(None, shown.tool)]


@mutant(
    "effects.policy-binds-text/by-matter",
    "effects.policy-binds-text/by-class",
    replaces=gates.text_labels,
    violates="a closed matter's action is not sent",
)
def security_is_told_only_the_tool(original: Original, action: ActionRow, to: Action) -> Any:
    """No rule on a matter or a class of data can match."""
    return {}


@mutant("effects.policy-binds-text/by-class", replaces=gates.text_labels, violates="classified text is not sent")
def only_named_sources_are_classified(original: Original, action: ActionRow, to: Action) -> Any:
    """A memo that quotes a privileged document is not privileged."""
    return {**original(action, to), "sources": action.sources}


@mutant(
    "effects.policy-binds-text/still-reconciles", replaces=gates.text_labels, violates="what was in doubt is reconciled"
)
def an_inquiry_is_asked_in_the_matter(original: Original, action: ActionRow, to: Action) -> Any:
    """Closing a matter stops the inquiries about its actions too."""
    return original(action, Action.CALL_TOOL)
