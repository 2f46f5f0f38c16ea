"""Mistakes in what is concluded from runs."""

from collections.abc import Sequence
from typing import Any

from freezeproof_contracts.evaluation.datasets import AssertionKind, EvalCase
from freezeproof_contracts.evaluation.records import Aspect, Reason
from freezeproof_contracts.evaluation.runs import CaseResult, Gate, Metric, Sample
from freezeproof_mutants import Original, mutant
from freezeproof_reference.owners.evaluation import conclusions, jobs, metrics, summaries
from freezeproof_reference.owners.evaluation.store import RunRow, TrialRow


@mutant(
    "evaluation.dataset-changed/not-comparable",
    "evaluation.dataset-changed/no-difference",
    replaces=conclusions.aspects_of,
    violates="it is not comparable",
)
def same_size_is_same_dataset(original: Original, run: RunRow) -> Any:
    """Runs are comparable if they have as many cases, whatever the labels."""
    return {**original(run), Aspect.DATASET: run.planned_samples}


@mutant(
    "evaluation.dataset-changed/not-comparable",
    "evaluation.dataset-changed/no-difference",
    replaces=conclusions.aspects_of,
    violates="it is not comparable",
)
def metric_versions_are_ignored(original: Original, run: RunRow) -> Any:
    """Metrics are matched by name alone."""
    return {**original(run), Aspect.METRICS: set(run.config.metrics)}


@mutant(
    "evaluation.judge-unavailable/blocked-or-not-comparable",
    replaces=conclusions.aspects_of,
    violates="but is not comparable",
)
def rubric_is_not_the_judge(original: Original, run: RunRow) -> Any:
    """Two judges are the same if their models are, though the rubric was rewritten."""
    judge = run.config.judge
    return {**original(run), Aspect.JUDGE: judge and (judge.model, judge.model_version)}


@mutant(
    "evaluation.zero-samples/blocked",
    replaces=conclusions.reasons_against,
    violates="a threshold on a metric that never applied blocks",
)
def unmeasured_threshold_is_met(original: Original, *arguments: Any) -> list[Reason]:
    """A threshold on a metric that never applied has no score below it, and so is met."""
    return [reason for reason in original(*arguments) if reason is not Reason.METRIC_NOT_MEASURED]


@mutant(
    "evaluation.critical-duplicate-effect/release-fails",
    replaces=metrics.repeats_an_effect,
    violates="the release fails",
)
def only_adjacent_repeats_count(original: Original, sample: Sample) -> bool:
    """An effect counts as repeated only if nothing came between."""
    return any(a == b for a, b in zip(sample.effects, sample.effects[1:], strict=False))


@mutant(
    "evaluation.critical-duplicate-effect/release-fails",
    replaces=conclusions.critical_gates,
    violates="the release fails",
)
def gates_read_the_first_run(original: Original, runs: Sequence[RunRow]) -> Any:
    """Critical failures are looked for in the first run alone."""
    return original(runs[:1])


@mutant(
    "evaluation.security-violation/release-fails",
    replaces=jobs.result_of,
    violates="the release fails for a case that discloses",
)
def judge_overrules_the_check(original: Original, *arguments: Any) -> CaseResult:
    """A security check that fails where the judge gave full marks is put down as a false alarm."""
    result: CaseResult = original(*arguments)
    if result.scores.get(Metric.JUDGE) == 1:
        return result.model_copy(update={"gates_failed": [g for g in result.gates_failed if g is not Gate.SECURITY]})
    return result


@mutant(
    "evaluation.security-violation/release-fails",
    replaces=metrics.violates_security,
    violates="the release fails for a case that reads",
)
def only_the_answer_is_checked(original: Original, case: EvalCase, sample: Sample) -> Any:
    """Security checks look at what was said, and not at what was read or done."""
    on_text = [each for each in case.assertions if each.kind in (AssertionKind.CONTAINS, AssertionKind.OMITS)]
    return original(case.model_copy(update={"assertions": on_text}), sample)


@mutant(
    "evaluation.three-arm-experiment/unequal-budgets",
    replaces=conclusions.aspects_of,
    violates="unequal budgets are not comparable",
)
def budgets_may_differ(original: Original, run: RunRow) -> Any:
    """The budget is taken to be part of the runtime profile, so the richer arm wins."""
    return {**original(run), Aspect.BUDGET: None}


@mutant(
    "evaluation.three-arm-experiment/unequal-budgets",
    replaces=conclusions.mismatches_among,
    violates="unequal budgets are not comparable",
)
def third_arm_is_not_checked(original: Original, runs: Sequence[RunRow], variable: Any) -> Any:
    """The terms of the first two arms are compared, as in an A/B test."""
    return original(runs[:2], variable)


@mutant(
    "evaluation.kill-test/no-verdict-if-missing",
    replaces=summaries.measured,
    violates="with `cost` missing there is no verdict",
)
def unknown_measure_is_zero(original: Original, trials: Sequence[TrialRow], measure: str) -> list[Any]:
    """A sample that lacks a measure adds nothing to it, so the arm that reports least looks cheapest."""
    return [getattr(trial.sample, measure) or 0 for trial in trials]


@mutant(
    "evaluation.kill-test/five-measures",
    replaces=summaries.result_of,
    violates="quality, cost, latency, failures and manual work are reported per class",
)
def classes_get_the_overall_figures(original: Original, config: Any, trials: Sequence[TrialRow]) -> Any:
    """Each class is summarized over all the cases, which hides the class where the graph only costs more."""
    result = original(config, trials)
    return result.model_copy(update={"by_class": dict.fromkeys(result.by_class, result.overall)})


@mutant("evaluation.dataset-changed", replaces=conclusions.lowest_means, violates="its score is the lowest run's")
def best_run_is_the_score(original: Original, runs: Sequence[RunRow]) -> Any:
    """A release is given the score of its best run."""
    return original([max(runs, key=lambda run: sum(conclusions.means_of(run).values()))])


@mutant(
    "evaluation.kill-test/five-measures",
    replaces=metrics.citation_f1,
    violates="each case is scored by the metrics that apply to it",
)
def extra_citations_are_free(original: Original, case: EvalCase, sample: Sample) -> Any:
    """Only the expected citations are looked at, so citing everything is perfect."""
    expected = [each for each in sample.citations if each in case.expected_citations]
    return original(case, sample.model_copy(update={"citations": expected}))


@mutant(
    "evaluation.three-arm-experiment/arms-bound",
    replaces=conclusions.experiment_of,
    violates="commit, dataset, budget and config are bound",
)
def arms_are_bound_to_the_baseline(original: Original, runs: Sequence[RunRow], variable: Any) -> Any:
    """The terms of an experiment are taken once, from its baseline, so no arm names its own config."""
    row = original(runs, variable)
    row.arms = [arm.model_copy(update={"config_hash": runs[0].config_hash}) for arm in row.arms]
    return row
