"""From scored cases to a run's result."""

from collections.abc import Sequence
from decimal import Decimal
from math import sqrt
from statistics import NormalDist, fmean
from typing import Any

from freezeproof_contracts.evaluation.runs import (
    PLACES,
    CriticalFailure,
    EvaluationResult,
    Metric,
    MetricValue,
    RunConfig,
    Summary,
)
from freezeproof_reference.owners.evaluation.store import TrialRow

_Z = NormalDist().inv_cdf(0.975)


def result_of(config: RunConfig, trials: Sequence[TrialRow]) -> EvaluationResult:
    classes: dict[str, list[TrialRow]] = {}
    for trial in trials:
        classes.setdefault(trial.task_class, []).append(trial)
    return EvaluationResult(
        metric_versions=config.metrics,
        overall=summary_of(trials),
        by_class={name: summary_of(members) for name, members in classes.items()},
        critical_failures=[CriticalFailure(case_id=t.case_id, gate=gate) for t in trials for gate in t.gates_failed],
    )


def summary_of(trials: Sequence[TrialRow]) -> Summary:
    scores = {metric: [trial.scores[metric] for trial in trials if metric in trial.scores] for metric in Metric}
    cost, latency, failed, manual = (measured(trials, m) for m in ("cost", "latency_ms", "failed", "manual_seconds"))
    retries = measured(trials, "retries")
    return Summary(
        cases=len(trials),
        quality={metric: metric_value(values) for metric, values in scores.items() if values},
        cost=f"{sum(map(Decimal, cost)):f}" if cost else None,
        latency_ms=round(fmean(latency), PLACES) if latency else None,
        failures=sum(failed) if failed else None,
        manual_seconds=sum(manual) if manual else None,
        retries=sum(retries) if retries else None,
    )


def measured(trials: Sequence[TrialRow], measure: str) -> list[Any] | None:
    """Every sample's value, or nothing if one is unknown: a total of the rest would pass for the whole."""
    values = [getattr(trial.sample, measure) for trial in trials]
    return None if None in values else values


def metric_value(scores: Sequence[float]) -> MetricValue:
    n, mean = len(scores), fmean(scores)
    centre = mean + _Z**2 / (2 * n)
    spread = _Z * sqrt(mean * (1 - mean) / n + _Z**2 / (4 * n**2))
    low, high = (abs(round(end / (1 + _Z**2 / n), PLACES)) for end in (centre - spread, centre + spread))
    return MetricValue(mean=round(mean, PLACES), samples=n, low=low, high=high)
