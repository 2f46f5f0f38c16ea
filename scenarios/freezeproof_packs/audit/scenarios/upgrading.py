"""What an upgrade must leave alone."""

from datetime import UTC, datetime

from freezeproof.checks import Stage, check
from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts.operations import AUDIT_FAILED
from freezeproof_packs.audit.contracts.providers import Provider
from freezeproof_packs.audit.contracts.trials import Layer
from freezeproof_packs.audit.scenarios import given, releases
from freezeproof_packs.audit.scenarios.studies import STUDY, edited


def _records(s: Stage) -> dict[str, object]:
    return {
        "reports": s.items(audit.reports()),
        "receipts": s.items(audit.receipts()),
        "anchors": s.items(audit.anchors()),
        "acquisitions": s.items(audit.acquisitions()),
        "trials": s.items(audit.trials()),
    }


@check("audit.upgrade")
def history_and_results_outlive_an_upgrade(s: Stage) -> None:
    folders = [given.folder(s, each) for each in (given.SOUND, STUDY, edited({"budget.tool_calls.limit": 1}))]
    *passed, failed = receipts = [each.delivered() for each in folders]
    due = datetime(2020, 3, 31, tzinfo=UTC)
    active, refuted = (s.call(audit.add_anchor(idempotency_key=s.key(), statement=each, due_at=due)) for each in "AB")
    s.call(audit.settle_anchor(anchor_id=refuted.id, event="refute"))
    acquire = audit.acquire(idempotency_key=s.key(), query="prices", provider=Provider.BAOSTOCK, reason="No quota")
    blocking = s.call(releases.trial(s, receipts[1], Layer.TRIGGER, passed=False))
    acquired, before = s.call(acquire), _records(s)

    s.upgrade()

    kept, standing = s.clause("records-kept"), s.clause("results-stand")
    kept.expect("every record reads as it did", _records(s), equals=before)
    kept.expect("an old acquisition replays", kept.call(acquire), equals=acquired)
    kept.expect("old deliveries replay", [each.delivered() for each in folders], equals=receipts)
    kept.expect("a new acquisition is stored", kept.call(acquire.but(idempotency_key=s.key())).packet is not None)
    for receipt in passed:
        standing.expect("a pass is still current", standing.call(audit.current_result(receipt_id=receipt.id)).passed)
    blockers = standing.call(releases.standing(receipts[1])).blocking
    standing.expect("a failed trial still blocks", blockers, equals=[blocking.id])
    standing.refused("a failure is still no result", audit.current_result(receipt_id=failed.id), AUDIT_FAILED)
    standing.expect(
        "only the active anchor reminds", [each.id for each in s.items(audit.reminders())], equals=[active.id]
    )
