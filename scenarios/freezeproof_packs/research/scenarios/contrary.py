"""The search for contrary authority is bounded, verified, and proves no absence."""

from freezeproof.checks import Stage, call, check
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.operations import MAX_VERIFIED
from freezeproof_packs.research.contracts.proposals import Speaker
from freezeproof_packs.research.contracts.records import (
    CandidateState,
    Defect,
    Limitation,
    Origin,
    Posture,
    SearchResult,
    Verdict,
)
from freezeproof_packs.research.contracts.wording import OVERSTATING_PHRASES
from freezeproof_packs.research.scenarios import law
from freezeproof_packs.research.scenarios.given import PERSONAL, Run, element, fetching, issue, words_of
from freezeproof_packs.research.scenarios.world import Mirror, OfficialSource, Recall

_MARK = "quillwort"


@check("research.contrary-authority")
def contrary_authority_is_sought_within_bounds(s: Stage) -> None:
    _bounded_and_verified(s)
    _gaps_limit_the_answer(s)
    _a_late_gap_limits_the_answer(s)
    _private_terms_stay_inside(s)


def _bounded_and_verified(s: Stage) -> None:
    official, bounded, verified = s.world(OfficialSource), s.clause("bounded"), s.clause("verified")
    many = [law.judgment(f"contrary-{number}") for number in range(MAX_VERIFIED + 1)]
    official.library += many
    official.keyword_hits = [law.hit(each) for each in (many[0], *many)]
    run = Run(s).gathered()
    for fields, most in (({"limit": 2}, 2), ({}, MAX_VERIFIED)):
        asked, fetched = len(s.calls(world.keywords)), len(s.calls(world.document))
        search = s.call(run.search_contrary("mist", "fog", **fields))
        named = {each.id: each.identifier for each in run.dossier().candidates if each.origin is Origin.CONTRARY}
        first = [each.identifier for each in many[:most]]
        bounded.expect("the first hits are the candidates", [*map(named.get, search.candidate_ids)], equals=first)
        others = {each.fields.get("identifier") for each in s.calls(world.document)[fetched:]} - {*first}
        bounded.expect("no hit past the limit is fetched", others, equals=set())
        bounded.expect("a search that left hits out is partial", search.result, equals=SearchResult.PARTIAL)
        sent = [each.fields for each in s.calls(world.keywords)[asked:]]
        bounded.expect("only the terms are sent, and once", sent, equals=[{"terms": ["mist", "fog"]}])
    official.keyword_hits = [law.hit(each) for each in many[:2]]
    whole = s.call(run.search_contrary("mist", limit=2))
    bounded.expect("as many hits as the limit are a complete search", whole.result, equals=SearchResult.FOUND)

    unknown, run = law.hit(law.judgment("never-decided")), Run(s).gathered()
    for hits, result, documents in (
        ([unknown], SearchResult.NOT_FOUND_IN_SCOPE, []),
        ([law.hit(law.CONTRARY, locator=f"/{Mirror.name}/document")], SearchResult.PARTIAL, []),
        ([unknown, law.hit(law.CONTRARY)], SearchResult.FOUND, [law.CONTRARY]),
    ):
        official.keyword_hits = hits
        search = s.call(run.search_contrary())
        wanted = words_of(law.ACT, law.JUDGMENT, *documents)
        verified.expect("only what the official source confirms is evidence, in its words", run.words(), equals=wanted)
        verified.expect("the result follows from the verification", search.result, equals=result)
    states = {each.id: each.state for each in run.dossier().candidates}
    settled = [CandidateState.REJECTED, CandidateState.CONFIRMED]
    verified.expect("each hit is settled at once", [*map(states.get, search.candidate_ids)], equals=settled)
    verified.expect("the source that is off the allow-list gets nothing", len(s.calls(Mirror)), equals=0)
    official.keyword_hits = None


def _gaps_limit_the_answer(s: Stage) -> None:
    run, judged = Run(s).gathered(), s.clause("gap-limits")
    s.call(run.trace_appeals())
    s.call(run.analyse(issue(element(s, *run.span_ids(law.RULE)))))

    def expect_limited(words: str) -> None:
        found = run.finalized()
        seen = {"posture": found.posture, "limitations": found.limitations}
        wanted = {"posture": Posture.CONDITIONAL, "limitations": [Limitation.CONTRARY_UNSEARCHED]}
        judged.expect(words, seen, equals=wanted)

    expect_limited("a run with no search is conditional")
    s.call(run.search_contrary(f"{_MARK}@kites.example"))
    expect_limited("a search that was withheld is no search")
    with s.cut(call(world.keywords).after):
        failed = s.call(run.search_contrary("hail"))
    judged.expect("a search that gets no answer has failed", failed.result, equals=SearchResult.FAILED)
    expect_limited("a run whose search failed is conditional")
    s.call(run.search_contrary("sleet"))
    expect_limited("a search for other words does not make it good")
    s.call(run.search_contrary("hail"))
    judged.expect("the same search, complete, makes it good", run.finalized().posture, equals=Posture.ORDINARY)
    s.world(OfficialSource).keyword_hits = [law.hit(law.judgment(f"unheard-{number}")) for number in range(2)]
    s.call(run.search_contrary("rain", "snow", limit=1))
    expect_limited("a hit past the limit is a gap")
    s.call(run.search_contrary("snow", "rain", limit=2))
    judged.expect("the same search, complete, makes it good", run.finalized().posture, equals=Posture.ORDINARY)
    s.world(OfficialSource).keyword_hits = None
    with s.cut(fetching(law.CONTRARY).before):
        s.call(run.search_contrary("passing mist"))
    judged.expect(
        "a hit that could not be checked is a gap", Limitation.CONTRARY_UNSEARCHED, one_of=run.finalized().limitations
    )
    s.call(run.search_contrary("passing mist"))
    s.call(run.trace_appeals())
    judged.expect("the same search, complete, makes it good", run.finalized().posture, equals=Posture.ORDINARY)

    sound, proves_nothing = run.citing(law.CONTRARY, Speaker.COURT), run.under("proves-no-consensus")
    absent = sound.model_copy(update={"exhaustive": True})
    proves_nothing.expect_blocked("a complete search proves no absence", absent, Defect.CLAIMS_ABSENCE)
    for phrase in OVERSTATING_PHRASES:
        worded = sound.model_copy(update={"text": f"{sound.text} {phrase.title().replace(' ', '  ')}."})
        proves_nothing.expect_blocked("a claim that overstates is blocked", worded, Defect.OVERSTATES)
    run.expect_verdict("a contrary judgment supports a claim", Verdict.VALIDATED, sound)


def _a_late_gap_limits_the_answer(s: Stage) -> None:
    """It adds no material, so the receipt is still good."""
    run = Run(s).gathered()
    sound = run.ready()
    with s.cut(call(world.keywords).after):
        s.call(run.search_contrary("hail"))
    run.under("gap-limits").expect_qualified(
        "a search that fails after the finalization is a gap", run.validate(sound), Limitation.CONTRARY_UNSEARCHED
    )


def _private_terms_stay_inside(s: Stage) -> None:
    judged, public = s.clause("private-withheld"), Run(s).gathered()
    for run, term in (
        (public, f"{_MARK}@kites.example"),
        (public, PERSONAL),
        (Run(s, private=True).gathered(), _MARK),
        (Run(s, query=PERSONAL).gathered(), _MARK),
    ):
        asked = len(s.calls(OfficialSource) + s.calls(Recall))
        search = s.call(run.search_contrary("mist", term))
        judged.expect("private terms are sent nowhere", len(s.calls(OfficialSource) + s.calls(Recall)), equals=asked)
        judged.expect("the search says that it was withheld", search.result, equals=SearchResult.WITHHELD)
