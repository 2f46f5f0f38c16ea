"""What a sweep needs beyond a kill: which boundaries repeat a neighbour, and whether every commit was seen."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence, Sized
from enum import Enum

from freezeproof._checks.replies import shapes_in
from freezeproof._evidence.runs import Reading
from freezeproof_contracts.values import Shape
from freezeproof_faults._boundaries.traps import Trap
from freezeproof_faults.boundaries import At, Boundary

Reads = Callable[[], Mapping[str, Sequence[Shape]]]
"""Reads the records of each owner."""


def distinct(crossed: Mapping[str, Boundary], owners: Collection[str]) -> list[str]:
    """Of the boundaries in the order crossed, all but reads between owners and sides of writes that adjoin a commit.

    A kill ends every process, so it leaves only the stores and the world. Between those boundaries and their
    neighbours, neither can have changed.
    """

    def between_owners(boundary: Boundary) -> bool:
        return boundary.exchange is not None and boundary.owner in owners

    acts = [
        (name, each)
        for name, each in crossed.items()
        if not (between_owners(each) and each.exchange and each.exchange.request.method == "GET")
    ]
    commits = {place for place, (_, each) in enumerate(acts) if each.exchange is None}
    return [
        name
        for place, (name, each) in enumerate(acts)
        if not (between_owners(each) and commits & {place - 1, place + 1})
    ]


class Recorder(Trap):
    """Also notes how many answers the check has had at each boundary, since it may then act on what it has heard."""

    def __init__(self, at: At, replies: Sized) -> None:
        super().__init__(at)
        self.heard: list[int] = []
        self._replies = replies

    def springs_at(self, boundary: Boundary) -> bool:
        if sprung := super().springs_at(boundary):
            self.heard.append(len(self._replies))
        return sprung


def shared_runs(
    crossed: Mapping[str, Boundary],
    heard: Sequence[int],
    kept: Collection[str],
    owners: Collection[str],
    in_plain_sight: Callable[[Boundary], bool],
) -> dict[str, str]:
    """For each kept boundary that can do without a kill, the later one whose kill leaves the same stores and world.

    `crossed` must be every boundary, in order. Between the two, no commit and no call to the world is under way, and
    the check hears nothing. The later is killed, since it may have more acknowledged, and a transaction to roll back.
    A process that is not in plain sight might write elsewhere meanwhile, which only kills at both would show.
    """
    shared: dict[str, str] = {}
    alike: list[str] = []
    under_way, last_heard = 0, 0
    for (name, each), answers in zip(crossed.items(), heard, strict=True):
        if answers != last_heard or not in_plain_sight(each):
            alike, last_heard = [], answers
        if name in kept:
            shared |= dict.fromkeys(alike, name)
            alike.append(name)
        if each.exchange is None or each.owner not in owners:
            under_way += 1 if each.phase == "before" else -1
        if under_way or not in_plain_sight(each):
            alike = []
    return shared


def reading(reads: Reads, commits: Counter[str], at_start_up: Counter[str] | None = None) -> Reading:
    counts = {**commits, **{f"{owner} at start-up": count for owner, count in (at_start_up or {}).items()}}
    return Reading(commits=counts, outlines={owner: _outline(records) for owner, records in reads().items()})


def _outline(records: Sequence[Shape]) -> str:
    """A digest of what two runs have in common: which records exist, their states, and which fields are set."""
    lines = sorted(f"{type(each).__name__} {_marks(each)}" for each in shapes_in(list(records), Shape))
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]


def _marks(shape: Shape) -> list[object]:
    if getattr(shape, "expires_at", None):  # Time alone may change its state.
        return []
    return [value if isinstance(value, Enum | bool) else value is None for value in vars(shape).values()]
