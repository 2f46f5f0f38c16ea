"""How the runtime's records change."""

from freezeproof_contracts.lifecycles import Lifecycle, on
from freezeproof_contracts.runtime.records import (
    AgentRun,
    BranchState,
    Dispatch,
    Interrupt,
    InterruptState,
    PlanState,
    PlanVersion,
    RunState,
    StepRun,
    StepState,
)

_WAITING = (RunState.WAITING_FOR_INPUT, RunState.WAITING_FOR_APPROVAL, RunState.WAITING_FOR_RECONCILIATION)
_UNDER_WAY = (RunState.RUNNING, *_WAITING)
_ENDS = (RunState.COMPLETED, RunState.FAILED, RunState.CANCELLED, RunState.ABSTAINED)

RUN = Lifecycle(
    "run",
    AgentRun,
    "state",
    RunState.CREATED,
    (
        *on("work", [RunState.CREATED, RunState.PLANNING, *_UNDER_WAY], RunState.PLANNING, *_UNDER_WAY, *_ENDS),
        *on("replan", [RunState.PLANNING, *_UNDER_WAY], RunState.PLANNING),
        *on("activate_plan", [RunState.PLANNING], *_UNDER_WAY),
        *on("resume", _UNDER_WAY, RunState.PLANNING, *_UNDER_WAY, RunState.COMPLETED, RunState.ABSTAINED),
        *on("cancel_run", [RunState.CREATED, RunState.CANCELLED], RunState.CANCELLED),
        *on("cancel_run", [RunState.PLANNING, *_UNDER_WAY], *_UNDER_WAY, RunState.CANCELLED),
    ),
    final=_ENDS,
    background=("work",),
)

PLAN = Lifecycle(
    "plan",
    PlanVersion,
    "status",
    PlanState.DRAFT,
    (
        *on("edit_plan", [PlanState.DRAFT], PlanState.DRAFT),
        *on("activate_plan", [PlanState.DRAFT, PlanState.ACTIVATED], PlanState.ACTIVATED),
        *on("supersede", [PlanState.ACTIVATED], PlanState.SUPERSEDED),
    ),
    final=(PlanState.SUPERSEDED,),
    background=("supersede",),
)

_OUT = (StepState.DISPATCHED, StepState.RUNNING, StepState.WAITING)

STEP = Lifecycle(
    "step",
    StepRun,
    "state",
    StepState.PENDING,
    (
        *on("join", [StepState.PENDING], StepState.READY),
        *on("dispatch", [StepState.READY], StepState.DISPATCHED),
        *on("begin", [StepState.DISPATCHED], StepState.RUNNING),
        *on("wait", [StepState.RUNNING, StepState.WAITING], StepState.WAITING),
        *on("accept", [StepState.RUNNING, StepState.WAITING], StepState.ACCEPTED),
        *on("retry", _OUT, StepState.RETRYABLE),
        *on("break", [StepState.READY, *_OUT], StepState.REPLAN_REQUIRED),
        *on("fail", _OUT, StepState.FAILED),
        *on("withdraw", [StepState.PENDING, StepState.READY, *_OUT], StepState.WITHDRAWN),
    ),
    final=(StepState.ACCEPTED, StepState.RETRYABLE, StepState.REPLAN_REQUIRED, StepState.FAILED, StepState.WITHDRAWN),
    background=("join", "dispatch", "begin", "wait", "accept", "retry", "break", "fail", "withdraw"),
)

BRANCH = Lifecycle(
    "branch",
    Dispatch,
    "state",
    BranchState.IN_FLIGHT,
    (
        *on("arrive", [BranchState.IN_FLIGHT, BranchState.CLOSED], BranchState.ARRIVED),
        *on("judge", [BranchState.ARRIVED], BranchState.ACCEPTED, BranchState.REJECTED_STALE, BranchState.REEVALUATE),
        *on("close", [BranchState.IN_FLIGHT, BranchState.ARRIVED], BranchState.CLOSED),
    ),
    final=(
        BranchState.ACCEPTED,
        BranchState.REJECTED_STALE,
        BranchState.REEVALUATE,
    ),  # Not `closed`: a late result still arrives.
    background=("arrive", "judge", "close"),
)

INTERRUPT = Lifecycle(
    "interrupt",
    Interrupt,
    "state",
    InterruptState.OPEN,
    (
        *on("resume", [InterruptState.OPEN], InterruptState.ANSWERED),
        *on("withdraw", [InterruptState.OPEN], InterruptState.WITHDRAWN),
    ),
    final=(InterruptState.ANSWERED, InterruptState.WITHDRAWN),
    background=("withdraw",),
)
