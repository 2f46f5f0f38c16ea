"""Evaluation's guards. None does any I/O."""

from collections.abc import Sequence

from pydantic import ValidationError

from freezeproof_contracts.evaluation.datasets import EvalCase
from freezeproof_contracts.evaluation.lifecycles import DATASET
from freezeproof_contracts.evaluation.operations import (
    BAD_SYSTEM,
    DUPLICATE_CASE,
    UNKNOWN_METRIC_VERSION,
    UNPLANNED_SAMPLE,
)
from freezeproof_contracts.evaluation.runs import Obstacle, RunConfig, Sample
from freezeproof_contracts.evaluation.systems import RuntimeSystem
from freezeproof_contracts.problems import BACKLOG_FULL, IMMUTABLE
from freezeproof_contracts.runtime.operations import StartRun
from freezeproof_contracts.wire import explain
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


def require_runnable(config: RunConfig, samples: Sequence[Sample]) -> None:
    system = config.system
    if system and samples:
        raise BAD_SYSTEM("a run with a system gets its own samples; send none")
    if isinstance(system, RuntimeSystem):
        try:
            start = {**system.start, "idempotency_key": "any", "matter_id": system.matter_id}
            StartRun.model_validate(start, extra="forbid")
        except ValidationError as error:
            raise BAD_SYSTEM(f"`start` does not fit runtime.start_run: {explain(error)}") from None


def require_room(unfinished: int, backlog: int, retry_seconds: int) -> None:
    if unfinished >= backlog:
        raise BACKLOG_FULL(f"{unfinished} runs are unfinished", retry_after_seconds=retry_seconds)


def blocked_reason(trials: Sequence[TrialRow]) -> Obstacle | None:
    """A run of nothing proves nothing, and a mean over the cases that happened to be scored flatters."""
    if not trials:
        return Obstacle.NO_SAMPLE
    return next((trial.obstacle for trial in trials if trial.obstacle), None)
