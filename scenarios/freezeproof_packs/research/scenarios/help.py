"""The tools that help an agent never let it show an answer."""

from datetime import date
from urllib.parse import urlencode

from freezeproof.checks import HttpReply, Stage, check
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.findings import Trust
from freezeproof_packs.research.contracts.operations import NO_ADVICE, RECEIPT_EXPIRED, FoundSource
from freezeproof_packs.research.contracts.proposals import Claim, IssueKind, PlannedIssue, Speaker
from freezeproof_packs.research.contracts.records import Failure, Verdict
from freezeproof_packs.research.contracts.world import Opinion
from freezeproof_packs.research.scenarios import law
from freezeproof_packs.research.scenarios.given import PERSONAL, Run, fetching, lead, presented
from freezeproof_packs.research.scenarios.world import Advisor, Mirror, OfficialSource

_MARK = "quillwort"
_UNSUPPORTED = Claim(text=f"Every {_MARK} must pay.", speaker=Speaker.LAW)


@check("research.help-authorizes-nothing")
def only_a_validation_changes_what_may_be_shown(s: Stage) -> None:
    run = Run(s).gathered()
    sound, opt_in = run.ready(), s.clause("advice-is-opt-in")
    opt_in.refused("an advisor that is not enabled is refused", run.review(sound, advise=True), NO_ADVICE)
    s.require("the advisor can be enabled", s.starts_with("research", advisor=True, profile="compatibility"))
    _a_review_is_read_only(s)
    personal = sound.model_copy(update={"text": f"{sound.text} Tell {_MARK}@kites.example."})
    for private in (
        run.review(sound, personal, advise=True),
        Run(s, private=True).review(sound, advise=True),
        Run(s, query=PERSONAL).review(sound, advise=True),
    ):
        opt_in.refused("a private draft gets no advice", private, NO_ADVICE)
    opt_in.expect("the advisor has been sent nothing", len(s.calls(Advisor)), equals=0)

    _advice_decides_nothing(run, sound)
    _a_revision_is_judged(run, sound)
    kept = [place for place, data in s.visible_stores().items() if _MARK.encode() in data]
    kept += ["a reply" for each in s.replies() if _MARK.encode() in each]
    s.clause("review-is-read-only").expect(
        "no store, log or reply has a word of a draft that did not pass", kept, equals=[]
    )
    _tools_outside_a_run(s)
    _a_revision_needs_a_good_receipt(s)


def _a_review_is_read_only(s: Stage) -> None:
    plan = {name: PlannedIssue(question="Who knows?", kind=IssueKind.OTHER) for name in ("duty", "excuse")}
    run, judged = Run(s, plan=plan).gathered(), s.clause("review-is-read-only")
    draft = (run.citing(law.ACT).model_copy(update={"issues": ["duty"]}), _UNSUPPORTED)
    early = s.call(run.review(*draft))
    sound = run.ready().model_copy(update={"issues": list(plan)})
    before = run.dossier()
    judged.expect("a sound draft has no defect", s.call(run.review(sound)).defects, equals=[])
    judged.expect("a review stores nothing", run.dossier(), equals=before)
    validation = s.call(run.validate(*draft))
    seen, wanted = (({*map(str, each.defects)}, each.uncovered_issues) for each in (early, validation))
    judged.expect("a review finds what a validation does", seen, equals=wanted)
    judged.expect(
        "it names the claim and the issue",
        ({e.claim for e in early.defects}, early.uncovered_issues),
        equals=({1}, ["excuse"]),
    )


def _advice_decides_nothing(run: Run, sound: Claim) -> None:
    s, judged = run.s, run.s.clause("advice-decides-nothing")
    for opinion in (Opinion.SUPPORTS, Opinion.CONTRADICTS):
        s.world(Advisor).opinion, before = opinion, run.dossier()
        review = s.call(run.review(sound, _UNSUPPORTED, advise=True))
        s.expect("the advisor's opinions are passed on", review.opinions, equals=[opinion, opinion])
        judged.expect("an opinion changes no defect", {each.claim for each in review.defects}, equals={1})
        judged.expect("advice stores nothing", run.dossier(), equals=before)
        run.under("advice-decides-nothing").expect_verdict("an opinion passes no claim", Verdict.BLOCKED, _UNSUPPORTED)
    statements = [{"text": sound.text, "quotes": [law.RULE.text]}, {"text": _UNSUPPORTED.text, "quotes": []}]
    sent = [each.fields for each in s.calls(world.advise)]
    s.clause("advice-is-opt-in").expect(
        "the advisor gets the draft, when asked", sent, equals=[{"statements": statements}] * 2
    )
    run.under("advice-decides-nothing").expect_verdict("an opinion blocks no claim", Verdict.VALIDATED, sound)


def _a_revision_is_judged(run: Run, sound: Claim) -> None:
    s, judged, first = run.s, run.s.clause("revision-is-judged"), run.dossier()
    judged.expect(
        "a revision with a defect is blocked", s.call(run.revise(sound, _UNSUPPORTED)).verdict, equals=Verdict.BLOCKED
    )
    judged.expect("the answer then stays", run.dossier().run.answer, equals=first.run.answer)
    better = sound.model_copy(update={"text": f"{sound.text} So mend it."})
    revised, after = s.call(run.revise(better)), run.dossier()
    judged.expect("a sound revision passes", better.text in (revised.answer or ""))
    judged.expect("it is then the answer", after.run.answer, equals=revised.answer)
    judged.expect("earlier validations are as they were", after.validations[:-2], equals=first.validations)


def _a_revision_needs_a_good_receipt(s: Stage) -> None:
    run = Run(s).gathered()
    sound = run.ready()
    s.call(run.finalize(presented(s.call(run.issue_receipt(lifetime_seconds=s.lifetime)))))
    s.call(run.validate(sound))
    s.advance(s.lifetime + 1)
    run.under("revision-is-judged").expect_refused(
        "a revision is refused once the receipt has expired", run.revise(sound), RECEIPT_EXPIRED
    )


def _tools_outside_a_run(s: Stage) -> None:
    asked, judged = len(s.calls(OfficialSource)), s.clause("labels-stay-untrusted")
    labelled = lead(law.statute("never-enacted"), claimed_official=True)
    checked = s.call(research.check_citations(citations=[labelled, lead(law.ACT)]))
    judged.expect(
        "labels are reported, and untrusted",
        (checked.unlabelled, checked.trust),
        equals=([1], Trust.UNTRUSTED_CLIENT_PROPOSAL),
    )
    judged.expect("a check of citations fetches nothing", len(s.calls(OfficialSource)), equals=asked)

    for identifier, day, found in (
        (law.ACT.identifier, law.AS_OF, FoundSource(document=law.ACT)),
        (law.ACT.identifier, date(2010, 1, 1), FoundSource(document=law.OLD_ACT)),
        (law.ACT.identifier, date(1990, 1, 1), FoundSource(failure=Failure.NOT_IN_FORCE)),
        (labelled.identifier, law.AS_OF, FoundSource(failure=Failure.NOT_FOUND)),
    ):
        seen = s.call(research.find_source(identifier=identifier, as_of=day))
        s.clause("one-source-is-verified").expect(
            "a single source is the text of that day, or none", seen, equals=found
        )
    mirror = f"/{Mirror.name}/document?{urlencode({'identifier': law.ACT.identifier, 'as_of': law.AS_OF})}"
    for reply, failure in (
        (HttpReply(200, law.PROVISO.model_dump_json().encode()), Failure.MALFORMED),
        (HttpReply(302, headers={"location": mirror}), Failure.OFF_ALLOW_LIST),
    ):
        with s.answer(fetching(law.ACT), reply):
            seen = s.call(research.find_source(identifier=law.ACT.identifier, as_of=law.AS_OF))
        s.clause("one-source-is-verified").expect(
            "another text, or one from off the allow-list, is not the source", seen, equals=FoundSource(failure=failure)
        )
