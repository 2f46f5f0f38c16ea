"""Loads the installed packs, and refuses one that is broken or would be mistaken for another."""

from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.metadata import EntryPoint, entry_points

from freezeproof._checks.pack import Pack
from freezeproof._errors import UsageError


def load_packs() -> list[Pack]:
    packs = [_load(point) for point in entry_points(group="freezeproof.packs")]
    require_distinct("the name", (pack.name for pack in packs))
    require_distinct("the module", (name for pack in packs for name in pack.modules))
    require_distinct("the requirement", (row.id for pack in packs for row in pack.requirements))
    return packs


def require_distinct(kind: str, names: Iterable[str]) -> None:
    if twice := sorted(name for name, count in Counter(names).items() if count > 1):
        raise UsageError(f"installed packs declare {kind} {', '.join(twice)} more than once")


def _load(point: EntryPoint) -> Pack:
    try:
        pack = point.load()
    except Exception as error:
        raise _unusable(point, f"it could not be imported: {error!r}") from None
    if not isinstance(pack, Pack):
        raise _unusable(point, "it is not a freezeproof.checks.Pack")
    if fault := next(_faults(pack, point), None):
        raise _unusable(point, fault)
    return pack


def _faults(pack: Pack, point: EntryPoint) -> Iterator[str]:
    if pack.name != point.name:
        yield f"it calls itself {pack.name}, and its entry points must have that name"
    if any(contract.version != pack.version for contract in pack.contracts):
        yield "its contracts are published together, and must have one version"
    reachable = {row.id for row in pack.rows_of(*pack.modules)}
    for row in pack.requirements:
        if row.id not in reachable:
            yield f"{row.id} must begin with, or involve, one of its modules ({', '.join(pack.modules)})"


def _unusable(point: EntryPoint, why: str) -> UsageError:
    source = point.dist.name if point.dist else point.module
    return UsageError(f"the pack {point.name} ({point.value}) cannot be used: {why}. Fix it, or uninstall {source}")
