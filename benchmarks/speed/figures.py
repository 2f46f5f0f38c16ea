"""A figure beside the release's and its aim, and the machine that gave it."""

import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

HEADING = "| figure | 0.1.0 | today | ratio | aim | met |\n| --- | --- | --- | --- | --- | --- |"


@dataclass(frozen=True)
class Figure:
    name: str
    release: float | None
    today: float
    at_most: float | None = None
    ratio_at_most: float | None = None
    ratio_at_least: float | None = None

    @property
    def is_fault(self) -> bool:
        """Whether it counts what must never happen, and found some today."""
        return self.at_most == 0 and self.today > 0

    def row(self) -> str:
        ratio = self.today / self.release if self.release else None
        aim, met = "", None
        if self.at_most is not None:
            aim, met = f"at most {self.at_most:g}", self.today <= self.at_most
        elif ratio is not None and self.ratio_at_most:
            aim, met = f"ratio at most {self.ratio_at_most:g}", ratio <= self.ratio_at_most
        elif ratio is not None and self.ratio_at_least:
            aim, met = f"ratio at least {self.ratio_at_least:g}", ratio >= self.ratio_at_least
        numbers = ("" if each is None else _number(each) for each in (self.release, self.today, ratio))
        cells = (self.name, *numbers, aim, {None: "", True: "yes", False: "**no**"}[met])
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def hardware() -> str:
    model = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (
        f"On {len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, with "
        f"{memory / 1e9:.0f} GB of memory, {platform.system()} and Python {platform.python_version()}. "
        f"The load average was {os.getloadavg()[0]:.1f} at the start."
    )
