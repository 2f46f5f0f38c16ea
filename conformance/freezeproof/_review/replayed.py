"""What comes of running a failure again."""

from dataclasses import dataclass
from typing import Literal

from freezeproof._evidence.runs import RunHistory


@dataclass(frozen=True)
class Replayed:
    outcome: Literal["fixed", "still failing", "not reproduced"]
    why: str
    failure: RunHistory | None = None
