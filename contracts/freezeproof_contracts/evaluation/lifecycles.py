"""How evaluation's records change."""

from freezeproof_contracts.evaluation.datasets import DatasetState, DatasetVersion
from freezeproof_contracts.evaluation.runs import EvalRun, RunState
from freezeproof_contracts.evaluation.telemetry import EventState, TelemetryEnvelope
from freezeproof_contracts.lifecycles import Lifecycle, on

EVENT = Lifecycle(
    "event",
    TelemetryEnvelope,
    "state",
    EventState.CREATED,
    (
        *on(
            "record_event",
            [EventState.CREATED],
            EventState.DROPPED_BY_POLICY,
            EventState.SAMPLED_OUT,
            EventState.QUEUED,
        ),
        *on("export", [EventState.QUEUED], EventState.EXPORTED, EventState.FAILED),
    ),
    final=(EventState.DROPPED_BY_POLICY, EventState.SAMPLED_OUT, EventState.EXPORTED, EventState.FAILED),
    background=("export",),
)

DRAFT, VERSIONED, FROZEN, SUPERSEDED = DatasetState

DATASET = Lifecycle(
    "dataset",
    DatasetVersion,
    "state",
    DRAFT,
    (
        *on("edit_draft", [DRAFT], DRAFT),
        *on("publish_dataset", [DRAFT, VERSIONED], VERSIONED),
        *on("publish_dataset", [FROZEN], FROZEN),
        *on("start_run", [VERSIONED, FROZEN], FROZEN),
        *on("supersede", [VERSIONED, FROZEN], SUPERSEDED),
    ),
    final=(SUPERSEDED,),
    background=("supersede",),
)

CREATED, RUNNING, COMPLETED, FAILED, BLOCKED = RunState

RUN = Lifecycle(
    "run",
    EvalRun,
    "state",
    CREATED,
    (
        *on("score", [CREATED], RUNNING),
        *on("score", [RUNNING], RUNNING, COMPLETED, BLOCKED),
        *on("abort_run", [CREATED, RUNNING, FAILED], FAILED),
        *(each for state in (COMPLETED, FAILED, BLOCKED) for each in on("assess_release", [state], state)),
        *(each for state in (COMPLETED, FAILED, BLOCKED) for each in on("compare", [state], state)),
    ),
    final=(COMPLETED, FAILED, BLOCKED),
    background=("score",),
)
