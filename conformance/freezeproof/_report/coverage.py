"""How much of its source a contract covers, in the words that every page and command uses."""

from collections import Counter
from collections.abc import Sequence

from freezeproof_contracts.tracing import Coverage, Item, Source


def counted(items: Sequence[Item]) -> str:
    counts = Counter(each.status for each in items)
    others = f"{counts[Coverage.CHANGED]} changed and {counts[Coverage.OMITTED]} omitted"
    return f"{counts[Coverage.COVERED]} of {len(items)} items of its design document covered, {others}"


def left_out(items: Sequence[Item]) -> list[Item]:
    return [each for each in items if each.status is not Coverage.COVERED]


def cited(source: Source) -> str:
    where = f"{source.path} of {source.repository}" if source.repository else source.path
    return f"{where}, at commit {source.commit[:7]}" if source.commit else where


def how_far_to_trust(source: Source, items: Sequence[Item]) -> str:
    only_declared = sum(each.status is Coverage.COVERED and not each.clauses for each in items)
    return (
        f"The split into items, and each status, are {source.split}. {only_declared} of the covered items name no "
        "clause: they are only fields or operations, which are held to their schemas and to the laws."
    )
