"""What the records of two runs of one operation must have in common, although their ids and times differ."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from enum import Enum
from functools import cache
from typing import NewType, get_args

from pydantic import BaseModel

Outline = dict[str, object]
"""Each value, by its path."""

_ANY = "(any)"
_POSITION = re.compile(r"\[\d+\]")


def outline(value: object) -> Outline:
    """Of an id or a time it keeps only that there is one."""
    return dict(_leaves("", value, opaque=False))


def accidents(pairs: Iterable[tuple[Outline, Outline]]) -> set[str]:
    """The fields whose text, number or free JSON differs between two runs that nothing harmed."""
    return {
        _field(path)
        for one, other in pairs
        for path, value in one.items()
        if other.get(path, value) != value and not isinstance(value, Enum | bool | None)
    }


def without(fields: Collection[str], seen: Outline) -> Outline:
    return {path: _ANY if value is not None and _field(path) in fields else value for path, value in seen.items()}


def nearest(seen: Outline, *candidates: Outline) -> Outline:
    return min(candidates, key=lambda each: sum(seen.get(path) != each.get(path) for path in seen.keys() | each.keys()))


def _field(path: str) -> str:
    return _POSITION.sub("", path)


def _leaves(path: str, value: object, *, opaque: bool) -> Iterator[tuple[str, object]]:
    if isinstance(value, BaseModel):
        for name, part in vars(value).items():
            yield from _leaves(f"{path}.{name}", part, opaque=name in _opaque_fields(type(value)))
    elif isinstance(value, list | tuple):
        for position, part in enumerate(value):
            yield from _leaves(f"{path}[{position}]", part, opaque=opaque)
    elif isinstance(value, Mapping) and "." not in path:  # Deeper down it is free JSON, which is one value.
        for name, part in value.items():
            yield from _leaves(f"{path}/{name}" if path else name, part, opaque=False)
    else:
        yield path, _ANY if value is not None and (opaque or isinstance(value, datetime)) else value


@cache
def _opaque_fields(shape: type[BaseModel]) -> frozenset[str]:
    """Two runs may agree on these by chance: ids that count from one, durations, and who held which lease."""
    return frozenset(
        name
        for name, field in shape.model_fields.items()
        if _holds_ids(field.annotation) or name.endswith(("_ms", "fencing_token", "holder", "worker"))
    )


def _holds_ids(annotation: object) -> bool:
    return isinstance(annotation, NewType) or any(map(_holds_ids, get_args(annotation)))
