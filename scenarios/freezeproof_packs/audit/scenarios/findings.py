"""What makes an audit fail. Each check also shows the nearest folder that passes."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, timedelta

from freezeproof.checks import Stage, check
from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts.folder import REPORT, Basis, Claim, HostUsage, Period
from freezeproof_packs.audit.contracts.operations import FILES_CHANGED
from freezeproof_packs.audit.contracts.records import AuditReceipt, Code, file_hash
from freezeproof_packs.audit.scenarios import given
from freezeproof_packs.audit.scenarios.given import (
    AS_OF,
    HOST,
    PROMPT,
    SNAPSHOTS,
    SOUND,
    TEXT,
    YEAR,
    Bundle,
    fails,
    passes,
)

_DAY = timedelta(days=1)
_PRESS = SOUND.sources[2].path


@check("audit.hashes-bind")
def one_changed_byte_is_named(s: Stage) -> None:
    folder = given.folder(s)
    first, files = folder.delivered(), SOUND.saved()
    bound = {path: file_hash(files[path]) for path in (REPORT, PROMPT, HOST, *SNAPSHOTS)}
    s.expect("the untouched folder passes", given.named(first), equals=set())
    hashed = {each.path: each.hash for each in first.files if each.path in bound}
    s.expect("the receipt has the hash of each file's exact bytes", hashed, equals=bound)

    def blames(what: str, receipt: AuditReceipt, path: str, codes: Collection[Code] = (Code.HASH_MISMATCH,)) -> None:
        s.clause("audit-fails").expect(f"{what} fails", receipt.passed, equals=False)
        blamed = {each.subject for each in receipt.findings if each.code in codes}
        s.clause("file-named").expect(f"{what} is named, and no other file", blamed, equals={path})

    for path in bound:
        folder.put({path: files[path][:-1] + b" "})  # The last newline, so that only a hash can tell.
        blames(f"a changed byte of {path}", s.call(given.audit_again(s, first.report_id)), path)
        s.refused("the earlier pass no longer stands", audit.current_result(receipt_id=first.id), FILES_CHANGED)
        folder.put({path: files[path]})
    s.expect("with each byte back, it passes", s.call(given.audit_again(s, first.report_id)).passed)
    s.expect("and the first receipt stands, unchanged", s.call(audit.current_result(receipt_id=first.id)), equals=first)

    folder.put(SOUND.saying("Another report, with a manifest to match.").saved())
    blames("another report in this one's place", s.call(given.audit_again(s, first.report_id)), REPORT)

    early = given.folder(s)
    edited = replace(early, deliver=early.deliver.but(text=TEXT.replace("4,000", "9,000")))
    blames("a report that changes before it is delivered", edited.delivered(), REPORT)

    uncited = SOUND.with_claim("C3", evidence=[]).but(snapshots={**SNAPSHOTS, _PRESS: b"Margins were not disclosed. "})
    blames("a changed snapshot on which no claim rests", given.folder(s, uncited).delivered(), _PRESS)
    gone = given.folder(s, SOUND.with_source("E3", path="gone.txt")).delivered()
    blames("a snapshot that is gone", gone, "gone.txt", (Code.UNREADABLE, Code.HASH_MISMATCH))


@check("audit.references-close")
def every_reference_leads_somewhere(s: Stage) -> None:
    def blames(what: str, bundle: Bundle, *faults: tuple[Code, str]) -> None:
        receipt = given.folder(s, bundle).delivered()
        s.clause("audit-fails").expect(f"{what} fails", receipt.passed, equals=False)
        s.clause("fault-named").expect(f"{what} is named", set(faults) - given.named(receipt), equals=set())

    unwritten = Claim(label="C4", basis=Basis.HYPOTHESIS)
    dangling = {
        "a claim that the manifest lacks": (SOUND.saying("It will double [C4]."), "C4"),
        "evidence that the manifest lacks": (SOUND.saying("> - See [E4](https://example.org)."), "E4"),
        "a declared claim that the report never makes": (SOUND.but(claims=(*SOUND.claims, unwritten)), "C4"),
        "a claim's evidence that is no source": (SOUND.with_claim("C3", evidence=["E3", "E4"]), "E4"),
        "an independent source that is no source": (SOUND.with_claim("C1", independent=["E1", "E4"]), "E4"),
    }
    for what, (bundle, label) in dangling.items():
        blames(what, bundle, (Code.DANGLING_REFERENCE, label))

    no_scope, no_gap = (Code.SCOPE_MISSING, "C2"), (Code.GAP_MISSING, "C3")
    for blank in (None, " \n"):
        blames("a no-result claim without its scope", SOUND.with_claim("C2", scope=blank), no_scope)
        blames("an insufficient claim without its gap", SOUND.with_claim("C3", gap=blank), no_gap)
    bare = SOUND.with_claim("C1", evidence=[], independent=[])
    blames("a supported claim without evidence", bare, (Code.EVIDENCE_MISSING, "C1"))
    blames("each of two faults", SOUND.with_claim("C2", scope=None).with_claim("C3", gap=None), no_scope, no_gap)

    naming = s.clause("fault-named")
    passes(naming, "made and declared, the claim passes", SOUND.saying("[C4]").but(claims=(*SOUND.claims, unwritten)))
    passes(naming, "references that close pass, whatever code and comments hold")
    report = s.items(audit.reports())[-1]
    s.expect(
        "the report's claims, evidence and date are read from its Markdown",
        {"claims": sorted(report.claims), "evidence": sorted(report.evidence), "as_of": report.as_of},
        equals={"claims": ["C1", "C2", "C3"], "evidence": ["E1", "E2", "E3"], "as_of": AS_OF},
    )


@check("audit.as-of")
def sources_fit_the_reports_dates(s: Stage) -> None:
    judged = s.clause("audit-fails")
    passes(s, "a source of the as-of date that just covers the period passes", SOUND.with_source("E2", dated=AS_OF))
    late = SOUND.with_source("E2", dated=AS_OF + _DAY)
    fails(judged, "a source dated a day after the as-of date fails", late, Code.AFTER_AS_OF, "E2")
    uncited = SOUND.with_claim("C3", evidence=[]).with_source("E3", dated=AS_OF + _DAY)
    fails(judged, "a late source on which no claim rests fails", uncited, Code.AFTER_AS_OF, "E3")
    undated = late.but(text=TEXT.replace("**As of:** 2026-03-31", ""))
    fails(judged, "leaving out the as-of date is no way round", undated, Code.AS_OF_UNCLEAR, REPORT)

    wider = Period(start=date(2024, 1, 1), end=date(2026, 1, 31))
    passes(s, "a source that covers more than the period passes", SOUND.with_source("E2", covers=wider))
    short = {
        "begins a day late": Period(start=YEAR.start + _DAY, end=YEAR.end),
        "ends a day early": Period(start=YEAR.start, end=YEAR.end - _DAY),
        "is not stated": None,
    }
    for label, (how, covers) in zip(("E2", "E1", "E2"), short.items(), strict=True):
        bundle = SOUND.with_source(label, covers=covers)
        fails(judged, f"a source whose period {how} fails", bundle, Code.PERIOD_NOT_COVERED, "C1")


@check("audit.lineage-and-budget")
def reposts_and_overspending_fail(s: Stage) -> None:
    judged, first, three = s.clause("audit-fails"), SOUND.sources[0], ["E1", "E2", "E3"]
    repost = SOUND.with_source("E2", upstream=["Customs", "the COMPANY"])
    shared = {
        "name one upstream": repost,
        "descend one from the other, by way of a third": SOUND.with_source("E2", upstream=["E3"]).with_source(
            "E3", upstream=["E1"]
        ),
        "are the same bytes": SOUND.with_source("E2", path=first.path, hash=first.hash),
        "are listed apart": SOUND.with_source("E3", upstream=first.upstream).with_claim(
            "C1", evidence=three, independent=three
        ),
    }
    for how, bundle in shared.items():
        fails(judged, f"two sources that {how} fail as independent", bundle, Code.SHARED_UPSTREAM, "C1")
    passes(s, "they pass when they are not counted as independent", repost.with_claim("C1", independent=[]))

    limits = dict(SOUND.budget)
    passes(s, "distinct sources, and usage that just meets the budget, pass", SOUND.but(usage=HostUsage(**limits)))
    for name, limit in limits.items():
        over = SOUND.but(usage=HostUsage(**{**limits, name: limit + 1}))
        fails(judged, f"usage past the budget of {name} fails", over, Code.OVER_BUDGET, name)
