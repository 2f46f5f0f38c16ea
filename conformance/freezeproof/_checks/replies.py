"""Judges every reply against the published contract, and watches the states that replies show."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import jsonschema_rs
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json

from freezeproof_contracts._later import without_later_fields
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.operations import Operation
from freezeproof_contracts.problems import MEDIA_TYPE, Problem
from freezeproof_contracts.schemas import schema_of
from freezeproof_contracts.values import Record, Shape
from freezeproof_contracts.versions import LATEST
from freezeproof_contracts.wire import explain
from freezeproof_faults.messages import HttpReply

_Reply = TypeVar("_Reply", bound=Shape)


class BadReply(Exception):
    """The reply breaks the contract."""


@cache
def validator_of(shape: type[Shape], version: str = LATEST) -> Any:
    return jsonschema_rs.validator_for(schema_of(shape, version), validate_formats=True)


def _parse(shape: type[_Reply], body: bytes, version: str) -> _Reply:
    try:
        parsed = shape.model_validate_json(_as_read_at(version, shape, body), extra="ignore")
        validator_of(shape, version).validate(json.loads(body))
    except ValidationError as error:
        raise BadReply(explain(error)) from None
    except jsonschema_rs.ValidationError as error:
        raise BadReply(f"{'.'.join(map(str, error.instance_path))}: {error.message[:200]}") from None
    return parsed


def _as_read_at(version: str, shape: type[Shape], body: bytes) -> bytes:
    if _grew_after(version, shape):
        with suppress(ValueError):  # It is no JSON, as the validator will say.
            return to_json(without_later_fields(version, shape, from_json(body)))
    return body


@cache
def _grew_after(version: str, shape: type[Shape]) -> bool:
    return version != LATEST and schema_of(shape, version) != schema_of(shape, LATEST)


def read_reply(
    operation: Operation[..., _Reply], reply: HttpReply, tenant: str, version: str = LATEST
) -> _Reply | Problem:
    if reply.status == 200:
        parsed = _parse(operation.reply, reply.body, version)
        for record in shapes_in(parsed, Record):
            faults = record.disagreements() if record.tenant == tenant else {"tenant": "is another tenant"}
            for name, fault in faults.items():
                raise BadReply(f"{type(record).__name__}.{name} {fault}")
        return parsed
    if reply.content_type.partition(";")[0].strip() != MEDIA_TYPE:
        raise BadReply(f"a status other than 200 needs a body of type {MEDIA_TYPE}")
    problem = _parse(Problem, reply.body, version)
    declared = {cause.code: cause.status for cause in operation.refusals_at(version)}
    if problem.code not in declared:
        raise BadReply(f"{operation.id} does not declare the code {problem.code}")
    if not reply.status == problem.status == declared[problem.code]:
        raise BadReply(f"the code {problem.code} goes with the status {declared[problem.code]}")
    return problem


def shapes_in(value: object, kind: type[_Reply]) -> Iterator[_Reply]:
    if isinstance(value, kind):
        yield value
    if isinstance(value, BaseModel | list | tuple):
        for part in vars(value).values() if isinstance(value, BaseModel) else value:
            yield from shapes_in(part, kind)


class StateWatch:
    """Notes each change of state between two sightings of a record."""

    def __init__(self, lifecycles: Iterable[tuple[str, Lifecycle]]) -> None:
        self.transitions: set[tuple[str, str, str]] = set()
        self._last: dict[tuple[str, str], str] = {}
        self._by_record: dict[type[Shape], list[tuple[str, Lifecycle]]] = {}
        for module, lifecycle in lifecycles:
            self._by_record.setdefault(lifecycle.record, []).append((f"{module}.{lifecycle.name}", lifecycle))

    def see(self, reply: Shape) -> None:
        for shape in shapes_in(reply, Shape):
            for name, lifecycle in self._by_record.get(type(shape), ()):
                state, id = getattr(shape, lifecycle.field), getattr(shape, "id", None)
                if state is not None and id is not None:
                    earlier = self._last.get((name, id), lifecycle.initial)
                    self._last[name, id] = state
                    if earlier != state:
                        self.transitions.add((name, str(earlier), str(state)))
