"""There is one set of models for every version of a contract. A thing that came later says since when it exists."""

from collections.abc import Callable
from enum import Enum
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, Field
from pydantic.fields import FieldInfo

V1, V2 = "1.0", "2.0"
LATEST = V2
MARK = "x-since"

_Thing = TypeVar("_Thing")
_Enum = TypeVar("_Enum", bound=type[Enum])
_SINCE: dict[int, tuple[object, str]] = {}
"""By identity, since members of two enums may be equal, and a mark must not pass to a subclass."""


@cache
def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".") if part.isdecimal())


def includes(version: str, since: str | None) -> bool:
    """Whether a version has what came with `since`. None stands for the first version."""
    return since is None or _numbers(version) >= _numbers(since)


def added(version: str, description: str, **constraints: Any) -> Any:
    """A field that a later version adds to an existing shape. Its type must allow None.

    It is None unless it is given, so it never reaches a backend that does not know it, and changes no stored hash.
    """
    return Field(default=None, description=description, json_schema_extra={MARK: version}, **constraints)


def since(version: str) -> Callable[[_Thing], _Thing]:
    """Marks a new record, a new member of a union, or a function that sets up a situation."""

    def mark(thing: _Thing) -> _Thing:
        _SINCE[id(thing)] = thing, version
        return thing

    return mark


def grew(version: str, *names: str) -> Callable[[_Enum], _Enum]:
    """Marks the members that a later version adds to an existing enum."""

    def mark(enum: _Enum) -> _Enum:
        for name in names:
            since(version)(enum[name])
        return enum

    return mark


def later(version: str, text: str) -> str:
    """Marks an entry of a contract's `key_namespaces` or `leases`."""
    return since(version)(text)


def since_of(thing: object) -> str | None:
    """Of a field, or of anything that was marked."""
    if isinstance(thing, FieldInfo):
        extra = thing.json_schema_extra
        return str(extra[MARK]) if isinstance(extra, dict) and MARK in extra else None
    return _SINCE.get(id(thing), (None, None))[1]


def exists_at(version: str, thing: object) -> bool:
    return includes(version, since_of(thing))


@cache
def fields_at(version: str, shape: type[BaseModel]) -> dict[str, FieldInfo]:
    return {name: field for name, field in shape.model_fields.items() if exists_at(version, field)}
