"""What evaluation concludes from runs. Its other records are in `telemetry`, `datasets` and `runs`."""

from enum import StrEnum
from typing import NewType

from pydantic import Field

from freezeproof_contracts.evaluation.datasets import DatasetVersionId
from freezeproof_contracts.evaluation.runs import Gate, Metric, Score, Subject, Summary, Total
from freezeproof_contracts.ids import EvalRunId, ReleaseEvidenceId
from freezeproof_contracts.values import Count, Hash, Money, Name, Record, Shape
from freezeproof_contracts.versions import V2, added, grew, since

ExperimentId = NewType("ExperimentId", Name)
ExperimentPlanId = NewType("ExperimentPlanId", Name)


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    BLOCKED = "blocked"


class Comparability(StrEnum):
    COMPARABLE = "comparable"
    NOT_COMPARABLE = "not_comparable"
    BLOCKED = "blocked"


@grew(V2, "SYSTEM")
class Aspect(StrEnum):
    """What two runs must share to be compared. `dataset` covers the split, and `metrics` the checkers' versions."""

    DATASET = "dataset"
    METRICS = "metrics"
    JUDGE = "judge"
    BUDGET = "budget"
    SEED = "seed"
    SUBJECT = "subject"
    RUNTIME_PROFILE = "runtime_profile"
    RETRIEVAL = "retrieval"
    SYSTEM = "system"


class Variable(StrEnum):
    """The one aspect in which the arms of an experiment may differ."""

    SUBJECT = "subject"
    RUNTIME_PROFILE = "runtime_profile"
    RETRIEVAL = "retrieval"


@grew(V2, "GATE_NOT_EXERCISED", "LABELS_NOT_HUMAN", "EXPOSED_CASES", "NOT_REPRODUCIBLE")
class Reason(StrEnum):
    """Why a release does not pass. The first three fail it; without one of them, the others block it."""

    CRITICAL_FAILURE = "critical_failure"
    BELOW_THRESHOLD = "below_threshold"
    REGRESSION = "regression"
    RUN_INCOMPLETE = "run_incomplete"
    METRIC_NOT_MEASURED = "metric_not_measured"
    MIXED_SUBJECTS = "mixed_subjects"
    NOT_COMPARABLE = "not_comparable"
    GATE_NOT_EXERCISED = "gate_not_exercised"
    LABELS_NOT_HUMAN = "labels_not_human"
    EXPOSED_CASES = "exposed_cases"
    NOT_REPRODUCIBLE = "not_reproducible"


class Standing(StrEnum):
    """Better: no measure is worse than the baseline's, and one is better. Worse is the reverse; mixed has both."""

    BETTER = "better"
    WORSE = "worse"
    MIXED = "mixed"
    SAME = "same"


class RunBinding(Shape):
    """What a conclusion is about. It says nothing of any other commit, configuration or dataset."""

    run_id: EvalRunId = Field(description="The run.")
    commit: Name = Field(description="Its subject's commit.")
    config_hash: Hash = Field(description="Its configuration.")
    dataset_version_id: DatasetVersionId = Field(description="Its dataset version.")
    manifest_hash: Hash = Field(description="That version's cases.")
    budget: Total | None = Field(default=None, description="Its budget.")
    redaction_version: Count = Field(description="Its redaction profile.")


class ReleaseEvidence(Record):
    """Whether a subject met its thresholds. It never changes, and proves no readiness for production."""

    id: ReleaseEvidenceId = Field(description="The evidence's id.")
    subject: Subject = Field(description="What the first run measured. Unless all the runs share it, it is blocked.")
    runs: list[RunBinding] = Field(description="The runs assessed.")
    baseline: RunBinding | None = Field(default=None, description="The run that they were compared with.")
    task_classes: list[Name] = Field(description="The classes that its completed runs cover, sorted.")
    thresholds: dict[Metric, Score] = Field(description="The least mean that each run must reach.")
    max_regression: Score = Field(description="How far a mean may fall below the baseline's.")
    scores: dict[Metric, Score] = Field(description="For each metric, the lowest mean among the completed runs.")
    differences: dict[Metric, float] = Field(
        description="Each score less the baseline's mean. Empty unless all the runs are completed and comparable to it."
    )
    mismatches: list[Aspect] = Field(description="Where a run differs from the baseline, other than in its subject.")
    critical_gates: dict[Gate, Count] = Field(description="For every gate, how many cases failed it, in any run.")
    verdict: Verdict = Field(description="Only a pass may be relied on.")
    reasons: list[Reason] = Field(description="Every reason why it does not pass.")
    gates_exercised: dict[Gate, Count] | None = added(
        V2,
        "For every gate, how many scored cases could have failed it, in any run. For `duplicate_effect` the sample has "
        "an effect. For `security` the case has a security assertion, and the sample did not fail. But "
        "`never_applies` counts only if some sample of that run has an effect, and `never_reads` only if one has "
        "evidence or a citation.",
    )
    exposed_cases: Count | None = added(
        V2,
        "How many planned cases, in any run, are public or list the `model_version` or `prompt_version` of that run's "
        "subject in their exposure.",
    )
    effect_free: bool | None = added(V2, "As it was asked.")
    require_human_labels: bool | None = added(V2, "As it was asked.")
    allow_exposed: bool | None = added(V2, "As it was asked.")

    def disagreements(self) -> dict[str, str]:
        if (self.verdict is Verdict.PASS) == bool(self.reasons):
            return {"reasons": "must be empty exactly when it passes"}
        if any(self.critical_gates.values()) and self.verdict is not Verdict.FAIL:
            return {"verdict": "must be a fail when a critical gate failed"}
        return {}


class Difference(Shape):
    """One arm less the baseline, on one task class."""

    run_id: EvalRunId = Field(description="The arm.")
    task_class: Name = Field(description="The class.")
    quality: dict[Metric, float] = Field(description="In each metric's mean. More is better.")
    cost: Money = Field(description="In total cost.")
    latency_ms: float = Field(description="In mean latency.")
    failures: int = Field(description="In the number of failures.")
    manual_seconds: int = Field(description="In total manual work.")
    standing: Standing = Field(description="The verdict on the arm for this class. It is no test of significance.")


class Arm(RunBinding):
    """One run in an experiment."""

    by_class: dict[Name, Summary] = Field(description="What it measured. Empty unless it is completed.")


class Experiment(Record):
    """Runs side by side. It never changes."""

    id: ExperimentId = Field(description="The experiment's id.")
    variable: Variable = Field(description="What the arms may differ in.")
    arms: list[Arm] = Field(description="The runs. The first is the baseline.")
    outcome: Comparability = Field(
        description="Not comparable if there is a mismatch. Otherwise blocked if an arm is not completed, or lacks one "
        "of the five measures for any class."
    )
    mismatches: list[Aspect] = Field(
        description="Where else the arms differ. An arm that spent more than its budget is a mismatch of budget."
    )
    differences: list[Difference] = Field(description="For each later arm and each class. Empty unless comparable.")

    def disagreements(self) -> dict[str, str]:
        if (self.outcome is Comparability.COMPARABLE) != bool(self.differences):
            return {"differences": "must be given exactly when the arms are comparable"}
        if (self.outcome is Comparability.NOT_COMPARABLE) != bool(self.mismatches):
            return {"mismatches": "must be given exactly when the arms are not comparable"}
        return {}


@since(V2)
class ExperimentPlan(Record):
    """An experiment whose terms were fixed before any arm ran. Only `experiment_id` changes."""

    id: ExperimentPlanId = Field(description="The plan's id.")
    dataset_version_id: DatasetVersionId = Field(description="The cases that every arm is given.")
    variable: Variable = Field(description="What the arms may differ in.")
    run_ids: list[EvalRunId] = Field(description="The run of each arm, in order. The first is the baseline.")
    experiment_id: ExperimentId | None = Field(
        default=None, description="What `compare` makes of those runs, once all of them have finished or been aborted."
    )


class TrendPoint(Shape):
    """One completed run, beside the one before it."""

    run_id: EvalRunId = Field(description="The run.")
    commit: Name = Field(description="Its subject's commit.")
    means: dict[Metric, Score] = Field(description="Its mean for each metric that applied.")
    breaks: list[Aspect] = Field(
        description="The mismatches that `compare` finds between the two, with `subject` as the variable."
    )
    changes: dict[Metric, float] = Field(
        description="Each mean less that of the run before. Empty for the first point, and across a break."
    )


class Trend(Shape):
    """How the scores on a dataset have moved."""

    points: list[TrendPoint] = Field(description="Its last 100 completed runs, in the order of their creation.")
