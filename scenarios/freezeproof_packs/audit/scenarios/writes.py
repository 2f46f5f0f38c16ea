"""Each writing operation of the audit owner, killed at every boundary."""

from datetime import UTC, datetime
from typing import Any

from freezeproof.checks import Stage, Write, sweep
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.versions import V2
from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts.lifecycles import UNAUDITED, UNSAVED
from freezeproof_packs.audit.contracts.providers import Provider
from freezeproof_packs.audit.contracts.records import Anchor, ProviderPolicy
from freezeproof_packs.audit.contracts.trials import Layer
from freezeproof_packs.audit.scenarios import given, outages, releases
from freezeproof_packs.audit.scenarios.studies import STUDY


def _reports(s: Stage) -> dict[str, list[Any]]:
    return {"reports": s.items(audit.reports()), "receipts": s.items(audit.receipts())}


def _anchoring(s: Stage) -> Call[Anchor]:
    """It is overdue from the start, and so reminds."""
    due = datetime(2020, 3, 31, 12, tzinfo=UTC)
    return audit.add_anchor(idempotency_key=s.key(), statement="Orders double.", due_at=due)


def _anchors(s: Stage) -> object:
    return {"anchors": s.items(audit.anchors()), "reminders": s.items(audit.reminders())}


def _deliver(s: Stage) -> Write:
    folder = given.folder(s)

    def midway() -> bool:
        found = _reports(s)
        return not found["receipts"] and [each.state for each in found["reports"]] in ([UNSAVED], [UNAUDITED])

    return Write(folder.deliver, lambda: _reports(s), elsewhere=folder.files, midway=midway)


def _audit_report(s: Stage) -> Write:
    """The audit fails a report that had passed."""
    folder = given.folder(s)
    first = folder.delivered()
    folder.put({given.PROMPT: b"Say that it ships in volume.\n"})
    return Write(given.audit_again(s, first.report_id), lambda: _reports(s), elsewhere=folder.files)


def _add_anchor(s: Stage) -> Write:
    return Write(_anchoring(s), lambda: _anchors(s))


def _settle_anchor(s: Stage) -> Write:
    settling = audit.settle_anchor(anchor_id=s.call(_anchoring(s)).id, event="refute")
    return Write(settling, lambda: _anchors(s), repeat_refused=(WRONG_STATE,))


def _collect(s: Stage) -> Write:
    policy = ProviderPolicy(chosen="exchange", alternatives=["mirror"])
    return Write(
        audit.collect(idempotency_key=s.key(), policy=policy, query="prices"), lambda: s.items(audit.collections())
    )


def _acquire(s: Stage) -> Write:
    downgrade = audit.acquire(idempotency_key=s.key(), query="prices", provider=Provider.BAOSTOCK, reason="No quota")
    return Write(downgrade, lambda: s.items(audit.acquisitions()))


def _record_trial(s: Stage) -> Write:
    receipt = given.folder(s, STUDY).delivered()
    recording = releases.trial(s, receipt, Layer.ENGINEERING, minor_flaws=["A heading is missing"])
    return Write(recording, lambda: s.items(audit.trials()))


def _populate(s: Stage) -> None:
    first, _ = (given.folder(s).delivered() for _ in range(2))
    s.call(given.audit_again(s, first.report_id))
    for situation in (_add_anchor, _settle_anchor, _add_anchor, _collect, _collect):
        s.call(situation(s).call)
    if s.speaks(V2, "audit"):
        for situation in (_acquire, _acquire, _record_trial, _record_trial):
            s.call(situation(s).call)


SWEEP = sweep(
    "audit.crash-before-receipt",
    {
        audit.deliver: _deliver,
        audit.audit_report: _audit_report,
        audit.add_anchor: _add_anchor,
        audit.settle_anchor: _settle_anchor,
        audit.collect: _collect,
        audit.acquire: _acquire,
        audit.record_trial: _record_trial,
    },
    populate=_populate,
    failures=outages.FAILURES,
)
