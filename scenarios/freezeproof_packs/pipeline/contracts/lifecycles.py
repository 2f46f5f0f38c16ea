"""How the pipeline's records change."""

from freezeproof_contracts.lifecycles import Lifecycle, on
from freezeproof_contracts.versions import V2
from freezeproof_packs.pipeline.contracts.analysis import Analysis, AnalysisState
from freezeproof_packs.pipeline.contracts.records import (
    CommandState,
    Gate,
    GateState,
    Progress,
    RepairTicket,
    RunCommand,
    Status,
    StepRun,
    StepState,
    TicketState,
)

QUEUED, RUNNING, READY, WAITING, COMPLETED, PAUSED, INTERRUPTED, FAILED, CANCELLED = Status
_AT_REST = (READY, WAITING, COMPLETED)
_NOT_AT_REST = (QUEUED, RUNNING, PAUSED, INTERRUPTED, FAILED)

RUN = Lifecycle(
    "run",
    Progress,
    "status",
    QUEUED,
    (
        *on("continue", [QUEUED, *_AT_REST], QUEUED),
        *on("continue", [RUNNING], RUNNING),
        *on("resume", [PAUSED], QUEUED),
        *on("recover", [INTERRUPTED], QUEUED),
        *on("retry", [FAILED], QUEUED),
        *on("approve", [READY, WAITING], QUEUED),
        *(stay for each in _NOT_AT_REST for stay in on("approve", [each], each)),
        *on("pause", [QUEUED, RUNNING, READY, WAITING], PAUSED),
        *on("cancel", [each for each in Status if each is not CANCELLED], CANCELLED),
        *on("edit", _AT_REST, *_AT_REST),
        *on("take_lease", [QUEUED], RUNNING, *_AT_REST),
        *on("end_step", [RUNNING], QUEUED, WAITING, COMPLETED, FAILED),
        *on("lose_lease", [RUNNING], INTERRUPTED),
        *on("end_step", [RUNNING], READY, since=V2),
        *on("revise", [QUEUED, *_AT_REST], QUEUED, since=V2),
        *on("revise", [RUNNING], RUNNING, since=V2),
        *on("confirm", [READY, WAITING], QUEUED, since=V2),
        *(stay for each in _NOT_AT_REST for stay in on("confirm", [each], each, since=V2)),
        *on("set_policy", [READY, WAITING], READY, WAITING, since=V2),
        *(stay for each in (COMPLETED, *_NOT_AT_REST) for stay in on("set_policy", [each], each, since=V2)),
    ),
    final=(CANCELLED,),
    background=("take_lease", "end_step", "lose_lease"),
    caused_by=dict.fromkeys(("continue", "resume", "recover", "retry", "pause", "cancel"), "steer"),
)

COMMAND = Lifecycle(
    "command",
    RunCommand,
    "state",
    CommandState.QUEUED,
    (
        *on("accept", [CommandState.QUEUED], CommandState.MERGED, CommandState.DONE),
        *on("take_lease", [CommandState.QUEUED], CommandState.RUNNING, CommandState.DONE),
        *on("end_step", [CommandState.RUNNING], CommandState.QUEUED, CommandState.DONE, CommandState.FAILED),
        *on("stop", [CommandState.QUEUED, CommandState.RUNNING], CommandState.STOPPED),
        *on("lose_lease", [CommandState.RUNNING], CommandState.INTERRUPTED),
    ),
    final=(CommandState.DONE, CommandState.MERGED, CommandState.STOPPED, CommandState.INTERRUPTED, CommandState.FAILED),
    background=("accept", "take_lease", "end_step", "stop", "lose_lease"),
)

STEP = Lifecycle(
    "step",
    StepRun,
    "state",
    StepState.RUNNING,
    (
        *on("commit", [StepState.RUNNING], StepState.SUCCEEDED),
        *on("fail", [StepState.RUNNING], StepState.FAILED),
        *on("suspend", [StepState.RUNNING], StepState.SUSPENDED),
        *on("recover", [StepState.SUSPENDED], StepState.RUNNING),
        *on("discard", [StepState.RUNNING, StepState.SUSPENDED], StepState.DISCARDED),
    ),
    final=(StepState.SUCCEEDED, StepState.FAILED, StepState.DISCARDED),
    background=("commit", "fail", "suspend", "recover", "discard"),
)

GATE = Lifecycle(
    "gate",
    Gate,
    "state",
    GateState.OPEN,
    (
        *on("approve", [GateState.OPEN], GateState.APPROVED),
        *on("withdraw", [GateState.OPEN], GateState.WITHDRAWN),
        *on("confirm", [GateState.OPEN], GateState.APPROVED, since=V2),
    ),
    final=(GateState.APPROVED, GateState.WITHDRAWN),
    background=("withdraw",),
)

TICKET = Lifecycle(
    "ticket",
    RepairTicket,
    "state",
    TicketState.OPEN,
    (
        *on("repair", [TicketState.OPEN], TicketState.REPAIRED),
        *on("fail_review", [TicketState.OPEN], TicketState.OPEN),
        *on("fail_review", [TicketState.REPAIRED, TicketState.NEEDS_PERSON], TicketState.NEEDS_PERSON),
        *on("commit", [TicketState.OPEN, TicketState.REPAIRED, TicketState.NEEDS_PERSON], TicketState.RESOLVED),
    ),
    final=(TicketState.RESOLVED,),
    background=("repair", "fail_review", "commit"),
)

ANALYSIS = Lifecycle(
    "analysis",
    Analysis,
    "state",
    AnalysisState.QUEUED,
    (
        *on("answer", [AnalysisState.QUEUED], AnalysisState.DONE),
        *on("fail", [AnalysisState.QUEUED], AnalysisState.FAILED),
    ),
    final=(AnalysisState.DONE, AnalysisState.FAILED),
    background=("answer", "fail"),
    since=V2,
)
