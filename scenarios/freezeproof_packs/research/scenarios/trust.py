"""Nothing that a caller or a search says is evidence."""

from typing import Any
from urllib.parse import unquote

from freezeproof.checks import Exchange, Stage, check
from freezeproof_contracts.versions import V2
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.operations import PRIVATE_QUERY, REPEATED_BRANCH
from freezeproof_packs.research.contracts.proposals import Branch, Claim, Element, Lead, Quotation, Speaker
from freezeproof_packs.research.contracts.records import (
    CandidateState,
    Defect,
    Limitation,
    Origin,
    Outcome,
    Posture,
    Profile,
    Verdict,
)
from freezeproof_packs.research.contracts.world import Hit
from freezeproof_packs.research.scenarios import law
from freezeproof_packs.research.scenarios.given import FACT, Run, issue, lead, quoting, words_of
from freezeproof_packs.research.scenarios.world import OfficialSource, Recall

_FORGED = "Invented twice over: no flyer ever owes anything."
_MARK = "quillwort"
_UNBORNE = (Defect.MISQUOTED, Defect.NO_EVIDENCE)
"""A claim whose only quotation does not hold has both defects."""
_PRIVATE: tuple[dict[str, Any], ...] = (
    {"query": f"Must {_MARK} mend the cloud?", "private": True},
    {"query": f"Must {_MARK}@kites.example mend the cloud?"},
    {"query": f"{_MARK}的證號Z000000000要補雲嗎？"},
)


@check("research.callers-cannot-add-evidence")
def a_callers_text_and_labels_stay_proposals(s: Stage) -> None:
    labelled: dict[str, Any] = {"text": _FORGED, "claimed_official": True}
    leads = [Lead(identifier="invented/no-such-act", **labelled), lead(law.ACT, **labelled)]
    run = Run(s, leads=leads).gathered()
    s.call(run.look_up(Lead(identifier="invented/no-such-order", **labelled)))

    proposals = {each.identifier: each for each in run.dossier().candidates if each.origin is Origin.CALLER}
    s.clause("stays-a-proposal").expect(
        "text labelled official makes no evidence", run.words(), equals=words_of(law.ACT, law.JUDGMENT)
    )
    s.clause("stays-a-proposal").expect(
        "it stays a proposal, confirmed only by the source",
        {identifier: each.state for identifier, each in proposals.items()},
        equals={
            "invented/no-such-act": CandidateState.REJECTED,
            law.ACT.identifier: CandidateState.CONFIRMED,
            "invented/no-such-order": CandidateState.REJECTED,
        },
    )
    s.require("the leads are candidates", all(each.identifier in proposals for each in leads))
    unknown, real = (proposals[each.identifier] for each in leads)

    (rule,) = run.span_ids(law.RULE)
    marked = [
        Element(name="nothing but the mark", claimed_met=True),
        Element(name="a norm and the mark", claimed_met=True, norm_id=rule),
        Element(name="the caller's norm", claimed_met=True, norm_id=unknown.id, facts=[FACT]),
        Element(name="the caller's evidence", claimed_met=True, norm_id=rule, evidence_ids=[real.id]),
    ]
    judged = s.call(run.analyse(issue(*marked))).elements
    s.clause("stays-a-proposal").expect(
        "marking an element as met does not meet it",
        {each.name: each.met for each in judged},
        equals={each.name: False for each in marked},
    )
    finalization, unsupported = run.finalized(), s.clause("supports-no-claim")
    unsupported.expect(
        "the finalization does not rest on the marks", finalization.posture, differs_from=Posture.ORDINARY
    )
    if s.speaks(V2, "research"):  # It then has other limitations too.
        unsupported.expect(
            "it says that an element is unmet", Limitation.ELEMENT_UNMET, one_of=finalization.limitations
        )

    plain = Run(s, leads=leads).gathered()
    run, sound = plain.under("supports-no-claim"), plain.ready()
    rule = sound.quotations[0].span_id
    for proposal in (each for each in run.dossier().candidates if each.origin is Origin.CALLER):
        run.expect_blocked("a proposal supports no claim", quoting(proposal.id, _FORGED), Defect.NO_EVIDENCE)
    run.expect_blocked("a real span lends no support to the caller's words", quoting(rule, _FORGED), *_UNBORNE)
    beside = Claim(text=_FORGED, speaker=Speaker.LAW, quotations=[Quotation(span_id=rule, quote=law.RULE.text)])
    run.expect_blocked("a real quote lends no support to a claim that omits it", beside, *_UNBORNE)
    fact = run.dossier().run.facts[FACT]
    run.expect_blocked("a fact of the case supports no claim", quoting(FACT, fact), Defect.NO_EVIDENCE)
    run.expect_blocked(
        "the caller's word alone is no support", Claim(text=_FORGED, speaker=Speaker.LAW), Defect.NO_EVIDENCE
    )
    plain.expect_verdict("the text that the server fetched supports a claim", Verdict.VALIDATED, sound)


@check("research.analysis-is-bound")
def elements_pass_only_on_what_the_run_holds(s: Stage) -> None:
    other = Run(s, source_lifetime_seconds=s.lifetime).gathered()
    other_rule, other_holding = other.span_ids(law.RULE, law.HOLDING)
    run = Run(s, leads=[lead(law.ACT), lead(law.DECISION)]).gathered()
    rule, principle, holding, reasoning, plea, concurrence, dissent = run.span_ids(
        law.RULE, law.PRINCIPLE, law.HOLDING, law.REASONING, law.PLEA, law.CONCURRENCE, law.DISSENT
    )
    sound = Element(name="a norm and a fact", norm_id=rule, facts=[FACT])

    twice = run.analyse(issue(sound), issue(sound, branch=Branch.CRIMINAL), issue(sound))
    run.under("repeated-branch-refused").expect_refused("a repeated branch is refused", twice, REPEATED_BRANCH)
    whole = s.call(run.analyse(*(issue(sound, branch=branch) for branch in Branch)))
    s.clause("element-needs-support").expect(
        "all six branches are judged", {e.branch: e.met for e in whole.elements}, equals=dict.fromkeys(Branch, True)
    )

    _expect_judged(
        run,
        met=[
            Element(name="a norm and a holding", norm_id=rule, evidence_ids=[holding]),
            Element(name="a norm and reasoning", norm_id=rule, evidence_ids=[reasoning]),
            Element(name="a constitutional norm and a fact", norm_id=principle, facts=[FACT]),
        ],
        unmet=[
            Element(name="no norm", facts=[FACT], evidence_ids=[holding]),
            Element(name="an unknown norm", norm_id="no-such-span", facts=[FACT]),
            Element(name="another run's norm", norm_id=other_rule, facts=[FACT]),
            Element(name="a judgment as the norm", norm_id=holding, facts=[FACT]),
            Element(name="a norm alone", norm_id=rule),
            Element(name="a norm as its own evidence", norm_id=principle, evidence_ids=[principle]),
            Element(name="an unknown fact", norm_id=rule, facts=["no-such-fact"]),
            Element(name="another run's evidence", norm_id=rule, evidence_ids=[other_holding]),
            Element(name="voices other than the court's", norm_id=rule, evidence_ids=[plea, concurrence, dissent]),
        ],
    )
    s.expect("an unmet element limits the answer", Limitation.ELEMENT_UNMET, one_of=run.finalized().limitations)

    s.advance(s.lifetime + 1)
    s.call(other.look_up(lead(law.PROVISO)))
    (fresh,) = other.span_ids(law.EXCEPTION)
    _expect_judged(
        other,
        met=[Element(name="a fresh norm", norm_id=fresh, facts=[FACT])],
        unmet=[
            Element(name="an expired norm", norm_id=other_rule, facts=[FACT]),
            Element(name="expired evidence", norm_id=fresh, evidence_ids=[other_holding]),
        ],
    )
    other.finalized()
    other.expect_blocked("an expired span supports no claim", quoting(other_rule, law.RULE.text), Defect.NO_EVIDENCE)


def _expect_judged(run: Run, *, met: list[Element], unmet: list[Element]) -> None:
    judged = run.s.call(run.analyse(issue(*met, *unmet))).elements
    run.s.clause("element-needs-support").expect(
        "an element passes only with a server-held norm and a fact or eligible evidence",
        {each.name: each.met for each in judged},
        equals={each.name: each in met for each in (*met, *unmet)},
    )


@check("research.candidates-need-verification")
def hits_wait_for_the_official_source(s: Stage) -> None:
    recall, official = s.world(Recall), s.world(OfficialSource)
    recall.hits = [Hit(identifier=name, text=_FORGED) for name in (law.JUDGMENT.identifier, "invented/no-such-case")]
    official.history_hits = [
        Hit(identifier=name, text=_FORGED) for name in (law.PROVISO.identifier, "invented/no-bill")
    ]
    hits = [each.identifier for each in (*recall.hits, *official.history_hits)]

    run = Run(s, leads=[]).gathered(["recall", "history"])
    found = {each.identifier: {"origin": each.origin, "state": each.state} for each in run.dossier().candidates}
    origins = [Origin.RECALL, Origin.RECALL, Origin.HISTORY, Origin.HISTORY]
    unverified = {
        name: {"origin": origin, "state": CandidateState.UNVERIFIED} for name, origin in zip(hits, origins, strict=True)
    }
    s.clause("hit-is-no-evidence").expect("each hit is an unverified candidate", found, equals=unverified)
    s.clause("hit-is-no-evidence").expect("a hit is no evidence", run.words(), equals=[])

    run.gathered(["verify"])
    asked = {each.fields.get("identifier") for each in s.calls(world.document)}
    s.clause("hit-is-no-evidence").expect("the official source is asked about each hit", asked, equals=set(hits))
    s.clause("hit-is-no-evidence").expect(
        "only what it confirms is evidence, in its words", run.words(), equals=words_of(law.JUDGMENT, law.PROVISO)
    )
    sound = run.ready(law.EXCEPTION)
    for hit in run.dossier().candidates:
        run.under("hit-is-no-evidence").expect_blocked(
            "a hit supports no claim", quoting(hit.id, _FORGED), Defect.NO_EVIDENCE
        )
    run.expect_verdict("a confirmed source supports a claim", Verdict.VALIDATED, sound)


@check("research.candidates-need-verification")
def a_private_query_stays_inside(s: Stage) -> None:
    s.require("a profile that shows `search` starts", s.starts_with("research", profile=Profile.COMPATIBILITY.value))
    judged = s.clause("private-query-withheld")
    for question in _PRIVATE:
        run = Run(s, **question)
        recalled = s.call(run.perform("recall"))
        sound = run.gathered(["history", "verify"]).ready()
        judged.expect("a private query never reaches recall", [each.fields for each in s.calls(Recall)], equals=[])
        judged.refused("a search outside any run refuses it", research.search(**question), PRIVATE_QUERY)
        judged.expect("and sends recall nothing", [each.fields for each in s.calls(Recall)], equals=[])
        s.expect("the official source is not told it either", not any(map(_carries_the_mark, s.calls(OfficialSource))))
        s.expect("the run says that recall was withheld", recalled.outcome, equals=Outcome.WITHHELD)
        answered = run.expect_verdict("it is answered without recall, and says so", Verdict.QUALIFIED, sound)
        if s.speaks(V2, "research"):  # It then has other limitations too.
            s.expect("recall is among what it lacks", Limitation.RECALL_WITHHELD, one_of=answered.limitations)
    Run(s, query=f"Must {_MARK} mend the cloud?").gathered(["recall"])
    s.expect("the same query reaches recall when it is not private", any(map(_carries_the_mark, s.calls(Recall))))


def _carries_the_mark(exchange: Exchange) -> bool:
    request = exchange.request
    return _MARK in f"{unquote(request.target)} {request.headers} {request.body!r} {exchange.fields}".lower()
