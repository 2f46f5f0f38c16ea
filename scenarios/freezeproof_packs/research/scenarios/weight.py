"""What a source weighs: whether it applies beside the others, and what became of it on appeal."""

from datetime import timedelta
from typing import Any

from freezeproof.checks import Stage, call, check
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.findings import Fate, Force
from freezeproof_packs.research.contracts.operations import MAX_TRACED
from freezeproof_packs.research.contracts.proposals import Speaker
from freezeproof_packs.research.contracts.records import Limitation, SearchResult, Verdict
from freezeproof_packs.research.contracts.world import Disposition, Document, Ground, Precedence, Review
from freezeproof_packs.research.scenarios import law
from freezeproof_packs.research.scenarios.given import Run, element, holding, issue, lead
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
    judged = s.call(run.analyse(issue(*(element(s, span, name=name) for name, span in spans.items())))).elements
    met = {name: name in applying for name in texts}
    s.clause("no-norm").expect("only a law that applies is a norm", {e.name: e.met for e in judged}, equals=met)

    run.ready()
    run.expect_verdict("the special law supports a claim", Verdict.VALIDATED, run.citing(texts["special"]))
    for name in ("general", "waiting"):
        limited = s.call(run.revise(run.citing(texts["special"]), run.citing(texts[name]))).limitations
        s.clause("quote-is-qualified").expect(
            "a quote of a law that yields qualifies the answer", limited, equals=[Limitation.CITES_DISPLACED]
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

    private = holding(s, law.judgment("private"), private=True)
    asked, judged = len(s.calls(Recall)), s.clause("question-stays-inside")
    withheld = s.call(private.trace_appeals())
    judged.expect("a private run asks recall nothing", len(s.calls(Recall)), equals=asked)
    judged.expect("the search says that it was withheld", withheld.result, equals=SearchResult.WITHHELD)


def _a_chain_is_followed(s: Stage) -> None:
    trial, numbered = law.judgment("trial"), law.statute("numbered", article="12-1")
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

    fields = {"title", "kind", "in_force_from", "particulars"}
    kept = {each.identifier: each.model_dump(include=fields) for each in run.dossier().sources}
    for document in (numbered, second, third):
        s.clause("particulars-kept").expect(
            "a source is as the official source described it",
            kept.get(document.identifier),
            equals=document.model_dump(include=fields),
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
    run.expect_verdict(
        "an upheld judgment supports a claim", Verdict.VALIDATED, run.citing(below[Disposition.UPHELD], Speaker.COURT)
    )
    limited = s.call(run.revise(run.citing(below[Disposition.REVERSED], Speaker.COURT))).limitations
    judged.expect("a quote of a disturbed judgment qualifies the answer", limited, equals=[Limitation.CITES_DISTURBED])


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
