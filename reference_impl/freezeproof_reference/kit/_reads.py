"""Reads that are declared instead of written: one record by its id, and a page of a list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from freezeproof_contracts.values import Page, Shape
from freezeproof_reference.kit._unit import Condition, Unit
from freezeproof_reference.kit.rows import Row

if TYPE_CHECKING:
    from freezeproof_reference.kit.context import Context


@dataclass(frozen=True)
class Read:
    table: type[Row]
    shape: type[Shape]
    id_field: str
    show: Callable[[Unit, Any], Shape] | None

    def answer(self, ctx: "Context", query: Any) -> Shape:
        with ctx.read() as db:
            row = db.get(self.table, getattr(query, self.id_field))
            return self.show(db, row) if self.show else self.shape.model_validate(row)


@dataclass(frozen=True)
class Listing:
    table: type[Row]
    shape: type[Shape]
    parent: tuple[type[Row], str] | None
    where: Callable[[Unit], Condition] | None
    show: Callable[[Unit, Sequence[Any]], list[Any]] | None

    def answer(self, ctx: "Context", query: Any) -> Page[Any]:
        with ctx.read() as db:
            if self.parent:
                db.get(self.parent[0], getattr(query, self.parent[1]))
            page = db.page(self.table, self.shape, query, *([self.where(db)] if self.where else []))
            return Page(items=self.show(db, page.items), next_cursor=page.next_cursor) if self.show else page


def id_field(request: type[Shape]) -> str:
    required = [name for name, field in request.model_fields.items() if field.is_required()]
    if len(required) != 1:
        raise TypeError(f"{request.__name__} must have one required field, the id; otherwise write a handler")
    return required[0]
