"""How an ending differs from that of an unharmed run."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from freezeproof._crash.database import Table
from freezeproof._crash.endings import Breach
from freezeproof._crash.requests import Fields

_BOOKKEEPING = re.compile(r"attempt|retr[yi]|tries|fence|version|lease|lock|worker|owner|token|error", re.IGNORECASE)


@dataclass(frozen=True)
class Effects:
    calls: Mapping[str, Sequence[Fields]] = field(default_factory=dict)
    """What was applied, by the label of the call."""
    tables: Mapping[str, Table] = field(default_factory=dict)


def unsteady_places(one: Effects, other: Effects) -> set[tuple[str, str]]:
    """Where the calls, or the tables, of two unharmed runs differ, as random ids do."""
    seen = [
        Counter((label, *pair) for label, calls in each.calls.items() for fields in calls for pair in fields)
        + Counter((name, *pair) for name, table in each.tables.items() for pair in table.columns.items())
        for each in (one, other)
    ]
    return {(owner, place) for owner, place, _ in (seen[0] - seen[1]) + (seen[1] - seen[0])}


def compare_calls(unharmed: Effects, seen: Effects, unsteady: Collection[tuple[str, str]]) -> Breach | None:
    """Equal counts are not enough: one thing done twice can stand in for another, or be done with other values."""
    labels = {**unharmed.calls, **seen.calls}
    counts = {label: (len(unharmed.calls.get(label, ())), len(seen.calls.get(label, ()))) for label in labels}
    if breach := _difference(
        counts, "{} was {}", lambda count: f"applied {_times(count)}" if count else "never applied"
    ):
        return breach
    for label in labels:
        usual, now = (
            Counter(frozenset(pair for pair in fields if (label, pair[0]) not in unsteady) for fields in calls)
            for calls in (unharmed.calls[label], seen.calls[label])
        )
        if usual != now:
            gone, come = (min(each, key=sorted) for each in (usual - now, now - usual))
            expected = f"{label} was applied with {_words(gone - come)}"
            if come in usual:
                return Breach("done twice", expected, f"{label} was applied again with {_words(come - gone)}")
            return Breach("done differently", expected, f"{label} had {_words(come - gone)}, not {_words(gone - come)}")
    return None


def compare_sizes(unharmed: Effects, seen: Effects, restless: Collection[str]) -> Breach | None:
    tables = {**unharmed.tables, **seen.tables}
    counts = {
        name: (_size(unharmed, name), _size(seen, name)) for name in sorted(tables) if tables[name].name not in restless
    }
    return _difference(counts, "{} has {}", lambda count: f"{count} row{'' if count == 1 else 's'}")


def compare_values(
    unharmed: Effects, seen: Effects, restless: Collection[str], unsteady: Collection[tuple[str, str]]
) -> str | None:
    """The first column that ends otherwise, of those that are not named as a retry's bookkeeping is."""
    for name, table in sorted(unharmed.tables.items()):
        now = seen.tables[name].columns if name in seen.tables and table.name not in restless else {}
        for column, usual in table.columns.items():
            if now.get(column, usual) != usual and (name, column) not in unsteady and not _BOOKKEEPING.search(column):
                return f"{name}.{column} holds {now[column][:80]}, where in a normal run it holds {usual[:80]}"
    return None


def _size(effects: Effects, table: str) -> int:
    return effects.tables[table].rows if table in effects.tables else 0


def _difference(counts: Mapping[str, tuple[int, int]], sentence: str, words: Callable[[int], str]) -> Breach | None:
    differing = {name: pair for name, pair in counts.items() if pair[0] != pair[1]}
    if not differing:
        return None
    outcomes = (
        "lost" if now < usual else "done twice" if usual else "done besides" for usual, now in differing.values()
    )
    expected, seen = (
        "; ".join(sentence.format(name, words(pair[side])) for name, pair in differing.items()) for side in (0, 1)
    )
    return Breach(" and ".join(dict.fromkeys(outcomes)), expected, seen)


def _words(fields: Fields) -> str:
    return ", ".join(f"{place} = {value[:80]}" for place, value in sorted(fields)[:5]) or "nothing more"


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
