"""What agencies and legislators write is no law, and no court's word."""

from freezeproof.checks import Stage, check
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.proposals import Speaker
from freezeproof_packs.research.contracts.records import CandidateState, Defect, Failure, Limitation, Origin, Verdict
from freezeproof_packs.research.contracts.world import MAX_HITS, Passage, Reading, SourceKind, SpanRole
from freezeproof_packs.research.scenarios import law
from freezeproof_packs.research.scenarios.given import Run, element, holding, issue, lead, quoting
from freezeproof_packs.research.scenarios.world import OfficialSource

_OF_AGENCIES = (SourceKind.ADMINISTRATIVE_RULE, SourceKind.ADMINISTRATIVE_INTERPRETATION, SourceKind.APPEAL_DECISION)


@check("research.public-law")
def public_law_material_keeps_its_own_voice(s: Stage) -> None:
    official, judged = s.world(OfficialSource), s.clause("is-no-law")
    enacted, pending, misfiled = (
        law.invented(name, SourceKind.LEGISLATIVE_MATERIAL, SpanRole.LEGISLATIVE_RECORD, enacted_as=text.identifier)
        for name, text in (("enacted", law.ACT), ("pending", law.PROVISO), ("misfiled", law.JUDGMENT))
    )
    voices = [(law.invented(kind, kind, SpanRole.AGENCY_VIEW), Speaker.AGENCY) for kind in _OF_AGENCIES]
    voices.append((enacted, Speaker.LEGISLATIVE_RECORD))
    texts = [text for text, _ in voices]

    run = Run(s).gathered()
    for kind in (*_OF_AGENCIES, SourceKind.LEGISLATIVE_MATERIAL):
        official.library.append(posing := law.invented(f"posing-{kind}", kind, SpanRole.PROVISION))
        failure = s.call(run.look_up(lead(posing))).failure
        judged.expect("such a text with provisions is malformed", failure, equals=Failure.MALFORMED)

    run = holding(s, *texts, pending, misfiled)
    rule, *spans = run.spans_of(law.ACT, *texts)
    elements = [*(element(s, id) for id in spans), element(s, rule, facts=[], evidence_ids=spans)]
    met = [each.met for each in s.call(run.analyse(issue(*elements))).elements]
    judged.expect("it meets no element, as norm or as evidence", met, equals=[False] * len(elements))
    run.ready()
    for text in texts:
        for speaker in (Speaker.LAW, Speaker.COURT):
            wrong = run.citing(text, speaker)
            run.under("is-no-law").expect_blocked(
                "it cannot be quoted as the law or the court", wrong, Defect.WRONG_SPEAKER
            )
    for judging, text in ((run.validate, pending), (run.revise, misfiled)):
        run.under("unenacted-is-qualified").expect_qualified(
            "with no promulgated statute the answer is qualified",
            judging(run.citing(text, Speaker.LEGISLATIVE_RECORD)),
            Limitation.CITES_UNENACTED,
        )
    own = s.call(run.revise(*(run.citing(*each) for each in voices)))
    s.expect("each can be quoted as itself", own.verdict, equals=Verdict.VALIDATED)
    _only_the_holding_is_a_norm(s)
    _the_history_only_locates(s)


def _only_the_holding_is_a_norm(s: Stage) -> None:
    courts, separate = (SpanRole.HOLDING, SpanRole.REASONING), (SpanRole.CONCURRENCE, SpanRole.DISSENT)
    passages = [Passage(role=each, text=f"Invented: the {each} on the rain.") for each in (*courts, *separate)]
    decision = law.DECISION.model_copy(update={"identifier": "invented/constitutional/re-rain", "passages": passages})
    run, judged = holding(s, decision), s.clause("only-the-holding-is-a-norm")
    rule, *spans = run.span_ids(law.RULE, *passages)
    elements = [element(s, id, name=f"{each.role} as norm") for each, id in zip(passages, spans, strict=True)]
    elements += [
        element(s, rule, name=f"{each.role} as evidence", facts=[], evidence_ids=[id])
        for each, id in zip(passages, spans, strict=True)
    ]
    met = {each.name for each in s.call(run.analyse(issue(*elements))).elements if each.met}
    wanted = {"holding as norm", "holding as evidence", "reasoning as evidence"}
    judged.expect("only the holding is a norm, and only the court's words are evidence", met, equals=wanted)
    run.finalized()
    for passage, id in zip(passages, spans, strict=True):
        if passage.role in separate:
            run.under("only-the-holding-is-a-norm").expect_blocked(
                "a separate opinion is not the court's", quoting(id, passage.text, Speaker.COURT), Defect.WRONG_SPEAKER
            )


def _the_history_only_locates(s: Stage) -> None:
    judged, file = s.clause("history-only-locates"), f"{world.OFFICIAL.prefix}/reasons.pdf"
    readings = [*Reading] * (MAX_HITS // len(Reading) + 1)
    hits = [law.hit(law.statute(f"bill-{n}"), reading=each, attachment=file) for n, each in enumerate(readings)]
    s.world(OfficialSource).history_hits = hits
    run = Run(s).gathered()
    found = [
        (each.reading, each.attachment, each.state)
        for each in run.dossier().candidates
        if each.origin is Origin.HISTORY
    ]
    wanted = [(each, file, CandidateState.REJECTED) for each in readings[:MAX_HITS]]
    judged.expect("the first hits are candidates, each with its reading", found, equals=wanted)
    paths = {each.request.path for each in s.calls(OfficialSource)}
    judged.expect("no attachment is fetched", file not in paths)
