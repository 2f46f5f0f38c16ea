"""Evaluation's guards. None does any I/O."""

from collections.abc import Sequence

from freezeproof_contracts.evaluation.datasets import EvalCase
from freezeproof_contracts.evaluation.lifecycles import DATASET
from freezeproof_contracts.evaluation.operations import DUPLICATE_CASE, UNKNOWN_METRIC_VERSION, UNPLANNED_SAMPLE
from freezeproof_contracts.evaluation.runs import Obstacle, RunConfig, Sample
from freezeproof_contracts.problems import BACKLOG_FULL, IMMUTABLE
from freezeproof_reference.owners.evaluation import metrics
from freezeproof_reference.owners.evaluation.store import CaseRow, DatasetRow, TrialRow


def require_distinct(cases: Sequence[EvalCase | Sample]) -> None:
    if len({each.case_id for each in cases}) < len(cases):
        raise DUPLICATE_CASE()


def require_editable(version: DatasetRow) -> None:
    if not DATASET.allows(version.state, "edit_draft"):
        raise IMMUTABLE(f"it is {version.state}; draft a new version with the change")


def require_known_metrics(config: RunConfig) -> None:
    for metric, version in config.metrics.items():
        if (metric, version) not in metrics.KNOWN:
            raise UNKNOWN_METRIC_VERSION(f"{metric} has no version {version}")


def require_planned(samples: Sequence[Sample], planned: Sequence[CaseRow]) -> None:
    if not {each.case_id for each in samples} <= {each.case_id for each in planned}:
        raise UNPLANNED_SAMPLE()


def require_room(unfinished: int, backlog: int, retry_seconds: int) -> None:
    if unfinished >= backlog:
        raise BACKLOG_FULL(f"{unfinished} runs are unfinished", retry_after_seconds=retry_seconds)


def blocked_reason(trials: Sequence[TrialRow]) -> Obstacle | None:
    """A run of nothing proves nothing, and a mean over the cases that happened to be scored flatters."""
    if not trials:
        return Obstacle.NO_SAMPLE
    return next((trial.obstacle for trial in trials if trial.obstacle), None)
