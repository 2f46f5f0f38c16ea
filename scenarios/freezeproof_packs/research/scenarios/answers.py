"""Only a draft that the stored material bears out is shown."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts.operations import (
    OUT_OF_ORDER,
    RECEIPT_EXPIRED,
    RECEIPT_FOREIGN,
    RECEIPT_MISMATCH,
)
from freezeproof_packs.research.contracts.proposals import Claim, PresentedReceipt, Speaker
from freezeproof_packs.research.contracts.records import (
    MATERIAL_HASH,
    Defect,
    Limitation,
    Posture,
    ResearchRun,
    RunState,
    Verdict,
)
from freezeproof_packs.research.contracts.wording import ABSENCE_PHRASES, COURT_PHRASES
from freezeproof_packs.research.scenarios import law
from freezeproof_packs.research.scenarios.given import Run, lead, presented, quoting
from freezeproof_packs.research.scenarios.world import Recall

_MARK = "quillwort"


@check("research.draft-is-withheld")
def a_draft_that_is_not_passed_leaves_no_words_behind(s: Stage) -> None:
    run = Run(s).gathered()
    (rule,) = run.span_ids(law.RULE)
    marked = quoting(rule, law.RULE.text, saying=f"As any {_MARK} knows")
    s.refused("a draft is not taken before the finalization", run.validate(marked), OUT_OF_ORDER)
    sound = run.ready()
    _expect_no_answer(run, "a run that is ready for drafting has no answer")

    unsupported = Claim(text=f"Every {_MARK} must pay.", speaker=Speaker.LAW)
    draft = run.validate(marked, unsupported)
    withheld = s.clause("only-passed-returned")
    withheld.expect("one bad claim blocks the whole draft", s.call(draft).verdict, equals=Verdict.BLOCKED)
    withheld.expect("a repeat is blocked too", s.call(draft).verdict, equals=Verdict.BLOCKED)
    _expect_no_answer(run, "a run whose draft was blocked has no answer")
    _expect_removed(s)

    s.world(Recall).hits = []
    empty = Run(s, leads=[]).gathered()
    empty.analysed("no-such-span")
    s.expect(
        "with no evidence only a refusal is allowed", s.call(empty.finalize(None)).posture, equals=Posture.REFUSAL_ONLY
    )
    s.call(empty.look_up(lead(law.ACT)))
    (late,) = empty.span_ids(law.RULE)
    too_late = quoting(late, law.RULE.text, saying=f"As any {_MARK} knows")
    empty.under("only-passed-returned").expect_verdict(
        "a finalization of refusal only blocks any draft", Verdict.BLOCKED, too_late
    )
    _expect_no_answer(empty, "a run whose draft was blocked has no answer")

    s.call(empty.finalize(None))
    for each, verdict, claim in (
        (run, Verdict.VALIDATED, sound),
        (empty, Verdict.QUALIFIED, quoting(late, law.RULE.text)),
    ):
        answer = each.expect_verdict("a sound draft passes", verdict, claim).answer
        s.expect("a validated or qualified answer is returned", claim.text in (answer or ""))
        read = s.call(research.run(run_id=each.id))
        s.expect(
            "the run then shows that answer", _outcome(read), equals={"state": RunState.ANSWERED, "answer": answer}
        )
        each.dossier()  # Its reply is among those searched below.

    carrying = sum(_MARK.encode() in each for each in s.replies())
    withheld.expect("no reply carries a draft that was not passed", carrying, equals=0)
    _expect_removed(s)
    passed = law.RULE.text.encode()
    s.require("the stores can be searched", any(passed in data for data in s.visible_stores().values()))


def _expect_removed(s: Stage) -> None:
    kept = [place for place, data in s.visible_stores().items() if _MARK.encode() in data]
    s.clause("draft-removed").expect("the draft is removed: no store or log has it", kept, equals=[])


def _outcome(run: ResearchRun) -> dict[str, object]:
    return {"state": run.state, "answer": run.answer}


def _expect_no_answer(run: Run, words: str) -> None:
    for read in (run.s.call(research.run(run_id=run.id)), run.dossier().run):
        wanted = {"state": RunState.READY_FOR_DRAFT, "answer": None}
        run.s.clause("only-passed-returned").expect(words, _outcome(read), equals=wanted)


@check("research.receipt-is-recomputed")
def a_receipt_counts_only_for_this_material_now(s: Stage) -> None:
    run, twin = Run(s).gathered().under("others-refused"), Run(s).gathered().under("missing-is-conditional")
    (rule,), (twins_rule,) = run.span_ids(law.RULE), twin.span_ids(law.RULE)
    run.analysed(rule)
    twin.analysed(twins_rule)
    first, twins = s.call(run.issue_receipt()), s.call(twin.issue_receipt())
    spans = [{"identifier": each.identifier, **dict(p)} for each in (law.JUDGMENT, law.ACT) for p in each.passages]
    material = {"as_of": law.AS_OF, "spans": spans}
    s.expect("a receipt has the published hash of the material", MATERIAL_HASH.matches(first.material_hash, material))

    missing = s.call(twin.finalize(None))
    s.clause("missing-is-conditional").expect(
        "without a receipt the run is conditional at best", missing.posture, equals=Posture.CONDITIONAL
    )
    s.clause("missing-is-conditional").expect(
        "the finalization says why", missing.limitations, equals=[Limitation.RECEIPT_MISSING]
    )
    twin.expect_verdict("its answer is qualified at best", Verdict.QUALIFIED, quoting(twins_rule, law.RULE.text))

    foreign = run.finalize(presented(twins))
    run.expect_refused("another run's receipt is refused, even for the same material", foreign, RECEIPT_FOREIGN)
    altered = PresentedReceipt(id=first.id, material_hash=MATERIAL_HASH.of({"as_of": law.AS_OF, "spans": []}))
    run.expect_refused("a receipt whose hash was altered is refused", run.finalize(altered), RECEIPT_MISMATCH)
    invented = run.finalize(PresentedReceipt(id="never-issued", material_hash=first.material_hash))
    run.expect_refused(
        "a receipt that was never issued is refused", invented, NOT_FOUND, RECEIPT_FOREIGN, RECEIPT_MISMATCH
    )
    ordinary = s.call(run.finalize(presented(first)))
    s.expect("its own receipt makes the run ordinary", ordinary.posture, equals=Posture.ORDINARY)

    draft = run.validate(quoting(rule, law.RULE.text))
    s.call(run.look_up(lead(law.PROVISO)))
    outdated = "a receipt that no longer matches the stored material is refused"
    run.expect_refused(outdated, run.finalize(presented(first)), RECEIPT_MISMATCH)
    run.expect_refused(f"{outdated} at validation too", draft, RECEIPT_MISMATCH)
    patched = PresentedReceipt(id=first.id, material_hash=s.call(run.issue_receipt()).material_hash)
    run.expect_refused("the caller cannot bring a receipt up to date", run.finalize(patched), RECEIPT_MISMATCH)

    brief = presented(s.call(run.issue_receipt(lifetime_seconds=s.lifetime)))
    s.call(run.finalize(brief))
    s.advance(s.lifetime + 1)
    run.expect_refused("an expired receipt is refused", run.finalize(brief), RECEIPT_EXPIRED)
    run.expect_refused("an expired receipt is refused at validation too", draft, RECEIPT_EXPIRED)

    run.finalized()
    s.expect("with a new receipt the same draft is validated", s.call(draft).verdict, equals=Verdict.VALIDATED)


@check("research.roles-and-limits")
def only_the_court_speaks_for_the_court(s: Stage) -> None:
    plain = Run(s).gathered()
    run, sound = plain.under("not-validated"), plain.ready()
    voices = {
        law.HOLDING: Speaker.COURT,
        law.REASONING: Speaker.COURT,
        law.PLEA: Speaker.PARTY,
        law.CONCURRENCE: Speaker.CONCURRENCE,
        law.DISSENT: Speaker.DISSENT,
    }
    ids = dict(zip(voices, run.span_ids(*voices), strict=True))
    held = quoting(ids[law.HOLDING], law.HOLDING.text, Speaker.COURT, "The court held")

    for passage in (law.DISSENT, law.PLEA, law.CONCURRENCE):
        as_court = quoting(ids[passage], passage.text, Speaker.COURT)
        run.expect_blocked(f"a {passage.role} cited as the court is not validated", as_court, Defect.WRONG_SPEAKER)
    dissent = quoting(ids[law.DISSENT], law.DISSENT.text, Speaker.COURT)
    mixed = Claim(
        text=f"{held.text} {dissent.text}", speaker=Speaker.COURT, quotations=[*held.quotations, *dissent.quotations]
    )
    run.expect_blocked("a holding does not cover a dissent that is cited beside it", mixed, Defect.WRONG_SPEAKER)
    for phrase in COURT_PHRASES:
        worded = quoting(ids[law.DISSENT], law.DISSENT.text, Speaker.DISSENT, _disguised(phrase))
        run.expect_blocked("a dissent worded as the court is not validated", worded, Defect.WRONG_SPEAKER)

    absence = "a claim that no contrary authority exists is not validated"
    run.expect_blocked(absence, held.model_copy(update={"exhaustive": True}), Defect.CLAIMS_ABSENCE)
    for phrase in ABSENCE_PHRASES:
        worded = held.model_copy(update={"text": f"{held.text} {_disguised(phrase)}."})
        run.expect_blocked(f"{absence}, whatever its label", worded, Defect.CLAIMS_ABSENCE)

    own = [quoting(ids[passage], passage.text, speaker) for passage, speaker in voices.items()]
    plain.expect_verdict("each voice, cited as itself, is validated", Verdict.VALIDATED, sound, held, *own)


def _disguised(phrase: str) -> str:
    return phrase.title().replace(" ", "\n ")
