"""What undisturbed runs have led to. More of them are made only when those so far do not explain an outcome."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from freezeproof._laws.omissions import Omitted
from freezeproof._search.likeness import Outline, accidents, nearest, without

_MOST_RUNS = 3
_POSITION = re.compile(r"\[\d+\]")


class Precedents:
    def __init__(self, *ways: Callable[[], Sequence[Outline]], varying: set[str] | None = None) -> None:
        """Each way makes one undisturbed run, and gives the outcomes that it shows to be possible."""
        self._ways = ways
        self._runs: list[list[Sequence[Outline]]] = [[] for _ in ways]
        self._varying = set() if varying is None else varying

    def observe(self, way: int = 0) -> None:
        runs, run = self._runs[way], self._ways[way]()
        self._varying |= accidents(pair for earlier in runs for pair in zip(earlier, run, strict=True))
        runs.append(run)

    def beside(self, outcome: Outline, *, in_any_order: bool = False) -> tuple[Outline, Outline]:
        """The outcome and its nearest precedent, both without what differs from run to run by itself."""
        while True:
            seen = without(self._varying, outcome)
            known = [[without(self._varying, each) for run in runs for each in run] for runs in self._runs]
            every = [each for own in known for each in own]
            if seen in every or (in_any_order and _unordered(seen) in map(_unordered, every)):
                return seen, seen
            if [] in known:
                self.observe(known.index([]))
                continue
            closest = nearest(seen, *every)
            ways = sorted(range(len(known)), key=lambda way: closest not in known[way])
            if (way := next((each for each in ways if len(self._runs[each]) < _MOST_RUNS), None)) is None:
                self._require_steady()
                return seen, closest
            self.observe(way)

    def _require_steady(self) -> None:
        for runs in self._runs:
            first, *others = (without(self._varying, run[0]) for run in runs)
            if any(each != first for each in others):
                raise Omitted("undisturbed runs end in different ways, so it could not be judged")


def _unordered(outline: Outline) -> Counter[tuple[str, str]]:
    return Counter((_POSITION.sub("", path), repr(value)) for path, value in outline.items())
