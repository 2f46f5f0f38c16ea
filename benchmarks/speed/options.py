"""What a measurement is told, and how it gives up."""

from dataclasses import dataclass
from pathlib import Path

CORES = 2
SEED = 1


@dataclass(frozen=True)
class Options:
    work: Path
    whole: bool
    only: tuple[str, ...]
    seeds: tuple[int, ...]
    busy: bool
    calls: int
    mutant: str | None

    @property
    def selection(self) -> str:
        """To follow a figure's name, so that a part is never taken for the whole."""
        return f", only {' '.join(f'`{pattern}`' for pattern in self.only)}" if self.only else ""


class Spoilt(Exception):
    """The work did not go as it must, so its time would mean nothing."""
