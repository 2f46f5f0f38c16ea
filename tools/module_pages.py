"""Writes docs/modules/ from the contracts: a page for each owner, and one for the rules between them."""

import inspect
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from freezeproof._engine.traces import outlines
from freezeproof._evidence.report import TraceOutline
from freezeproof._report import coverage
from freezeproof_contracts.catalogue import LATEST_CONTRACTS, LATEST_SYSTEM_REQUIREMENTS
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.operations import COMMON
from freezeproof_contracts.requirements import SECTIONS, Requirement
from freezeproof_contracts.tracing import Coverage, Item
from freezeproof_contracts.values import Shape
from freezeproof_contracts.versions import LATEST, V1
from freezeproof_scenarios import PACK

FOLDER = Path(__file__).parent.parent / "docs/modules"
_PUBLISHED = os.path.relpath(FOLDER.parent.parent / "contracts/freezeproof_contracts/published" / LATEST, FOLDER)
_NOTICE = "<!-- Written by `make contracts`. Edit the contracts, not this page. -->"


def pages() -> dict[str, str]:
    blocks = {
        "README.md": _index(),
        "system.md": _system(),
        **{f"{each.name}.md": _owner(each) for each in LATEST_CONTRACTS},
    }
    return {name: "\n\n".join([_NOTICE, *parts]) + "\n" for name, parts in blocks.items()}


def _index() -> Iterator[str]:
    yield "# The modules"
    owners = [(f"[{each.name}]({each.name}.md)", len(each.requirements), each.purpose) for each in LATEST_CONTRACTS]
    system = ("[system](system.md)", len(LATEST_SYSTEM_REQUIREMENTS), "The rules between owners.")
    yield _table(("module", "rows", "purpose"), [*owners, system])
    yield "A row **needs** a fault that its history must show, and is evidence for these sections of a design:"
    yield _table(("section", "subject"), ((f"B14.{number}", title) for number, title in SECTIONS.items()))
    yield "Any operation may be refused with " + _code(cause.code for cause in COMMON) + "."


def _system() -> Iterator[str]:
    yield "# The rules between owners"
    yield "A module is READY only when the rows that involve it pass."
    rows = (
        (_named(row), row.needs or "", row.situation, row.must_hold, _involved(row))
        for row in LATEST_SYSTEM_REQUIREMENTS
    )
    yield _table(("id", "needs", "situation", "must hold", "involves"), rows)


def _named(row: Requirement) -> str:
    return f"`{row.id}`" + (f" (since {row.since})" if row.since else "")


def _involved(row: Requirement) -> str:
    return "all" if len(row.involves) == len(LATEST_CONTRACTS) else ", ".join(row.involves)


def _owner(contract: Contract) -> Iterator[str]:
    yield from (f"# {contract.name}", contract.purpose, "## Requirements")
    rows = (
        (_named(row), " ".join(map(str, row.sections)), row.needs or "", row.situation, row.must_hold)
        for row in contract.requirements
    )
    yield _table(("id", "B14", "needs", "situation", "must hold"), rows)
    yield "## Operations"
    yield f"Under `{contract.routes.prefix}/`. The [OpenAPI document]({_PUBLISHED}/openapi.json) has their fields."
    operations = (
        (
            f"`{each.method} {each.path.rpartition('/')[2]}`" + (f" (since {each.since})" if each.since else ""),
            each.role or "",
            each.summary_at(LATEST),
            _code(cause.code for cause in each.refusals_at(LATEST) if cause not in COMMON),
        )
        for each in contract.operations
    )
    yield _table(("route", "role", "does", "refusals"), operations)
    yield "Each idempotency key is unique within:\n\n" + "\n".join(f"- {each}" for each in contract.key_namespaces)
    yield "## Records"
    yield _table(("record", "is"), (_record(contract, each) for each in contract.records))
    if contract.hashes:
        yield _table(("hash", "covers"), ((f"`{each.name}`", _code(each.fields)) for each in contract.hashes))
    for lifecycle in contract.lifecycles:
        yield f"## Lifecycle: {lifecycle.name}"
        yield f"`{lifecycle.record.__name__}.{lifecycle.field}` begins as `{lifecycle.initial}`."
        yield _table(("on", "from", "to"), _transitions(lifecycle))
    yield from _trace(contract)


def _trace(contract: Contract) -> Iterator[str]:
    now, first = (_traces(version)[contract.name] for version in (LATEST, V1))
    yield "## Trace to the source"
    yield f"The source is {coverage.cited(now.source)}. {coverage.how_far_to_trust(now.source, now.items)}"
    yield f"Contract {LATEST} has {coverage.counted(now.items)}. Contract {V1} has {coverage.counted(first.items)}."
    items = (
        (f"`{item.id}`", item.says, _status(item), earlier.status, _code(item.carriers))
        for item, earlier in zip(now.items, first.items, strict=True)
    )
    yield _table(("item", "the source asks", LATEST, V1, "carried by"), items)


def _status(item: Item) -> str:
    return item.status if item.status is Coverage.COVERED else f"**{item.status}**: {item.reason}"


@cache
def _traces(version: str) -> dict[str, TraceOutline]:
    return outlines(PACK.at(version).contracts, [PACK.at(version)])


def _record(contract: Contract, record: type[Shape]) -> tuple[str, str]:
    link = f"[{record.__name__}]({_PUBLISHED}/schemas/{contract.name}/{record.__name__}.json)"
    return link, (inspect.getdoc(record) or "").partition("\n\n")[0]


def _transitions(lifecycle: Lifecycle) -> Iterator[tuple[str, str, str]]:
    targets: dict[tuple[str, str], list[str]] = {}
    for each in lifecycle.transitions:
        targets.setdefault((each.event, each.source), []).append(each.target)
    sources: dict[tuple[str, str], list[str]] = {}
    for (event, source), ends in targets.items():
        sources.setdefault((event, _code(ends)), []).append(source)
    return ((event, _code(starts), ends) for (event, ends), starts in sources.items())


def _code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(value: object) -> str:
    return " ".join(str(value).split()).replace("|", "\\|")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
