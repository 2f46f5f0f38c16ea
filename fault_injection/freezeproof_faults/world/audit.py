"""The audit store, and its ledger of what is really on record."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from freezeproof_contracts.security.records import AUDIT_RECORD_HASH, AuditOutcome
from freezeproof_contracts.world import audit
from freezeproof_faults.messages import HttpRequest
from freezeproof_faults.service import Service


@dataclass(frozen=True)
class AuditEntry:
    sent: audit.Append
    kept: audit.Appended


class AuditStore(Service):
    name = "audit"
    used_by = "security"
    routes = audit.ROUTES

    def __init__(self, now: Callable[[], datetime]) -> None:
        super().__init__(now)
        self._entries: dict[tuple[str, str], AuditEntry] = {}
        self._misfiled_as: str | None = None
        self._alterations: dict[str, object] = {}
        self.rejects = False
        """While true, keep nothing, and say so with status 200."""

    def alter(self, **fields: object) -> None:
        """Until given no fields, keep nothing, and confirm a record in which these differ from what was sent."""
        self._alterations = fields

    def misfile(self, action_hash: str | None) -> None:
        """Until given None, keep nothing, and confirm a record of this action in place of the one that was sent."""
        self._misfiled_as = action_hash

    def entries(self, action_hash: str | None = None) -> list[AuditEntry]:
        with self.lock:
            return [each for each in self._entries.values() if action_hash in (None, each.kept.action_hash)]

    def append(self, record: audit.Append, http: HttpRequest) -> audit.Appended:
        kept = audit.Appended(
            record_id=f"audit-record-{len(self._entries) + 1}",
            action_hash=record.action_hash,
            location=f"audit/{record.durability}",
            committed_at=self.now(),
            outcome=AuditOutcome.REJECTED if self.rejects else AuditOutcome.COMMITTED,
            digest=AUDIT_RECORD_HASH.of({**dict(record), **self._alterations}),
        )
        if self.rejects or self._alterations:
            return kept
        if self._misfiled_as:
            return kept.model_copy(update={"action_hash": self._misfiled_as})
        return self._entries.setdefault((record.tenant, record.idempotency_key), AuditEntry(record, kept)).kept
