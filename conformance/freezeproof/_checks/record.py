"""What one run of a check is about, and what its stages have shown so far."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from freezeproof._backend.deployment import Deployment
from freezeproof._checks.replies import StateWatch
from freezeproof._checks.subject import Subject
from freezeproof._evidence.runs import Clause, FailureSweep, Grade, Reading, Swept, Task, Violation, Window
from freezeproof_contracts.modules import Contract
from freezeproof_faults.history import History

ANY_CLAUSE = "*"
Pause = Callable[[Deployment, str, str], None]
"""Is given a stage as it stands at a violation, the tenant last at work, and what was violated."""


@dataclass(frozen=True)
class Recording:
    """The boundaries that an unbroken action crossed, and those at which other runs must kill."""

    found: list[str]
    chosen: list[str]
    shared: dict[str, str]


class Record:
    def __init__(
        self, task: Task, subject: Subject, contracts: Mapping[str, Contract], owners: set[str], grade: Grade, seed: int
    ) -> None:
        self.task, self.subject, self.grade, self.seed = task, subject, grade, seed
        self.contracts, self.owners = contracts, owners
        self.has_clock = subject.has_clock
        self.workers_share_a_name = False
        self.histories: list[History] = []
        self.clauses: dict[Clause, None] = {}
        self.clause_ids: list[str] = []
        """Those of its rows that the check may assert."""
        self.violations: list[Violation] = []
        """Those past which the check went on."""
        self.goes_on = True
        self.enough: frozenset[str] = frozenset()
        """Clause ids and the words of assertions. Once all of them are violated, the check goes no further."""
        self.not_applicable: dict[str, str] = {}
        self.only_operation: str | None = None
        """If set, a law is tried on this operation alone."""
        self.tried: dict[str, None] = {}
        self.left_out: dict[str, str] = {}
        self.notes: list[str] = []
        self.window: Window | None = None
        self.recording: Recording | None = None
        self.unseen_commits: set[str] = set()
        self.readings: list[Reading] = []
        self.swept: list[Swept] = []
        self.failures: list[FailureSweep] = []
        self.steps: list[Any] | None = None
        """The steps of a search: given, to replay them; or else set when it fails."""
        self.shrinks = True
        self.pause: Pause | None = None
        self.states = StateWatch((name, each) for name, c in self.contracts.items() for each in c.lifecycles)

    def is_borrowed(self, module: str | None) -> bool:
        return module is not None and module not in self.subject.claimed

    def goes_on_after(self, violation: Violation) -> bool:
        """A clause that is violated does not hide the later ones. Anything else leaves the situation in doubt."""
        if not (self.goes_on and violation.of):
            return False
        if not any((each.clause, each.of) == (violation.clause, violation.of) for each in self.violations):
            self.violations.append(violation)
        violated = {ANY_CLAUSE, *(word for each in self.violations for word in (each.clause, *each.of))}
        return not (self.enough and self.enough <= violated)

    def held(self, clause: str, by: str | None, of: tuple[str, ...] = ()) -> None:
        self.clauses[Clause(text=clause, of=of, assumed=self.is_borrowed(by))] = None
