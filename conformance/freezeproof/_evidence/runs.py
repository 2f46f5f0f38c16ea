"""The result of running one check once. Every verdict is computed from these alone."""

import hashlib
import re
from enum import StrEnum
from typing import Any, Literal

from pydantic import Field

from freezeproof_contracts.values import Shape
from freezeproof_faults._boundaries.boundary import Point
from freezeproof_faults.history import Event, Fault

ABSENT = "(absent)"
_CARRIES_ON = re.compile(
    r"(also|and|as|at|but|by|even|for|from|in|nor|not|of|on|or|since|so|then|to|under|unless|until|which|who|whose"
    r"|with|within|without) "
)


class Verdict(StrEnum):
    PASS = "PASS"
    FAIL = "FAIL"
    BLOCKED = "BLOCKED"


class Grade(StrEnum):
    QUICK = "quick"
    FREEZE = "freeze"


class Task(Shape):
    """Which run of which check."""

    check: str = Field(description="The check's name.")
    case: str | None = Field(default=None, description="For a check with several cases, which.")
    point: str | None = Field(default=None, description="The boundary at which to kill.")
    cold: bool = Field(default=False, description="Whether restarts begin with a new interpreter.")
    again: bool = Field(default=False, description="Whether it records a sweep's boundaries for the second time.")

    @property
    def title(self) -> str:
        manner = "cold restart" if self.cold else "second recording" if self.again else None
        details = ", ".join(filter(None, [self.case, self.point, manner]))
        return f"{self.check} [{details}]" if details else self.check

    @property
    def history_file(self) -> str:
        """Relative to the evidence folder."""
        stem = re.sub(r"[^A-Za-z0-9._]+", "-", self.title).strip("-.")[:150]
        return f"histories/{stem}-{self.mark}.json"

    @property
    def mark(self) -> str:
        """Tells it from the other runs, in a file's name or an address."""
        return hashlib.sha256(self.title.encode()).hexdigest()[:8]


class Clause(Shape):
    """One assertion that held."""

    text: str = Field(description="What it says.")
    assumed: bool = Field(default=False, description="Only a borrowed owner enforced it, so it earns nothing.")
    of: tuple[str, ...] = Field(default=(), description="The ids of the rows' clauses that it is evidence for.")


class Difference(Shape):
    """One field that is not as it should be."""

    field: str = Field(description="Its path, such as `attempts[0].state`. Empty for a plain value.")
    expected: str = Field(description="As JSON, or `(absent)`.")
    seen: str = Field(description="The same.")


class Violation(Shape):
    """An assertion that did not hold."""

    clause: str = Field(description="What it says.")
    expected: str = Field(description="What should have been seen.")
    seen: str = Field(description="What was.")
    kind: Literal["refusal", "bad_reply"] | None = Field(
        default=None, description="Set if a valid call was refused, or a reply broke the contract, as a 500 does."
    )
    code: str | None = Field(default=None, description="For a refusal, its code.")
    of: tuple[str, ...] = Field(default=(), description="The ids of the rows' clauses that it breaks.")
    differences: tuple[Difference, ...] = Field(
        default=(), description="Where records or lists differ, field by field."
    )
    follows: tuple[str, ...] = Field(
        default=(), description="The assertions just before it, to which its words may refer, oldest first."
    )
    compared: str | None = Field(default=None, description="The field, reply or expression that was looked at.")

    @property
    def sentence(self) -> str:
        """Words such as "and says why" are given with the assertions that they carry on."""
        return ", ".join([*self.follows, self.clause]) if carries_on(self.clause) else self.clause

    def __str__(self) -> str:
        where = f" ({self.compared})" if self.compared else ""
        return f"{self.sentence}: expected {self.expected}, saw {self.seen}{where}"


def carries_on(words: str) -> bool:
    """Whether the words of an assertion go on with the sentence of the one before."""
    return bool(_CARRIES_ON.match(words))


class Window(Shape):
    """Whether a kill landed where the row says, as established from reads and ledgers."""

    text: str = Field(description="The window.")
    side: Literal["inside", "outside", "early", "late"] = Field(description="Where the kill fell.")
    point: Point | None = Field(default=None, description="The boundary at which it was aimed.")


class Reading(Shape):
    """What the owners held at one moment of a sweep. Readings with the same commits must agree."""

    commits: dict[str, int] = Field(description="By owner, the commits seen since the action began.")
    outlines: dict[str, str] = Field(description="By owner, a digest of its records without their ids and times.")


class Swept(Shape):
    """The crash sweep of one writing operation."""

    operation: str = Field(description="As `<module>.<operation>`.")
    found: list[str] = Field(description="The boundaries of an unharmed call, and the moment after its reply.")
    killed: list[str] = Field(description="Those at which the backend was killed. At freeze grade, all.")
    compared: int = Field(default=0, description="How many values a killed run had to share with an unharmed one.")
    not_compared: list[str] = Field(default=[], description="The fields that only had to be present, such as times.")


class FailureSweep(Shape):
    """What was done to the calls of one write, and of the background work that it starts."""

    work: str = Field(description="The operation, or the name of richer work.")
    tried: dict[str, str] = Field(description="Each failure, second fault or outage that came about, with its ending.")
    not_reached: list[str] = Field(description="Those that were aimed at a step which then did not come.")
    not_tried: list[str] = Field(description="The rest, which another seed may try.")
    on_new_connections: list[str] = Field(description="The single cuts that found no connection used before.")
    not_compared: list[str] = Field(description="The fields of the ending that only had to be present.")


class Run(Shape):
    """One run of one check."""

    task: Task = Field(description="What was run.")
    verdict: Verdict = Field(description="For this run alone.")
    reason: str | None = Field(default=None, description="Why it did not pass.")
    violation: Violation | None = Field(default=None, description="For a FAIL, what was violated first.")
    violations: list[Violation] = Field(default=[], description="That one, and those found by going on.")
    went_on: bool = Field(default=False, description="For a FAIL, whether the check still ran to its end.")
    outcome: str | None = Field(default=None, description="For a program's FAIL, the harm in a word or two.")
    clauses: list[Clause] = Field(default=[], description="The assertions that held, each once.")
    not_applicable: dict[str, str] = Field(
        default={}, description="By id, why a clause asks nothing of this backend in this run."
    )
    faults: list[Fault] = Field(default=[], description="The faults that were seen to happen.")
    window: Window | None = Field(default=None, description="Where its kill fell.")
    found: list[str] | None = Field(default=None, description="For a run that only records boundaries, all of them.")
    chosen: list[str] = Field(default=[], description="Those of `found` at which other runs must kill.")
    shared: dict[str, str] = Field(
        default={},
        description="Those of `found` at which no run kills, each with the one of `chosen` that leaves the same state.",
    )
    readings: list[Reading] = Field(default=[], description="For a run of a sweep, what the owners held.")
    swept: list[Swept] = Field(default=[], description="For the sweep of an owner's writing operations, each of them.")
    tried: list[str] = Field(default=[], description="For a law, the operations on which it was tried.")
    left_out: dict[str, str] = Field(default={}, description="The operations or fields on which it was not, and why.")
    failures: list[FailureSweep] = Field(default=[], description="For the sweep of an owner's calls, each write.")
    unseen_commits: list[str] = Field(
        default=[], description="The tables or files of commits that happened, and were not offered as boundaries."
    )
    notes: list[str] = Field(default=[], description="What a reviewer should know.")
    transitions: list[tuple[str, str, str]] = Field(
        default=[], description="Lifecycle, earlier state and later state of each change that replies showed."
    )
    steps: list[Any] | None = Field(default=None, description="For a search that failed, the shrunk steps.")
    lacks: str | None = Field(default=None, description="The operation, not offered, at which it stopped.")
    unresponsive: bool = Field(default=False, description="The backend did not start, died or hung.")
    seconds: float = Field(default=0, description="How long it took.")

    @property
    def all_violations(self) -> list[Violation]:
        """A crash test, and evidence of release 0.1.0, have only the first."""
        return self.violations or ([self.violation] if self.violation else [])


class RunHistory(Shape):
    """A file in `histories/`."""

    format: Literal["freezeproof.history/1"] = Field(default="freezeproof.history/1", description="This layout.")
    run: Run = Field(description="The result.")
    events: list[Event] = Field(description="The steps. A long history that passed keeps those near its faults.")
    omitted_events: int = Field(default=0, description="How many steps were left out.")
