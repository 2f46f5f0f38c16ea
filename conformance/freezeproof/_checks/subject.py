"""What is under test."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from freezeproof._backend.node import ProcessSpec
from freezeproof_faults.processes.launcher import Program


class Builds(NamedTuple):
    """How each step of an upgrade is started."""

    old: Program
    new: Program
    back: Program
    """The old build, on stores that the new one has opened."""


@dataclass(frozen=True, kw_only=True)
class Subject:
    spec: ProcessSpec
    claimed: tuple[str, ...]
    borrowed: ProcessSpec | None = None
    """The reference, serving the modules that the backend does not claim."""
    upgrade: Builds | None = None
    has_clock: bool = True
    reply_seconds: float = 30
    versions: Mapping[str, str] = field(default_factory=dict)
    """By pack, the version of its contracts by which the backend is judged. Absent: the latest."""
    core_is_fixed: bool = False
    """Whether the backend serves modules of the core at a version of its own, whatever it is asked for."""
