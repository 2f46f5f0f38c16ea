"""Finds working calls of a module's reads, from what one tenant has been shown."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, NewType, get_args

from pydantic import BaseModel, ValidationError

from freezeproof._checks.replies import shapes_in
from freezeproof._checks.stage import Stage
from freezeproof._laws.fields import all_places, bare, fields_of
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.problems import Problem
from freezeproof_contracts.values import Page, PageQuery, Shape

_MOST_TRIES = 12


@dataclass(frozen=True)
class Read:
    call: Call[Any]
    reply: Any


def is_list(operation: AnyOperation) -> bool:
    return issubclass(operation.request, PageQuery) and issubclass(operation.reply, Page)


def item_type(operation: AnyOperation) -> Any:
    """Of a list of several kinds of record, the first."""
    return bare(get_args(operation.reply.model_fields["items"].annotation)[0])


def shown(s: Stage) -> list[Shape]:
    """Every shape in the tenant's calls that succeeded and in their replies, the latest first."""
    calls = reversed(s._scene.answered[s.tenant])
    return [shape for call, reply in calls for shape in shapes_in([reply, call.request], Shape)]


def ids_shown(s: Stage) -> dict[str, object]:
    """The ids that the tenant has been given or has used, each with its type."""
    places = all_places([[reply, call.request] for call, reply in s._scene.answered[s.tenant]])
    return {place.value: place.id_type for place in places if place.id_type and isinstance(place.value, str)}


def ids_of_records(s: Stage) -> dict[str, object]:
    """Those of records that it has been shown, so none that is only a label."""
    places = all_places([reply for _, reply in s._scene.answered[s.tenant]])
    return {place.value: place.id_type for place in places if place.path[-1] == "id" and isinstance(place.value, str)}


def reads_of(s: Stage, operation: AnyOperation) -> Iterator[Read]:
    """Different calls of it that succeed for this tenant. A list is given only the fields that it requires."""
    calls: dict[str, Call[Any]] = {}
    for shape in [None, *shown(s)]:
        for call in calls_about(operation, shape):
            calls.setdefault(call.query(), call)
        if len(calls) >= _MOST_TRIES:
            break
    for call in calls.values():
        if not isinstance(reply := s.attempt(call), Problem):
            yield Read(call, reply)


def calls_about(operation: AnyOperation, shape: Shape | None) -> Iterator[Call[Any]]:
    """Those that can be filled in from one shape: with every field that it has a value for, and with the required."""
    fields = fields_of(operation.request)
    found = {name: value_in(shape, name, field.annotation) for name, field in fields.items()}
    required = {name: found[name] for name, field in fields.items() if field.is_required()}
    if None not in required.values():
        whole = {name: value for name, value in found.items() if value is not None}
        for values in [required] if is_list(operation) else [whole, required]:
            with suppress(ValidationError):
                yield operation(**values)


def value_in(shape: Shape | None, name: str, annotation: Any) -> Any:
    """Its own id if that is of the type, or else its field of that name, or else any id of the type."""
    if shape is None:
        return None
    for field in _sources(type(shape), name, bare(annotation)):
        if isinstance(value := getattr(shape, field), str | int):
            return value
    return None


@cache
def _sources(shape: type[BaseModel], name: str, kind: Any) -> list[str]:
    kinds = {field: bare(info.annotation) for field, info in shape.model_fields.items()}
    typed = [field for field in kinds if isinstance(kind, NewType) and kinds[field] is kind]
    return [*(field for field in typed if field == "id"), *(field for field in kinds if field == name), *typed]
