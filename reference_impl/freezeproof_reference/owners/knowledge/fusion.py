"""Merges the views' hits by reciprocal rank, since their scores do not compare."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from freezeproof_contracts.ids import VersionId
from freezeproof_contracts.knowledge.operations import Strategy
from freezeproof_contracts.world.index import Hit

_VERSIONS = {Strategy.BEST: "reciprocal-rank-1", Strategy.ONE_PER_DOCUMENT: "reciprocal-rank-per-document-1"}
_DAMPING = 60
"""The usual constant: it keeps one view's first hit from outweighing a hit on which the views agree."""


@dataclass
class Place:
    document_version_id: VersionId
    start: int
    end: int
    score: float = 0
    batch_ids: list[str] = field(default_factory=list)


def fuse(rankings: Iterable[Sequence[Hit]], limit: int) -> list[Place]:
    places: dict[tuple[VersionId, int, int], Place] = {}
    for hits in rankings:
        for rank, hit in enumerate(hits, 1):
            where = (hit.document_version_id, hit.start, hit.end)
            place = places.setdefault(where, Place(*where))
            place.score += 1 / (_DAMPING + rank)
            place.batch_ids.append(hit.batch_id)
    return sorted(places.values(), key=lambda each: (-each.score, each.document_version_id, each.start))[:limit]


def choose(places: list[Place], strategy: Strategy | None) -> list[Place]:
    """`places` are best first."""
    if strategy is not Strategy.ONE_PER_DOCUMENT:
        return places
    best: dict[VersionId, Place] = {}
    for place in places:
        best.setdefault(place.document_version_id, place)
    return list(best.values())


def version_of(strategy: Strategy | None) -> str:
    return _VERSIONS[strategy or Strategy.BEST]
