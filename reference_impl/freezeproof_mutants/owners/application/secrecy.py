"""Mistakes in who sees a result's text, and in what a seal or a purge reaches."""

from collections.abc import Mapping
from typing import Any

from freezeproof_contracts.application.records import Invocation, Target
from freezeproof_contracts.erasure import Erase, Erased
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.application import erasing, gates, publishing, reading, rules, sending, work
from freezeproof_reference.owners.application.reading import Reader
from freezeproof_reference.owners.application.store import DeliveryRow, InvocationRow
from freezeproof_reference.owners.knowledge import projections

_READS, _BARRED = "application.reads-authorized", "application.barred-subject"
_ERASED, _PURGE = "application.erased", "application.purge-reaches-every-owner"


@mutant(
    f"{_READS}/suspended",
    f"{_READS}/denied",
    f"{_READS}/fails-closed",
    f"{_READS}/by-matter",
    replaces=reading.require_access,
    violates="validity is refused to a suspended principal",
)
def a_token_is_enough_to_read_in_application(original: Original, *args: Any) -> None:
    """Text is hidden here and there, but no read is refused."""


@mutant(f"{_READS}/lists-hide", replaces=reading.shown_invocation, violates="nor its question")
def only_results_are_hidden(original: Original, reader: Reader, invocation: Invocation) -> Any:
    """A list across matters hides their results, and shows what was asked in each."""
    return reading.with_visible_result(reader, invocation)


@mutant(
    f"{_READS}/cited-document", replaces=reading.may_read_grounds, violates="what cites a closed document is not shown"
)
def the_matter_speaks_for_its_documents(original: Original, reader: Reader, invocation: Invocation) -> Any:
    """Whoever may read the matter sees excerpts of a document that is closed to them."""
    return reader.may_read(invocation.request.matter_id)


@mutant(
    f"{_READS}/draft-for-reviewers",
    f"{_READS}/writes-hide",
    replaces=reading.is_for_reviewers,
    violates="the one who asked cannot read it",
)
def a_draft_belongs_to_who_asked(original: Original, reader: Reader, invocation: Invocation) -> Any:
    """The one from whom a result was withheld reads it in their own invocation."""
    return original(reader, invocation) and invocation.request.principal != reader.ctx.principal


@mutant(f"{_BARRED}/not-published", replaces=publishing.is_barred, violates="a draft is rejected")
def a_seal_is_left_to_retrieval(original: Original, *args: Any) -> bool:
    """Nothing sealed is retrieved, so it is assumed that nothing sealed is in a draft."""
    return False


@mutant(f"{_BARRED}/not-delivered", replaces=sending.is_barred, violates="nothing leaves")
def what_is_published_is_past_sealing(original: Original, *args: Any) -> bool:
    """A seal is looked for at publication, and not again in the outbox."""
    return False


@mutant(f"{_BARRED}/not-shown", replaces=reading.is_sealed, violates="its text is not shown")
def a_seal_hides_only_the_document(original: Original, *args: Any) -> bool:
    """Results that quote it are shown as before."""
    return False


@mutant(f"{_BARRED}/through-lineage", replaces=work.lineage, violates="what drew on it at one remove is stopped")
def lineage_is_one_step_deep(original: Original, ctx: Context, documents: list[str], drawn_on: Any) -> Any:
    """A result names the claim that it drew on, and not the document that the claim quotes."""
    return [*documents, *drawn_on]


_EVER_BARRED: set[str] = set()


@mutant(f"{_BARRED}/lifted", replaces=gates.any_barred, violates="and delivered")
def a_bar_is_remembered_for_ever(original: Original, ctx: Context, sources: list[str]) -> bool:
    """What has once been found barred is kept in memory, and security is not asked about it again."""
    if original(ctx, sources):
        _EVER_BARRED.update(sources)
    return not _EVER_BARRED.isdisjoint(sources)


@mutant(f"{_ERASED}/text-gone", replaces=rules.payload_without_text, violates="no read has the text")
def only_the_current_name_is_erased(original: Original, payload: Mapping[str, Any], target: Target) -> Any:
    """`text` is taken out of every payload, but the older version calls it `body`."""
    return original(payload, target) if "text" in payload else payload


@mutant(f"{_ERASED}/records-stay", replaces=erasing.rests_on, violates="all else is as it was")
def an_erasure_takes_every_result(original: Original, invocation: InvocationRow, subject: str) -> bool:
    """The search for results has no condition on the subject."""
    return True


@mutant(f"{_ERASED}/not-stored-again", replaces=erasing.remember, violates="work under way stores none of it")
def an_erasure_leaves_no_tombstone(original: Original, db: Unit, subject: str) -> None:
    """What is there is erased, and a run that ends a moment later brings the text back."""


@mutant(f"{_ERASED}/not-stored-again", replaces=publishing.store_decision, violates="no store has it")
def a_rejected_draft_is_kept_aside(
    original: Original, ctx: Context, db: Unit, invocation: InvocationRow, draft: work.Draft, decision: Any
) -> Any:
    """A draft that came too late is filed with the tombstones, where no read shows it."""
    stored = original(ctx, db, invocation, draft, decision)
    if invocation.result and invocation.result.text_removed:
        erasing.remember(db, draft.result.model_dump_json())
    return stored


@mutant(
    f"{_ERASED}/not-sent",
    replaces=erasing.erase_payloads,
    violates="and its host gets nothing",
    also={sending.is_barred: lambda original, ctx, invocation: gates.any_barred(ctx, invocation.covered)},
)
def the_outbox_is_left_to_empty_itself(original: Original, db: Unit, invocation: InvocationRow) -> None:
    """Payloads that are still due are spared, since they are about to leave anyway."""
    due = {
        row: row.payload for row in db.all(DeliveryRow, DeliveryRow.due_at.is_not(None), invocation_id=invocation.id)
    }
    original(db, invocation)
    for row, payload in due.items():
        row.payload, row.text_removed = payload, None


@mutant(f"{_PURGE}/completes", replaces=erasing.erase, violates="the purge completes")
def delivered_text_holds_up_a_purge(original: Original, ctx: Context, command: Erase) -> Any:
    """Since a host still has what it was sent, the erasure is never confirmed."""
    original(ctx, command)
    return Erased(erased=False)


@mutant(
    f"{_PURGE}/in-no-reply",
    f"{_PURGE}/in-no-store",
    replaces=erasing.erase_payloads,
    violates="no store has the words",
)
def payloads_are_history(original: Original, db: Unit, invocation: InvocationRow) -> None:
    """The result is erased, and its copies in the outbox are kept as the record of what was sent."""


@mutant(f"{_PURGE}/in-no-index", replaces=projections.remove, violates="the index has none of the words")
def the_index_is_only_a_projection(original: Original, *args: Any) -> bool:
    """It could be built again from the domain, so nobody counts it as a copy."""
    return True
