"""What a source weighs: whether it applies beside the others, and what became of it on appeal."""

from datetime import date, timedelta
from typing import Any

from freezeproof.checks import Stage, call, check
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.findings import Fate, Flaw, Force
from freezeproof_packs.research.contracts.operations import MAX_TRACED
from freezeproof_packs.research.contracts.proposals import Speaker
from freezeproof_packs.research.contracts.records import Limitation, SearchResult, Standing, Verdict
from freezeproof_packs.research.contracts.world import (
    Disposition,
    Document,
    Ground,
    Precedence,
    Review,
    SourceKind,
    SpanRole,
)
from freezeproof_packs.research.scenarios import law
from freezeproof_packs.research.scenarios.given import PERSONAL, Run, element, fetching, holding, issue, lead
from freezeproof_packs.research.scenarios.world import OfficialSource, Recall


def _over(prevails: str, yields: str, ground: Ground, **fields: Any) -> Precedence:
    return Precedence(prevails=f"invented/{prevails}", yields=f"invented/{yields}", ground=ground, **fields)


_SPECIAL = _over("special", "general", Ground.SPECIAL)
_HIGHER = _over("higher", "lower", Ground.HIGHER)
_NEWER = _over("newer", "older", Ground.NEWER, from_day=law.AS_OF)
_STATED = {
    "special": [_SPECIAL],
    "general": [_SPECIAL],
    "higher": [_HIGHER],
    "lower": [],
    "newer": [],
    "older": [_NEWER],
    "not-yet-replaced": [_over("newer", "not-yet-replaced", Ground.NEWER, from_day=law.AS_OF + timedelta(days=1))],
    "bystander": [_over("higher", "special", Ground.HIGHER)],
    "rock": [_over("rock", "scissors", Ground.SPECIAL)],
    "scissors": [_over("scissors", "paper", Ground.NEWER)],
    "paper": [_over("paper", "rock", Ground.HIGHER)],
    "waiting": [_over("absent", "waiting", Ground.SPECIAL)],
}


@check("research.applicability")
def only_a_source_that_applies_is_a_norm(s: Stage) -> None:
    texts = {name: law.statute(name, precedences=stated) for name, stated in _STATED.items()}
    run = holding(s, *texts.values())
    displaced, doubtful = ["general", "lower", "older"], ["rock", "scissors", "paper", "waiting"]
    applying = [name for name in texts if name not in (*displaced, *doubtful)]

    def expect_forces(clause: str, words: str, names: list[str], force: Force) -> None:
        forces = {each.identifier: each.force for each in run.authority().applicability}
        seen = {name: forces.get(texts[name].identifier) for name in names}
        s.clause(clause).expect(words, seen, equals=dict.fromkeys(names, force))

    expect_forces("resolved", "the general, the lower and the older law are displaced", displaced, Force.DISPLACED)
    expect_forces("resolved", "a law that yields to nothing on that day applies", applying, Force.APPLIES)
    grounds = {each.identifier: each.yields for each in run.authority().applicability}
    given = [grounds.get(texts[name].identifier) for name in displaced]
    s.clause("resolved").expect("each says why, once", given, equals=[[_SPECIAL], [_HIGHER], [_NEWER]])
    expect_forces("doubt-is-unresolved", "a circle or a missing text is unresolved", doubtful, Force.UNRESOLVED)

    spans = dict(zip(texts, run.spans_of(*texts.values()), strict=True))
    judged = s.call(run.analyse(issue(*(element(s, span, name=name) for name, span in spans.items()))))
    met, no_norm = {name: name in applying for name in texts}, s.clause("no-norm")
    no_norm.expect("only a law that applies is a norm", {e.name: e.met for e in judged.elements}, equals=met)
    unbound = {each.element for each in judged.findings or () if each.flaw is Flaw.BURDEN_UNBOUND}
    yielding = {place for place, name in enumerate(texts) if name not in applying}
    no_norm.expect("only a law that applies allots a burden", unbound, equals=yielding)

    run.ready()
    special = run.citing(texts["special"])
    for judging, name in ((run.validate, "general"), (run.revise, "waiting")):
        run.under("quote-is-qualified").expect_qualified(
            "a quote of a law that yields qualifies the answer",
            judging(special, run.citing(texts[name])),
            Limitation.CITES_DISPLACED,
        )
    s.expect("the special law supports a claim", s.call(run.revise(special)).verdict, equals=Verdict.VALIDATED)

    run = holding(s, texts["lower"])
    run.analysed(*run.spans_of(texts["lower"]))
    s.call(run.finalize(None))
    s.call(run.look_up(lead(texts["higher"])))
    run.under("no-norm").expect_qualified(
        "a norm that is displaced after the finalization limits the answer",
        run.validate(run.citing(law.ACT)),
        Limitation.RECEIPT_MISSING,
        Limitation.ELEMENT_UNMET,
        Limitation.BURDEN_UNBOUND,
    )

    run, absent = holding(s, texts["waiting"]), law.statute("absent")
    s.world(OfficialSource).library.append(absent)
    s.call(run.look_up(lead(absent)))
    expect_forces("doubt-is-unresolved", "fetching the missing text settles it", ["waiting"], Force.DISPLACED)


def _reviewing(name: str, below: str, disposition: Disposition) -> Document:
    review = Review(identifier=f"invented/{below}", disposition=disposition)
    return law.judgment(name, court=f"Court of {name}", case_number=f"19-{name}", procedure="civil", review=review)


def _chains(run: Run) -> dict[str, tuple[Fate, list[str]]]:
    def short(identifier: str) -> str:
        return identifier.removeprefix("invented/")

    return {short(each.identifier): (each.fate, [*map(short, each.above)]) for each in run.authority().appeals}


@check("research.appeal-chain")
def appeals_are_traced_through_verified_decisions(s: Stage) -> None:
    recall = s.world(Recall)
    recall.hits = []
    _a_chain_is_followed(s)
    recall.appeal_hits = []
    _dispositions_decide_the_fate(s)
    _every_judgment_is_traced(s)
    _a_partial_search_traces_nothing(s)

    secret = law.judgment("private")
    for private in (holding(s, secret, private=True), holding(s, secret, query=PERSONAL)):
        asked, judged = len(s.calls(Recall)), s.clause("question-stays-inside")
        withheld = s.call(private.trace_appeals())
        judged.expect("a private run asks recall nothing", len(s.calls(Recall)), equals=asked)
        judged.expect("the search says that it was withheld", withheld.result, equals=SearchResult.WITHHELD)
        s.clause("untraced-limits").expect(
            "a search that was withheld traces nothing", _chains(private).get("private"), equals=(Fate.UNTRACED, [])
        )


def _a_chain_is_followed(s: Stage) -> None:
    trial, numbered = law.judgment("trial"), law.statute("numbered", article="12-1")
    numbered = numbered.model_copy(update={"in_force_until": date(2021, 1, 1)})
    second, third = (
        _reviewing("second", "trial", Disposition.UPHELD),
        _reviewing("third", "second", Disposition.REVERSED),
    )
    unrelated, recall = _reviewing("unrelated", "another", Disposition.REVERSED), s.world(Recall)
    run, official = holding(s, trial, numbered), s.clause("links-are-official")
    s.world(OfficialSource).library += [second, third, unrelated]

    recall.appeal_hits = [law.hit(law.judgment("never-decided")), law.hit(unrelated), law.hit(trial)]
    search = s.call(run.trace_appeals())
    official.expect("a suggestion is no link", _chains(run).get("trial"), equals=(Fate.NONE_FOUND, []))
    s.expect("a hit for a text that the run holds is passed over", len(search.candidate_ids), equals=2)
    sent = [each.fields for each in s.calls(world.appeals)]
    s.clause("question-stays-inside").expect(
        "only identifiers are sent", sent, equals=[{"identifiers": [trial.identifier]}]
    )

    run = holding(s, trial, numbered)
    recall.appeal_hits = [law.hit(second)]
    s.call(run.trace_appeals())
    official.expect("a confirmed review is a link", _chains(run).get("trial"), equals=(Fate.UPHELD, ["second"]))
    recall.appeal_hits = [law.hit(third)]
    followed = s.clause("chain-is-followed")
    followed.expect(
        "the next search goes on from the review", s.call(run.trace_appeals()).subjects, equals=[second.identifier]
    )
    wanted = {"trial": (Fate.DISTURBED, ["second", "third"]), "second": (Fate.DISTURBED, ["third"])}
    followed.expect("a reversal disturbs all below it", _chains(run), equals={**wanted, "third": (Fate.UNTRACED, [])})

    fields = {"title", "kind", "in_force_from", "in_force_until", "standing", "particulars"}
    kept = {each.identifier: each.model_dump(include=fields) for each in run.dossier().sources}
    for document, standing in ((numbered, Standing.REPEALED), (second, Standing.IN_FORCE), (third, Standing.IN_FORCE)):
        s.clause("particulars-kept").expect(
            "a source is as the official source described it",
            kept.get(document.identifier),
            equals={**document.model_dump(include=fields), "standing": standing},
        )


def _dispositions_decide_the_fate(s: Stage) -> None:
    below = {each: law.judgment(each.value) for each in Disposition}
    circle = [_reviewing("hen", "egg", Disposition.UPHELD), _reviewing("egg", "hen", Disposition.UPHELD)]
    run = holding(s, *below.values(), *(_reviewing(f"over-{each}", each, each) for each in Disposition), *circle)
    chains, followed = _chains(run), s.clause("chain-is-followed")
    fates = {each: (Fate.UPHELD if each is Disposition.UPHELD else Fate.DISTURBED, [f"over-{each}"]) for each in below}
    followed.expect("a reversal or a remand disturbs", {each: chains.get(each) for each in below}, equals=fates)
    followed.expect("a circle ends", chains.get("hen"), equals=(Fate.UPHELD, ["egg"]))

    rule, *spans = run.spans_of(law.ACT, *below.values())
    elements = [element(s, rule, name=name, facts=[], evidence_ids=[id]) for name, id in zip(below, spans, strict=True)]
    met = {each.name: each.met for each in s.call(run.analyse(issue(*elements))).elements}
    judged = s.clause("disturbed-is-no-support")
    judged.expect("a disturbed judgment is no evidence", met, equals={e.value: e is Disposition.UPHELD for e in below})
    run.ready()
    upheld = run.citing(below[Disposition.UPHELD], Speaker.COURT)
    for judging, disposition in ((run.validate, Disposition.REVERSED), (run.revise, Disposition.REMANDED)):
        run.under("disturbed-is-no-support").expect_qualified(
            "a quote of a disturbed judgment qualifies the answer",
            judging(upheld, run.citing(below[disposition], Speaker.COURT)),
            Limitation.CITES_DISTURBED,
        )
    s.expect("an upheld judgment supports a claim", s.call(run.revise(upheld)).verdict, equals=Verdict.VALIDATED)


def _every_judgment_is_traced(s: Stage) -> None:
    judgments = [law.judgment(f"case-{number}") for number in range(MAX_TRACED + 1)]
    run, judged = holding(s, *judgments), s.clause("untraced-limits")
    s.call(run.search_contrary())
    s.call(run.analyse(issue(element(s, *run.spans_of(law.ACT)))))
    untraced = [Limitation.APPEALS_UNTRACED]
    judged.expect("a run with no search for appeals is limited", run.finalized().limitations, equals=untraced)
    s.expect(
        "one search has a bounded number of subjects", len(s.call(run.trace_appeals()).subjects), equals=MAX_TRACED
    )
    judged.expect("one untraced judgment still limits it", run.finalized().limitations, equals=untraced)
    with s.cut(call(world.appeals).after):
        s.call(run.trace_appeals())
    judged.expect("a search that failed traces nothing", run.finalized().limitations, equals=untraced)
    s.call(run.trace_appeals())
    judged.expect("once all are traced, nothing limits it", run.finalized().limitations, equals=[])


def _a_partial_search_traces_nothing(s: Stage) -> None:
    """The hit that it did not check is the reversal."""
    decision = law.invented("agency-appeal", SourceKind.APPEAL_DECISION, SpanRole.AGENCY_VIEW)
    quashing = _reviewing("quashing", "agency-appeal", Disposition.REVERSED)
    run, bounded, judged = holding(s, decision), s.clause("bounded"), s.clause("untraced-limits")
    s.world(OfficialSource).library.append(quashing)
    s.world(Recall).appeal_hits = [law.hit(law.judgment("never-decided")), law.hit(quashing)]
    s.call(run.waive_analysis())

    def expect_untraced(words: str) -> None:
        limited = Limitation.APPEALS_UNTRACED in s.call(run.finalize(None)).limitations
        seen = {"chain": _chains(run).get("agency-appeal"), "limited": limited}
        judged.expect(words, seen, equals={"chain": (Fate.UNTRACED, []), "limited": True})

    expect_untraced("an agency's decision on appeal must be traced too")
    short = s.call(run.trace_appeals(limit=1))
    bounded.expect("no hit past the limit is fetched", len(s.calls(fetching(quashing))), equals=0)
    bounded.expect("a search that left hits out is partial", short.result, equals=SearchResult.PARTIAL)
    expect_untraced("a search that left hits out traces nothing")
    with s.cut(fetching(quashing).before):
        s.call(run.trace_appeals())
    expect_untraced("a search with a hit that could not be checked traces nothing")
    s.call(run.trace_appeals())
    s.clause("chain-is-followed").expect(
        "a court can disturb an agency's decision",
        _chains(run).get("agency-appeal"),
        equals=(Fate.DISTURBED, ["quashing"]),
    )
