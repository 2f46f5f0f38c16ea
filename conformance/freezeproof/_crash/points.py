"""The steps that a program takes, and the crash points at them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal

from freezeproof_faults._boundaries.boundary import Phase


@dataclass(frozen=True)
class Kind:
    """What two steps have in common when they are the same thing, done again."""

    noun: Literal["commit", "call"]
    label: str
    signature: str = ""
    """Tells apart those that have the same label: a commit by its statements, a call by its words."""
    watched: bool = False
    """Whether it is a change to the answer of `watch`, which is work by definition."""
    is_effect: bool = False
    """For a call, whether making it again would do harm."""

    def as_work(self) -> "Kind":
        """A call's words serve only to know a heartbeat by. In real work they may be random."""
        return replace(self, signature="") if self.noun == "call" else self

    def __str__(self) -> str:
        return f"{self.noun} {self.label}"


@dataclass(frozen=True)
class Step:
    kind: Kind
    occurrence: int
    """From 1, since the program began or was last killed."""


@dataclass(frozen=True)
class Crossing:
    """One side of a step, as it was seen."""

    step: Step
    phase: Phase
    seconds: float
    transaction: int | None = None


class Manner(StrEnum):
    KILL = "kill"
    LOSS = "loss"
    ERROR = "error"
    STALL = "stall"


@dataclass(frozen=True)
class Aim:
    """One fault, and where it is to strike."""

    manner: Manner
    phase: Phase
    step: Step
    step_name: str

    def __str__(self) -> str:
        if self.manner is Manner.LOSS:
            return f"lost {'reply' if self.step.kind.noun == 'call' else 'answer'} to {self.step_name}"
        return f"{self.manner} {self.place}"

    @property
    def place(self) -> str:
        return f"{self.phase} {self.step_name}"


@dataclass(frozen=True)
class CrashPoint:
    """The faults of one run. With none, the run is unharmed."""

    aims: tuple[Aim, ...] = ()

    def __str__(self) -> str:
        return ", then ".join(map(str, self.aims))

    def leads_to(self, name: str) -> bool:
        """Whether that is its name, or the name of a point with a second fault after its own."""
        return name == str(self) or name.startswith(f"{self}, then ")


def aims_at(crossings: Sequence[Crossing], manners: Iterable[Manner]) -> Iterator[Aim]:
    """For each manner in turn, in the order in which the program takes its steps."""
    steps = list(dict.fromkeys(each.step for each in crossings))
    totals, so_far, names = Counter(str(step.kind) for step in steps), Counter[str](), {}
    for step in steps:
        so_far[name := str(step.kind)] += 1
        names[step] = f"{name} #{so_far[name]}" if totals[name] > 1 else name
    for manner in manners:
        for each in crossings:
            if _can_strike(manner, each):
                yield Aim(manner, each.phase, each.step, names[each.step])


def _can_strike(manner: Manner, crossing: Crossing) -> bool:
    is_call, is_after = crossing.step.kind.noun == "call", crossing.phase == "after"
    return {
        Manner.KILL: True,
        Manner.LOSS: is_after,
        Manner.ERROR: is_after and is_call,
        Manner.STALL: is_after or is_call,  # Before a commit it holds locks, so a second worker could only wait.
    }[manner]
