"""How capability's records change."""

from freezeproof_contracts.capability.records import (
    BindingState,
    CapabilityInvocation,
    CapabilityVersion,
    EligibilityDecision,
    EligibilityState,
    InvocationState,
    ProviderBinding,
    VersionState,
)
from freezeproof_contracts.lifecycles import Lifecycle, on

DRAFT, REGISTERED, ACTIVE, DEPRECATED, RETIRED = VersionState
BOUND, AWAITING_CONFORMANCE, CONFORMANT, NOT_CONFORMANT = BindingState
UNKNOWN, ELIGIBLE, RESTRICTED, INELIGIBLE, SUSPENDED, SUPERSEDED = EligibilityState
CREATED, RUNNING, *RESULTS, CANCELLED = InvocationState

VERSION = Lifecycle(
    "version",
    CapabilityVersion,
    "state",
    DRAFT,
    (
        *on("edit", [DRAFT], DRAFT),
        *on("register", [DRAFT, REGISTERED], REGISTERED),
        *on("activate", [REGISTERED, ACTIVE], ACTIVE),
        *on("deprecate", [ACTIVE, DEPRECATED], DEPRECATED),
        *on("retire", [ACTIVE, DEPRECATED, RETIRED], RETIRED),
        *on("bind", [REGISTERED], REGISTERED),
        *on("bind", [ACTIVE], ACTIVE),
    ),
    final=(RETIRED,),
    background=(),
    caused_by={
        "edit": "edit_version",
        "register": "move_version",
        "activate": "move_version",
        "deprecate": "move_version",
        "retire": "move_version",
    },
)

BINDING = Lifecycle(
    "binding",
    ProviderBinding,
    "state",
    BOUND,
    (
        *on("run_conformance", BindingState, CONFORMANT, NOT_CONFORMANT),
        *on("provider_unreachable", [BOUND], AWAITING_CONFORMANCE),
        *on("drift", [CONFORMANT], AWAITING_CONFORMANCE),
    ),
    final=(),
    background=("provider_unreachable", "drift"),
)

ELIGIBILITY = Lifecycle(
    "eligibility",
    EligibilityDecision,
    "state",
    UNKNOWN,
    (
        *on("decide", [UNKNOWN], UNKNOWN, ELIGIBLE, RESTRICTED, INELIGIBLE),
        *on("drift", [ELIGIBLE], SUSPENDED),
        *on("supersede", [ELIGIBLE], SUPERSEDED),
    ),
    final=(RESTRICTED, INELIGIBLE, SUSPENDED, SUPERSEDED),
    background=("drift", "supersede"),
    caused_by={"decide": "decide_eligibility"},
)

INVOCATION = Lifecycle(
    "invocation",
    CapabilityInvocation,
    "state",
    CREATED,
    (
        *on("start", [CREATED, RUNNING], RUNNING),
        *on("finish", [CREATED, RUNNING], *RESULTS),
        *on("cancel", [CREATED, RUNNING, CANCELLED], CANCELLED),
        *(step for result in RESULTS for step in on("cancel", [result], result)),
    ),
    final=(*RESULTS, CANCELLED),
    background=("start", "finish"),
)
