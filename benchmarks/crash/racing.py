"""Runs the searches, keeps each as it ends, and compares them."""

import math
import multiprocessing
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import get_args

from pydantic import TypeAdapter

from benchmarks.crash.forms import BROKEN, slug
from benchmarks.crash.searching import Fell, Search, at_crash_points, at_random_times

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
        return f"at least {math.floor(self.value * 10) / 10:g}" if self.is_floor else f"{round(self.value, 1):g}"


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


def tables(results: Results) -> Iterator[str]:
    yield from _comparison(results, "seconds", lambda search: search.seconds)
    yield ""
    yield from _comparison(results, "kills", lambda search: len(search.tries))
    yield ""
    yield "| program | found by `crash` | found at random | kills that failed | before, among, after the steps |"
    yield "| --- | --- | --- | --- | --- |"
    for form, ways in results.items():
        found = " | ".join(_share([each.found for each in ways[way]]) for way in ("crash", "random"))
        kills = [kill for each in ways["random"] for kill in each.tries]
        fell = ", ".join(str(sum(each.fell == place for each in kills)) for place in get_args(Fell))
        yield f"| {form} | {found} | {_share([each.failed for each in kills])} | {fell} |"


def _comparison(results: Results, unit: str, cost: Callable[[Search], float]) -> Iterator[str]:
    yield f"| {unit} to the first failure | `crash` | own order | at random | ratio to `crash` | to own order |"
    yield "| --- | --- | --- | --- | --- | --- |"
    ratios = []
    for form, ways in results.items():
        crash, own, rival = (median([Amount(cost(each), not each.found) for each in ways[way]]) for way in _WAYS)
        ratios.append([_ratio(rival, each) for each in (crash, own)])
        yield f"| {form} | {crash} | {own} | {rival} | {ratios[-1][0]} | {ratios[-1][1]} |"
    yield f"| median | | | | {' | '.join(str(median(column)) for column in zip(*ratios, strict=True))} |"


def _ratio(rival: Amount, ours: Amount) -> Amount:
    """If `crash` itself found nothing, it is not sooner at all."""
    return Amount(0) if ours.is_floor else Amount(rival.value / ours.value, rival.is_floor)


def _share(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)}"
