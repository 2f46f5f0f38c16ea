"""Each branch has its own topics, each element its burden of proof, and each plan its core issues."""

from collections import Counter
from itertools import permutations

from freezeproof.checks import Stage, check
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts.findings import Finding, Flaw, Trust
from freezeproof_packs.research.contracts.proposals import (
    Bearer,
    Branch,
    Claim,
    Element,
    Issue,
    IssueKind,
    PlannedIssue,
    Speaker,
    Standard,
)
from freezeproof_packs.research.contracts.records import AnalysisEnvelope, Defect, Limitation, Verdict
from freezeproof_packs.research.contracts.topics import CHECKLISTS, Topic
from freezeproof_packs.research.scenarios import law
from freezeproof_packs.research.scenarios.given import Run, burden, element, issue


def _expect_findings(
    run: Run, clause: str, words: str, issues: list[Issue], wanted: list[Finding], *limits: Limitation
) -> AnalysisEnvelope:
    analysis, judged = run.s.call(run.analyse(*issues)), run.s.clause(clause)
    found = None if analysis.findings is None else Counter(map(str, analysis.findings))
    judged.expect(words, found, equals=Counter(map(str, wanted)))
    finalized = run.s.call(run.finalize(None))
    judged.expect(
        "the finalization follows the findings", {*finalized.limitations}, equals={*limits, Limitation.RECEIPT_MISSING}
    )
    return analysis


def _open_run(s: Stage) -> tuple[Run, list[str]]:
    """With the spans of the act and of the judgment's holding."""
    run = Run(s)
    s.call(run.execute())
    return run.searched(), run.span_ids(law.RULE, law.HOLDING)


@check("research.branch-rules")
def each_branch_is_held_to_its_own_topics(s: Stage) -> None:
    own = {branch: [t for each in CHECKLISTS if each.branch == branch for t in each.topics] for branch in Branch}
    needs = {branch: [t for each in CHECKLISTS if each.branch == branch for t in each.needs] for branch in Branch}

    def issues(rule: str, topics: dict[Branch, list[Topic]]) -> list[Issue]:
        return [issue(*(element(s, rule, name=t, topic=t) for t in topics[b]), branch=b) for b in topics]

    run, (rule, _) = _open_run(s)
    before = run.dossier()
    for branch, other in permutations(Branch, 2):
        stray = next(each for each in own[other] if each not in own[branch])
        misplaced = run.analyse(*issues(rule, {other: [stray], branch: [needs[branch][0], stray]}))
        s.clause("own-topics").refused("another branch's topic is refused", misplaced, research.MISPLACED_TOPIC)
    s.clause("own-topics").expect("a refusal changes nothing", run.dossier(), equals=before)
    for track in (each for each in CHECKLISTS if each.track):
        alone = s.call(run.analyse(*issues(rule, {Branch.ADMINISTRATIVE: list(track.needs)})))
        s.clause("two-tracks").expect("one track is whole without the other", alone.findings, equals=[])
    whole = s.clause("own-topics").call(run.analyse(*issues(rule, own)))
    s.clause("own-topics").expect("each branch takes all its own topics", whole.findings, equals=[])
    tracks = {(each.branch, topic): each.track for each in CHECKLISTS for topic in each.topics}
    seen = {(each.branch.value, each.topic): each.track for each in whole.elements}
    s.clause("two-tracks").expect(
        "each administrative element is on its topic's track, and no other on any", seen, equals=tracks
    )
    _expect_findings(run, "needed-topics", "the needed topics are enough", issues(rule, needs), [])

    run, (rule, _) = _open_run(s)
    optional = {branch: [each for each in own[branch] if each not in needs[branch]] for branch in Branch}
    missing = [Finding(branch=branch, flaw=Flaw.TOPIC_MISSING, topic=t) for branch in Branch for t in needs[branch]]
    words = "each branch is told which topics it lacks, whatever the others have"
    _expect_findings(run, "needed-topics", words, issues(rule, optional), missing, Limitation.BRANCH_INCOMPLETE)

    run, (rule, _) = _open_run(s)
    vague, found = (
        issue(element(s, rule), element(s, rule, topic=None)),
        Finding(branch=Branch.CIVIL, flaw=Flaw.NO_TOPIC, element=1),
    )
    _expect_findings(
        run, "needed-topics", "an element with no topic is reported", [vague], [found], Limitation.BRANCH_INCOMPLETE
    )
    _an_analysis_may_be_waived(s)


def _an_analysis_may_be_waived(s: Stage) -> None:
    (run, _), judged = _open_run(s), s.clause("may-be-waived")
    waived = judged.call(run.waive_analysis())
    judged.expect("a waiver says nothing", (waived.questions, waived.elements, waived.findings), equals=({}, [], []))
    run.finalized()
    run.under("may-be-waived").expect_verdict("a waiver limits nothing", Verdict.VALIDATED, run.citing(law.ACT))

    run, _ = _open_run(s)
    s.call(run.analyse(issue(element(s, "no-such-span"))))
    run.under("may-be-waived").expect_refused(
        "an analysis that was made cannot be waived", run.waive_analysis(), research.OUT_OF_ORDER
    )


@check("research.burden-of-proof")
def each_burden_rests_on_a_norm(s: Stage) -> None:
    def criminal(rule: str, **changes: object) -> Issue:
        topics = (Topic.OFFENCE, Topic.UNLAWFULNESS, Topic.CULPABILITY)
        first, *rest = (element(s, rule, topic=each, burden=None) for each in topics)
        return issue(first.model_copy(update=changes), *rest, branch=Branch.CRIMINAL)

    first, (foreign, _) = _open_run(s)
    shifted = burden(foreign, bearer=Bearer.RESPONDENT, standard=Standard.HEIGHTENED, shifted_by=foreign)
    sound = [issue(element(s, foreign), element(s, foreign, topic=Topic.DEFENCE, burden=shifted)), criminal(foreign)]
    analysis = _expect_findings(first, "civil-needs-one", "only civil elements need a burden", sound, [])
    sent = [each.burden for part in sound for each in part.elements]
    for stored in (analysis, first.dossier().analyses[-1]):
        s.clause("kept").expect("each element keeps its burden", [each.burden for each in stored.elements], equals=sent)
        s.clause("kept").expect("the analysis is untrusted", stored.trust, equals=Trust.UNTRUSTED_CLIENT_PROPOSAL)

    run, (rule, _) = _open_run(s)
    bare = issue(element(s, rule), element(s, rule, topic=Topic.DEFENCE, burden=None))
    found = [Finding(branch=Branch.CIVIL, flaw=Flaw.BURDEN_MISSING, element=1)]
    _expect_findings(
        run, "civil-needs-one", "a civil element with no burden is reported", [bare], found, Limitation.BURDEN_UNBOUND
    )

    run, (rule, holding) = _open_run(s)
    unbound = [burden("no-such-span"), burden(holding), burden(foreign), burden(rule, shifted_by=holding)]
    elements: list[Element] = [element(s, rule, burden=each) for each in unbound]
    found = [Finding(branch=Branch.CIVIL, flaw=Flaw.BURDEN_UNBOUND, element=place) for place in range(len(unbound))]
    found.append(Finding(branch=Branch.CRIMINAL, flaw=Flaw.BURDEN_UNBOUND, element=len(unbound)))
    issues = [issue(*elements), criminal(rule, burden=burden(holding, bearer=Bearer.PROSECUTION))]
    _expect_findings(
        run, "rests-on-a-norm", "a burden with no norm is reported", issues, found, Limitation.BURDEN_UNBOUND
    )


@check("research.core-issues")
def an_answer_covers_each_core_issue(s: Stage) -> None:
    core = {"duty": IssueKind.BASIS_OF_CLAIM, "excuse": IssueKind.DEFENCE}
    plan = {name: PlannedIssue(question=f"Is there any {name}?", kind=kind) for name, kind in core.items()}
    plan |= {kind.value: PlannedIssue(question="And what of this?", kind=kind, core=False) for kind in IssueKind}
    run, judged = Run(s, plan=plan).gathered(), s.clause("uncovered-blocks")
    stored = run.dossier().run
    kept, wanted = (stored.plan, stored.plan_trust), (plan, Trust.UNTRUSTED_CLIENT_PROPOSAL)
    s.clause("plan-is-a-proposal").expect("the plan is kept whole, as a proposal", kept, equals=wanted)
    sound = run.ready()

    def answering(*names: str, claim: Claim = sound) -> Claim:
        return claim.model_copy(update={"issues": list(names)})

    unsupported = answering("excuse", claim=Claim(text="There is no excuse.", speaker=Speaker.LAW))
    for words, claims, uncovered in (
        ("a draft that names no issue is blocked", [sound], ["duty", "excuse"]),
        ("a draft that leaves out a core issue is blocked", [answering("duty", "other")], ["excuse"]),
        ("a claim with a defect covers nothing", [answering("duty"), unsupported], ["excuse"]),
    ):
        validation = s.call(run.validate(*claims))
        judged.expect(words, (validation.verdict, validation.uncovered_issues), equals=(Verdict.BLOCKED, uncovered))
    stray = answering("duty", "excuse", "weather")
    run.under("unknown-blocks").expect_blocked("an issue outside the plan is blocked", stray, Defect.UNKNOWN_ISSUE)
    passed = run.under("uncovered-blocks").expect_verdict(
        "the core issues are enough", Verdict.VALIDATED, answering("duty"), answering("excuse")
    )
    judged.expect("none is then uncovered", passed.uncovered_issues, equals=[])
    shorter = s.call(run.revise(answering("duty")))
    seen = {"verdict": shorter.verdict, "uncovered": shorter.uncovered_issues}
    judged.expect("a revision must cover them too", seen, equals={"verdict": Verdict.BLOCKED, "uncovered": ["excuse"]})
