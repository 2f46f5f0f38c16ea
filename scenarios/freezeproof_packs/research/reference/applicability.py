"""Which of a run's sources yield to which, by the official source's word alone."""

from collections.abc import Collection, Sequence
from datetime import date

from freezeproof_packs.research.contracts.findings import Applicability, Force
from freezeproof_packs.research.contracts.world import Precedence
from freezeproof_packs.research.reference.store import SourceRow


def resolve(sources: Collection[SourceRow], as_of: date) -> list[Applicability]:
    held = [each.identifier for each in sources]
    stated = dict.fromkeys(each for source in sources for each in stated_by(source) if holds_on(each, as_of))
    yielding: dict[str, list[Precedence]] = {name: [] for name in held}
    for each in stated:
        yielding.setdefault(each.yields, []).append(each)
    return [
        Applicability(identifier=name, force=force_of(name, yielding, held), yields=yielding[name]) for name in held
    ]


def stated_by(source: SourceRow) -> list[Precedence]:
    """A text speaks only of itself."""
    stated = source.particulars.precedences if source.particulars else []
    return [each for each in stated if source.identifier in (each.prevails, each.yields)]


def holds_on(precedence: Precedence, day: date) -> bool:
    return (precedence.from_day or date.min) <= day


def force_of(name: str, yielding: dict[str, list[Precedence]], held: Sequence[str]) -> Force:
    if not yielding[name]:
        return Force.APPLIES
    is_settled = any(each.prevails in held for each in yielding[name]) and not is_in_a_circle(name, yielding)
    return Force.DISPLACED if is_settled else Force.UNRESOLVED


def is_in_a_circle(name: str, yielding: dict[str, list[Precedence]]) -> bool:
    above, waiting = set[str](), [name]
    while waiting:
        found = {each.prevails for each in yielding.get(waiting.pop(), ())} - above
        above |= found
        waiting += found
    return name in above
