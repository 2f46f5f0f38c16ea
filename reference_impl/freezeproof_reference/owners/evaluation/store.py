"""Evaluation's tables."""

from datetime import datetime

from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from freezeproof_contracts.evaluation.datasets import (
    Assertion,
    DatasetPolicies,
    DatasetState,
    Exposure,
    LabelOrigin,
    Material,
    Risk,
    Split,
)
from freezeproof_contracts.evaluation.records import (
    Arm,
    Aspect,
    Comparability,
    Difference,
    Reason,
    RunBinding,
    Variable,
    Verdict,
)
from freezeproof_contracts.evaluation.runs import (
    EvaluationResult,
    Gate,
    Metric,
    Obstacle,
    RunConfig,
    RunState,
    Sample,
    Subject,
)
from freezeproof_contracts.evaluation.telemetry import EventState, Loss, Redaction, SamplingDecision, Span
from freezeproof_contracts.ids import RunId
from freezeproof_reference.kit import Listed, Row, Scheduled, json_of, owner_metadata


class EvaluationRow(Row):
    __abstract__ = True
    metadata = owner_metadata()


class ProfileRow(EvaluationRow):
    __tablename__ = "evaluation_profiles"
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"), UniqueConstraint("tenant", "version"))

    idempotency_key: Mapped[str]
    version: Mapped[int]
    redaction: Mapped[Redaction] = json_of(Redaction)
    keep_urgent: Mapped[bool | None]


class EnvelopeRow(EvaluationRow, Scheduled, Listed):
    """While it is queued, it falls due when its export can no longer be expected."""

    __tablename__ = "evaluation_envelopes"
    listed_by = ("tenant", "trace_id")
    listed_in = ("started_at_ms", "position")
    __table_args__ = (UniqueConstraint("tenant", "event_id"),)

    event_id: Mapped[str]
    trace_id: Mapped[str]
    started_at_ms: Mapped[int]
    span: Mapped[Span] = json_of(Span)
    redaction_version: Mapped[int]
    sampling: Mapped[SamplingDecision] = json_of(SamplingDecision)
    state: Mapped[EventState]
    loss: Mapped[Loss | None]


class CaseRow(EvaluationRow):
    __tablename__ = "evaluation_cases"
    __table_args__ = (UniqueConstraint("dataset_version_id", "case_id"),)

    dataset_version_id: Mapped[str] = mapped_column(ForeignKey("evaluation_datasets.id"))
    case_id: Mapped[str]
    input: Mapped[str]
    task_class: Mapped[str]
    risk: Mapped[Risk]
    expected_answer: Mapped[str | None]
    expected_evidence: Mapped[list[str]] = json_of(list[str])
    expected_citations: Mapped[list[str]] = json_of(list[str])
    assertions: Mapped[list[Assertion]] = json_of(list[Assertion])
    label_origin: Mapped[LabelOrigin]
    split: Mapped[Split]
    may_reach_judge: Mapped[bool]
    materials: Mapped[list[Material] | None] = json_of(list[Material])
    labelled_by: Mapped[list[str] | None] = json_of(list[str])
    exposure: Mapped[Exposure | None] = json_of(Exposure)
    erased: Mapped[bool | None]


class DatasetRow(EvaluationRow, Listed):
    __tablename__ = "evaluation_datasets"
    listed_by = ("tenant", "dataset")
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"), UniqueConstraint("tenant", "dataset", "number"))

    idempotency_key: Mapped[str]
    input_hash: Mapped[str]
    dataset: Mapped[str]
    number: Mapped[int | None]
    manifest_hash: Mapped[str]
    task_mix: Mapped[dict[str, int]] = json_of(dict[str, int])
    policies: Mapped[DatasetPolicies] = json_of(DatasetPolicies)
    supersedes: Mapped[str | None] = mapped_column(ForeignKey("evaluation_datasets.id"))
    state: Mapped[DatasetState]

    cases: Mapped[list[CaseRow]] = relationship(order_by=CaseRow.position, viewonly=True)

    @property
    def withheld_case_ids(self) -> list[str] | None:
        return [case.case_id for case in self.cases if case.erased] or None


class TombstoneRow(EvaluationRow):
    """A version whose text has been erased, and may not be stored again."""

    __tablename__ = "evaluation_tombstones"
    __table_args__ = (UniqueConstraint("tenant", "subject"),)

    subject: Mapped[str]


class TrialRow(EvaluationRow, Listed):
    """One planned case of one run. Its result is written in place, so a case cannot count twice."""

    __tablename__ = "evaluation_trials"
    listed_by = ("run_id",)
    __table_args__ = (UniqueConstraint("run_id", "case_id"), Index(None, "run_id", "done", "position"))

    run_id: Mapped[str] = mapped_column(ForeignKey("evaluation_runs.id"))
    case_row_id: Mapped[str] = mapped_column(ForeignKey(CaseRow.id), index=True)
    case_id: Mapped[str]
    task_class: Mapped[str]
    sample: Mapped[Sample | None] = json_of(Sample)
    done: Mapped[bool] = mapped_column(default=False)
    scores: Mapped[dict[Metric, float]] = json_of(dict[Metric, float])
    obstacle: Mapped[Obstacle | None]
    gates_failed: Mapped[list[Gate]] = json_of(list[Gate])
    materials: Mapped[list[Material] | None] = json_of(list[Material])
    """Of the case and of the sample."""
    erased: Mapped[bool | None]
    agent_run_id: Mapped[RunId | None]
    retrieval_id: Mapped[str | None]

    case: Mapped[CaseRow] = relationship(viewonly=True)

    @property
    def withheld(self) -> bool:
        return bool(self.erased)


class RunRow(EvaluationRow, Scheduled, Listed):
    __tablename__ = "evaluation_runs"
    listed_by = ("tenant", "dataset_version_id")
    __table_args__ = (
        UniqueConstraint("tenant", "idempotency_key"),
        CheckConstraint("(state = 'completed') = (result IS NOT NULL)", name="result_when_completed"),
    )

    idempotency_key: Mapped[str]
    input_hash: Mapped[str]
    principal: Mapped[str]
    dataset_version_id: Mapped[str] = mapped_column(ForeignKey(DatasetRow.id))
    manifest_hash: Mapped[str]
    data_class: Mapped[str]
    config: Mapped[RunConfig] = json_of(RunConfig)
    config_hash: Mapped[str]
    checker_versions: Mapped[dict[Gate, int]] = json_of(dict[Gate, int])
    redaction_version: Mapped[int]
    planned_samples: Mapped[int]
    judge_agreement: Mapped[float | None]
    judge_obstacle: Mapped[Obstacle | None]
    judge_attempts: Mapped[int] = mapped_column(default=0)
    state: Mapped[RunState]
    blocked_reason: Mapped[Obstacle | None]
    result: Mapped[EvaluationResult | None] = json_of(EvaluationResult)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    plan_id: Mapped[str | None]

    trials: Mapped[list[TrialRow]] = relationship(order_by=TrialRow.position, viewonly=True)

    @property
    def cases(self) -> list[TrialRow]:
        return [trial for trial in self.trials if trial.done]

    @property
    def actual_samples(self) -> int:
        return sum(trial.obstacle is None for trial in self.cases)


class ReleaseRow(EvaluationRow, Listed):
    __tablename__ = "evaluation_releases"
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"),)

    idempotency_key: Mapped[str]
    input_hash: Mapped[str]
    subject: Mapped[Subject] = json_of(Subject)
    runs: Mapped[list[RunBinding]] = json_of(list[RunBinding])
    baseline: Mapped[RunBinding | None] = json_of(RunBinding)
    task_classes: Mapped[list[str]] = json_of(list[str])
    thresholds: Mapped[dict[Metric, float]] = json_of(dict[Metric, float])
    max_regression: Mapped[float]
    scores: Mapped[dict[Metric, float]] = json_of(dict[Metric, float])
    differences: Mapped[dict[Metric, float]] = json_of(dict[Metric, float])
    mismatches: Mapped[list[Aspect]] = json_of(list[Aspect])
    critical_gates: Mapped[dict[Gate, int]] = json_of(dict[Gate, int])
    verdict: Mapped[Verdict]
    reasons: Mapped[list[Reason]] = json_of(list[Reason])
    gates_exercised: Mapped[dict[Gate, int] | None] = json_of(dict[Gate, int])
    exposed_cases: Mapped[int | None]
    effect_free: Mapped[bool | None]
    require_human_labels: Mapped[bool | None]
    allow_exposed: Mapped[bool | None]


class ExperimentRow(EvaluationRow):
    __tablename__ = "evaluation_experiments"
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"),)

    idempotency_key: Mapped[str]
    variable: Mapped[Variable]
    arms: Mapped[list[Arm]] = json_of(list[Arm])
    outcome: Mapped[Comparability]
    mismatches: Mapped[list[Aspect]] = json_of(list[Aspect])
    differences: Mapped[list[Difference]] = json_of(list[Difference])


class PlanRow(EvaluationRow, Listed):
    __tablename__ = "evaluation_plans"
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"),)

    idempotency_key: Mapped[str]
    input_hash: Mapped[str]
    dataset_version_id: Mapped[str] = mapped_column(ForeignKey(DatasetRow.id))
    variable: Mapped[Variable]
    run_ids: Mapped[list[str]] = json_of(list[str])
    experiment_id: Mapped[str | None] = mapped_column(ForeignKey(ExperimentRow.id))
