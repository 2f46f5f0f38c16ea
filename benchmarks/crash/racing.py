"""Runs the searches, keeps each as it ends, and compares them."""

import math
import multiprocessing
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter

from benchmarks.crash.forms import BROKEN, slug
from benchmarks.crash.searching import Search, at_crash_points, at_random_times

_SEARCHES = TypeAdapter(dict[str, Search])
_WAYS = ("crash", "own-order", "random")

Results = Mapping[str, Mapping[str, Sequence[Search]]]
"""By form, and then by way of searching."""


@dataclass(frozen=True)
class Amount:
    value: float
    is_floor: bool = False
    """Whether it rests on a search that gave up, so that the true value is no smaller."""

    def __str__(self) -> str:
        return f"at least {math.floor(self.value * 10) / 10}" if self.is_floor else f"{self.value:.1f}"


def median(amounts: Sequence[Amount]) -> Amount:
    """It is exact if it would stay the same however large the floors turned out to be."""
    least = statistics.median(each.value for each in amounts)
    return Amount(least, least != statistics.median(math.inf if each.is_floor else each.value for each in amounts))


def race(work: Path, seeds: Sequence[int], most_tries: int, at_once: int) -> Results:
    """The two sides take turns in one queue, so they meet the same load."""
    sides: dict[str, Callable[[str, int], dict[str, Search]]] = {
        "points": at_crash_points,
        f"random-{most_tries}": partial(at_random_times, most_tries=most_tries),
    }
    results = {form: {way: list[Search]() for way in _WAYS} for form in BROKEN}
    with ProcessPoolExecutor(at_once, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        futures = [
            (form, pool.submit(_kept, work / f"{slug(form, side, seed)}.json", partial(search, form, seed)))
            for seed in seeds
            for form in BROKEN
            for side, search in sides.items()
        ]
        for form, future in futures:
            for way, each in future.result().items():
                results[form][way].append(each)
    return results


def _kept(path: Path, search: Callable[[], dict[str, Search]]) -> dict[str, Search]:
    if not path.exists():
        path.write_bytes(_SEARCHES.dump_json(search(), indent=1))
    return _SEARCHES.validate_json(path.read_bytes())


def table(results: Results) -> Iterator[str]:
    yield "| program | `crash`, s | in its own order, s | random kills, s | times sooner | in its own order |"
    yield "| --- | --- | --- | --- | --- | --- |"
    ratios = []
    for form, ways in results.items():
        crash, own, rival = (median([Amount(each.seconds, not each.found) for each in ways[way]]) for way in _WAYS)
        ratios.append([_ratio(rival, each) for each in (crash, own)])
        yield f"| {form} | {crash} | {own} | {rival} | {ratios[-1][0]} | {ratios[-1][1]} |"
    yield f"| median | | | | {' | '.join(str(median(column)) for column in zip(*ratios, strict=True))} |"
    yield ""
    yield (
        "| program | found by `crash` | found by random kills | random kills that failed "
        "| fell before the first step | among the steps | after the last |"
    )
    yield "| --- | --- | --- | --- | --- | --- | --- |"
    for form, ways in results.items():
        found = [_share([each.found for each in ways[way]]) for way in ("crash", "random")]
        kills = [kill for each in ways["random"] for kill in each.tries]
        fell = Counter(each.fell for each in kills)
        cells = (form, *found, _share([each.failed for each in kills]), fell["before"], fell["among"], fell["after"])
        yield f"| {' | '.join(map(str, cells))} |"


def _ratio(rival: Amount, ours: Amount) -> Amount:
    """If `crash` itself found nothing, it is not sooner at all."""
    return Amount(0) if ours.is_floor else Amount(rival.value / ours.value, rival.is_floor)


def _share(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)}"
