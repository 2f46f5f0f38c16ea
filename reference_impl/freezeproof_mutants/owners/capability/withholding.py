"""Mistakes in who sees an invocation's text, and in erasing it."""

from collections.abc import Sequence
from typing import Any

from freezeproof_contracts.capability.records import CapabilityInvocation
from freezeproof_contracts.problems import UNAVAILABLE, Refusal
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit, require_reader
from freezeproof_reference.owners.capability import jobs, withholding
from freezeproof_reference.owners.capability.children import Progress
from freezeproof_reference.owners.capability.store import ChildRow, InvocationRow


@mutant(
    "capability.reads-authorized/suspended",
    "capability.reads-authorized/denied",
    replaces=withholding.for_reader,
    violates="invocation is refused to a suspended principal",
)
def any_token_reads_an_invocation(original: Original, ctx: Context, found: CapabilityInvocation) -> Any:
    """A token of the tenant is enough."""
    return found


@mutant(
    "capability.reads-authorized/fails-closed",
    replaces=withholding.for_reader,
    violates="invocation is refused while the policy source gives no answer",
)
def invocations_are_shown_when_security_is_down(original: Original, ctx: Context, found: CapabilityInvocation) -> Any:
    """Only a no stops a read."""
    try:
        return original(ctx, found)
    except Refusal as refusal:
        if refusal.is_(UNAVAILABLE):
            return found
        raise


@mutant(
    "capability.reads-authorized/by-matter",
    replaces=withholding.for_reader,
    violates="invocation is refused when the policy closes its matter",
)
def the_matter_is_not_named(original: Original, ctx: Context, found: CapabilityInvocation) -> Any:
    """Security is asked about the invocation, and is not told whose it is."""
    require_reader(ctx, None, found.id)
    return found


@mutant(
    "capability.reads-authorized/by-document", replaces=withholding.may_read, violates="a closed document is not shown"
)
def an_excerpt_is_not_its_document(original: Original, ctx: Context, matter_id: str, resource: str | None) -> Any:
    """Whoever may read the matter sees the excerpts of all its documents."""
    return original(ctx, matter_id, None)


@mutant(
    "capability.reads-authorized/writes-show-nothing",
    replaces=withholding.for_writer,
    violates="cancel shows them no text",
)
def a_cancel_is_a_way_to_read(original: Original, ctx: Context, found: CapabilityInvocation) -> Any:
    """Only the routes that read are guarded, though a cancel returns an ended invocation whole."""
    return found


@mutant("capability.source-barred/not-sent", replaces=withholding.fault_in_sources, violates="no provider is sent it")
def seals_are_checked_only_at_the_start(original: Original, ctx: Context, row: InvocationRow) -> None:
    """An invocation that began before the seal goes on after it."""


@mutant("capability.source-barred/not-shown", replaces=withholding.screened, violates="it is not shown")
def a_copy_is_not_sealed(original: Original, ctx: Context, found: Sequence[CapabilityInvocation]) -> Any:
    """A seal closes the document in the domain, and not its excerpts here."""
    return list(found)


@mutant("capability.source-barred/erased", replaces=withholding.erase_child, violates="and from the stores")
def prompts_escape_an_erasure(original: Original, child: ChildRow) -> None:
    """Only what a reply can show is erased, so the prompts and the model's answers stay in the store."""


@mutant("capability.source-barred/stays-erased", replaces=jobs.result_to_keep, violates="a late result is not stored")
def a_late_answer_brings_the_text_back(original: Original, row: InvocationRow, progress: Progress) -> str | None:
    """A child's result is stored whatever has become of its invocation."""
    return progress.result


@mutant("capability.source-barred/facts-kept", replaces=withholding.erase_invocation, violates="ids and hashes stay")
def citations_are_erased_too(original: Original, db: Unit, row: InvocationRow) -> None:
    """Whatever points at the subject goes, so nobody can tell any more what an output rested on."""
    original(db, row)
    if row.output:
        row.output.citations = []


@mutant("capability.source-barred/erased", replaces=withholding.erase_invocation, violates="and from the stores")
def an_encoded_copy_is_no_text(original: Original, db: Unit, row: InvocationRow) -> None:
    """The excerpts are kept in hex, in a column that no reply shows, in case the purge was a mistake."""
    kept = " ".join(each.excerpt for each in row.evidence).encode().hex()
    original(db, row)
    row.worker = kept
