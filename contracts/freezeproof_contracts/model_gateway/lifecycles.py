"""How the model gateway's records change."""

from freezeproof_contracts.lifecycles import Lifecycle, on
from freezeproof_contracts.model_gateway.records import (
    AttemptState,
    CancelState,
    ModelCallAttempt,
    ModelRequest,
    Qualification,
    QualificationState,
    RequestState,
    Retirement,
    RetirementState,
    UsageReceipt,
    UsageState,
)
from freezeproof_contracts.versions import V2

UNKNOWN, QUALIFIED, RESTRICTED, DISABLED, SUPERSEDED = QualificationState

QUALIFICATION = Lifecycle(
    "qualification",
    Qualification,
    "state",
    UNKNOWN,
    (
        *on("qualify", [UNKNOWN], UNKNOWN, QUALIFIED),
        *on("qualify", [QUALIFIED], QUALIFIED),
        *on("restrict", [QUALIFIED, RESTRICTED], RESTRICTED),
        *on("disable", [UNKNOWN, QUALIFIED, RESTRICTED, DISABLED], DISABLED),
        *on("supersede", [UNKNOWN, QUALIFIED, RESTRICTED, DISABLED], SUPERSEDED),
    ),
    final=(SUPERSEDED,),
    background=("supersede",),
)

PENDING, SUCCEEDED, FAILED, CANCELLED = RequestState

REQUEST = Lifecycle(
    "request",
    ModelRequest,
    "state",
    PENDING,
    (
        *on("complete", [PENDING], PENDING, SUCCEEDED, FAILED),
        *on("cancel", [PENDING], CANCELLED),
        *(
            transition
            for event in ("complete", "cancel")
            for ended in (SUCCEEDED, FAILED, CANCELLED)
            for transition in on(event, [ended], ended)
        ),
    ),
    final=(SUCCEEDED, FAILED, CANCELLED),
    background=(),
)

ATTEMPT = Lifecycle(
    "attempt",
    ModelCallAttempt,
    "state",
    AttemptState.CREATED,
    (
        *on("send", [AttemptState.CREATED], AttemptState.IN_FLIGHT),
        *on("abandon", [AttemptState.CREATED], AttemptState.FAILED),
        *on("answer", [AttemptState.IN_FLIGHT], AttemptState.COMPLETED, AttemptState.FAILED),
        *on("time_out", [AttemptState.IN_FLIGHT], AttemptState.TIMED_OUT),
    ),
    final=(AttemptState.COMPLETED, AttemptState.FAILED, AttemptState.TIMED_OUT),
    background=("send", "abandon", "answer", "time_out"),
)

NOT_REQUESTED, REQUESTED, CONFIRMED, COMPLETED_FIRST, CANCEL_UNKNOWN = CancelState

CANCELLATION = Lifecycle(
    "cancellation",
    ModelCallAttempt,
    "cancel_state",
    NOT_REQUESTED,
    (
        *on("cancel", [NOT_REQUESTED], REQUESTED),
        *on("hear_back", [REQUESTED, CANCEL_UNKNOWN], CONFIRMED, COMPLETED_FIRST, CANCEL_UNKNOWN),
        *on("answer", [REQUESTED, CONFIRMED, CANCEL_UNKNOWN], COMPLETED_FIRST),
    ),
    final=(COMPLETED_FIRST,),
    background=("hear_back", "answer"),
)

RESERVED, ESTIMATED, REPORTED, USAGE_UNKNOWN, DISPUTED, SETTLED = UsageState

USAGE = Lifecycle(
    "usage",
    UsageReceipt,
    "state",
    RESERVED,
    (
        *on("answer", [RESERVED], ESTIMATED, REPORTED, USAGE_UNKNOWN),
        *on("time_out", [RESERVED], USAGE_UNKNOWN),
        *on("release", [RESERVED], SETTLED),
        *on("read_bill", [ESTIMATED, REPORTED, DISPUTED], DISPUTED, SETTLED),
        *on("read_bill", [USAGE_UNKNOWN], SETTLED),
        *on("settle_by_hand", [ESTIMATED, REPORTED, USAGE_UNKNOWN, DISPUTED], SETTLED, since=V2),
    ),
    final=(SETTLED,),
    background=("answer", "time_out", "release", "read_bill"),
)

DRAINING, RETIRED = RetirementState

RETIREMENT = Lifecycle(
    "retirement",
    Retirement,
    "state",
    DRAINING,
    (*on("retire_provider", [DRAINING], DRAINING, RETIRED), *on("retire_provider", [RETIRED], RETIRED)),
    final=(RETIRED,),
    also_initial=(RETIRED,),
    background=(),
    since=V2,
)
