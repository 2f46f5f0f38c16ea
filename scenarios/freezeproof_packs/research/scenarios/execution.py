"""The server works by itself within a bound, says what its work is worth, and keeps it through an upgrade."""

from typing import Any

from freezeproof.checks import Stage, call, check, commit
from freezeproof_contracts.operations import Call
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.findings import Blocker, Coverage, Reason
from freezeproof_packs.research.contracts.operations import MAX_VERIFIED, OUT_OF_ORDER
from freezeproof_packs.research.contracts.proposals import Claim, IssueKind, PlannedIssue, Speaker
from freezeproof_packs.research.contracts.records import Limitation, Outcome, Posture, RunState, Step, Verdict
from freezeproof_packs.research.scenarios import law
from freezeproof_packs.research.scenarios.given import PERSONAL, Run, lead, presented, words_of
from freezeproof_packs.research.scenarios.world import OfficialSource, Recall

_ALL = (Step.RECALL, Step.HISTORY, Step.VERIFY)


@check("research.bounded-execution")
def an_execution_keeps_to_its_bound(s: Stage) -> None:
    official, judged = s.world(OfficialSource), s.clause("stops-at-bound")
    official.history_hits = [law.hit(law.PROVISO)]
    run = Run(s)
    for most, step, state in (
        (1, [Step.RECALL], RunState.HISTORY_DUE),
        (3, [Step.HISTORY, Step.VERIFY], RunState.ANALYSIS_DUE),
    ):
        judged.expect("nothing is fetched before its turn", len(s.calls(world.document)), equals=0)
        done = s.call(run.execute(max_steps=most))
        seen, wanted = (done.performed, run.dossier().run.state), (dict.fromkeys(step, Outcome.DONE), state)
        judged.expect("it carries out what is due, up to its bound", seen, equals=wanted)
    s.expect("it finds what the single steps would", run.words(), equals=words_of(law.ACT, law.JUDGMENT, law.PROVISO))
    run.under("stops-at-bound").expect_refused("it never goes on to the analysis", run.execute(), OUT_OF_ORDER)

    run, asked = Run(s, query=PERSONAL), len(s.calls(Recall))
    with s.cut(call(world.history).after):
        done = s.call(run.execute())
    reported = s.clause("gaps-are-reported")
    outcomes = dict(zip(_ALL, (Outcome.WITHHELD, Outcome.FAILED, Outcome.DONE), strict=True))
    reported.expect("it says how each obligation ended", done.performed, equals=outcomes)
    reported.expect("a private query does not reach recall", len(s.calls(Recall)), equals=asked)
    run.analysed(*run.span_ids(law.RULE))
    gaps = {Limitation.RECALL_WITHHELD, Limitation.SEARCH_FAILED}
    reported.expect("each gap limits the answer", gaps - {*run.finalized().limitations}, equals=set())

    many = [law.judgment(f"similar-{number}") for number in range(MAX_VERIFIED + 1)]
    official.library += many
    s.world(Recall).hits = [*map(law.hit, many)]
    run, quick = Run(s, quick=True), s.clause("quick-is-bounded")
    done = s.call(run.execute())
    quick.expect("a quick run verifies the first hits alone", run.words(), equals=words_of(law.ACT, *many[:-1]))
    quick.expect("it skips the history", (done.performed or {}).get(Step.HISTORY), equals=Outcome.SKIPPED)
    run.analysed(*run.span_ids(law.RULE))
    quick.expect("it is limited", run.finalized().limitations, equals=[Limitation.QUICK_SCOPE])
    quick.expect("it is as bounded step by step", Run(s, quick=True).gathered().words(), equals=run.words())


@check("research.bounded-execution")
def an_execution_is_stored_whole_or_not_at_all(s: Stage) -> None:
    run, judged = Run(s), s.clause("all-or-nothing")
    before, execute = run.dossier(), run.execute()

    s.crash(execute, at=commit("research"))

    found = run.dossier()
    if s.window("the execution has not ended", found.run.state is not RunState.ANALYSIS_DUE):
        judged.expect("an execution that did not end stored nothing", found, equals=before)
    done, after = s.call(execute), run.dossier()
    judged.expect("its repeat has carried out all three", done.performed, equals=dict.fromkeys(_ALL, Outcome.DONE))
    seen = {"operations": after.operations, "candidates": len(after.candidates), "words": run.words()}
    wanted = {"operations": [done], "candidates": 2, "words": words_of(law.ACT, law.JUDGMENT)}
    judged.expect("it is stored once", seen, equals=wanted)


@check("research.structured-refusal")
def a_refusal_says_why(s: Stage) -> None:
    s.world(Recall).hits = []
    judged, unknown = s.clause("says-why"), law.statute("never-enacted")
    plan = {"duty": PlannedIssue(question="Is there a duty?", kind=IssueKind.BASIS_OF_CLAIM)}
    run = Run(s, leads=[lead(unknown), lead(unknown)], plan=plan).gathered()
    run.analysed("no-such-span")
    no_source = Blocker(reason=Reason.NO_SOURCE, remedy="look_up")
    defective, uncovered = (
        Blocker(reason=r, remedy="review_draft") for r in (Reason.DEFECTIVE_CLAIM, Reason.ISSUE_UNCOVERED)
    )

    def expect_refusal(claim: Claim, *blockers: Blocker) -> None:
        refusal = s.call(run.validate(claim)).refusal
        seen = None if refusal is None else sorted(map(str, refusal))
        judged.expect(
            "a validation gives each reason for a block, and no other", seen, equals=sorted(map(str, blockers))
        )

    empty = run.finalized()
    judged.expect(
        "with no source, drafting is not safe", (empty.safe_to_draft, empty.refusal), equals=(False, [no_source])
    )
    expect_refusal(Claim(text="Everybody knows it.", speaker=Speaker.LAW), no_source, defective, uncovered)

    s.call(run.look_up(lead(law.ACT)))
    s.call(run.search_contrary("sleet", "passing mist"))
    s.call(run.search_contrary("someone@kites.example"))
    limited = run.finalized()
    seen = (limited.posture, limited.safe_to_draft, limited.refusal)
    judged.expect("a conditional run may be drafted", seen, equals=(Posture.CONDITIONAL, True, []))
    covered = Coverage(
        as_of=law.AS_OF,
        verified=sorted([law.ACT.identifier, law.CONTRARY.identifier]),
        unverified=[unknown.identifier],
        contrary_terms=["never mended", "passing mist", "sleet"],
    )
    s.clause("coverage").expect("the finalization says what was covered", limited.coverage, equals=covered)
    sound = run.citing(law.ACT)
    expect_refusal(sound, uncovered)
    expect_refusal(sound.model_copy(update={"issues": ["duty"]}))


@check("research.upgrade")
def a_run_goes_on_after_an_upgrade(s: Stage) -> None:
    run, judged = Run(s), s.clause("records-survive")
    calls: list[Call[Any]] = [run.execute(), run.search_contrary("passing mist"), run.trace_appeals()]
    replies = [s.call(each) for each in calls]
    run.analysed(*run.span_ids(law.RULE))
    receipt = s.call(run.issue_receipt())
    before = run.dossier()

    s.upgrade()

    judged.expect("the run reads as before", run.dossier(), equals=before)
    judged.expect("its keys give their first results", [s.attempt(each) for each in calls], equals=replies)
    finalized = s.attempt(run.finalize(presented(receipt)))
    s.clause("receipt-survives").expect(
        "the old receipt is good", getattr(finalized, "posture", finalized), equals=Posture.ORDINARY
    )
    s.expect("so is a new one", run.finalized().posture, equals=Posture.ORDINARY)
    run.expect_verdict("the run comes to its answer", Verdict.VALIDATED, run.citing(law.ACT))
