"""The places in a request where a value stands, and other values that could stand there."""

from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NewType, Union, get_args, get_origin

from pydantic import AwareDatetime, BaseModel, JsonValue, ValidationError
from pydantic.fields import FieldInfo

from freezeproof_contracts._later import later_parts
from freezeproof_contracts.operations import Call
from freezeproof_contracts.versions import LATEST, exists_at, fields_at

KEY = "idempotency_key"
Path = tuple[str | int, ...]
Slot = tuple[tuple[type[BaseModel], str], ...]
"""A field of the contract, whatever call holds it: each record on the way to it, with the name of the field taken."""
VERSION = ContextVar("version", default=LATEST)
"""Of the contract that a law is being tried under. It has no places and no values that came later."""
_A_TIME = datetime(2091, 3, 4, 5, 6, 7, tzinfo=UTC)


@dataclass(frozen=True)
class Place:
    """A scalar, a field that is absent, an empty list, or a mapping as a whole."""

    path: Path
    value: Any
    kind: Any
    """Its type, with neither None nor constraints. Inside free JSON it is that of the value."""
    slot: Slot = ()

    def __str__(self) -> str:
        return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.path).lstrip(".")

    @property
    def name(self) -> str:
        return next(part for part in reversed(self.path) if isinstance(part, str))

    @property
    def id_type(self) -> object:
        """The type of the id, or of the ids, that it holds."""
        kind = self.element if self.element else self.kind
        return kind if isinstance(kind, NewType) else None

    @property
    def element(self) -> Any:
        """For a list, the type of what it would hold."""
        return bare(get_args(self.kind)[0]) if get_origin(self.kind) is list else None


def bare(annotation: Any) -> Any:
    """Of a union, the first member."""
    if get_origin(annotation) is Annotated:
        return bare(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return bare(next(each for each in get_args(annotation) if each is not NoneType))
    return datetime if annotation is AwareDatetime else annotation


def shapes_of(annotation: Any) -> list[type[BaseModel]]:
    """The records that a field may hold, in lists and mappings too."""
    if get_origin(annotation) is None:
        is_shape = isinstance(annotation, type) and issubclass(annotation, BaseModel)
        return [annotation] if is_shape and exists_at(VERSION.get(), annotation) else []
    return [shape for each in get_args(annotation) for shape in shapes_of(each)]


def places(shape: BaseModel) -> list[Place]:
    """At any depth. Of each list, those of the first item and the last, and any that only another item has."""
    found = list(_places((), (), shape, type(shape), every_item=False))
    slots = {each.slot for each in found}
    others = {
        each.slot: each for each in _places((), (), shape, type(shape), every_item=True) if each.slot not in slots
    }
    return [*found, *others.values()]


def all_places(value: object) -> list[Place]:
    """Of any shapes, lists and mappings, with every item."""
    return list(_places(("",), (), value, Any, every_item=True))


def _places(path: Path, slot: Slot, value: Any, annotation: Any, *, every_item: bool) -> Iterator[Place]:
    kind = bare(annotation)
    free, inner = kind in (JsonValue, Any), get_args(kind)
    if isinstance(value, BaseModel):
        for name, own in fields_of(type(value)).items():
            field = (*slot, (type(value), name))
            yield from _places((*path, name), field, getattr(value, name), own.annotation, every_item=every_item)
    elif isinstance(value, list | tuple) and value:
        for at in range(len(value)) if every_item else dict.fromkeys([0, len(value) - 1]):
            yield from _places((*path, at), slot, value[at], inner[0] if inner else Any, every_item=every_item)
    elif isinstance(value, Mapping):
        yield Place(path, value, dict[str, JsonValue] if free else kind, slot)
        for name, part in value.items():
            yield from _places((*path, name), slot, part, inner[-1] if inner else Any, every_item=every_item)
    else:
        yield Place(path, value, type(value) if free and value is not None else kind, slot)


def fields_of(shape: type[BaseModel]) -> dict[str, FieldInfo]:
    return fields_at(VERSION.get(), shape)


def changed(call: Call[Any], changes: Mapping[Path, object]) -> Call[Any] | None:
    """The call with other values in some places, or None if the contract does not allow them."""
    try:
        other = _changed(call, changes)
    except ValidationError:
        return None
    return None if VERSION.get() != LATEST and any(later_parts(VERSION.get(), other.request)) else other


def limits(call: Call[Any], path: Path, too_much: object) -> Mapping[str, Any]:
    """The bounds that such a value would break there, such as `max_length` or `le`."""
    try:
        _changed(call, {path: too_much})
    except ValidationError as error:
        return {name: bound for each in error.errors() for name, bound in each.get("ctx", {}).items()}
    return {}


def _changed(call: Call[Any], changes: Mapping[Path, object]) -> Call[Any]:
    fields = call.request.model_dump()
    for (*parents, last), value in changes.items():
        inside: Any = fields
        for part in parents:
            inside = inside[part]
        inside[last] = value
    return Call(call.operation, call.operation.request.model_validate(fields))


def varied(call: Call[Any], place: Place) -> Call[Any] | None:
    """The call with one other value there, as near to its own as the contract allows. None if no other is found."""
    tries = (changed(call, {place.path: value}) for value in _others(place.value, place.kind))
    return next((each for each in tries if each and each.request != call.request), None)


def with_key(call: Call[Any], key: str) -> Call[Any]:
    """A call that has no key stays as it is."""
    return call.but(idempotency_key=key) if is_keyed(call) else call


def is_keyed(call: Call[Any]) -> bool:
    return KEY in call.operation.request.model_fields


def _others(value: Any, kind: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [{**value, key: part} for key in _samples(get_args(kind)[0]) for part in _samples(get_args(kind)[1])]
    if value is None or value == [] or isinstance(value, Enum | bool) or get_origin(kind) is Literal:
        return _samples(kind)
    if isinstance(value, str):
        return [unlike(value), f"{value}2", *_samples(kind)]
    if isinstance(value, date):
        return [value + (timedelta(seconds=1) if isinstance(value, datetime) else timedelta(days=1))]
    return [value + 1, value - 1, value / 2] if isinstance(value, int | float) else []


def _samples(annotation: Any) -> list[Any]:
    kind = bare(annotation)
    inner = get_args(kind)
    if get_origin(kind) is Literal:
        return list(inner)
    if get_origin(kind) is list:
        return [[each] for each in _samples(inner[0])]
    if get_origin(kind) is dict:
        return [{key: part} for key in _samples(inner[0])[:1] for part in _samples(inner[1])]
    if isinstance(kind, type) and issubclass(kind, Enum):
        return [each for each in kind if exists_at(VERSION.get(), each)]
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return [example(kind, {})]
    plain: dict[Any, list[Any]] = {
        bool: [True, False],
        int: [1, 2],
        float: [0.5],
        datetime: [_A_TIME],
        date: [_A_TIME.date()],
    }
    return plain.get(kind, ["other", "7", "a" * 16, "a" * 32, f"sha256-jcs-1:{'a' * 64}"])


def example(shape: type[BaseModel], ids: Mapping[object, str]) -> dict[str, Any]:
    """Its required fields, and any that says which member of a union it is. `ids` has a real id for some types."""
    kinds = {name: bare(field.annotation) for name, field in shape.model_fields.items()}
    needed = [
        name for name, field in shape.model_fields.items() if field.is_required() or get_origin(kinds[name]) is Literal
    ]
    return {name: ids.get(kinds[name]) or _fitting(shape, name, _samples(kinds[name])) for name in needed}


def _fitting(shape: type[BaseModel], name: str, values: list[Any]) -> Any:
    for value in values:
        try:
            shape.model_validate({name: value})
        except ValidationError as error:
            if any(each["loc"][:1] == (name,) for each in error.errors()):
                continue
        return value
    return None


def unlike(text: str, turn: int = 1) -> str:
    """Another text of the same form, so that an id, a hash or an amount still looks like one."""
    for place in reversed(range(len(text))):
        for ring in ("0123456789", "abcdef", "ghijklmnopqrstuvwxyz", "ABCDEF", "GHIJKLMNOPQRSTUVWXYZ"):
            if text[place] in ring:
                return text[:place] + ring[(ring.index(text[place]) + turn) % len(ring)] + text[place + 1 :]
    return f"{text}{turn}"


def made_up(id: str, turn: int = 1) -> str:
    """An id of the same form that nobody has, even where ids are counted."""
    if len(id) < 12:
        return f"{id}98765{turn}"
    return unlike(id[:-8], turn) + unlike(id[-8:-4], turn) + unlike(id[-4:], turn)
