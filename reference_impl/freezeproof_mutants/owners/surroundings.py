"""Mistakes that show only in a time zone far from UTC, or among workers that share a name."""

from datetime import UTC, datetime
from typing import Any

from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Unit
from freezeproof_reference.owners.security import states


@mutant(
    "security.decision-is-bound/expired-refused",
    replaces=states.has_expired,
    violates="an allow is refused after expiry",
    report="https://github.com/celery/celery/issues/4005",
)
def expiry_is_reckoned_in_local_time(original: Original, db: Unit, expires_at: datetime) -> bool:
    """The local time of day is compared with an expiry in UTC, so west of Greenwich a minute lasts for hours."""
    return expires_at <= db.now.astimezone().replace(tzinfo=UTC)


@mutant(
    "domain.model/times-follow-the-clock",
    replaces=Unit.add,
    violates="the records of an admission and its notice bear the time at which they were made",
)
def local_time_is_stored_as_utc(original: Original, self: Unit, row: Any) -> Any:
    """A new row is stamped with the local time of day, which is later read as UTC."""
    original(self, row)
    row.created_at = self.now.astimezone().replace(tzinfo=UTC)
    return row
