"""What a process costs while its workers have nothing to do."""

import time
from collections.abc import Iterator
from statistics import mean

from benchmarks.speed.figures import Figure
from benchmarks.speed.options import Options
from benchmarks.speed.sides import Pair, Side, by_turns
from benchmarks.speed.staging import in_service

_SETTLING_SECONDS, _SECONDS = 5, 15


def measure(options: Options, sides: Pair[Side]) -> Iterator[Figure]:
    shares = by_turns(sides, lambda side, _: _share(side))
    yield Figure("Idle workers: % of a core", mean(shares.release), mean(shares.today), at_most=1)


def _share(side: Side) -> float:
    with in_service(side.reference(), workers_run=True) as served:
        time.sleep(_SETTLING_SECONDS)
        before, start = served.cpu_seconds(), time.monotonic()
        time.sleep(_SECONDS)
        return 100 * (served.cpu_seconds() - before) / (time.monotonic() - start)
