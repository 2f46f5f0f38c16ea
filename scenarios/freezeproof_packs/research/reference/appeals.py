"""The chain of appeals above each decision, from the links that the official source confirmed."""

from collections.abc import Collection, Sequence

from freezeproof_packs.research.contracts.findings import AppealChain, Fate
from freezeproof_packs.research.contracts.records import Origin
from freezeproof_packs.research.contracts.world import Disposition, Review, SourceKind
from freezeproof_packs.research.reference.store import SearchRow, SourceRow

_APPEALABLE = (SourceKind.JUDGMENT, SourceKind.APPEAL_DECISION)


def untraced(sources: Collection[SourceRow], searches: Sequence[SearchRow]) -> list[str]:
    """Oldest first."""
    traced = {name for each in searches if each.origin == Origin.APPEALS and each.is_complete for name in each.subjects}
    return [each.identifier for each in sources if each.kind in _APPEALABLE and each.identifier not in traced]


def chains(sources: Collection[SourceRow], searches: Sequence[SearchRow]) -> list[AppealChain]:
    reviews = {
        each.identifier: each.particulars.review for each in sources if each.particulars and each.particulars.review
    }
    unknown, found = untraced(sources, searches), []
    for name in (each.identifier for each in sources if each.kind in _APPEALABLE):
        above = reviews_above(name, reviews)
        fate = fate_of([reviews[each].disposition for each in above], is_traced=name not in unknown)
        found.append(AppealChain(identifier=name, above=above, fate=fate))
    return found


def reviews_above(name: str, reviews: dict[str, Review]) -> list[str]:
    chain = [name]
    for below in chain:  # It grows as it is read, and a circle adds nothing twice.
        chain += [each for each, review in reviews.items() if review.identifier == below and each not in chain]
    return chain[1:]


def fate_of(dispositions: Sequence[Disposition], *, is_traced: bool) -> Fate:
    if not dispositions:
        return Fate.NONE_FOUND if is_traced else Fate.UNTRACED
    return Fate.UPHELD if all(each is Disposition.UPHELD for each in dispositions) else Fate.DISTURBED
