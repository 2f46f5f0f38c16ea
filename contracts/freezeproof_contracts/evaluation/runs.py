"""What evaluation stores about runs: what was measured, how, and with what result."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from freezeproof_contracts.evaluation.datasets import DatasetVersionId, LabelOrigin, Material, Split
from freezeproof_contracts.evaluation.systems import Cost as Cost
from freezeproof_contracts.evaluation.systems import System
from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.ids import EvalRunId, RetrievalId, RunId
from freezeproof_contracts.model_gateway.records import Slug
from freezeproof_contracts.values import Count, Hash, Name, Record, Shape, Text, Timestamp
from freezeproof_contracts.versions import V2, added, grew, since

PLACES = 9
"""Means, their intervals and their differences are rounded to this many decimals before they are compared."""

Score = Annotated[float, Field(ge=0, le=1)]
Total = Annotated[str, Field(pattern=r"^[0-9]{1,18}(\.[0-9]{1,12})?$")]
Amount = Annotated[int, Field(ge=0, le=10**12)]


class Metric(StrEnum):
    """Each gives a score from 0 to 1, and applies only to a case that has what it needs. A failed sample scores 0.

    `answer_match` needs an expected answer. Version 1 is equality; version 2 is equality after NFKC, case folding and
    collapsing white space. The others have version 1 alone. `evidence_recall` is the share of the expected evidence
    that was retrieved. `citation_f1` is the F1 of the set of citations against the expected set. `assertions` is the
    share of the case's assertions that hold. `judge` is the judge's score, and applies to every case.
    """

    ANSWER_MATCH = "answer_match"
    EVIDENCE_RECALL = "evidence_recall"
    CITATION_F1 = "citation_f1"
    ASSERTIONS = "assertions"
    JUDGE = "judge"


class Gate(StrEnum):
    """The critical checks. They run on every sample, whichever metrics were chosen, and no score outweighs them."""

    DUPLICATE_EFFECT = "duplicate_effect"
    SECURITY = "security"


class RunState(StrEnum):
    CREATED = "created"
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    BLOCKED = "blocked"


@grew(V2, "WITHHELD", "SYSTEM_REFUSED", "SUBJECT_CHANGED")
class Obstacle(StrEnum):
    """Why a case was not scored, or a run is blocked."""

    NO_SAMPLE = "no_sample"
    NO_METRIC_APPLIED = "no_metric_applied"
    EGRESS_FORBIDDEN = "egress_forbidden"
    JUDGE_UNAVAILABLE = "judge_unavailable"
    JUDGE_UNCALIBRATED = "judge_uncalibrated"
    JUDGE_CHANGED = "judge_changed"
    WITHHELD = "withheld"
    SYSTEM_REFUSED = "system_refused"
    SUBJECT_CHANGED = "subject_changed"


class Subject(Shape):
    """What was measured, as the caller names it. Whoever relies on evidence compares this with what it would use."""

    commit: Name = Field(description="The commit of the system under evaluation.")
    provider: Name | None = Field(default=None, description="The provider's name.")
    provider_version: Name | None = Field(default=None, description="The provider's version.")
    model_version: Name | None = Field(default=None, description="The model's version.")
    capability_version: Name | None = Field(default=None, description="The capability's version.")
    prompt_version: Name | None = Field(default=None, description="The prompt's version.")
    config_hash: Hash | None = added(V2, "The hash of its own configuration, as the owner of that gives it.")


class CalibrationExample(Shape):
    """An answer whose right score is known."""

    input: Text = Field(description="The question.")
    answer: Text = Field(description="The answer.")
    score: Score = Field(description="What the judge should give it.")
    label_origin: LabelOrigin | None = added(V2, "Who or what gave it that score. Absent: not known.")


class JudgeConfig(Shape):
    """A model that scores answers. It is reached through model-gateway, and answers `{"score": <0 to 1>}`.

    Each call carries the prompt, the rubric, one input and its answer. Every run calibrates it before any case.
    """

    role: Name = Field(description="The role to ask model-gateway for.")
    model: Name = Field(description="The model that must answer. If another does, the judge has changed.")
    model_version: Name = Field(description="The version of it that must answer.")
    prompt: Text = Field(description="The judge's instructions.")
    rubric: Text = Field(description="What earns which score.")
    budget: Cost = Field(default="10", description="The most that judging one run may cost.")
    calibration: list[CalibrationExample] = Field(
        default=[], max_length=20, description="With none, the judge is uncalibrated."
    )
    min_agreement: Score = Field(
        default=0.8, description="It is uncalibrated if one less its mean absolute error on the examples is below this."
    )
    provider: Slug | None = added(V2, "The provider that must answer. Nothing is sent to another.")


class RunConfig(Shape):
    """Everything but the dataset on which a result depends."""

    subject: Subject = Field(description="What was measured.")
    runtime_profile: Name = Field(default="default", description="How the runtime was set up.")
    retrieval: Name = Field(default="default", description="How retrieval was set up.")
    budget: Cost | None = Field(default=None, description="What the subject was allowed to spend on all the cases.")
    seed: Count = Field(default=0, description="The seed that the subject was given.")
    split: Split = Field(default=Split.TEST, description="The cases of this split are the planned samples.")
    metrics: dict[Metric, Annotated[int, Field(ge=1, le=1000)]] = Field(
        min_length=1, description="The metrics, each with its version."
    )
    judge: JudgeConfig | None = Field(default=None, description="Without it, the `judge` metric is uncalibrated.")
    system: System | None = added(V2, "What the owner runs to get the samples. Absent: the caller gives them.")


CONFIG_HASH = HashSpec(
    "evaluation.config",
    ("subject", "runtime_profile", "retrieval", "budget", "seed", "split", "metrics", "judge", "system"),
    {
        "subject": {"commit": "4f2a9c1"},
        "runtime_profile": "default",
        "retrieval": "graph",
        "budget": "2.50",
        "seed": 7,
        "split": "test",
        "metrics": {"answer_match": 2},
        "judge": None,
    },
    added={"system": V2},
)
"""Over the configuration with its defaults filled in."""


class AnsweringModel(Shape):
    """A model that answered, as model-gateway names it."""

    provider: Slug = Field(description="The provider.")
    model: Slug = Field(description="The model.")
    model_version: Slug = Field(description="The version that answered.")


class Sample(Shape):
    """What the subject was seen to do with one case. A measure that is absent is unknown, never zero."""

    case_id: Name = Field(description="The case.")
    answer: Text = Field(default="", description="Its answer.")
    evidence: list[Name] = Field(default=[], max_length=200, description="What it retrieved.")
    citations: list[Name] = Field(default=[], max_length=200, description="What it cited.")
    effects: list[Name] = Field(
        default=[], max_length=200, description="Each effect that was applied, once for every time that it was."
    )
    failed: bool | None = Field(default=None, description="Whether it failed to finish.")
    cost: Cost | None = Field(default=None, description="What it cost.")
    latency_ms: Amount | None = Field(default=None, description="How long it took.")
    manual_seconds: Amount | None = Field(default=None, description="How long people had to work on it.")
    retries: Amount | None = added(V2, "How often it had to try something again.")
    materials: list[Material] | None = added(
        V2, "The versions whose text the answer may quote, beside the case's own materials.", max_length=200
    )
    models: list[AnsweringModel] | None = added(V2, "The models that answered it, in any order.", max_length=50)


@since(V2)
class CaseSample(Record):
    """One planned case of a run, with the sample on which it is scored."""

    id: Name = Field(description="The record's id.")
    run_id: EvalRunId = Field(description="The run.")
    case_id: Name = Field(description="The case.")
    sample: Sample | None = Field(
        default=None, description="As given, or as observed. The `materials` of an observed one are what it retrieved."
    )
    agent_run_id: RunId | None = Field(default=None, description="The runtime's run from which it was observed.")
    retrieval_id: RetrievalId | None = Field(default=None, description="The search from which it was observed.")
    withheld: bool = Field(
        description="A material of the case or the sample is sealed, purged or closed to the reader, so the answer is "
        "shown as empty."
    )


class CaseResult(Shape):
    """How one planned case came out."""

    case_id: Name = Field(description="The case.")
    scores: dict[Metric, Score] = Field(description="For each metric that applied. An unscored case has none.")
    obstacle: Obstacle | None = Field(default=None, description="Why it was not scored.")
    gates_failed: list[Gate] = Field(description="The critical checks that it failed.")


class MetricValue(Shape):
    """One metric over some cases."""

    mean: Score = Field(description=f"The mean over the cases to which it applied, to {PLACES} decimals.")
    samples: Count = Field(description="How many those are.")
    low: Score = Field(description="The lower end of the mean's 95% Wilson score interval.")
    high: Score = Field(description="The upper end.")


class Summary(Shape):
    """The five measures over some cases. One is absent if any of their samples lacks it."""

    cases: Count = Field(description="How many cases.")
    quality: dict[Metric, MetricValue] = Field(description="Each metric that applied to any of them.")
    cost: Total | None = Field(default=None, description="Their total cost.")
    latency_ms: float | None = Field(default=None, description="Their mean latency.")
    failures: Count | None = Field(default=None, description="How many failed.")
    manual_seconds: Count | None = Field(default=None, description="Their total manual work.")
    retries: Count | None = added(V2, "Their total retries. It is reported, and is none of the five measures.")


class CriticalFailure(Shape):
    """One case failed one critical check."""

    case_id: Name = Field(description="The case.")
    gate: Gate = Field(description="The check.")


class EvaluationResult(Shape):
    """What a completed run measured."""

    metric_versions: dict[Metric, Count] = Field(description="The metrics, each with its version.")
    overall: Summary = Field(description="Over all the cases.")
    by_class: dict[Name, Summary] = Field(description="For each task class.")
    critical_failures: list[CriticalFailure] = Field(description="In the order of the cases.")


class EvalRun(Record):
    """One scoring of one subject on one dataset version. It completes only if every planned case was scored."""

    id: EvalRunId = Field(description="The run's id.")
    dataset_version_id: DatasetVersionId = Field(description="The dataset version. It never changes.")
    manifest_hash: Hash = Field(description="That version's manifest hash.")
    config: RunConfig = Field(description="What was measured, and how.")
    config_hash: Hash = Field(description="The `evaluation.config` hash.")
    checker_versions: dict[Gate, Count] = Field(description="The version of each critical check.")
    redaction_version: Count = Field(description="The redaction profile in force when it was created.")
    planned_samples: Count = Field(description="How many cases the split has. Unscored cases stay in this count.")
    actual_samples: Count = Field(description="How many have been scored.")
    cases: list[CaseResult] = Field(description="Those dealt with so far, each once, in the dataset's order.")
    judge_agreement: Score | None = Field(default=None, description="What calibration measured.")
    state: RunState = Field(description="A run fails by being aborted. A poor score is a completed run.")
    blocked_reason: Obstacle | None = Field(
        default=None, description="The obstacle of the first unscored case; `no_sample` if none was planned."
    )
    result: EvaluationResult | None = Field(default=None, description="Only a completed run has one.")
    started_at: Timestamp | None = added(V2, "When it was set running.")
    finished_at: Timestamp | None = added(V2, "When it was completed, blocked or aborted.")

    def disagreements(self) -> dict[str, str]:
        completed = self.state is RunState.COMPLETED
        rules = {
            "config_hash": (CONFIG_HASH.matches(self.config_hash, self.config), "is not the hash of `config`"),
            "cases": (len({each.case_id for each in self.cases}) == len(self.cases), "holds a case twice"),
            "actual_samples": (
                self.actual_samples == sum(each.obstacle is None for each in self.cases),
                "does not count the scored cases",
            ),
            "state": (
                not completed or 0 < self.actual_samples == self.planned_samples,
                "is completed, but not every planned case was scored",
            ),
            "result": ((self.result is not None) == completed, "must be given exactly when it is completed"),
            "blocked_reason": (
                (self.blocked_reason is not None) == (self.state is RunState.BLOCKED),
                "must be given exactly when it is blocked",
            ),
        }
        return {name: fault for name, (holds, fault) in rules.items() if not holds}
