"""A trace: what a contract's source asks for, item by item, and what carries each item."""

import tomllib
from enum import StrEnum
from functools import cached_property
from importlib.resources import files
from typing import Literal, Self

from pydantic import Field, model_validator

from freezeproof_contracts.values import Name, Shape


class Coverage(StrEnum):
    COVERED = "covered"
    """The contract has all of it."""
    CHANGED = "changed"
    """The contract has a part of it, or something else in its place."""
    OMITTED = "omitted"
    """The contract has none of it."""


class Source(Shape):
    """The document from which the items were taken."""

    repository: Name | None = Field(default=None, description="Where it is kept, such as `owner/name` on GitHub.")
    path: Name = Field(description="The file there, or the document's name.")
    commit: Name | None = Field(default=None, description="The commit that was read.")
    split: Literal["model-labelled", "human-labelled"] = Field(
        description="Who split it into items, and gave each its status."
    )


class Item(Shape):
    """One thing that the source asks for."""

    id: Name = Field(description="`<section>/<name>`.")
    says: str = Field(min_length=1, description="What the source asks for, in other words than its own.")
    status: Coverage = Field(default=Coverage.COVERED, description="How much of it the contract has.")
    reason: str | None = Field(default=None, description="Why it is changed or omitted.")
    fields: tuple[str, ...] = Field(default=(), description="Each as `Shape.field`, or `module.Shape.field`.")
    operations: tuple[str, ...] = Field(default=(), description="Each as `module.operation`.")
    clauses: tuple[str, ...] = Field(default=(), description="Each as `row/clause`.")

    @property
    def section(self) -> str:
        return self.id.rpartition("/")[0]

    @property
    def carriers(self) -> tuple[str, ...]:
        return (*self.fields, *self.operations, *self.clauses)

    @model_validator(mode="after")
    def _is_accounted_for(self) -> Self:
        if self.status is not Coverage.COVERED and not self.reason:
            raise ValueError(f"{self.id} is {self.status}, and needs a reason")
        if (self.status is Coverage.OMITTED) == bool(self.carriers):
            raise ValueError(f"{self.id} must name fields, operations or clauses exactly when it is not omitted")
        return self


class SourceTrace:
    """The `trace.toml` of a package. It is read when it is first needed, which a backend never does."""

    def __init__(self, package: str) -> None:
        self.package = package

    @cached_property
    def _parts(self) -> tuple[Source, tuple[Item, ...]]:
        document = tomllib.loads(files(self.package).joinpath("trace.toml").read_text("utf-8-sig"))
        source = Source.model_validate(document.pop("source", None), extra="forbid")
        return source, tuple(Item.model_validate({**item, "id": id}, extra="forbid") for id, item in document.items())

    @property
    def source(self) -> Source:
        return self._parts[0]

    @property
    def items(self) -> tuple[Item, ...]:
        return self._parts[1]


def load_trace(package: str) -> SourceTrace:
    return SourceTrace(package)
