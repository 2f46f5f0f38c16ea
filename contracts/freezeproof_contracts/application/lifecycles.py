"""How application's records change."""

from freezeproof_contracts.application.records import (
    AgentState,
    AgentVersion,
    Delivery,
    DeliveryState,
    ExternalRequest,
    HostContractStanding,
    HostContractState,
    Invocation,
    InvocationState,
    Observed,
    PublicationDecision,
    PublicationState,
    RequestState,
)
from freezeproof_contracts.lifecycles import Lifecycle, on
from freezeproof_contracts.versions import V2

AGENT = Lifecycle(
    "agent version",
    AgentVersion,
    "state",
    AgentState.DRAFT,
    (
        *on("edit", [AgentState.DRAFT], AgentState.DRAFT),
        *on("activate_agent", [AgentState.DRAFT, AgentState.ACTIVE], AgentState.ACTIVE),
        *on("replace", [AgentState.ACTIVE], AgentState.RETIRED),
        *on("drain_agent", [AgentState.ACTIVE, AgentState.RETIRED], AgentState.RETIRED, since=V2),
    ),
    final=(AgentState.RETIRED,),
    background=("replace",),
    caused_by={"edit": "define_agent"},
)

RECEIVED, NORMALISED, ACCEPTED, REJECTED, NEEDS_CLARIFICATION = RequestState

REQUEST = Lifecycle(
    "request",
    ExternalRequest,
    "state",
    RECEIVED,
    (
        *on("normalise", [RECEIVED], NORMALISED),
        *on("route", [NORMALISED], ACCEPTED, REJECTED, NEEDS_CLARIFICATION),
        *on("route", [ACCEPTED], ACCEPTED, REJECTED),
    ),
    final=(REJECTED, NEEDS_CLARIFICATION),
    background=("normalise", "route"),
)

ROUTING, WAITING, WORKING, PUBLISHED, WITHHELD, DECLINED, WORK_FAILED, CANCELLED = InvocationState

INVOCATION = Lifecycle(
    "invocation",
    Invocation,
    "state",
    ROUTING,
    (
        *on("route", [ROUTING, WAITING], WAITING, WORKING, DECLINED),
        *on("lose_readiness", [WORKING], WAITING),
        *on("fail", [WORKING], WORK_FAILED),
        *on("publish", [WORKING, WITHHELD], PUBLISHED, WITHHELD),
        *on("publish", [PUBLISHED], PUBLISHED),
        *on("cancel", [ROUTING, WAITING, WORKING, WITHHELD, CANCELLED], CANCELLED),
        *(each for ended in (PUBLISHED, DECLINED, WORK_FAILED) for each in on("cancel", [ended], ended)),
    ),
    final=(PUBLISHED, DECLINED, WORK_FAILED, CANCELLED),
    background=("route", "lose_readiness", "fail"),
)

PUBLICATION = Lifecycle(
    "publication",
    PublicationDecision,
    "outcome",
    PublicationState.DRAFT,
    (
        *on(
            "judge",
            [PublicationState.DRAFT],
            PublicationState.ELIGIBLE,
            PublicationState.REJECTED,
            PublicationState.REVIEW_REQUIRED,
        ),
        *on("commit", [PublicationState.ELIGIBLE], PublicationState.PUBLISHED),
        *on("deliver", [PublicationState.PUBLISHED], PublicationState.PUBLISHED),
    ),
    final=(PublicationState.PUBLISHED, PublicationState.REJECTED, PublicationState.REVIEW_REQUIRED),
    background=("judge", "commit"),
)

PENDING, IN_FLIGHT, SENT, FAILED, OUTCOME_UNKNOWN, RETRYING = DeliveryState

DELIVERY = Lifecycle(
    "delivery",
    Delivery,
    "state",
    PENDING,
    (
        *on("attempt", [PENDING, RETRYING, OUTCOME_UNKNOWN, IN_FLIGHT], IN_FLIGHT),
        *on("settle", [IN_FLIGHT], SENT, FAILED, OUTCOME_UNKNOWN, RETRYING),
        *on("settle", [OUTCOME_UNKNOWN], SENT, FAILED, OUTCOME_UNKNOWN, RETRYING),
        *on("stop", [PENDING, RETRYING], FAILED),
        *on("stop", [IN_FLIGHT, OUTCOME_UNKNOWN], OUTCOME_UNKNOWN),
        *(each for left in (IN_FLIGHT, SENT, OUTCOME_UNKNOWN) for each in on("acknowledge", [left], left)),
        *on("settle_delivery", [PENDING, RETRYING], FAILED, since=V2),
        *on("settle_delivery", [OUTCOME_UNKNOWN], SENT, FAILED, RETRYING, since=V2),
    ),
    final=(SENT, FAILED),
    background=("attempt", "settle", "stop"),
)

UNKNOWN, ACKNOWLEDGED, NO_ACKNOWLEDGEMENT, INVALID = Observed

OBSERVATION = Lifecycle(
    "consumer observation",
    Delivery,
    "observation",
    UNKNOWN,
    (
        *on("acknowledge", [UNKNOWN, NO_ACKNOWLEDGEMENT, INVALID], ACKNOWLEDGED, NO_ACKNOWLEDGEMENT, INVALID),
        *on("acknowledge", [ACKNOWLEDGED], ACKNOWLEDGED),
    ),
    final=(ACKNOWLEDGED,),
    background=(),
)

SERVED, DRAINING, RETIRED = HostContractState

HOST_CONTRACT = Lifecycle(
    "host contract version",
    HostContractStanding,
    "state",
    SERVED,
    (
        *on("drain_host_contract", [SERVED, DRAINING], DRAINING),
        *on("retire_host_contract", [DRAINING, RETIRED], RETIRED),
    ),
    final=(RETIRED,),
    background=(),
    since=V2,
)
