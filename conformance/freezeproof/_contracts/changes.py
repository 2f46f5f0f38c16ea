"""One difference between two exports."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any


@dataclass(frozen=True)
class Change:
    where: str
    what: str
    breaking: bool
    wording: tuple[str, str] | None = None
    """The old and the new text of a rewording. Only a person can say whether it breaks."""
    row: str | None = None
    """The row that changed."""
    modules: frozenset[str] | None = None
    """Otherwise, the modules whose contracts changed. None for what all of them share."""

    @property
    def kind(self) -> str:
        return "breaking" if self.breaking else "reworded" if self.wording else "compatible"


def rewording(where: str, part: str, old: Any, new: Any) -> list[Change]:
    """Nothing, if only the line breaks or the spaces differ."""
    before, after = _prose(old), _prose(new)
    return [] if before == after else [Change(where, f"its {part} changed", False, (before, after))]


def _prose(value: Any) -> str:
    text = "; ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
    return " ".join(text.split())


def marked(old: str, new: str) -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
    """Each text in runs of words, with whether the run is changed."""
    before, after = (re.findall(r"\w+|\W", each) for each in (old, new))
    runs: list[tuple[str, str, bool]] = []
    for verdict, a, b, c, d in SequenceMatcher(lambda token: token == " ", before, after, autojunk=False).get_opcodes():
        gone, come = "".join(before[a:b]), "".join(after[c:d])
        if runs and runs[-1][2] and (verdict != "equal" or (gone == " " and b < len(before) and d < len(after))):
            runs[-1] = (runs[-1][0] + gone, runs[-1][1] + come, True)  # A space alone does not part two changes.
        else:
            runs.append((gone, come, verdict != "equal"))
    return [(run[0], run[2]) for run in runs if run[0]], [(run[1], run[2]) for run in runs if run[1]]
