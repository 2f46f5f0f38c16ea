"""What the audit owner's writes may come to when a call fails."""

from collections.abc import Sequence

from freezeproof.checks import Exchange, Failures, Stage, Write
from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts.lifecycles import UNAUDITED, UNSAVED
from freezeproof_packs.audit.contracts.operations import Failure


def _setback(s: Stage, write: Write, failed: Sequence[Exchange]) -> str | None:
    reply = s.acknowledged()[-1].reply
    if write.call.operation is audit.collect:
        downgraded = reply.content is None and s.items(audit.collections()) == [reply]
        return "no content, and a reason" if downgraded else None
    if write.call.operation is audit.acquire:
        failed_once = reply.packet is None and s.items(audit.acquisitions()) == [reply]
        return "no packet, and a reason" if failed_once else None
    if write.call.operation is not audit.deliver or not reply.disclosure or reply.text != write.call.payload()["text"]:
        return None
    state = {Failure.NOT_SAVED: UNSAVED, Failure.NOT_AUDITED: UNAUDITED}.get(reply.disclosure.failure)
    disclosed = [each.state for each in s.items(audit.reports())] == [state] and not s.items(audit.receipts())
    return f"delivered, and disclosed as {state}" if disclosed else None


FAILURES = Failures(setback=_setback)
