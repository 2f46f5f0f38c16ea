"""How the records of effects change."""

from freezeproof_contracts.effects.records import (
    ActionState,
    Effect,
    Phase,
    PreparedAction,
    ToolAttempt,
    ToolState,
    ToolVersion,
)
from freezeproof_contracts.lifecycles import Lifecycle, on
from freezeproof_contracts.versions import V2

PROPOSED, PREPARED, BLOCKED, AWAITING_APPROVAL, READY, ATTEMPTING, FINISHED, CANCELLED = ActionState
UNCONFIRMED, EXECUTED, NOT_EXECUTED, UNKNOWN, RECONCILING, MANUAL = Effect
CREATED, DISPATCHING, SENT, NOT_SENT, ANSWERED, TIMED_OUT, CUT_OFF = Phase
IN_SERVICE, RETIRING, RETIRED = ToolState

#: Nothing is in flight, and `dispatch` may send.
WAITING = (PREPARED, BLOCKED, AWAITING_APPROVAL, READY)

ACTION = Lifecycle(
    "action",
    PreparedAction,
    "state",
    PROPOSED,
    (
        *on("prepare", [PROPOSED], PREPARED),
        *on("prepare", [PREPARED], AWAITING_APPROVAL, READY),
        *on("dispatch", WAITING, BLOCKED, AWAITING_APPROVAL, READY, ATTEMPTING, FINISHED),
        *on("dispatch", [ATTEMPTING], ATTEMPTING, FINISHED),
        *on("dispatch", [FINISHED], FINISHED),
        *on("cancel", [*WAITING, CANCELLED], CANCELLED),
        *on("cancel", [ATTEMPTING], ATTEMPTING),
        *on("cancel", [FINISHED], FINISHED),
        *on("fail_to_send", [ATTEMPTING], READY, BLOCKED, CANCELLED),
        *on("reconcile", [ATTEMPTING], ATTEMPTING, READY, FINISHED),
        *on("record_finding", [ATTEMPTING], FINISHED),
    ),
    final=(FINISHED, CANCELLED),
    background=("fail_to_send", "reconcile"),
)

ATTEMPT = Lifecycle(
    "attempt",
    ToolAttempt,
    "phase",
    CREATED,
    (
        *on("dispatch", [CREATED], DISPATCHING),
        *on("send", [DISPATCHING], SENT, NOT_SENT),
        *on("await_reply", [SENT], ANSWERED, TIMED_OUT, CUT_OFF),
        *on("lose_sender", [CREATED, DISPATCHING, SENT], CUT_OFF),
        *on("report_late", [CUT_OFF], ANSWERED, TIMED_OUT, NOT_SENT),
    ),
    final=(NOT_SENT, ANSWERED, TIMED_OUT),
    background=("send", "await_reply", "lose_sender", "report_late"),
)

EFFECT = Lifecycle(
    "effect",
    PreparedAction,
    "effect",
    UNCONFIRMED,
    (
        *on("attempt", [UNCONFIRMED, NOT_EXECUTED, UNKNOWN, RECONCILING], UNKNOWN),
        *on("fail_to_send", [UNKNOWN], UNCONFIRMED, NOT_EXECUTED, UNKNOWN),
        *on("answer", [UNKNOWN, RECONCILING, MANUAL], EXECUTED, NOT_EXECUTED),
        *on("reconcile", [UNKNOWN, RECONCILING], RECONCILING, EXECUTED, NOT_EXECUTED, MANUAL),
        *on("record_finding", [MANUAL], EXECUTED, NOT_EXECUTED),
    ),
    final=(EXECUTED,),
    background=("attempt", "fail_to_send", "answer", "reconcile"),
)

TOOL = Lifecycle(
    "tool",
    ToolVersion,
    "state",
    IN_SERVICE,
    (
        *on("retire_tool", [IN_SERVICE], RETIRING, RETIRED),
        *on("retire_tool", [RETIRING], RETIRING),
        *on("retire_tool", [RETIRED], RETIRED),
        *on("settle", [RETIRING], RETIRED),
    ),
    final=(RETIRED,),
    background=("settle",),
    since=V2,
)
