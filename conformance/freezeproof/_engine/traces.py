"""Holds a contract's trace to what the contract has, and works out what an earlier version leaves out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from freezeproof._checks.pack import Pack
from freezeproof._engine.catalogue import checks_of, installed_packs, with_all_clauses
from freezeproof._errors import UsageError
from freezeproof._evidence.report import TraceOutline
from freezeproof._toml import suggestion
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.schemas import schema_of
from freezeproof_contracts.tracing import Coverage, Item, Source
from freezeproof_contracts.wire import explain


@dataclass(frozen=True)
class Carriers:
    """All that an item may name."""

    fields: set[str]
    operations: set[str]
    clauses: set[str]

    @classmethod
    def of(cls, packs: Sequence[Pack]) -> "Carriers":
        contracts = [each for pack in packs for each in pack.contracts]
        owners = [each.routes.at(each.version) for each in contracts]
        world = [each.routes.at(pack.version) for pack in packs for each in pack.services if each.routes]
        rows = (with_all_clauses(row, checks_of(packs, row.id)) for pack in packs for row in pack.requirements)
        return cls(
            {f"{each.name}.{field}" for each in contracts for field in _fields(each)},
            {operation.id for each in (*owners, *world) for operation in each.operations},
            {clause.id for row in rows for clause in row.clauses},
        )

    def within(self, item: Item, module: str) -> Item:
        """The item, naming only what is here."""
        fields = tuple(each for each in item.fields if each in self.fields or f"{module}.{each}" in self.fields)
        operations = tuple(each for each in item.operations if each in self.operations)
        clauses = tuple(each for each in item.clauses if each in self.clauses)
        return item.model_copy(update={"fields": fields, "operations": operations, "clauses": clauses})


def _fields(contract: Contract) -> Iterator[str]:
    """Each as `Shape.field`. The values of an enum count as its fields."""
    shapes = {*contract.records, *(shape for each in contract.operations for shape in (each.request, each.reply))}
    for shape in shapes:
        schema = schema_of(shape, contract.version)
        named: dict[str, Any] = {shape.__name__: schema, **schema.get("$defs", {})}
        for name, part in named.items():
            yield from (f"{name}.{field}" for field in (*part.get("properties", ()), *part.get("enum", ())))


def read_trace(contract: Contract) -> tuple[Source, Sequence[Item]] | None:
    if contract.trace is None:
        return None
    try:
        return contract.trace.source, contract.trace.items
    except (OSError, ValueError, TypeError) as error:
        why = explain(error) if isinstance(error, ValidationError) else str(error)
        raise UsageError(f"the trace.toml of {contract.trace.package} cannot be read: {why}") from None


def broken_links(contract: Contract, carriers: Carriers) -> Iterator[str]:
    """What the trace of a contract's latest version names, and is not there."""
    _, items = read_trace(contract) or (None, ())
    own = [each.removeprefix(f"{contract.name}.") for each in carriers.fields]
    for item in items:
        for name in sorted(set(item.carriers) - set(carriers.within(item, contract.name).carriers)):
            close = suggestion(name, [*own, *carriers.operations, *carriers.clauses])
            yield f"{item.id} names {name}, which the contract does not have{close}"


def outlines(contracts: Sequence[Contract], packs: Sequence[Pack]) -> dict[str, TraceOutline]:
    """By module, for those that have a trace."""
    traces = [(each, trace) for each in contracts if (trace := read_trace(each))]
    carriers = Carriers.of(
        [p for p in packs if traces and (p.by_default or {e.name for e, _ in traces} & {*p.modules})]
    )
    return {
        each.name: TraceOutline(source=source, items=_standing(each, items, carriers))
        for each, (source, items) in traces
    }


def _standing(contract: Contract, items: Sequence[Item], carriers: Carriers) -> list[Item]:
    """An item loses its status with its carriers, so it never claims more than the contract at hand has."""
    latest = next(pack.version for pack in installed_packs().values() if contract.name in pack.modules)
    cause = "the trace is wrong to name that" if latest == contract.version else f"that came with {latest}"
    found = []
    for item in items:
        here = carriers.within(item, contract.name)
        if lost := [name for name in item.carriers if name not in here.carriers]:
            status = Coverage.CHANGED if here.carriers else Coverage.OMITTED
            reason = f"This version lacks {', '.join(lost)}; {cause}. {item.reason or ''}".strip()
            here = here.model_copy(update={"status": status, "reason": reason})
        found.append(here)
    return found
