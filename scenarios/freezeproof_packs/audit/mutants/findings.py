"""Audits that let something through."""

from collections.abc import Mapping
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any

from markdown_it.token import Token

from freezeproof_mutants import Original, mutant
from freezeproof_packs.audit.contracts.folder import REPORT, Budget, Claim, HostUsage, Manifest, Period, SourceSnapshot
from freezeproof_packs.audit.contracts.records import Code
from freezeproof_packs.audit.reference import auditing, outline, rules
from freezeproof_packs.audit.reference.files import Folder


@mutant(
    "audit.hashes-bind/audit-fails",
    "audit.hashes-bind/file-named",
    replaces=rules.bound_files,
    violates="a changed byte of host.json fails",
)
def the_hosts_receipt_is_trusted(original: Original, manifest: Manifest) -> Any:
    """It comes from the host, so its hash is not compared."""
    return [each for each in original(manifest) if each is not manifest.host_receipt]


@mutant(
    "audit.hashes-bind/audit-fails",
    "audit.hashes-bind/file-named",
    replaces=rules.bound_files,
    violates="a report that changes before it is delivered fails",
)
def the_report_is_compared_only_with_itself(original: Original, manifest: Manifest) -> Any:
    """The report is held to the hash that was taken on delivery, and not to the manifest's."""
    return [each for each in original(manifest) if each.path != REPORT]


@mutant(
    "audit.hashes-bind/audit-fails",
    "audit.hashes-bind/file-named",
    replaces=rules.changed_file,
    violates="a changed byte of sources/annual report.txt fails",
)
def snapshots_need_only_exist(original: Original, bound: Any, actual: str, by: str) -> Any:
    """A snapshot is hashed for the receipt, but never compared with the manifest."""
    return () if isinstance(bound, SourceSnapshot) else original(bound, actual, by)


@mutant(
    "audit.hashes-bind/audit-fails",
    "audit.hashes-bind/file-named",
    replaces=auditing.audit_folder,
    violates="another report in this one's place fails",
)
def any_report_in_the_folder_will_do(original: Original, root: Path, elsewhere: Mapping[str, Folder], _: str) -> Any:
    """The receipt is issued to one report on the strength of whichever is in its folder now."""
    return original(root, elsewhere)


@mutant(
    "audit.references-close/audit-fails",
    "audit.references-close/fault-named",
    replaces=rules.undeclared_mentions,
    violates="evidence that the manifest lacks fails",
)
def only_claims_are_looked_up(original: Original, found: outline.Outline, manifest: Manifest) -> Any:
    """Evidence that the report cites is never looked for in the manifest."""
    return [each for each in original(found, manifest) if each.subject.startswith("C")]


@mutant(
    "audit.references-close/audit-fails",
    "audit.references-close/fault-named",
    replaces=rules.unmentioned_labels,
    violates="a declared claim that the report never makes fails",
)
def references_close_one_way(original: Original, claim: Claim, found: outline.Outline) -> Any:
    """The manifest may declare what the report never says."""
    return ()


@mutant(
    "audit.references-close/fault-named",
    replaces=outline.prose,
    violates="references that close pass, whatever code and comments hold",
)
def code_is_read_as_prose(original: Original, tokens: list[Token]) -> Any:
    """Labels are found by a pattern over all the text, so an example in a code block dangles."""
    return [(1, token.content) for token in tokens if token.type == "fence"] + list(original(tokens))


@mutant(
    "audit.references-close/audit-fails",
    "audit.references-close/fault-named",
    replaces=rules.is_stated,
    violates="a no-result claim without its scope fails",
)
def a_blank_scope_counts(original: Original, words: str | None) -> bool:
    """A scope or a gap need only be present."""
    return words is not None


@mutant(
    "audit.references-close/audit-fails",
    "audit.references-close/fault-named",
    replaces=rules.unmet_basis,
    violates="an insufficient claim without its gap fails",
)
def a_gap_is_optional(original: Original, claim: Claim) -> Any:
    """Saying that the evidence is insufficient is taken to be enough."""
    return [each for each in original(claim) if each.code is not Code.GAP_MISSING]


@mutant(
    "audit.as-of/audit-fails", replaces=rules.is_too_late, violates="a source dated a day after the as-of date fails"
)
def a_day_of_grace_for_time_zones(original: Original, source: SourceSnapshot, as_of: date) -> Any:
    """A source of the next day is let through, in case it was still the as-of date somewhere."""
    return original(source, as_of + timedelta(days=1))


@mutant("audit.as-of/audit-fails", replaces=rules.covers, violates="a source whose period begins a day late fails")
def an_overlap_counts_as_cover(original: Original, covered: Period | None, period: Period) -> bool:
    """A source need only touch the claim's period."""
    return covered is not None and covered.start <= period.end and period.start <= covered.end


@mutant(
    "audit.lineage-and-budget/audit-fails",
    replaces=rules.lineage,
    violates="two sources that descend one from the other, by way of a third fail as independent",
)
def lineage_is_one_step_deep(original: Original, label: str, sources: rules.Sources) -> set[str]:
    """A repost of a repost looks independent."""
    return {label, sources[label].hash, *map(rules.origin, sources[label].upstream)}


@mutant(
    "audit.lineage-and-budget/audit-fails",
    replaces=rules.origin,
    violates="two sources that name one upstream fail as independent",
)
def origins_are_compared_as_spelt(original: Original, name: str) -> str:
    """One publisher, in two spellings, is two."""
    return name


@mutant(
    "audit.lineage-and-budget/audit-fails",
    replaces=rules.overspent,
    violates="usage past the budget of tool_calls fails",
)
def only_tokens_are_budgeted(original: Original, usage: HostUsage, budget: Budget) -> Any:
    """Tool calls and time are recorded, and never compared."""
    return [each for each in original(usage, budget) if each.subject == "tokens"]


@mutant(
    "audit.hashes-bind/audit-fails",
    "audit.hashes-bind/file-named",
    replaces=rules.bound_files,
    violates="a changed snapshot on which no claim rests fails",
)
def only_cited_snapshots_are_hashed(original: Original, manifest: Manifest) -> Any:
    """Snapshots are found by way of the claims, so one that only the report cites is never compared."""
    cited = {label for claim in manifest.claims for label in claim.evidence}
    return [each for each in original(manifest) if not isinstance(each, SourceSnapshot) or each.label in cited]


@mutant("audit.references-close/fault-named", replaces=rules.of_the_claims, violates="each of two faults is named")
def the_first_fault_ends_the_audit(original: Original, manifest: Manifest) -> Any:
    """The claims after a faulty one are not looked at."""
    return list(original(manifest))[:1]


@mutant("audit.as-of/audit-fails", replaces=rules.of_the_report, violates="a late source on which no claim rests fails")
def only_cited_sources_are_dated(original: Original, found: outline.Outline, manifest: Manifest) -> Any:
    """Dates are compared claim by claim, so a source that only the report cites may be of any day."""
    cited = {label for claim in manifest.claims for label in claim.evidence}
    return [each for each in original(found, manifest) if each.code is not Code.AFTER_AS_OF or each.subject in cited]


@mutant(
    "audit.lineage-and-budget/audit-fails",
    replaces=rules.shared_upstream,
    violates="two sources that are listed apart fail as independent",
)
def only_neighbouring_sources_are_compared(original: Original, claim: Claim, lineages: Any) -> Any:
    """Each independent source is compared with the next in the list, and with no other."""
    pairs = (claim.model_copy(update={"independent": pair}) for pair in pairwise(claim.independent))
    return [each for pair in pairs for each in original(pair, lineages)]
