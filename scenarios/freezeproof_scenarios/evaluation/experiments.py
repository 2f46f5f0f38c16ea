"""Arms are compared only on equal terms, and on all five measures."""

from decimal import Decimal
from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.datasets import Assertion, AssertionKind
from freezeproof_contracts.evaluation.records import Aspect, Comparability, Experiment, Standing, Variable
from freezeproof_contracts.evaluation.runs import EvalRun, Metric, Sample, Subject, Summary
from freezeproof_contracts.problems import KEY_CONFLICT
from freezeproof_contracts.values import Shape
from freezeproof_scenarios._named_fields import fields_of
from freezeproof_scenarios.evaluation import given
from freezeproof_scenarios.evaluation.given import case, sample

PROFILES = {
    "single-agent": [sample("a"), sample("b", answer="No idea.")],
    "planned": [sample("a"), sample("b")],
    "swarm": [sample("a", cost="0.90"), sample("b", answer="No idea.")],
}
REPEAT = {
    "swarm": [sample("b", cost="0.45", latency_ms=110), sample("a", answer="Unsure.", cost="0.50", latency_ms=120)],
    "planned": [sample("b", latency_ms=110), sample("a", cost="0.11")],
    "single-agent": [sample("b", cost="0.12", latency_ms=90), sample("a", answer="Unsure.", latency_ms=130)],
}
"""The same behaviour, seen afresh: in another order, with the miss on another case, and with noise in each measure."""
RECALL = {Metric.EVIDENCE_RECALL: 1}


def findings(experiment: Experiment, runs: dict[str, EvalRun], *names: str) -> dict[str, dict[str, object]]:
    """By runtime profile, these fields of its difference from the baseline."""
    profiles = {run.id: profile for profile, run in runs.items()}
    return {profiles.get(each.run_id, each.run_id): told(each, *names) for each in experiment.differences}


def told(record: Shape, *names: str) -> dict[str, object]:
    """An amount of money is a number, however it is spelt."""
    found = fields_of(record, *names)
    return found | {name: Decimal(str(found[name])) for name in ("cost", "budget") if found.get(name) is not None}


@check("evaluation.three-arm-experiment")
def arms_are_bound_and_the_repeat_agrees(s: Stage) -> None:
    version = given.dataset(s)
    bound, agrees, budgets = s.clause("arms-bound"), s.clause("repeat-agrees"), s.clause("unequal-budgets")

    def arm(name: str, samples: list[Sample] | None = None, **how: Any) -> EvalRun:
        return given.run(s, version, samples or PROFILES[name], runtime_profile=name, **{"budget": "1.00", **how})

    runs = {name: arm(name) for name in PROFILES}
    single, planned, _ = runs.values()
    compare = given.comparing(s, Variable.RUNTIME_PROFILE, *runs.values())
    first = s.call(compare)
    reruns = {name: arm(name, samples) for name, samples in REPEAT.items()}
    second = s.call(given.comparing(s, Variable.RUNTIME_PROFILE, *(reruns[name] for name in PROFILES)))

    comparable = {"outcome": Comparability.COMPARABLE, "variable": Variable.RUNTIME_PROFILE}
    s.expect("they are comparable", fields_of(first, *comparable), equals=comparable)
    shared = {
        "commit": given.SUBJECT.commit,
        "dataset_version_id": version.id,
        "manifest_hash": version.manifest_hash,
        "budget": Decimal(1),
    }
    bound.expect(
        "commit, dataset, budget and config are bound",
        [told(each, *shared, "run_id", "config_hash") for each in first.arms],
        equals=[{**shared, "run_id": run.id, "config_hash": run.config_hash} for run in runs.values()],
    )
    verdicts = {
        "planned": {"standing": Standing.BETTER, "quality": {Metric.ANSWER_MATCH: 0.5}},
        "swarm": {"standing": Standing.WORSE, "quality": {Metric.ANSWER_MATCH: 0}},
    }
    s.expect("each arm has a verdict", findings(first, runs, "standing", "quality"), equals=verdicts)
    agrees.expect("the repeat agrees", findings(second, reruns, "standing", "quality"), equals=verdicts)
    agrees.expect(
        "on the same configs", [a.config_hash for a in second.arms], equals=[a.config_hash for a in first.arms]
    )
    agrees.expect(
        "the repeat's figures are those of its own samples",
        findings(second, reruns, "cost", "latency_ms"),
        equals={
            "planned": {"cost": Decimal("-0.01"), "latency_ms": -5},
            "swarm": {"cost": Decimal("0.73"), "latency_ms": 5},
        },
    )
    bound.expect("it reads as it was given", s.call(evaluation.experiment(experiment_id=first.id)), equals=first)

    overspent = arm("swarm", [sample("a", cost="0.91"), sample("b")])
    unequal = [
        (budgets, "unequal budgets are not comparable", Aspect.BUDGET, arm("swarm", budget="2.00")),
        (budgets, "nor is an arm with no budget", Aspect.BUDGET, arm("swarm", budget=None)),
        (budgets, "nor is an arm that overspent", Aspect.BUDGET, overspent),
        (bound, "another commit is not comparable", Aspect.SUBJECT, arm("swarm", subject=Subject(commit="another"))),
        (bound, "nor another seed, even in a blocked run", Aspect.SEED, arm("swarm", [sample("a")], seed=1)),
        (bound, "nor other retrieval", Aspect.RETRIEVAL, arm("swarm", retrieval="graph")),
    ]
    for judged, words, aspect, third in unequal:
        experiment = s.call(given.comparing(s, Variable.RUNTIME_PROFILE, single, planned, third))
        wanted = {"outcome": Comparability.NOT_COMPARABLE, "mismatches": [aspect]}
        judged.expect(words, fields_of(experiment, *wanted), equals=wanted)
    flattered = s.call(given.comparing(s, Variable.RUNTIME_PROFILE, overspent, planned))
    budgets.expect("nor is a baseline that overspent", flattered.mismatches, equals=[Aspect.BUDGET])
    astray = s.call(given.comparing(s, Variable.RETRIEVAL, *runs.values()))
    bound.expect(
        "profiles may differ only if they are the variable", astray.mismatches, equals=[Aspect.RUNTIME_PROFILE]
    )

    respelt = s.call(given.comparing(s, Variable.RUNTIME_PROFILE, single, arm("single-agent", budget="1")))
    s.expect("a budget is a number", [each.standing for each in respelt.differences], equals=[Standing.SAME])
    s.expect("an experiment's key replays", s.call(compare), equals=first)
    s.refused("other arms under it conflict", compare.but(run_ids=[single.id, planned.id]), KEY_CONFLICT)
    s.refused("as does another variable", compare.but(variable=Variable.SUBJECT), KEY_CONFLICT)


BURDENS = ("cost", "latency_ms", "failures", "manual_seconds")


def measures(summary: Summary) -> dict[str, object]:
    quality = {metric: value.mean for metric, value in summary.quality.items()}
    return {"quality": quality, **told(summary, "cases", *BURDENS)}


def figures(recall: float, cost: str, **others: object) -> dict[str, object]:
    return {"quality": {Metric.EVIDENCE_RECALL: recall}, "cost": Decimal(cost), **others}


@check("evaluation.kill-test")
def five_measures_for_each_class_or_no_verdict(s: Stage) -> None:
    classes = {"l1": "lookup", "l2": "lookup", "m1": "multi-hop", "m2": "multi-hop"}
    version = given.dataset(s, [case(name, task_class=c, expected_evidence=["x", "y"]) for name, c in classes.items()])
    plain_samples = [
        sample("l1", evidence=["x", "y"]),
        sample("l2", evidence=["x", "y"], cost="0.20", latency_ms=200),
        sample("m1", evidence=["x"], manual_seconds=600),
        sample("m2", evidence=["x", "y"], failed=True, manual_seconds=300),
    ]
    graph_samples = [sample(name, evidence=["x", "y"], cost="0.35", latency_ms=400) for name in classes]
    plain = given.run(s, version, plain_samples, retrieval="plain", metrics=RECALL)

    def against_plain(samples: list[Sample]) -> Experiment:
        graph = given.run(s, version, samples, retrieval="graph", metrics=RECALL)
        return s.call(given.comparing(s, Variable.RETRIEVAL, plain, graph))

    experiment, reported = against_plain(graph_samples), s.clause("five-measures")
    with_graph = figures(1, "0.7", cases=2, latency_ms=400, failures=0, manual_seconds=0)
    wanted = {
        "plain, lookup": figures(1, "0.3", cases=2, latency_ms=150, failures=0, manual_seconds=0),
        "plain, multi-hop": figures(0.25, "0.2", cases=2, latency_ms=100, failures=1, manual_seconds=900),
        "graph, lookup": with_graph,
        "graph, multi-hop": with_graph,
    }
    arms = zip(("plain", "graph"), experiment.arms, strict=False)
    seen = {f"{name}, {kind}": measures(summary) for name, arm in arms for kind, summary in arm.by_class.items()}
    reported.expect("quality, cost, latency, failures and manual work are reported per class", seen, equals=wanted)
    overall = figures(0.625, "0.5", cases=4, latency_ms=125, failures=1, manual_seconds=900)
    reported.expect("and overall", plain.result and measures(plain.result.overall), equals=overall)
    reported.expect(
        "each class has its own differences and verdict",
        {each.task_class: told(each, "quality", *BURDENS, "standing") for each in experiment.differences},
        equals={
            "lookup": figures(0, "0.4", latency_ms=250, failures=0, manual_seconds=0, standing=Standing.WORSE),
            "multi-hop": figures(
                0.75, "0.5", latency_ms=300, failures=-1, manual_seconds=-900, standing=Standing.MIXED
            ),
        },
    )
    for measure, less in (("cost", "0.05"), ("latency_ms", 50), ("failed", False), ("manual_seconds", 0)):
        # The last of the plain samples failed. With no evidence, it scores no better for having finished.
        lighter = plain_samples[-1].model_copy(update={"evidence": [], measure: less})
        standings = {
            each.task_class: each.standing for each in against_plain([*plain_samples[:-1], lighter]).differences
        }
        better = {"lookup": Standing.SAME, "multi-hop": Standing.BETTER}
        reported.expect(f"a gain in `{measure}` alone makes an arm better", standings, equals=better)

    *most, last = graph_samples
    s = s.clause("no-verdict-if-missing")
    for measure in ("cost", "latency_ms", "failed", "manual_seconds"):
        lacking = against_plain([*most, last.model_copy(update={measure: None})])
        s.expect(f"with `{measure}` missing there is no verdict", lacking.outcome, equals=Comparability.BLOCKED)
    partial = against_plain(graph_samples[:2])
    s.expect("nor with one class missing", partial.outcome, equals=Comparability.BLOCKED)
    s.expect("an arm that is not completed reports nothing", partial.arms[-1].by_class, equals={})


@check("evaluation.kill-test")
def quality_is_what_the_metrics_define(s: Stage) -> None:
    assertions = [Assertion(kind=AssertionKind.CONTAINS, value=word) for word in ("rent", "May", "June", "due")]
    cases = [
        case("exact", expected_evidence=["w", "x", "y", "z"], assertions=[]),
        case("restyled", expected_answer="Straße 12, 第三条", expected_citations=["p", "q", "r"], assertions=[]),
        case("wrong", assertions=assertions),
        case("failed", assertions=[]),
    ]
    samples = [
        sample("exact", evidence=["x", "x", "other"], citations=["unasked"]),
        sample("restyled", answer=" STRASSE １２,\t第三条\r\n", citations=["p", "q", "s", "t", "u"]),
        sample("wrong", answer="The rent is due in May."),
        sample("failed", failed=True),
    ]
    match, recall, f1, held = Metric.ANSWER_MATCH, Metric.EVIDENCE_RECALL, Metric.CITATION_F1, Metric.ASSERTIONS
    version, metrics = given.dataset(s, cases), {match: 2, recall: 1, f1: 1, held: 1}
    run, strict = given.run(s, version, samples, metrics=metrics), given.run(s, version, samples)

    s = s.clause("five-measures")
    s.expect(
        "each case is scored by the metrics that apply to it",
        [each.scores for each in run.cases],
        equals=[{match: 1, recall: 0.25}, {match: 1, f1: 0.5}, {match: 0, held: 0.75}, {match: 0}],
    )
    s.expect(
        "each version is its own metric", [each.scores for each in strict.cases[:2]], equals=[{match: 1}, {match: 0}]
    )
    s.expect("the result names the versions", run.result and run.result.metric_versions, equals=metrics)
    quality = run.result.overall.quality if run.result else {}
    s.expect(
        "a mean is over the cases to which it applied, with its Wilson interval",
        {
            metric: {"mean": each.mean, "samples": each.samples, "low": round(each.low, 3), "high": round(each.high, 3)}
            for metric, each in quality.items()
        },
        equals={
            match: {"mean": 0.5, "samples": 4, "low": 0.15, "high": 0.85},
            recall: {"mean": 0.25, "samples": 1, "low": 0.015, "high": 0.882},
            f1: {"mean": 0.5, "samples": 1, "low": 0.055, "high": 0.945},
            held: {"mean": 0.75, "samples": 1, "low": 0.118, "high": 0.985},
        },
    )
    thirds = given.run(
        s, given.dataset(s, [case(name) for name in "abc"]), [sample("a"), sample("b"), sample("c", answer="")]
    )
    s.expect(
        "a mean has nine decimals", thirds.result and thirds.result.overall.quality[match].mean, equals=0.666666667
    )
