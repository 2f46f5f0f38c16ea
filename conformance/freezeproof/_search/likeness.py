"""What the records of two runs of one operation must have in common, although their ids and times differ."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from enum import Enum
from functools import cache
from itertools import groupby
from typing import NewType, get_args

from pydantic import BaseModel

Outline = dict[str, object]
"""Each value, by its path."""

_ANY = "(any)"
_POSITION = re.compile(r"\[\d+\]")
_HASH = re.compile(r".*[0-9a-f]{16}.*", re.DOTALL)
_INSIDE_OTHER_TEXT = 5
"""A shorter id or name could stand there by chance."""


def outline(value: object, known: Mapping[str, str] | None = None) -> Outline:
    """Each id becomes a label that is the same in every run, and of a time it keeps only that there is one.

    `known` has the labels of ids and names from before. Any other id is labelled by what its record holds.
    """
    labels = _Labels(known or {})
    labels.learn(value)
    return dict(labels.leaves("", value, is_id=False))


def is_distinctive(id: object) -> bool:
    """Ids that are only counted may be shared by records of different kinds, so they get no label."""
    return isinstance(id, str) and not id.isdigit()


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


def only_present(seen: Outline) -> list[str]:
    """The fields of which it says no more than that they have a value."""
    return list(dict.fromkeys(_field(path) for path, value in seen.items() if value == _ANY))


def compared(seen: Outline) -> int:
    return sum(value != _ANY for value in seen.values())


def nearest(seen: Outline, *candidates: Outline) -> Outline:
    return min(candidates, key=lambda each: sum(seen.get(path) != each.get(path) for path in seen.keys() | each.keys()))


def _field(path: str) -> str:
    return _POSITION.sub("", path)


class _Labels:
    def __init__(self, known: Mapping[str, str]) -> None:
        self._labels = dict(known)
        self._compile()

    def learn(self, value: object) -> None:
        records = [each for each in _shapes(value) if is_distinctive(getattr(each, "id", None))]
        known = self._labels
        self._labels = {**{vars(each)["id"]: "(an id)" for each in records}, **known}
        self._compile()
        labels = {vars(each)["id"]: f"(the id of {type(each).__name__} {self._digest(each)})" for each in records}
        self._labels = labels | known

    def _compile(self) -> None:
        self._long = sorted((text for text in self._labels if len(text) >= _INSIDE_OTHER_TEXT), key=len, reverse=True)

    def _plain(self, shape: BaseModel) -> list[object]:
        """Its own values, less all that may hang on an id or a time."""
        skipped = {*_id_fields(type(shape)), *_chance_fields(type(shape))}
        parts = [self._text(v) if isinstance(v, str) else v for name, v in vars(shape).items() if name not in skipped]
        return [each for each in parts if isinstance(each, int) or (isinstance(each, str) and not _HASH.match(each))]

    def _digest(self, shape: BaseModel) -> str:
        """Of its states and numbers. Any text may be one that differs from run to run."""
        steady = [each for each in self._plain(shape) if isinstance(each, Enum | int)]
        return hashlib.sha256(repr(steady).encode()).hexdigest()[:6]

    def _text(self, text: str) -> str:
        if isinstance(text, Enum):
            return text
        if text in self._labels:
            return self._labels[text]
        for each in self._long:
            if each in text:
                text = re.sub(rf"{re.escape(each)}(?![0-9])", lambda match: self._labels[match[0]], text)
        return text

    def _free(self, value: object) -> object:
        if isinstance(value, Mapping):
            return {self._free(name): self._free(part) for name, part in value.items()}
        if isinstance(value, list):
            return [self._free(part) for part in value]
        return self._text(value) if isinstance(value, str) else value

    def leaves(self, path: str, value: object, *, is_id: bool) -> Iterator[tuple[str, object]]:
        if isinstance(value, BaseModel):
            for name, part in vars(value).items():
                if part is not None and name in _chance_fields(type(value)):
                    yield f"{path}.{name}", _ANY
                else:
                    yield from self.leaves(f"{path}.{name}", part, is_id=name in _id_fields(type(value)))
        elif isinstance(value, list | tuple):
            for position, leaves in enumerate(self._items(value, is_id=is_id)):
                yield from ((f"{path}[{position}]{rest[1:]}", leaf) for rest, leaf in leaves)
        elif isinstance(value, Mapping) and "." not in path:  # Deeper down it is free JSON, which is one value.
            for name, part in value.items():
                yield from self.leaves(f"{path}/{name}" if path else name, part, is_id=False)
        elif isinstance(value, datetime):
            yield path, _ANY
        else:
            yield path, self._labels.get(value, _ANY) if is_id and isinstance(value, str) else self._free(value)

    def _items(self, values: Iterable[object], *, is_id: bool) -> Iterator[list[tuple[str, object]]]:
        """Ids, and neighbours that differ only in ids, may stand in the order of those ids. So they are sorted."""

        def alike(value: object) -> object:
            return is_id or (self._plain(value) if isinstance(value, BaseModel) else object())

        for _, group in groupby(values, alike):
            yield from sorted((list(self.leaves("#", each, is_id=is_id)) for each in group), key=_labels_in)


def _labels_in(leaves: list[tuple[str, object]]) -> list[str]:
    return [value for _, value in leaves if isinstance(value, str) and value.startswith("(the id ")]


def _shapes(value: object) -> Iterator[BaseModel]:
    if isinstance(value, BaseModel):
        yield value
        value = vars(value)
    for part in value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ():
        yield from _shapes(part)


@cache
def _id_fields(shape: type[BaseModel]) -> frozenset[str]:
    return frozenset(name for name, field in shape.model_fields.items() if name == "id" or _holds_ids(field.annotation))


@cache
def _chance_fields(shape: type[BaseModel]) -> frozenset[str]:
    """Two runs may agree on these by chance: durations, and who held which lease."""
    return frozenset(name for name in shape.model_fields if name.endswith(("_ms", "fencing_token", "holder", "worker")))


def _holds_ids(annotation: object) -> bool:
    return isinstance(annotation, NewType) or any(map(_holds_ids, get_args(annotation)))
