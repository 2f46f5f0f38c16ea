"""What is under test."""

from dataclasses import dataclass

from freezeproof._backend.node import ProcessSpec
from freezeproof_faults.processes.launcher import Program


@dataclass(frozen=True, kw_only=True)
class Subject:
    spec: ProcessSpec
    claimed: tuple[str, ...]
    borrowed: ProcessSpec | None = None
    """The reference, serving the modules that the backend does not claim."""
    upgrade: tuple[Program, Program] | None = None
    has_clock: bool = True
    reply_seconds: float = 30
