"""The ways in which a check ends early."""

from typing import Any

from freezeproof._evidence.runs import Violation
from freezeproof_faults.errors import Blocked


class Violated(Exception):
    """A clause that the backend under test answers for did not hold."""

    def __init__(self, clause: str, expected: str, seen: str, **how: Any) -> None:
        self.violation = Violation(clause=clause, expected=expected, seen=seen, **how)
        super().__init__(str(self.violation))


class Unsupported(Blocked):
    """The check, or an owner on its behalf, needed an operation that the backend does not describe."""

    def __init__(self, operation: str) -> None:
        super().__init__(f"unsupported: the backend does not offer {operation}")
        self.operation = operation


class Finished(BaseException):
    """Leaves the body of a check that has no more to do on this stage. The stage catches it, and nothing else can."""


class Interrupted(Exception):
    """A call got no reply, because the harness killed the backend or cut the connection."""
