"""What evaluation answers."""

from pydantic import Field

from freezeproof_contracts.erasure import declare_erase
from freezeproof_contracts.evaluation.datasets import (
    MAX_CASES,
    DatasetPolicies,
    DatasetVersion,
    DatasetVersionId,
    EvalCase,
)
from freezeproof_contracts.evaluation.records import (
    Experiment,
    ExperimentId,
    ExperimentPlan,
    ReleaseEvidence,
    Trend,
    Variable,
)
from freezeproof_contracts.evaluation.runs import CaseSample, EvalRun, Metric, RunConfig, Sample, Score
from freezeproof_contracts.evaluation.telemetry import (
    ExportStatus,
    Redaction,
    RedactionProfile,
    Span,
    TelemetryEnvelope,
    TraceId,
)
from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.ids import EvalRunId, ReleaseEvidenceId
from freezeproof_contracts.operations import Role, Routes
from freezeproof_contracts.problems import BACKLOG_FULL, IMMUTABLE, KEY_CONFLICT, WRONG_STATE, Cause
from freezeproof_contracts.security.operations import NOT_AUTHORIZED, SUBJECT_WITHHELD
from freezeproof_contracts.values import Command, Name, Page, PageQuery, Request
from freezeproof_contracts.versions import V2, added

DUPLICATE_CASE = Cause("duplicate_case", 422, "Two cases, or two samples, have the same case id")
UNPLANNED_SAMPLE = Cause("unplanned_sample", 422, "A sample is for no case of the chosen split")
UNKNOWN_METRIC_VERSION = Cause("unknown_metric_version", 422, "The metric has no such version")
BAD_SYSTEM = Cause("bad_system", 422, "A system is missing, comes with samples, or is no valid start of a run")
UNEQUAL_ARMS = Cause("unequal_arms", 422, "The arms differ in more than the variable")


class PublishProfile(Command):
    """The tenant's next redaction profile. Events that are already stored keep theirs."""

    redaction: Redaction = Field(description="The rules.")
    keep_urgent: bool | None = added(
        V2,
        "True: a recorded event whose status is `error`, or whose priority is `high`, is kept although its trace is "
        "outside the rate. Its reason is then `urgent`. It is redacted as any other.",
    )


class RecordEvent(Request):
    """Something that happened, by the caller's account. It changes no fact of any owner."""

    event_id: Name = Field(description="A repeat in the tenant returns the first envelope, and exports nothing more.")
    span: Span = Field(description="The event, raw.")


class TimelineQuery(PageQuery):
    """The recorded events, in the order in which they began, and then of arrival."""

    trace_id: TraceId | None = Field(default=None, description="Only of this trace.")


class ExportStatusQuery(Request):
    """No input."""


class DraftDataset(Command):
    """A draft of a dataset's next version."""

    dataset: Name = Field(description="Names the dataset across versions.")
    cases: list[EvalCase] = Field(max_length=MAX_CASES, description="All its cases.")
    policies: DatasetPolicies = Field(default_factory=DatasetPolicies, description="Its policies.")


DRAFT_HASH = HashSpec(
    "evaluation.draft",
    ("dataset", "cases", "policies"),
    {"dataset": "leases", "cases": [], "policies": {"data_class": "internal"}, "idempotency_key": "not covered"},
)


class DatasetRef(Request):
    """Names a dataset version."""

    dataset_version_id: DatasetVersionId = Field(description="The version.")


class DatasetsQuery(PageQuery):
    """The tenant's dataset versions, drafts included."""

    dataset: Name | None = Field(default=None, description="Only of this dataset.")


class EditDraft(DatasetRef):
    """Replace the cases of a draft."""

    cases: list[EvalCase] = Field(max_length=MAX_CASES, description="All its cases.")


class StartRun(Command, DatasetRef):
    """Score what a subject did. The key names the run. The dataset version must be versioned or frozen."""

    config: RunConfig = Field(description="What was measured, and how to score it.")
    samples: list[Sample] = Field(max_length=MAX_CASES, description="At most one for each planned case.")


RUN_HASH = HashSpec(
    "evaluation.run",
    ("dataset_version_id", "config", "samples"),
    {
        "dataset_version_id": "dataset-1",
        "config": {"subject": {"commit": "4f2a9c1"}, "metrics": {"answer_match": 1}},
        "samples": [{"case_id": "rent", "answer": "第一天"}],
    },
)


class RunRef(Request):
    """Names a run."""

    run_id: EvalRunId = Field(description="The run.")


class RunsQuery(PageQuery):
    """The tenant's runs."""

    dataset_version_id: DatasetVersionId | None = Field(default=None, description="Only on this dataset version.")


class AssessRelease(Command):
    """Judge finished runs of one subject. While one of them, or the baseline, is unfinished there is no verdict."""

    run_ids: list[EvalRunId] = Field(min_length=1, max_length=10, description="The runs.")
    thresholds: dict[Metric, Score] = Field(min_length=1, description="The least mean that each run must reach.")
    baseline_run_id: EvalRunId | None = Field(default=None, description="A run to compare them with.")
    max_regression: Score = Field(default=0, description="How far any metric's mean may fall below the baseline's.")
    effect_free: bool | None = added(
        V2, "True: the caller vouches that the subject has no way to act, so no case need exercise `duplicate_effect`."
    )
    require_human_labels: bool | None = added(
        V2,
        "True: it is blocked as `labels_not_human` unless every planned case of the runs has the origin `human` and "
        "somebody in `labelled_by`, and every calibration example of their judges has that origin.",
    )
    allow_exposed: bool | None = added(V2, "True: exposed cases are counted, and do not block it.")


_TERMS = ("effect_free", "require_human_labels", "allow_exposed")
RELEASE_HASH = HashSpec(
    "evaluation.release",
    ("run_ids", "thresholds", "baseline_run_id", "max_regression", *_TERMS),
    {"run_ids": ["run-1"], "thresholds": {"answer_match": 0.9}, "baseline_run_id": None, "max_regression": 0},
    added=dict.fromkeys(_TERMS, V2),
)


class ReleaseEvidenceRef(Request):
    """Names release evidence."""

    release_evidence_id: ReleaseEvidenceId = Field(description="The evidence.")


class ReleasesQuery(PageQuery):
    """The tenant's release evidence."""


class Compare(Command):
    """Set finished runs side by side."""

    run_ids: list[EvalRunId] = Field(min_length=2, max_length=10, description="The arms. The first is the baseline.")
    variable: Variable = Field(description="What the arms may differ in.")


class ExperimentRef(Request):
    """Names an experiment."""

    experiment_id: ExperimentId = Field(description="The experiment.")


class StartExperiment(Command, DatasetRef):
    """Run the systems of several arms on the same cases, and compare them. All the runs are stored, or none."""

    variable: Variable = Field(description="What the arms may differ in.")
    arms: list[RunConfig] = Field(
        min_length=2, max_length=10, description="Each has a `system`. The first is the baseline."
    )


EXPERIMENT_HASH = HashSpec(
    "evaluation.experiment",
    ("dataset_version_id", "variable", "arms"),
    {"dataset_version_id": "dataset-1", "variable": "retrieval", "arms": [{"retrieval": "图"}]},
    since=V2,
)


class ExperimentPlansQuery(PageQuery):
    """The tenant's experiment plans."""


class SamplesQuery(PageQuery, RunRef):
    """The planned cases of a run, in the dataset's order."""


ROUTES = Routes("evaluation")
publish_profile = ROUTES.write(
    "publish_profile", PublishProfile, RedactionProfile, "Put a redaction in force.", KEY_CONFLICT, role=Role.ADMIN
)
record_event = ROUTES.write(
    "record_event",
    RecordEvent,
    TelemetryEnvelope,
    "Redact, sample and store an event, and queue it for each collector without waiting for any. A collector is sent "
    "one export at a time. A full queue loses an event of the lowest priority among those waiting and the newcomer. "
    "A backend also exports a span for each operation that it serves, other than this one, `timeline` and "
    "`export_status`, in the trace that the call's `traceparent` header names. It need not store those.",
)
timeline = ROUTES.read("timeline", TimelineQuery, Page[TelemetryEnvelope], "List recorded events.")
export_status = ROUTES.read("export_status", ExportStatusQuery, ExportStatus, "Count exports, failures and drops.")
draft_dataset = ROUTES.write(
    "draft_dataset", DraftDataset, DatasetVersion, "Store a draft.", KEY_CONFLICT, DUPLICATE_CASE, role=Role.ADMIN
)
edit_draft = ROUTES.write(
    "edit_draft", EditDraft, DatasetVersion, "Change a draft.", IMMUTABLE, DUPLICATE_CASE, role=Role.ADMIN
)
publish_dataset = ROUTES.write(
    "publish_dataset",
    DatasetRef,
    DatasetVersion,
    "Number a draft, and supersede the version before it. On a versioned or frozen one it changes nothing.",
    WRONG_STATE,
    role=Role.ADMIN,
)
dataset = ROUTES.read("dataset", DatasetRef, DatasetVersion, "Read a dataset version, with its cases.")
datasets = ROUTES.read("datasets", DatasetsQuery, Page[DatasetVersion], "List dataset versions.")
start_run = ROUTES.write(
    "start_run",
    StartRun,
    EvalRun,
    "Create a run, and freeze its dataset version. One piece of background work sets it running, and later ones "
    "score it. A judge that gives no usable score within the limit on attempts is unavailable. One that is "
    "unavailable, uncalibrated or changed is asked nothing more in that run.",
    KEY_CONFLICT,
    WRONG_STATE,
    DUPLICATE_CASE,
    UNPLANNED_SAMPLE,
    UNKNOWN_METRIC_VERSION,
    BACKLOG_FULL,
    role=Role.ADMIN,
)
abort_run = ROUTES.write(
    "abort_run", RunRef, EvalRun, "Fail an unfinished run. A repeat changes nothing.", WRONG_STATE, role=Role.ADMIN
)
run = ROUTES.read("run", RunRef, EvalRun, "Read a run, with its cases and result.")
runs = ROUTES.read("runs", RunsQuery, Page[EvalRun], "List runs.")
assess_release = ROUTES.write(
    "assess_release", AssessRelease, ReleaseEvidence, "Judge a release.", KEY_CONFLICT, WRONG_STATE, role=Role.ADMIN
)
release_evidence = ROUTES.read("release_evidence", ReleaseEvidenceRef, ReleaseEvidence, "Read release evidence.")
releases = ROUTES.read("releases", ReleasesQuery, Page[ReleaseEvidence], "List release evidence.")
compare = ROUTES.write("compare", Compare, Experiment, "Compare runs.", KEY_CONFLICT, WRONG_STATE, role=Role.ADMIN)
experiment = ROUTES.read("experiment", ExperimentRef, Experiment, "Read an experiment.")
start_experiment = ROUTES.write(
    "start_experiment",
    StartExperiment,
    ExperimentPlan,
    "Create a run for each arm, as `start_run` does, unless `compare` would find a mismatch among their "
    "configurations. A repeat returns the plan as it stands.",
    KEY_CONFLICT,
    WRONG_STATE,
    UNKNOWN_METRIC_VERSION,
    BAD_SYSTEM,
    UNEQUAL_ARMS,
    BACKLOG_FULL,
    role=Role.ADMIN,
    since=V2,
)
experiment_plans = ROUTES.read(
    "experiment_plans", ExperimentPlansQuery, Page[ExperimentPlan], "List experiment plans.", since=V2
)
_AUTHORIZED = "Unless the caller has the role `service`, `security.verify_read` must allow it."
samples = ROUTES.read(
    "samples", SamplesQuery, Page[CaseSample], f"List a run's samples. {_AUTHORIZED}", NOT_AUTHORIZED, since=V2
)
trend = ROUTES.read("trend", DatasetRef, Trend, "Follow the scores on every version of this one's dataset.", since=V2)
erase = declare_erase(
    ROUTES,
    "Erase the input, the expected answer and the assertions of each case that has the subject among its materials, "
    "and the answer of each sample that has it or whose case has. A sample that is stored later loses its answer too.",
)

for _showing_text in (dataset, datasets, publish_dataset, run, runs, abort_run):
    _showing_text.amend(V2, _AUTHORIZED, NOT_AUTHORIZED)
for _storing_cases in (draft_dataset, edit_draft):
    _storing_cases.amend(V2, "A case may have no material that has been erased here.", SUBJECT_WITHHELD)
draft_dataset.amend(V2, "A repeat that would show other cases than it sent is authorized as a read.", NOT_AUTHORIZED)
record_event.amend(
    V2,
    "The span of an operation has a ref, with the pseudonym that a recorded event would get, for each matter, request "
    "to the application, run (the runtime's or evaluation's), plan version, step run, action, admission receipt and "
    "delivery whose id is a top-level field of its request or else of its reply. "
    "Background work has spans too, under names that are no operation's. If it sends another owner a request with a "
    "step run or an action as a top-level field, one of those spans has a ref to it.",
)
start_run.amend(
    V2,
    "With a `system` there are no `samples`: the owner runs it on each planned case, for the caller's principal, and "
    "waits out an outage or a full backlog. A case is `system_refused` if it has a material in another matter than "
    "the system's, the other owner refuses it for good, or what it did fits no sample. It is `subject_changed` if the "
    "subject has a `model_version`, and a model of another answered on the budget of the case's run. With or without "
    "a system, a case is `withheld` if a material of it or of its sample is sealed or purged when its turn comes, and "
    "nothing of it is then sent anywhere. Each request to the judge has those materials as its `sources`, and a "
    "`prompt_template_version` that changes with the prompt or the rubric.",
    BAD_SYSTEM,
)
abort_run.amend(V2, "Background work then cancels a run of the runtime that it had under way.")
assess_release.amend(
    V2,
    "If all the runs are completed, it is blocked as `gate_not_exercised` while `gates_exercised` has a 0 that "
    "`effect_free` does not excuse. It is blocked as `exposed_cases` if it counts any, unless they are allowed. It is "
    "`not_reproducible` if a planned case or a sample of a run has been erased, or a judge that scored one names no "
    "provider.",
)
compare.amend(
    V2,
    "Runs mismatch in `system` unless all were given their samples, or all ran the same type of system in one matter. "
    "The rest of a `runtime` system counts towards `runtime_profile`, and of a `search` towards `retrieval`. "
    "Two runs whose samples name any `models` also mismatch in `subject`, unless both name the same set.",
)
