"""Reads that are declared instead of written: one record by its id, and a page of a list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from freezeproof_contracts.values import Page, Shape
from freezeproof_reference.kit._access import checks_reads, may_read, require_reader
from freezeproof_reference.kit._unit import Condition, Unit
from freezeproof_reference.kit.rows import Row

if TYPE_CHECKING:
    from freezeproof_reference.kit.context import Context

MatterOf = Callable[[Unit, Any], str | None]


@dataclass(frozen=True)
class Read:
    table: type[Row]
    shape: type[Shape]
    id_field: str
    show: Callable[[Unit, Any], Shape] | None
    matter_of: MatterOf | None = None
    """Set if the read is authorized."""

    def answer(self, ctx: "Context", query: Any) -> Shape:
        with ctx.read() as db:
            row = db.get(self.table, getattr(query, self.id_field))
            shown = self.show(db, row) if self.show else self.shape.model_validate(row)
            matter_id = self.matter_of(db, row) if self.matter_of else None
        if self.matter_of:
            require_reader(ctx, matter_id, row.id)
        return shown


@dataclass(frozen=True)
class Listing:
    table: type[Row]
    shape: type[Shape]
    parent: tuple[type[Row], str] | None
    where: Callable[[Unit], Condition] | None
    show: Callable[[Unit, Sequence[Any]], list[Any]] | None
    matter_of: MatterOf | None = None
    """Set if the list is authorized. It is given the parent's row or, where there is none, each item."""

    def answer(self, ctx: "Context", query: Any) -> Page[Any]:
        with ctx.read() as db:
            parent = db.get(self.parent[0], getattr(query, self.parent[1])) if self.parent else None
            page = db.page(self.table, self.shape, query, *([self.where(db)] if self.where else []))
            if self.show:
                page = Page(items=self.show(db, page.items), next_cursor=page.next_cursor)
            if self.matter_of is None or not checks_reads(ctx):
                return page
            matter_id = getattr(query, "matter_id", None) or (self.matter_of(db, parent) if parent else None)
            matters = [None if parent or matter_id else self.matter_of(db, item) for item in page.items]
        require_reader(ctx, matter_id, parent.id if parent else None)
        closed = {each for each in set(matters) if each and not may_read(ctx, each)}
        items = [item for item, matter in zip(page.items, matters, strict=True) if matter not in closed]
        return Page(items=items, next_cursor=page.next_cursor)


def matter_finder(authorized: bool | MatterOf) -> MatterOf | None:
    if callable(authorized):
        return authorized
    return (lambda db, row: getattr(row, "matter_id", None)) if authorized else None


def id_field(request: type[Shape]) -> str:
    required = [name for name, field in request.model_fields.items() if field.is_required()]
    if len(required) != 1:
        raise TypeError(f"{request.__name__} must have one required field, the id; otherwise write a handler")
    return required[0]
