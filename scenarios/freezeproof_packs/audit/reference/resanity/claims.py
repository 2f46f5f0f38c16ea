"""Whether the report, its claims and its sources refer to each other, and each claim has what its grade needs."""

import re
from datetime import date

from freezeproof_packs.audit.contracts.records import Code
from freezeproof_packs.audit.contracts.resanity import CitedSource, GradedClaim, ResanityReceipt, SourceKind, Strength
from freezeproof_packs.audit.reference.outline import MOST_NESTING, outline_of
from freezeproof_packs.audit.reference.resanity import dates
from freezeproof_packs.audit.reference.rules import Findings, finding, is_stated

_MARKER = re.compile(r"\[([A-Z][A-Z0-9_-]{0,31})\]")


def of_the_report(text: str, receipt: ResanityReceipt) -> Findings:
    path, as_of, outline = receipt.report.path, receipt.report.as_of, outline_of(text)
    declared = dict.fromkeys([*(c.claim_id for c in receipt.claims), *(e.source_id for e in receipt.sources)])
    marked = set(_MARKER.findall(text))
    for label in (each for each in declared if each not in marked):
        yield finding(Code.DANGLING_REFERENCE, label, f"the receipt has it, and {path} never has [{label}]")
    for label, line in outline.mentions.items():
        if label not in declared:
            yield finding(Code.DANGLING_REFERENCE, label, f"{path}:{line} mentions it, and the receipt lacks it")
    if outline.too_deep:
        yield finding(Code.UNREADABLE, path, f"it nests past the limit of {MOST_NESTING} levels")
    if as_of.isoformat() not in text:
        yield finding(Code.AS_OF_UNCLEAR, path, f"the receipt is as of {as_of}, and the report never gives that date")
    elif others := outline.dates - {as_of}:
        yield finding(Code.AS_OF_UNCLEAR, path, f"the receipt is as of {as_of}, and the report as of {min(others)}")


def loose_ends(receipt: ResanityReceipt) -> Findings:
    declared = {each.source_id for each in receipt.sources}
    cited = {label: claim.claim_id for claim in receipt.claims for label in claim.source_ids}
    for label in sorted(cited.keys() - declared):
        yield finding(Code.DANGLING_REFERENCE, label, f"{cited[label]} cites it, and there is no such source")
    for label in sorted(declared - cited.keys()):
        yield finding(Code.DANGLING_REFERENCE, label, "it is declared, and no claim cites it")


def needs_a_source(strength: Strength) -> bool:
    return strength not in (Strength.HYPOTHESIS, Strength.INSUFFICIENT)


def carries_a_fact(cited: list[CitedSource]) -> bool:
    direct = any(each.kind in (SourceKind.PRIMARY, SourceKind.DATA) for each in cited)
    return direct or len({each.lineage_key.strip() for each in cited}) > 1


def unbounded_search(claim: GradedClaim, cited: list[CitedSource], as_of: date) -> Findings:
    scope, label = claim.no_result, claim.claim_id
    if not scope or not all(each and all(map(is_stated, each)) for each in (scope.queries, scope.locations)):
        yield finding(Code.SCOPE_MISSING, label, "it reports no result, so no_result must list queries and locations")
    elif not (scope.date_from and scope.date_to and scope.date_from <= scope.date_to <= as_of):
        yield finding(Code.SCOPE_MISSING, label, f"its search must run from date_from to date_to, and end by {as_of}")
    if cited and not any(each.kind in (SourceKind.INDEX, SourceKind.PRIMARY) for each in cited):
        yield finding(Code.EVIDENCE_MISSING, label, "it reports no result, and cites no INDEX or PRIMARY source")


def unmet_strength(claim: GradedClaim, cited: list[CitedSource], as_of: date) -> Findings:
    strength, label = claim.boundary, claim.claim_id
    if needs_a_source(strength) and not cited:
        yield finding(Code.EVIDENCE_MISSING, label, f"it is {strength}, and cites no source")
    if strength is Strength.FACT and cited and not carries_a_fact(cited):
        yield finding(Code.SHARED_UPSTREAM, label, "a FACT needs a PRIMARY or DATA source, or two different lineages")
    if strength is Strength.NO_RESULT:
        yield from unbounded_search(claim, cited, as_of)
    if strength is Strength.INSUFFICIENT and not is_stated(claim.gap):
        yield finding(Code.GAP_MISSING, label, "it is INSUFFICIENT, and no gap says what is missing")


def of_the_claims(receipt: ResanityReceipt) -> Findings:
    sources, as_of = {each.source_id: each for each in receipt.sources}, receipt.report.as_of
    yield from loose_ends(receipt)
    for source in receipt.sources:
        yield from dates.of_a_source(source, as_of)
    for claim in receipt.claims:
        cited = [sources[label] for label in claim.source_ids if label in sources]
        yield from unmet_strength(claim, cited, as_of)
        yield from dates.unfit_sources(claim, cited, as_of)
