"""How a run ended, and what each promise makes of that."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any
from urllib.parse import parse_qsl

from freezeproof._crash.file import Promise
from freezeproof._crash.services import Effect

Fields = frozenset[tuple[str, str]]
"""A request's values, each with its place in the request."""


@dataclass(frozen=True)
class Breach:
    outcome: str
    """In a word or two."""
    expected: str
    seen: str


@dataclass(frozen=True)
class Effects:
    calls: Mapping[str, Sequence[Fields]] = field(default_factory=dict)
    """What was applied, by the label of the call."""
    rows: Mapping[tuple[str, str], int] = field(default_factory=dict)


def fields_of(effect: Effect) -> Fields:
    request = effect.request
    try:
        body = list(_leaves("body", json.loads(request.body)))
    except (ValueError, RecursionError):
        text = request.body.decode(errors="replace")
        body = parse_qsl(text) if "urlencoded" in request.headers.get("content-type", "") else [("body", text)]
    return frozenset([("path", request.path), *parse_qsl(request.query), *body])


def _leaves(place: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(f"{place}.{key}", part)
    else:
        yield place, json.dumps(value)


def unsteady_places(one: Effects, other: Effects) -> set[str]:
    """Where the requests of two unharmed runs differ, as ids and times do."""
    seen = [Counter(pair for calls in e.calls.values() for fields in calls for pair in fields) for e in (one, other)]
    return {place for place, _ in (seen[0] - seen[1]) + (seen[1] - seen[0])}


def compare_calls(unharmed: Effects, seen: Effects, unsteady: Collection[str]) -> Breach | None:
    """The counts must agree. That is not enough, since one thing done twice can stand in for another that was lost."""
    counts = {label: (len(unharmed.calls.get(label, ())), len(seen.calls.get(label, ()))) for label in seen.calls}
    counts |= {label: (len(calls), 0) for label, calls in unharmed.calls.items() if label not in counts}
    if breach := _difference(
        counts, "{} was {}", lambda count: f"applied {_times(count)}" if count else "never applied"
    ):
        return breach
    for label, calls in seen.calls.items():
        usual, most = (_most_alike(each, unsteady) for each in (unharmed.calls[label], calls))
        if most > usual:
            said = f"{label} was applied {{}} to one request"
            return Breach("done twice", said.replace("{}", _times(usual)), said.replace("{}", _times(most)))
    return None


def compare_rows(unharmed: Effects, seen: Effects, restless: Collection[str]) -> Breach | None:
    tables = sorted(table for table in {*unharmed.rows, *seen.rows} if table[1] not in restless)
    counts = {table[0]: (unharmed.rows.get(table, 0), seen.rows.get(table, 0)) for table in tables}
    return _difference(counts, "{} has {}", lambda count: f"{count} row{'' if count == 1 else 's'}")


def _difference(counts: Mapping[str, tuple[int, int]], sentence: str, words: Callable[[int], str]) -> Breach | None:
    differing = {name: pair for name, pair in counts.items() if pair[0] != pair[1]}
    if not differing:
        return None
    outcomes = dict[str, bool]()
    for usual, now in differing.values():
        outcomes["lost" if now < usual else "done twice" if usual else "something else done"] = True
    expected, seen = (
        "; ".join(sentence.format(name, words(pair[side])) for name, pair in differing.items()) for side in (0, 1)
    )
    return Breach(" and ".join(outcomes), expected, seen)


def _most_alike(calls: Sequence[Fields], unsteady: Collection[str]) -> int:
    return max(Counter(frozenset(pair for pair in fields if pair[0] not in unsteady) for fields in calls).values())


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def wanted_by(promise: Promise) -> str:
    bounds = (("at least", promise.at_least), ("at most", promise.at_most))
    parts = [] if promise.equals is None else [_show(promise.equals)]
    return " and ".join([*parts, *(f"{words} {bound:g}" for words, bound in bounds if bound is not None)]) or "true"


def judge_value(promise: Promise, value: Any) -> Breach | None:
    value = _plain(value)
    holds = value is True
    if promise.compares:
        is_number = type(value) in (int, float)
        holds = (
            (promise.equals is None or value == promise.equals)
            and (promise.at_least is None or (is_number and value >= promise.at_least))
            and (promise.at_most is None or (is_number and value <= promise.at_most))
        )
    return (
        None
        if holds
        else Breach(f"broke {promise.name}", wanted_by(promise), f"{_show(value)}, not {wanted_by(promise)}")
    )


def _plain(value: Any) -> Any:
    """As TOML could say it."""
    if isinstance(value, list | dict):
        return [_plain(part) for part in value] if isinstance(value, list) else value
    if isinstance(value, Decimal):
        with suppress(ValueError, OverflowError):
            return int(value) if value == int(value) else float(value)
    return value if value is None or isinstance(value, bool | int | float) else str(value)


def _show(value: Any) -> str:
    return "nothing" if value is None else json.dumps(value, ensure_ascii=False)[:500]
