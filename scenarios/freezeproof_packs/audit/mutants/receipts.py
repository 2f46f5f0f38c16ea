"""Readers of a Resanity receipt that let something through."""

from datetime import date
from pathlib import Path
from typing import Any

from freezeproof_mutants import Original, mutant
from freezeproof_packs.audit.contracts import world
from freezeproof_packs.audit.contracts.folder import REPORT
from freezeproof_packs.audit.contracts.records import AuditResult, Code
from freezeproof_packs.audit.contracts.resanity import (
    RECEIPT,
    Allowance,
    CitedSource,
    GradedClaim,
    ResanityHostReceipt,
    ResanityReceipt,
    Strength,
)
from freezeproof_packs.audit.reference import auditing, files, rules, workspace
from freezeproof_packs.audit.reference.resanity import claims, reading, usage
from freezeproof_packs.audit.reference.store import ReportRow
from freezeproof_reference.kit import Context

_FILES, _CLAIMS, _USAGE = "audit.receipt-binds-files", "audit.receipt-claims-close", "audit.receipt-usage"


@mutant(f"{_FILES}/sound-passes", replaces=files.text_of, violates="a byte-order mark and an unknown field are ignored")
def a_byte_order_mark_is_text(original: Original, content: bytes) -> str:
    """A receipt that was saved on Windows is not JSON."""
    return content.decode()


@mutant(f"{_FILES}/malformed-fails", replaces=files.parse, violates="a receipt with a claim with no tense fails")
def a_claim_is_timeless_by_default(original: Original, shape: Any, content: bytes) -> Any:
    """To read older receipts, a missing tense is filled in with the one that has no rules."""
    if b"temporal_mode" not in content:
        content = content.replace(b'"claim_id"', b'"temporal_mode": "TIMELESS", "claim_id"')
    return original(shape, content)


@mutant(
    f"{_FILES}/hashes-bind",
    replaces=reading.bound_files,
    violates="a changed byte of notes.md is named, and no other file",
)
def only_known_roles_are_hashed(original: Original, receipt: ResanityReceipt) -> Any:
    """An artifact in a role of the model's own is never compared."""
    known = {role: each for role, each in receipt.artifacts.items() if role in ("prompt", "host_receipt")}
    return original(receipt.model_copy(update={"artifacts": known}))


@mutant(
    f"{_FILES}/delivered-report",
    replaces=reading.audit_receipt,
    violates="a receipt for another file in the folder fails",
)
def the_receipt_chooses_its_report(original: Original, root: Path, name: str, elsewhere: Any, delivered: str) -> Any:
    """report.md is the delivered report, and the receipt is sound, but nobody asks whether it is for report.md."""
    return original(root, name, elsewhere, None if files.Folder(root).hash(REPORT) == delivered else delivered)


@mutant(f"{_FILES}/all-bound", replaces=reading.unbound, violates="a receipt that binds no file for E2 fails")
def one_snapshot_is_enough(original: Original, receipt: ResanityReceipt) -> Any:
    """Only the first source must have a snapshot."""
    return original(receipt.model_copy(update={"sources": receipt.sources[:1]}))


@mutant(f"{_FILES}/read-only", replaces=workspace.audit, violates="nobody was asked for better evidence")
def a_live_page_is_looked_up_in_an_archive(original: Original, ctx: Context, report: ReportRow) -> Any:
    """When a source does not suit its claim, the audit searches for one that does."""
    result = original(ctx, report)
    if any(each.code is Code.INELIGIBLE_SOURCE for each in result.findings):
        ctx.world(world.search(query="An archived copy"))
    return result


@mutant(f"{_FILES}/both-formats", replaces=auditing.together, violates="a sound manifest does not excuse a receipt")
def a_manifest_hides_the_receipt(original: Original, of_receipt: AuditResult, of_manifest: AuditResult) -> Any:
    """The older format is read first, so adding one turns the matrix off."""
    return of_manifest


@mutant(
    f"{_FILES}/pass-lapses",
    replaces=rules.require_current,
    violates="a pass lapses when its receipt is rewritten, even as a sound one",
)
def a_receipt_does_not_bind_itself(original: Original, then: AuditResult, now: AuditResult) -> None:
    """Only the files that it names are compared, so its grades and limits can be changed after the audit."""
    original(*(e.model_copy(update={"files": [f for f in e.files if f.path != RECEIPT]}) for e in (then, now)))


@mutant(f"{_CLAIMS}/references-close", replaces=claims.loose_ends, violates="a source that no claim cites fails")
def a_source_may_be_decoration(original: Original, receipt: ResanityReceipt) -> Any:
    """References are followed only from the claims, so a source can be shown in the report and escape the matrix."""
    return [each for each in original(receipt) if each.subject not in {one.source_id for one in receipt.sources}]


@mutant(f"{_CLAIMS}/as-of-stated", replaces=claims.of_the_report, violates="a report that is as of another date fails")
def the_date_may_stand_anywhere(original: Original, text: str, receipt: ResanityReceipt) -> Any:
    """Any mention of the receipt's date passes for the report's own."""
    mentioned = receipt.report.as_of.isoformat() in text
    return [each for each in original(text, receipt) if not (mentioned and each.code is Code.AS_OF_UNCLEAR)]


@mutant(f"{_CLAIMS}/source-needed", replaces=claims.needs_a_source, violates="INFERENCE with no source fails")
def an_inference_needs_no_premise(original: Original, strength: Strength) -> Any:
    """It is the model's own, and so is treated as a hypothesis."""
    return strength is not Strength.INFERENCE and original(strength)


@mutant(
    f"{_CLAIMS}/fact-needs-lineage", replaces=claims.carries_a_fact, violates="a fact on a story and its repost fails"
)
def pages_are_counted_for_lineages(original: Original, cited: list[CitedSource]) -> Any:
    """Two pages are two sources."""
    return len(cited) > 1 or original(cited)


@mutant(
    f"{_CLAIMS}/no-result-bounded",
    replaces=claims.unbounded_search,
    violates="a search with a day after the as-of date fails",
)
def a_search_may_run_past_the_date(original: Original, claim: GradedClaim, cited: Any, as_of: date) -> Any:
    """Its days need only be in order."""
    return original(claim, cited, date.max)


@mutant(f"{_CLAIMS}/gap-stated", replaces=claims.unmet_strength, violates="an insufficient claim without its gap fails")
def a_blank_gap_is_a_gap(original: Original, claim: GradedClaim, cited: Any, as_of: date) -> Any:
    """The field need only be there."""
    return [each for each in original(claim, cited, as_of) if each.code is not Code.GAP_MISSING or claim.gap is None]


@mutant(f"{_USAGE}/within-budget", replaces=usage.of_a_limit, violates="usage past the limit of tokens_total fails")
def the_limit_is_held_to_the_models_figure(original: Original, name: str, allowance: Allowance, host: Any) -> Any:
    """A model that gives no figure is never over its budget."""
    return [each for each in original(name, allowance, host) if each.code is not Code.OVER_BUDGET or allowance.used]


@mutant(f"{_USAGE}/host-confirms", replaces=usage.of_a_limit, violates="a limit on what the host did not measure fails")
def what_is_not_measured_is_zero(original: Original, name: str, allowance: Allowance, host: ResanityHostReceipt) -> Any:
    """A limit under a name that the host does not know can never be passed."""
    return original(name, allowance, host) if (allowance.metric or name) in host.budget_usage else ()
