"""From finished runs to release evidence and experiments. Nothing here does any I/O."""

from collections.abc import Sequence
from decimal import Decimal

from freezeproof_contracts.evaluation.datasets import DatasetVersionId
from freezeproof_contracts.evaluation.operations import AssessRelease
from freezeproof_contracts.evaluation.records import (
    Arm,
    Aspect,
    Comparability,
    Difference,
    Reason,
    RunBinding,
    Standing,
    TrendPoint,
    Variable,
    Verdict,
)
from freezeproof_contracts.evaluation.runs import PLACES, AnsweringModel, Gate, Metric, Summary
from freezeproof_contracts.evaluation.systems import RuntimeSystem, SearchSystem
from freezeproof_reference.owners.evaluation import assurance
from freezeproof_reference.owners.evaluation.store import ExperimentRow, ReleaseRow, RunRow

_FAILING = {Reason.CRITICAL_FAILURE, Reason.BELOW_THRESHOLD, Reason.REGRESSION}


def binding_of(run: RunRow) -> RunBinding:
    return RunBinding(
        run_id=run.id,
        commit=run.config.subject.commit,
        config_hash=run.config_hash,
        dataset_version_id=DatasetVersionId(run.dataset_version_id),
        manifest_hash=run.manifest_hash,
        budget=run.config.budget,
        redaction_version=run.redaction_version,
    )


def aspects_of(run: RunRow) -> dict[Aspect, object]:
    """Values and not hashes, which differ between builds for the same configuration."""
    config, system = run.config, run.config.system
    how = system and system.model_dump(exclude={"matter_id"})
    return {
        Aspect.DATASET: (run.dataset_version_id, config.split),
        Aspect.METRICS: (config.metrics, run.checker_versions),
        Aspect.JUDGE: config.judge,
        Aspect.BUDGET: config.budget and Decimal(config.budget),
        Aspect.SEED: config.seed,
        Aspect.SUBJECT: config.subject,
        Aspect.RUNTIME_PROFILE: (config.runtime_profile, how if isinstance(system, RuntimeSystem) else None),
        Aspect.RETRIEVAL: (config.retrieval, how if isinstance(system, SearchSystem) else None),
        Aspect.SYSTEM: system and (system.type, system.matter_id),
    }


def overspent(run: RunRow) -> bool:
    cost = run.result and run.result.overall.cost
    return bool(cost and run.config.budget and Decimal(cost) > Decimal(run.config.budget))


def models_behind(run: RunRow) -> frozenset[AnsweringModel]:
    return frozenset(model for trial in run.trials if trial.sample for model in trial.sample.models or ())


def mismatches_among(runs: Sequence[RunRow], variable: Variable) -> list[Aspect]:
    first, *others = map(aspects_of, runs)
    found = {aspect for other in others for aspect in Aspect if other[aspect] != first[aspect]}
    if any(map(overspent, runs)):
        found.add(Aspect.BUDGET)
    if len(set(filter(None, map(models_behind, runs)))) > 1:
        found.add(Aspect.SUBJECT)
    return [aspect for aspect in Aspect if aspect in found - {Aspect(variable.value)}]


def means_of(run: RunRow) -> dict[Metric, float]:
    return {metric: value.mean for metric, value in run.result.overall.quality.items()} if run.result else {}


def lowest_means(runs: Sequence[RunRow]) -> dict[Metric, float]:
    means = [means_of(run) for run in runs]
    found = {metric: [each[metric] for each in means if metric in each] for metric in Metric}
    return {metric: min(values) for metric, values in found.items() if values}


def critical_gates(runs: Sequence[RunRow]) -> dict[Gate, int]:
    """A failure counts even in a run that went on to be blocked or aborted."""
    return {gate: sum(gate in trial.gates_failed for run in runs for trial in run.cases) for gate in Gate}


def release_of(command: AssessRelease, runs: Sequence[RunRow], baseline: RunRow | None, assured: bool) -> ReleaseRow:
    """`assured` counts what contract 2.0 asks of the cases."""
    everyone = [*runs, baseline] if baseline else runs
    scores = lowest_means(runs)
    mismatches = mismatches_among(everyone, Variable.SUBJECT) if baseline else []
    before = means_of(baseline) if baseline and not mismatches and all(run.result for run in everyone) else {}
    row = ReleaseRow(
        subject=runs[0].config.subject,
        runs=[binding_of(run) for run in runs],
        baseline=binding_of(baseline) if baseline else None,
        task_classes=sorted({name for run in runs if run.result for name in run.result.by_class}),
        thresholds=command.thresholds,
        max_regression=command.max_regression,
        scores=scores,
        differences={metric: round(scores[metric] - before[metric], PLACES) for metric in scores if metric in before},
        mismatches=mismatches,
        critical_gates=critical_gates(runs),
        gates_exercised=assurance.gates_exercised(runs) if assured else None,
        exposed_cases=assurance.exposed_cases(runs) if assured else None,
        effect_free=command.effect_free,
        require_human_labels=command.require_human_labels,
        allow_exposed=command.allow_exposed,
    )
    row.reasons = reasons_against(row, runs, everyone)
    row.verdict = verdict_of(row.reasons)
    return row


def reasons_against(release: ReleaseRow, runs: Sequence[RunRow], everyone: Sequence[RunRow]) -> list[Reason]:
    thresholds = release.thresholds
    found = {
        Reason.CRITICAL_FAILURE: any(release.critical_gates.values()),
        Reason.BELOW_THRESHOLD: any(score < thresholds.get(metric, 0) for metric, score in release.scores.items()),
        Reason.REGRESSION: any(-change > release.max_regression for change in release.differences.values()),
        Reason.RUN_INCOMPLETE: any(run.result is None for run in everyone),
        Reason.METRIC_NOT_MEASURED: any(thresholds.keys() - means_of(run) for run in runs if run.result),
        Reason.MIXED_SUBJECTS: any(run.config.subject != release.subject for run in runs),
        Reason.NOT_COMPARABLE: bool(release.mismatches),
        **assurance.doubts(release, runs),
    }
    return [reason for reason in Reason if found[reason]]


def verdict_of(reasons: Sequence[Reason]) -> Verdict:
    if _FAILING.intersection(reasons):
        return Verdict.FAIL
    return Verdict.BLOCKED if reasons else Verdict.PASS


def experiment_of(runs: Sequence[RunRow], variable: Variable) -> ExperimentRow:
    arms = [Arm(**dict(binding_of(run)), by_class=run.result.by_class if run.result else {}) for run in runs]
    mismatches = mismatches_among(runs, variable)
    row = ExperimentRow(variable=variable, arms=arms, mismatches=mismatches, differences=[])
    if mismatches:
        row.outcome = Comparability.NOT_COMPARABLE
    elif not all(map(fully_measured, arms)):
        row.outcome = Comparability.BLOCKED
    else:
        row.outcome = Comparability.COMPARABLE
        row.differences = [difference(arms[0], arm, name) for arm in arms[1:] for name in arms[0].by_class]
    return row


def fully_measured(arm: Arm) -> bool:
    return bool(arm.by_class) and all(
        None not in (each.cost, each.latency_ms, each.failures, each.manual_seconds) for each in arm.by_class.values()
    )


def difference(baseline: Arm, arm: Arm, task_class: str) -> Difference:
    old, new = baseline.by_class[task_class], arm.by_class[task_class]
    quality = {metric: round(new.quality[metric].mean - old.quality[metric].mean, PLACES) for metric in old.quality}
    cost, latency, failures, manual = (b - a for a, b in zip(_burdens(old), _burdens(new), strict=True))
    return Difference(
        run_id=arm.run_id,
        task_class=task_class,
        quality=quality,
        cost=f"{cost:f}",
        latency_ms=float(latency),
        failures=int(failures),
        manual_seconds=int(manual),
        standing=standing_of([*quality.values(), -cost, -latency, -failures, -manual]),
    )


def _burdens(summary: Summary) -> list[Decimal]:
    return [Decimal(str(each)) for each in (summary.cost, summary.latency_ms, summary.failures, summary.manual_seconds)]


def standing_of(gains: Sequence[float | Decimal]) -> Standing:
    better, worse = any(gain > 0 for gain in gains), any(gain < 0 for gain in gains)
    if better:
        return Standing.MIXED if worse else Standing.BETTER
    return Standing.WORSE if worse else Standing.SAME


def point_of(run: RunRow, before: RunRow | None) -> TrendPoint:
    means = means_of(run)
    breaks = mismatches_among([before, run], Variable.SUBJECT) if before else []
    earlier = means_of(before) if before and not breaks else {}
    changes = {metric: round(means[metric] - earlier[metric], PLACES) for metric in means if metric in earlier}
    return TrendPoint(run_id=run.id, commit=run.config.subject.commit, means=means, breaks=breaks, changes=changes)
