"""When work that failed is tried again, and when it is given up.

The count of failures in a row stands in the row's `worker` column while nobody holds it. So every process sees it, a
turn that succeeds clears it, and a pack's tables need no column for it.
"""

import re
from datetime import UTC, datetime, timedelta

from freezeproof_contracts.problems import Refusal

GIVEN_UP = datetime(9999, 1, 1, tzinfo=UTC)
"""The `due_at` of work that no worker will take again. Nothing is deleted, and an earlier time revives it."""
PLAIN_TRIES = 10
MOST_TRIES = 20
_MOST_DOUBLINGS = 5
_NOTE = re.compile(r"nobody: failure ([0-9]{1,9}),")


def note(failures: int, error: Exception) -> str:
    return f"nobody: failure {failures}, {cause_of(error)}"[:200]


def failures_in(worker: str | None) -> int:
    noted = _NOTE.match(worker or "")
    return int(noted[1]) if noted else 0


def cause_of(error: Exception) -> str:
    return error.problem.code if isinstance(error, Refusal) else "internal_error"


def next_try(now: datetime, retry_seconds: int, failures: int, error: Exception) -> datetime:
    """An outage or a full backlog may end at any time, so neither is ever a reason to give up."""
    may_pass = isinstance(error, Refusal) and (error.problem.status >= 500 or error.problem.status == 429)
    if failures >= MOST_TRIES and not may_pass:
        return GIVEN_UP
    return now + timedelta(seconds=retry_seconds << min(max(0, failures - PLAIN_TRIES), _MOST_DOUBLINGS))
