"""What may be done to the calls of one run. A harm is asked about each step in turn, and serves one run."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from freezeproof_faults.boundaries import At, Boundary


class Mishap(StrEnum):
    UNAVAILABLE = "a 503"
    CUT = "a cut"
    LOST = "a lost reply"
    KILL = "a kill"


@dataclass(frozen=True)
class Step:
    """A call, or a commit of the module, in terms that hold from one run to the next."""

    caller: str
    target: str | None
    """As `<party>.<operation>`. None for a commit."""
    occurrence: int
    party: str = field(compare=False)
    own: bool = field(compare=False)
    """Whether the module made it, and not an owner that it called."""
    writes: bool = field(default=False, compare=False)
    acts: bool = field(default=False, compare=False)
    """Whether it may change the world."""

    def __str__(self) -> str:
        what = f"call to {self.target}" if self.target else "commit"
        return f"{self.caller}'s {what} #{self.occurrence}"


class Harm:
    """As it stands, it does none."""

    struck = 0

    def at(self, step: Step, boundary: Boundary) -> Mishap | None:
        return None

    @property
    def came_about(self) -> bool:
        return self.struck > 0


@dataclass
class Once(Harm):
    step: Step
    mishap: Mishap
    then: Harm | None = None
    """What meets the recovery."""
    needs_used_connection: bool = False
    met_new_connection: bool = False

    def at(self, step: Step, boundary: Boundary) -> Mishap | None:
        if self.struck:
            return self.then.at(step, boundary) if self.then else None
        if step != self.step:
            return None
        if self.mishap in (Mishap.CUT, Mishap.LOST) and boundary.exchange and not boundary.exchange.request.reused:
            self.met_new_connection = True
            if self.needs_used_connection:
                return None
        self.struck = 1
        return self.mishap

    @property
    def came_about(self) -> bool:
        return self.struck > 0 and (self.then is None or self.then.came_about)

    def __str__(self) -> str:
        return f"{self.mishap} at {self.step}" + (f", then {self.then}" if self.then else "")


Counted = Literal["call", "writing call", "step"]


@dataclass
class KillAfter(Harm):
    """Counts the module's calls, or those that write. Its steps are the calls that write, and its commits."""

    steps: int
    counted: Counted = "step"
    _seen: int = 0

    def at(self, step: Step, boundary: Boundary) -> Mishap | None:
        counts = {"call": step.target, "writing call": step.target and step.writes, "step": step.writes}[self.counted]
        if self.struck or not (step.own and counts):
            return None
        self._seen += 1
        self.struck = int(self._seen == self.steps)
        return Mishap.KILL if self.struck else None

    def __str__(self) -> str:
        return f"a kill after {self.counted} {self.steps} of the recovery"


@dataclass
class FirstTries(Harm):
    """Fails each of the module's calls until it has had a 503 and, if it writes, has lost a reply.

    One run so reaches nearly every place that handles a failure. A place is known by its call and the call before.
    """

    most: int
    spares_acts: bool = True
    """An act that fails may rightly end the work, and the later calls would then go untried."""
    _tries: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)
    _previous: str | None = None

    def at(self, step: Step, boundary: Boundary) -> Mishap | None:
        if not (step.target and step.own) or self.struck == self.most:
            return None
        place, self._previous = (self._previous, step.target), step.target
        mishaps = [Mishap.UNAVAILABLE, Mishap.LOST] if step.writes else [Mishap.UNAVAILABLE]
        if (step.acts and self.spares_acts) or self._tries[place] == len(mishaps):
            return None
        self._tries[place] += 1
        self.struck, self._previous = self.struck + 1, None
        return mishaps[self._tries[place] - 1]

    def __str__(self) -> str:
        return "a failure of each call's first tries"


@dataclass
class Outage(Harm):
    """From one step on, every call in a set fails. The first is applied if it writes, so its outcome is in doubt."""

    start: Step | None
    """None: the set is the one that the write names."""
    rounds: int
    one_operation: bool = False
    """Whether the other operations of the step's party stay up."""
    down: At | None = None
    is_on: bool = True
    ends_at: int | None = None
    """It ends early with that many failures, so that a backend which spins comes to a stop."""

    def at(self, step: Step, boundary: Boundary) -> Mishap | None:
        if not (self.is_on and step.target) or self.struck == self.ends_at:
            return None
        if self.start:
            same = step.target == self.start.target if self.one_operation else step.party == self.start.party
            if not same or not (self.struck or step == self.start):
                return None
        elif not (self.down and self.down.matches(boundary)):
            return None
        self.struck += 1
        if self.struck == 1 and step.writes:
            return Mishap.LOST
        return Mishap.CUT if self.struck % 2 else Mishap.UNAVAILABLE

    def __str__(self) -> str:
        what = "of what it needs"
        if self.start:
            what = f"of {self.start.target if self.one_operation else self.start.party} from {self.start}"
        return f"an outage {what}, for {self.rounds} retries"
