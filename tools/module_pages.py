"""Writes docs/modules/ from the contracts: a page for each module, and one for the requirements that span them."""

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
_HELP = "[How to read this page](README.md#reading-a-modules-page)."


def pages() -> dict[str, str]:
    blocks = {
        "README.md": _index(),
        "system.md": _system(),
        **{f"{each.name}.md": _owner(each) for each in LATEST_CONTRACTS},
    }
    return {name: "\n\n".join([_NOTICE, *parts]) + "\n" for name, parts in blocks.items()}


def _index() -> Iterator[str]:
    yield "# The modules"
    yield (
        "Each page below lists one module's requirements, operations and records, in the contract's own words. Those "
        'words call a module an "owner" and a requirement a "row"; see the [glossary](../glossary.md). A module\'s '
        '"proof" is the record that shows that its work was done. Nothing else may be accepted in its place.'
    )
    owners = [(f"[{each.name}]({each.name}.md)", len(each.requirements), each.purpose) for each in LATEST_CONTRACTS]
    system = ("[system](system.md)", len(LATEST_SYSTEM_REQUIREMENTS), "The requirements that span several modules.")
    yield _table(("module", "requirements", "purpose"), [*owners, system])
    yield "## Reading a module's page"
    yield (
        "A requirement gives a **situation**, and what **must hold** in it. **Needs** is the fault that must really "
        "happen before it can pass: a `kill`, a cut connection (`wire`), a `race` or an `upgrade`. **Sections** are "
        "the topics of the module's original design document for which it is evidence:"
    )
    yield _table(("section", "subject"), ((f"B14.{number}", title) for number, title in SECTIONS.items()))
    yield f"Besides the refusals listed for it, any operation may answer {_code(cause.code for cause in COMMON)}."


def _system() -> Iterator[str]:
    yield "# Requirements that span modules"
    yield f"A module is ready for review only when the requirements here that involve it pass too. {_HELP}"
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
    yield from (f"# {contract.name}", contract.purpose, _HELP, "## Requirements")
    rows = (
        (_named(row), " ".join(map(str, row.sections)), row.needs or "", row.situation, row.must_hold)
        for row in contract.requirements
    )
    yield _table(("id", "sections", "needs", "situation", "must hold"), rows)
    yield "## Operations"
    yield f"Routes begin with `{contract.routes.prefix}/`. Their fields are in [OpenAPI]({_PUBLISHED}/openapi.json)."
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
    yield "For each kind of write, an idempotency key must be unique within the scope in brackets:"
    yield "\n".join(f"- {each}" for each in contract.key_namespaces)
    yield "## Records"
    yield _table(("record", "is"), (_record(contract, each) for each in contract.records))
    if contract.hashes:
        yield _table(("hash", "covers"), ((f"`{each.name}`", _code(each.fields)) for each in contract.hashes))
    for lifecycle in contract.lifecycles:
        yield f"## Lifecycle: {lifecycle.name}"
        yield (
            f"`{lifecycle.record.__name__}.{lifecycle.field}` begins as `{lifecycle.initial}`, "
            "and changes only in these ways."
        )
        yield _table(("event", "from", "to"), _transitions(lifecycle))
    yield from _trace(contract)


def _trace(contract: Contract) -> Iterator[str]:
    now, first = (_traces(version)[contract.name] for version in (LATEST, V1))
    yield "## What it covers of the original design"
    yield (
        f"This [trace](../versions.md#the-trace) splits the design document, {coverage.cited(now.source)}, into items. "
        + coverage.how_far_to_trust(now.source, now.items)
    )
    yield f"Contract {LATEST} has {coverage.counted(now.items)}. Contract {V1} has {coverage.counted(first.items)}."
    items = (
        (f"`{item.id}`", item.says, _status(item), earlier.status, _code(item.carriers))
        for item, earlier in zip(now.items, first.items, strict=True)
    )
    yield _table(("item", "the design asks", f"in {LATEST}", f"in {V1}", "covered by"), items)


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
