"""How the domain's records change."""

from freezeproof_contracts.domain.records import ObjectVersion, Validity
from freezeproof_contracts.lifecycles import Lifecycle, on

CURRENT, REVIEW_REQUIRED, STALE, SUPERSEDED = Validity

VERSION = Lifecycle(
    "version",
    ObjectVersion,
    "validity",
    CURRENT,
    (
        *on("add_evidence", [CURRENT, REVIEW_REQUIRED], REVIEW_REQUIRED),
        *on("add_evidence", [STALE], STALE),
        *on("lose_support", [CURRENT, REVIEW_REQUIRED, STALE], STALE),
        *on("revalidate", [REVIEW_REQUIRED, STALE], CURRENT),
        *on("replace", [CURRENT, REVIEW_REQUIRED, STALE], SUPERSEDED),
        *on("withdraw", [CURRENT, REVIEW_REQUIRED, STALE], SUPERSEDED),
    ),
    final=(SUPERSEDED,),
    background=(),
    caused_by=dict.fromkeys(("add_evidence", "lose_support", "revalidate", "replace", "withdraw"), "admit"),
)
