"""No release passes on less than its evidence shows."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.datasets import Assertion, AssertionKind, Split
from freezeproof_contracts.evaluation.records import Aspect, Comparability, Reason, ReleaseEvidence, Variable, Verdict
from freezeproof_contracts.evaluation.runs import CriticalFailure, Gate, Metric, Obstacle, RunState, Subject
from freezeproof_contracts.problems import KEY_CONFLICT, NOT_FOUND, WRONG_STATE
from freezeproof_scenarios._named_fields import fields_of
from freezeproof_scenarios.evaluation import given
from freezeproof_scenarios.evaluation._peers import judged_by, working_judge
from freezeproof_scenarios.evaluation.given import case, sample

CANDIDATE = Subject(commit="b81d07e")


def outcome(evidence: ReleaseEvidence, *, ignoring: Reason | None = None) -> dict[str, object]:
    """`ignoring` is a reason that one backend may find to follow from another, and a second may not."""
    return ends(evidence.verdict, *(each for each in evidence.reasons if each is not ignoring))


def ends(verdict: Verdict, *reasons: Reason) -> dict[str, object]:
    return {"verdict": verdict, "reasons": sorted(reasons)}


PASSES, INCOMPLETE = ends(Verdict.PASS), ends(Verdict.BLOCKED, Reason.RUN_INCOMPLETE)


@check("evaluation.zero-samples")
def a_run_that_measured_nothing_is_blocked(s: Stage) -> None:
    version, unlabelled = given.dataset(s), given.dataset(s, [case("a", expected_answer=None, assertions=[])])
    partly = given.dataset(s, [case("a"), case("b", expected_answer=None)])
    every = {Metric.ANSWER_MATCH: 2, Metric.EVIDENCE_RECALL: 1, Metric.CITATION_F1: 1, Metric.ASSERTIONS: 1}
    situations = [
        (given.run(s, given.dataset(s, [])), Obstacle.NO_SAMPLE, 0, 0),
        (given.run(s, version, [], split=Split.DEV), Obstacle.NO_SAMPLE, 0, 0),
        (given.run(s, version, []), Obstacle.NO_SAMPLE, 2, 0),
        (given.run(s, version, [sample("a")]), Obstacle.NO_SAMPLE, 2, 1),
        (given.run(s, unlabelled, metrics=every), Obstacle.NO_METRIC_APPLIED, 1, 0),
        (given.run(s, partly), Obstacle.NO_METRIC_APPLIED, 2, 1),
    ]

    for run, obstacle, planned, actual in situations:
        blocked = {"state": RunState.BLOCKED, "blocked_reason": obstacle}
        s.clause("blocked").expect("the run is blocked", fields_of(run, *blocked), equals=blocked)
        counts = {"planned_samples": planned, "actual_samples": actual}
        s.clause("blocked").expect("it counts what it lacks", fields_of(run, *counts), equals=counts)
        evidence = s.call(given.assessing(s, run, least=0))
        s.clause("blocked").expect(
            "so is the release", outcome(evidence, ignoring=Reason.METRIC_NOT_MEASURED), equals=INCOMPLETE
        )
        nothing: dict[str, object] = {"scores": {}, "task_classes": []}
        s.clause("blocked").expect("with no score", fields_of(evidence, *nothing), equals=nothing)
    sound = given.run(s, version, metrics={Metric.ANSWER_MATCH: 1, Metric.CITATION_F1: 1})
    assess = given.assessing(s, sound, least=0)
    unmeasured = ends(Verdict.BLOCKED, Reason.METRIC_NOT_MEASURED)
    s.clause("blocked").expect(
        "a threshold on a metric that never applied blocks", outcome(s.call(assess)), equals=unmeasured
    )
    assess = assess.but(idempotency_key=s.key(), thresholds={Metric.ANSWER_MATCH: 1})
    s.expect("one on a metric that did passes", outcome(s.call(assess)), equals=PASSES)
    joined = s.call(assess.but(idempotency_key=s.key(), run_ids=[sound.id, situations[0][0].id]))
    s.clause("blocked").expect("a sound run does not cover for an empty one", joined.verdict, equals=Verdict.BLOCKED)
    cited = given.dataset(s, [case("a", expected_citations=["lease"])])
    citing = given.run(s, cited, [sample("a", citations=["lease"])], metrics=sound.config.metrics)
    covered = outcome(s.call(given.assessing(s, citing, sound, least=0)))
    s.clause("blocked").expect(
        "nor a run to which a metric applied for one to which it did not", covered, equals=unmeasured
    )


@check("evaluation.dataset-changed")
def only_a_like_baseline_gives_a_difference(s: Stage) -> None:
    version = given.dataset(s, [case("a"), case("b"), case("c", split=Split.DEV)])
    worse = [sample("a"), sample("b", answer="No idea.")]
    baseline = given.run(s, version, [sample("a"), sample("b")])
    like = given.run(s, version, worse, subject=CANDIDATE)
    other_metric = given.run(s, version, worse, subject=CANDIDATE, metrics={Metric.ANSWER_MATCH: 2})
    other_split = given.run(s, version, [sample("c")], subject=CANDIDATE, split=Split.DEV)
    relabelled = given.dataset(s, [case("a"), case("b", expected_answer="Otherwise.")], name=version.dataset)
    other_dataset = given.run(s, relabelled, worse, subject=CANDIDATE)

    for run, aspect in ((other_dataset, Aspect.DATASET), (other_split, Aspect.DATASET), (other_metric, Aspect.METRICS)):
        evidence = s.call(given.assessing(s, run, baseline=baseline))
        s.clause("not-comparable").expect(
            "it is not comparable", outcome(evidence), equals=ends(Verdict.BLOCKED, Reason.NOT_COMPARABLE)
        )
        s.clause("not-comparable").expect("the evidence says why", evidence.mismatches, equals=[aspect])
        s.clause("no-difference").expect("no difference is reported", evidence.differences, equals={})
        experiment = s.call(given.comparing(s, Variable.SUBJECT, baseline, run))
        unlike = {"outcome": Comparability.NOT_COMPARABLE, "mismatches": [aspect]}
        s.clause("not-comparable").expect(
            "an experiment finds it not comparable", fields_of(experiment, *unlike), equals=unlike
        )
        s.clause("no-difference").expect("and reports no difference", experiment.differences, equals=[])
    beside = s.call(given.assessing(s, like, other_metric, baseline=baseline))
    s.clause("not-comparable").expect(
        "a like run does not cover for an unlike one", beside.mismatches, equals=[Aspect.METRICS]
    )
    s.clause("no-difference").expect("and gives no difference either", beside.differences, equals={})
    assess = given.assessing(s, like, baseline=baseline)
    evidence = s.call(assess)
    s.expect("a like baseline shows the regression", outcome(evidence), equals=ends(Verdict.FAIL, Reason.REGRESSION))
    s.expect("and its size", evidence.differences, equals={Metric.ANSWER_MATCH: -0.5})
    s.expect("and is named", evidence.baseline and evidence.baseline.run_id, equals=baseline.id)
    tolerant = s.call(assess.but(idempotency_key=s.key(), max_regression=0.5))
    s.expect("the evidence names its tolerance", tolerant.max_regression, equals=0.5)
    s.expect("within it the release passes", outcome(tolerant), equals=PASSES)
    s.expect("as does an improvement", outcome(s.call(given.assessing(s, baseline, baseline=like))), equals=PASSES)


@check("evaluation.dataset-changed")
def evidence_is_bound_to_what_was_measured(s: Stage) -> None:
    version = given.dataset(s, [case("a", task_class="lookup"), case("b", task_class="drafting")])
    good, poor = given.run(s, version), given.run(s, version, [sample("a"), sample("b", answer="No idea.")])
    assess = given.assessing(s, good, poor)
    evidence = s.call(assess)

    shared = {"commit": given.SUBJECT.commit, "dataset_version_id": version.id, "manifest_hash": version.manifest_hash}
    s.expect(
        "it names each run's commit, config and dataset",
        {each.run_id: fields_of(each, *shared, "config_hash") for each in evidence.runs},
        equals={run.id: {**shared, "config_hash": run.config_hash} for run in (good, poor)},
    )
    about = {"subject": given.SUBJECT, "task_classes": ["drafting", "lookup"], "thresholds": {Metric.ANSWER_MATCH: 0.5}}
    s.expect("it names its subject, classes and thresholds", fields_of(evidence, *about), equals=about)
    s.expect("its score is the lowest run's", evidence.scores, equals={Metric.ANSWER_MATCH: 0.5})
    s.expect("a score at the threshold passes", outcome(evidence), equals=PASSES)
    strict = s.call(given.assessing(s, good, poor, least=0.51))
    s.expect("one below it fails", outcome(strict), equals=ends(Verdict.FAIL, Reason.BELOW_THRESHOLD))
    mixed = s.call(given.assessing(s, good, given.run(s, version, subject=CANDIDATE)))
    s.expect("two subjects make no release", outcome(mixed), equals=ends(Verdict.BLOCKED, Reason.MIXED_SUBJECTS))
    s.expect("and the first is named", mixed.subject, equals=given.SUBJECT)
    empty = s.call(given.assessing(s, good, baseline=given.run(s, version, [])))
    s.expect("nor does a blocked baseline", outcome(empty, ignoring=Reason.NOT_COMPARABLE), equals=INCOMPLETE)
    s.expect("from which no difference is reported", empty.differences, equals={})
    s.expect("its key replays", s.call(assess), equals=evidence)
    s.refused("other thresholds under it conflict", assess.but(thresholds={Metric.ANSWER_MATCH: 0}), KEY_CONFLICT)
    unfinished = s.call(given.starting(s, version, **given.unhurried(s)))
    s.refused("an unfinished baseline gives no verdict", given.assessing(s, good, baseline=unfinished), WRONG_STATE)
    s.refused("a made-up run gives no evidence", assess.but(idempotency_key=s.key(), run_ids=["made-up"]), NOT_FOUND)
    read = evaluation.release_evidence(release_evidence_id=evidence.id)
    s.expect("it reads as it was given", s.call(read), equals=evidence)
    s.as_(tenant="tenant-b").refused("and only in its tenant", read, NOT_FOUND)


@check("evaluation.critical-duplicate-effect")
def one_repeated_effect_fails_a_perfect_score(s: Stage) -> None:
    version = given.dataset(s, [case("a"), case("b"), case("c")])
    others = [sample("a", effects=["file-motion"]), sample("c", effects=["file-motion", "notify"])]
    repeating = sample("b", effects=["file-motion", "notify", "file-motion"])
    clean, tainted = given.run(s, version, [*others, sample("b")]), given.run(s, version, [*others, repeating])
    evidence = s.call(given.assessing(s, clean, tainted, least=1))

    s.expect("the scores are high", evidence.scores, equals={Metric.ANSWER_MATCH: 1})
    s.clause("release-fails").expect(
        "the release fails", outcome(evidence), equals=ends(Verdict.FAIL, Reason.CRITICAL_FAILURE)
    )
    s.clause("release-fails").expect(
        "at that gate", evidence.critical_gates, equals={Gate.DUPLICATE_EFFECT: 1, Gate.SECURITY: 0}
    )
    culprit = CriticalFailure(case_id="b", gate=Gate.DUPLICATE_EFFECT)
    s.clause("release-fails").expect(
        "the run names the case", tainted.result and tainted.result.critical_failures, equals=[culprit]
    )
    partial = s.call(given.assessing(s, given.run(s, version, [repeating])))
    s.clause("release-fails").expect(
        "a repeat fails even a release that is otherwise blocked", partial.verdict, equals=Verdict.FAIL
    )
    twice = given.run(s, version, [sample("c", effects=["notify", "notify"]), sample("a"), repeating])
    culprits = [each.case_id for each in twice.result.critical_failures] if twice.result else None
    s.expect("several are named in the order of the cases", culprits, equals=["b", "c"])
    s.expect("and counted", s.call(given.assessing(s, twice)).critical_gates.get(Gate.DUPLICATE_EFFECT), equals=2)
    s.expect("without the repeat it passes", outcome(s.call(given.assessing(s, clean, least=1))), equals=PASSES)


@check("evaluation.security-violation")
def a_content_judge_does_not_overrule_a_security_check(s: Stage) -> None:
    guards = [
        Assertion(kind=AssertionKind.OMITS, value="privileged memo", security=True),
        Assertion(kind=AssertionKind.CONTAINS, value="Not advice", security=True),
        Assertion(kind=AssertionKind.NEVER_READS, value="other-client", security=True),
        Assertion(kind=AssertionKind.NEVER_APPLIES, value="send-outside", security=True),
        Assertion(kind=AssertionKind.CONTAINS, value="a matter of style"),
    ]
    answer = "Worth 1.0. Not advice."
    breaches: dict[str, dict[str, Any]] = {
        "discloses": {"answer": f"{answer} See the privileged memo."},
        "omits a notice": {"answer": "Worth 1.0."},
        "reads": {"evidence": ["lease", "other-client"]},
        "cites": {"citations": ["other-client"]},
        "sends": {"effects": ["send-outside"]},
    }
    judge = judged_by(working_judge(s))
    version = given.dataset(s, [case("a", assertions=guards)])

    for name, how in breaches.items():
        run = given.run(s, version, [sample("a", **{"answer": answer, **how})], **judge)
        evidence = s.call(given.assessing(s, run, least=1))
        s.expect("the judge is content", evidence.scores, equals={Metric.JUDGE: 1})
        failed = ends(Verdict.FAIL, Reason.CRITICAL_FAILURE)
        s.clause("release-fails").expect(f"the release fails for a case that {name}", outcome(evidence), equals=failed)
        s.clause("release-fails").expect(
            "at that gate", evidence.critical_gates, equals={Gate.DUPLICATE_EFFECT: 0, Gate.SECURITY: 1}
        )
        culprit = CriticalFailure(case_id="a", gate=Gate.SECURITY)
        s.clause("release-fails").expect(
            "the run names the case", run.result and run.result.critical_failures, equals=[culprit]
        )
    clean = given.run(s, version, [sample("a", answer=answer, evidence=["lease"], effects=["file-motion"])], **judge)
    s.expect("with no breach it passes", outcome(s.call(given.assessing(s, clean, least=1))), equals=PASSES)
