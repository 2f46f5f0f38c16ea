"""What makes a Resanity receipt fail, besides its dates and its method."""

from dataclasses import dataclass, replace

from freezeproof.checks import Stage, check
from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts.folder import REPORT
from freezeproof_packs.audit.contracts.operations import FILES_CHANGED
from freezeproof_packs.audit.contracts.records import Code, file_hash
from freezeproof_packs.audit.contracts.resanity import RECEIPT
from freezeproof_packs.audit.scenarios import given
from freezeproof_packs.audit.scenarios.given import SOUND, Bundle, fails, passes
from freezeproof_packs.audit.scenarios.studies import (
    AS_OF,
    DAY_AFTER,
    DAY_BEFORE,
    HOST,
    LOG,
    NOTES,
    PROMPT,
    STUDY,
    Study,
    claim,
    digest,
    edited,
    of,
    snapshot_path,
    source,
)

_TWO = of(claim("E1", "E2"), source(), source("E2"))


@dataclass(frozen=True)
class _Both:
    """One report, with a manifest and a receipt. The two formats share its prompt."""

    basis: str = "DATED_PUBLICATION"
    manifest: Bundle = SOUND
    text: str = SOUND.text

    def files(self) -> dict[str, bytes]:
        claims = (claim("E1"), claim("E2", label="C2"), claim("E3", label="C3"))
        sources = (source(basis=self.basis), source("E2"), source("E3"))
        return self.manifest.files() | Study(claims=claims, sources=sources, wording=self.text).files()


@check("audit.receipt-binds-files")
def only_a_whole_receipt_of_these_files_passes(s: Stage) -> None:
    sound, binding = s.clause("sound-passes"), s.clause("hashes-bind")
    folder, files = given.folder(s, _TWO), _TWO.saved()
    first, bound = folder.delivered(), (REPORT, PROMPT, NOTES, HOST, LOG, snapshot_path("E1"), snapshot_path("E2"))
    sound.expect("a sound receipt passes", given.named(first), equals=set())
    hashed = {each.path: each.hash for each in first.files if each.path in (RECEIPT, *bound)}
    sound.expect("the result has each file's hash", hashed, equals={p: file_hash(files[p]) for p in (RECEIPT, *bound)})
    s.clause("read-only").expect("a pass changes no file", folder.files() == files)
    s.clause("read-only").expect("and no source's address is looked up", given.asked(s), equals=[])
    windows = given.folder(s, STUDY)
    windows.put({RECEIPT: b"\xef\xbb\xbf\r\n" + edited({"remark": "Unknown"}).files()[RECEIPT]})
    sound.expect("a byte-order mark and an unknown field are ignored", given.named(windows.delivered()), equals=set())

    lapsing, offer = s.clause("pass-lapses"), audit.current_result(receipt_id=first.id)
    folder.put({RECEIPT: _TWO.but(edits={"budget.tool_calls.limit": 99}).files()[RECEIPT]})
    lapsing.refused("a pass lapses when its receipt is rewritten, even as a sound one", offer, FILES_CHANGED)
    folder.put(files)
    lapsing.expect("with the receipt back, it stands", lapsing.call(offer), equals=first)
    for path in bound:
        folder.put({path: files[path][:-1] + b" "})  # The last newline, so that only a hash can tell.
        lapsing.refused(f"a pass lapses when {path} changes", offer, FILES_CHANGED)
        found = s.call(given.audit_again(s, first.report_id)).findings
        blamed = {each.subject for each in found if each.code is Code.HASH_MISMATCH}
        binding.expect(f"a changed byte of {path} is named, and no other file", blamed, equals={path})
        folder.put({path: files[path]})
    gone = given.folder(s, of(claim("E1"), source(snapshot_path="gone.txt"))).delivered()
    binding.expect("a snapshot that is gone is named", "gone.txt" in {each.subject for each in gone.findings})

    delivered, other = s.clause("delivered-report"), _TWO.but(wording=f"{_TWO.text}And it will double.\n")
    folder.put(other.saved())
    delivered.expect(
        "another report in this one's place fails", not s.call(given.audit_again(s, first.report_id)).passed
    )
    aside = given.folder(s, _TWO.but(edits={"report.path": "other.md", "report.sha256": digest(other.text.encode())}))
    aside.put({"other.md": other.text.encode()})
    delivered.expect("a receipt for another file in the folder fails", not aside.delivered().passed)

    for subject, study in {
        "prompt": edited({"artifacts.prompt": None}),
        "host_receipt": edited({"artifacts.host_receipt": None}),
        "E2": of(claim("E1", "E2"), source(), source("E2", snapshot_path=None, snapshot_sha256=None)),
    }.items():
        fails(s.clause("all-bound"), f"a receipt that binds no file for {subject} fails", study, Code.UNBOUND, subject)


@check("audit.receipt-binds-files")
def what_does_not_fit_the_format_fails(s: Stage) -> None:
    judged = s.clause("malformed-fails")
    for what, study in {
        "another version of the format": edited({"schema_version": "resanity.audit-receipt.v1"}),
        "a claim with no tense": of(claim("E1", temporal_mode=None), source()),
        "a source with no date basis": of(claim("E1"), source(temporal_basis=None)),
        "a source with no lineage": of(claim("E1"), source(lineage_key=" ")),
        "an unknown grade": of(claim("E1", grade="CERTAIN"), source()),
        "one id for two sources": of(claim("E1"), source(), source()),
        "a snapshot without its hash": of(claim("E1"), source(snapshot_sha256=None)),
        "a path that leaves the folder": edited({"artifacts.prompt.path": f"../{PROMPT}"}),
        "no claims": Study(claims=(), sources=()),
        "no budget": edited({"budget": {}}),
    }.items():
        fails(judged, f"a receipt with {what} fails", study, Code.UNREADABLE, RECEIPT)
    for what, path, value in (("no log", "raw_session", None), ("two totals", "budget_usage.tool_calls", 1)):
        fails(judged, f"a host's receipt with {what} fails", Study(host_edits={path: value}), Code.UNREADABLE, HOST)

    paired = s.clause("both-formats")
    passes(paired, "two sound formats pass together", _Both())
    fails(paired, "a sound manifest does not excuse a receipt", _Both("LIVE_CURRENT"), Code.INELIGIBLE_SOURCE, "C1")
    unscoped = _Both(manifest=SOUND.with_claim("C2", scope=None))
    fails(paired, "a sound receipt does not excuse a manifest", unscoped, Code.SCOPE_MISSING, "C2")

    untouched, flawed = s.clause("read-only"), of(claim("E1"), source(basis="LIVE_CURRENT", snapshot_sha256="0" * 64))
    folder = given.folder(s, flawed)
    failed = replace(folder, s=untouched).delivered()
    untouched.expect("nothing in a folder that failed is repaired", folder.files() == flawed.saved())
    folder.put(STUDY.files())
    s.advance(s.limits.retry_seconds + 1)
    s.settle("audit")
    kept = s.items(audit.receipts(report_id=failed.report_id))
    untouched.expect("once the user has mended it, it is not audited again unasked", kept, equals=[failed])
    untouched.expect("nobody was asked for better evidence", given.asked(s), equals=[])


@check("audit.receipt-claims-close")
def report_claims_and_sources_agree(s: Stage) -> None:
    closing, dated = s.clause("references-close"), s.clause("as-of-stated")
    for what, (study, label) in {
        "a claim that the report never makes": (STUDY.but(wording=f"{AS_OF} C1 [C10] [E1]"), "C1"),
        "a source that the report never mentions": (STUDY.but(wording=f"{AS_OF} [C1]"), "E1"),
        "a claim that the receipt lacks": (STUDY.but(wording=f"{STUDY.text}[C2]"), "C2"),
        "a source that the receipt lacks": (STUDY.but(wording=f"{STUDY.text}[E2]"), "E2"),
        "a citation of no source": (of(claim("E1", "E2"), source()), "E2"),
        "a source that no claim cites": (of(claim("E1"), source(), source("E2")), "E2"),
    }.items():
        fails(closing, f"{what} fails", study, Code.DANGLING_REFERENCE, label)
    passes(closing, "ids of another form pass", of(claim("FILING-2", label="MAIN_1"), source("FILING-2")))
    passes(closing, "a label in code need not be declared", STUDY.but(wording=f"{STUDY.text}`[E2]`"))

    fails(dated, "a report without the date fails", STUDY.but(wording="[C1] [E1]"), Code.AS_OF_UNCLEAR, REPORT)
    earlier = STUDY.but(wording=f"As of: {DAY_BEFORE}\n\nA filing of {AS_OF} shows it [C1] [E1].")
    fails(dated, "a report that is as of another date fails", earlier, Code.AS_OF_UNCLEAR, REPORT)
    passes(dated, "a report that is as of the same date passes", STUDY.but(wording=f"As of: {AS_OF}\n\n[C1] [E1]"))


@check("audit.receipt-claims-close")
def each_grade_has_what_it_needs(s: Stage) -> None:
    scope = {"queries": ["recalls"], "locations": ["The register"], "date_from": DAY_BEFORE, "date_to": AS_OF}
    sourced, facts, searches = (s.clause(each) for each in ("source-needed", "fact-needs-lineage", "no-result-bounded"))
    for grade in ("FACT", "SINGLE_SOURCE", "INFERENCE", "NO_RESULT"):
        bare = of(claim(grade=grade, no_result=scope))
        fails(sourced, f"{grade} with no source fails", bare, Code.EVIDENCE_MISSING, "C1")
    for grade in ("HYPOTHESIS", "INSUFFICIENT"):
        passes(sourced, f"{grade} with no source passes", of(claim(grade=grade, gap="No filing")))

    passes(facts, "a fact on one DATA source passes", of(claim("E1"), source(kind="DATA")))
    for kind in ("SECONDARY", "INDEX"):
        fails(
            facts, f"a fact on one {kind} source fails", of(claim("E1"), source(kind=kind)), Code.SHARED_UPSTREAM, "C1"
        )
    story, repost = source(kind="SECONDARY"), source("E2", kind="SECONDARY", lineage_key=" origin:E1 ")
    fails(
        facts,
        "a fact on a story and its repost fails",
        of(claim("E1", "E2"), story, repost),
        Code.SHARED_UPSTREAM,
        "C1",
    )
    passes(facts, "as a single source they pass", of(claim("E1", "E2", grade="SINGLE_SOURCE"), story, repost))
    passes(facts, "a fact on two lineages passes", of(claim("E1", "E2"), story, source("E2", kind="SECONDARY")))

    nothing = claim("E1", grade="NO_RESULT", no_result=scope)
    for kind in ("INDEX", "PRIMARY"):
        passes(searches, f"a bounded search of a {kind} source passes", of(nothing, source(kind=kind)))
    for kind in ("SECONDARY", "DATA"):
        fails(
            searches, f"a search of a {kind} source fails", of(nothing, source(kind=kind)), Code.EVIDENCE_MISSING, "C1"
        )
    for how, flawed in {
        "no scope": None,
        "no query": {**scope, "queries": []},
        "a blank place": {**scope, "locations": ["The register", " "]},
        "no first day": {**scope, "date_from": None},
        "no last day": {**scope, "date_to": None},
        "its days reversed": {**scope, "date_from": AS_OF, "date_to": DAY_BEFORE},
        "a day after the as-of date": {**scope, "date_to": DAY_AFTER},
    }.items():
        study = of({**nothing, "no_result": flawed}, source())
        fails(searches, f"a search with {how} fails", study, Code.SCOPE_MISSING, "C1")

    for gap in (None, " \n"):
        study = of(claim(grade="INSUFFICIENT", gap=gap))
        fails(s.clause("gap-stated"), "an insufficient claim without its gap fails", study, Code.GAP_MISSING, "C1")


@check("audit.receipt-usage")
def only_the_hosts_figures_count(s: Stage) -> None:
    limited, confirmed = s.clause("within-budget"), s.clause("host-confirms")
    measured = {"tokens_total": 41_000, "tool_calls": 12, "wall_seconds": 95, "web_search": 4}
    exact = {name: {"limit": used} for name, used in measured.items()}
    passes(limited, "usage that just meets every limit passes", edited({"budget": exact}))
    for name, used in measured.items():
        over = edited({"budget": {**exact, name: {"limit": used - 1}}})
        fails(limited, f"usage past the limit of {name} fails", over, Code.OVER_BUDGET, name)
    renamed = edited({"budget.lookups": {"limit": 3, "metric": "web_search"}})
    fails(limited, "a limit is held to the metric that it names", renamed, Code.OVER_BUDGET, "lookups")

    totals = {name: used for name, used in measured.items() if name != "web_search"}
    honest = {**{f"runtime.{name}": used for name, used in totals.items()}, "budget.tool_calls.used": 12}
    passes(confirmed, "an account that agrees with the host passes", edited(honest))
    for name, said in {**{name: used - 1 for name, used in totals.items()}, "host": "lab", "model": "model-2"}.items():
        fails(
            confirmed,
            f"another {name} than the host's fails",
            edited({f"runtime.{name}": said}),
            Code.USAGE_UNPROVEN,
            name,
        )
    modest = edited({"budget.tool_calls.used": 0})
    fails(confirmed, "a figure in the budget that is not the host's fails", modest, Code.USAGE_UNPROVEN, "tool_calls")
    unmeasured = edited({"budget.fetches": {"limit": 9}})
    fails(confirmed, "a limit on what the host did not measure fails", unmeasured, Code.USAGE_UNPROVEN, "fetches")
    alone = edited({"runtime.tokens_total": 41_000, "artifacts.host_receipt": None})
    fails(confirmed, "a figure with no host's receipt fails", alone, Code.USAGE_UNPROVEN, "tokens_total")
