"""How reports and anchors change."""

from freezeproof_contracts.lifecycles import Lifecycle, on
from freezeproof_packs.audit.contracts.records import Anchor, AnchorState, Report, ReportState

UNSAVED, UNAUDITED, PASSED, FAILED = ReportState
ACTIVE, REFUTED, REALISED, ARCHIVED = AnchorState

REPORT_LIFECYCLE = Lifecycle(
    "report",
    Report,
    "state",
    UNSAVED,
    (
        *on("deliver", [UNSAVED], UNSAVED, UNAUDITED, PASSED, FAILED),
        *on("deliver", [UNAUDITED], UNAUDITED, PASSED, FAILED),
        *on("deliver", [PASSED], PASSED),
        *on("deliver", [FAILED], FAILED),
        *on("audit_report", [UNAUDITED, PASSED, FAILED], PASSED, FAILED),
    ),
    final=(),
    background=(),
)
ANCHOR_LIFECYCLE = Lifecycle(
    "anchor",
    Anchor,
    "state",
    ACTIVE,
    (
        *on("refute", [ACTIVE], REFUTED),
        *on("realise", [ACTIVE], REALISED),
        *on("archive", [ACTIVE, REFUTED, REALISED], ARCHIVED),
    ),
    final=(ARCHIVED,),
    background=(),
    caused_by={"refute": "settle_anchor", "realise": "settle_anchor", "archive": "settle_anchor"},
)
