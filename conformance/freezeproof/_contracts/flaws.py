"""What `contracts check` says of a lifecycle, a model, a trace or a pack's imports."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal[
    "bad declaration",
    "unreachable state",
    "dead end",
    "no way to end",
    "final state left",
    "unknown event",
    "read that writes",
    "model raises",
    "unknown state",
    "not refused",
    "wrongly refused",
    "wrong target",
    "undeclared refusal",
    "refusal changes state",
    "unreachable pair",
    "broken link",
    "private import",
]


@dataclass(frozen=True)
class Flaw:
    kind: Kind
    what: str
    path: tuple[str, ...] | None = None
    """The shortest that shows it. None where no path can, as for a state that none reaches."""


@dataclass
class Examined:
    name: str
    explored: str = ""
    flaws: list[Flaw] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    """What could not be explored or judged. With one, the lack of flaws proves nothing."""
