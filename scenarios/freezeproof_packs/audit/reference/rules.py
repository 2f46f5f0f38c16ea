"""The mechanical rules, and the guards. Nothing here does I/O, or reads what a claim says."""

from collections.abc import Iterator, Mapping
from datetime import date
from itertools import combinations

from freezeproof_packs.audit.contracts.folder import (
    REPORT,
    Basis,
    BoundFile,
    Budget,
    Claim,
    HostUsage,
    Manifest,
    Period,
    SourceSnapshot,
)
from freezeproof_packs.audit.contracts.operations import AUDIT_FAILED, FILES_CHANGED, OTHER_HOST, OTHER_METHOD
from freezeproof_packs.audit.contracts.records import AuditResult, Code, Finding, MethodIdentity
from freezeproof_packs.audit.reference.outline import MOST_NESTING, Outline

Findings = Iterator[Finding]
Sources = Mapping[str, SourceSnapshot]


def finding(code: Code, subject: str, detail: str) -> Finding:
    return Finding(code=code, subject=subject, detail=detail)


def bound_files(manifest: Manifest) -> list[BoundFile]:
    return [
        BoundFile(path=REPORT, hash=manifest.report_hash),
        manifest.prompt,
        manifest.host_receipt,
        *manifest.sources,
    ]


def changed_file(bound: BoundFile, actual: str, by: str) -> Findings:
    if actual != bound.hash:
        yield finding(Code.HASH_MISMATCH, bound.path, f"its bytes hash to {actual}, and {by} has {bound.hash}")


def undeclared_mentions(outline: Outline, manifest: Manifest) -> Findings:
    declared = {each.label for each in manifest.claims} | {each.label for each in manifest.sources}
    for label, line in outline.mentions.items():
        if label not in declared:
            yield finding(Code.DANGLING_REFERENCE, label, f"{REPORT}:{line} mentions it, and the manifest lacks it")
    if outline.too_deep:
        yield finding(Code.UNREADABLE, REPORT, f"it nests past the limit of {MOST_NESTING} levels")


def unmentioned_labels(claim: Claim, outline: Outline) -> Findings:
    for label in (claim.label, *claim.evidence):
        if label not in outline.mentions:
            yield finding(Code.DANGLING_REFERENCE, label, f"the manifest has it, and {REPORT} never mentions [{label}]")


def unknown_evidence(claim: Claim, sources: Sources) -> Findings:
    for label in dict.fromkeys([*claim.evidence, *claim.independent]):
        if label not in sources:
            yield finding(Code.DANGLING_REFERENCE, label, f"{claim.label} names it, and there is no such source")
        elif label not in claim.evidence:
            yield finding(
                Code.DANGLING_REFERENCE, label, f"{claim.label} counts it as independent, but not as evidence"
            )


def is_stated(words: str | None) -> bool:
    return bool(words and words.strip())


def unmet_basis(claim: Claim) -> Findings:
    if claim.basis is Basis.SUPPORTED and not claim.evidence:
        yield finding(Code.EVIDENCE_MISSING, claim.label, "it is declared supported, and names no evidence")
    if claim.basis is Basis.NO_RESULT and not is_stated(claim.scope):
        yield finding(Code.SCOPE_MISSING, claim.label, "it reports no result, and no scope says where it looked")
    if claim.basis is Basis.INSUFFICIENT and not is_stated(claim.gap):
        yield finding(Code.GAP_MISSING, claim.label, "it is declared insufficient, and no gap says what is missing")


def is_too_late(source: SourceSnapshot, as_of: date) -> bool:
    return source.dated > as_of


def late_sources(outline: Outline, sources: Sources) -> Findings:
    if outline.as_of is None:
        dates = " and ".join(map(str, sorted(outline.dates)[:5]))
        why = f"it is as of both {dates}" if dates else "it has no line of its own like `As of: 2026-03-31`"
        yield finding(Code.AS_OF_UNCLEAR, REPORT, why)
        return
    for source in sources.values():
        if is_too_late(source, outline.as_of):
            yield finding(Code.AFTER_AS_OF, source.label, f"it is dated {source.dated}, after {outline.as_of}")


def covers(covered: Period | None, period: Period) -> bool:
    return covered is not None and covered.start <= period.start and period.end <= covered.end


def uncovered_period(claim: Claim, sources: Sources) -> Findings:
    for source in (sources[label] for label in claim.evidence if label in sources):
        if claim.period and not covers(source.covers, claim.period):
            detail = f"{source.label} does not cover all of {claim.period.start} to {claim.period.end}"
            yield finding(Code.PERIOD_NOT_COVERED, claim.label, detail)


def origin(name: str) -> str:
    return " ".join(name.upper().split())


def lineage(label: str, sources: Sources) -> set[str]:
    """The source, all that it descends from, and their bytes."""
    found, waiting = {label}, [label]
    while waiting:
        source = sources[waiting.pop()]
        new = {source.hash, *map(origin, source.upstream)} - found
        found |= new
        waiting += [name for name in new if name in sources]
    return found


def shared_upstream(claim: Claim, lineages: Mapping[str, set[str]]) -> Findings:
    for one, other in combinations((label for label in claim.independent if label in lineages), 2):
        if shared := lineages[one] & lineages[other]:
            detail = f"it counts {one} and {other} as independent, and both come from {min(shared)}"
            yield finding(Code.SHARED_UPSTREAM, claim.label, detail)
            return


def overspent(usage: HostUsage, budget: Budget) -> Findings:
    for name, limit in budget:
        if (used := getattr(usage, name)) > limit:
            yield finding(Code.OVER_BUDGET, name, f"the host measured {used}, and the budget is {limit}")


def of_the_report(outline: Outline, manifest: Manifest) -> Findings:
    yield from undeclared_mentions(outline, manifest)
    yield from late_sources(outline, {each.label: each for each in manifest.sources})
    for claim in manifest.claims:
        yield from unmentioned_labels(claim, outline)


def of_the_claims(manifest: Manifest) -> Findings:
    sources = {each.label: each for each in manifest.sources}
    lineages = {label: lineage(label, sources) for label in sources}
    for claim in manifest.claims:
        yield from unknown_evidence(claim, sources)
        yield from unmet_basis(claim)
        yield from uncovered_period(claim, sources)
        yield from shared_upstream(claim, lineages)


def version_of(method: MethodIdentity) -> tuple[str | None, ...]:
    return method.canonical_hash, method.profile_hash


def require_current(then: AuditResult, now: AuditResult) -> None:
    if not then.passed:
        raise AUDIT_FAILED()
    if then.method and now.method and version_of(then.method) != version_of(now.method):
        raise OTHER_METHOD("audit the report again under the method as it is now")
    if then.files != now.files or not now.passed:
        raise FILES_CHANGED("audit the report again to see how")


def require_host(result: AuditResult, host: str | None) -> None:
    if host is not None and (result.method is None or result.method.host != host):
        raise OTHER_HOST()
