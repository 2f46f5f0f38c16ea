"""The published OpenAPI document, as operations and the fields of their requests."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

Schema = dict[str, Any]
KEY = "idempotency_key"


@cache
def published(name: str = "openapi.json") -> Any:
    return json.loads(files("freezeproof_contracts").joinpath("published", "1.0", name).read_text("utf-8"))


@dataclass(frozen=True)
class Field:
    """A scalar, a list of scalars or a free object. Its path passes through lists without naming a place in them."""

    path: tuple[str, ...]
    record: str
    schema: Schema
    description: str
    required: bool

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def essential(self) -> bool:
        """No request is without it."""
        return self.required and len(self.path) == 1

    def __str__(self) -> str:
        return ".".join(self.path)


@dataclass(frozen=True)
class Operation:
    id: str
    path: str
    writes: bool
    role: str | None
    spec: Schema

    @property
    def module(self) -> str:
        return self.id.partition(".")[0]

    @cached_property
    def fields(self) -> list[Field]:
        if self.writes:
            return _fields(self.spec["requestBody"]["content"]["application/json"]["schema"])
        query = self.spec.get("parameters", [])
        required = [each["name"] for each in query if each["required"]]
        return _fields({"properties": {each["name"]: each["schema"] for each in query}, "required": required})

    @cached_property
    def reply(self) -> list[Field]:
        return _fields(self.spec["responses"]["200"]["content"]["application/json"]["schema"])

    @property
    def keyed(self) -> bool:
        return self.writes and any(each.path == (KEY,) for each in self.fields)

    @property
    def paged(self) -> bool:
        return any(each.path == ("cursor",) for each in self.fields)

    @property
    def stores(self) -> bool:
        """Some writes only ask a question, and their summaries say so."""
        summary = self.spec["summary"]
        return self.writes and "stores nothing" not in summary and "relied on now" not in summary

    @cached_property
    def hashed(self) -> list[str]:
        """The fields of the published hash of its command, if it has one: the widest that its request can fill."""
        names = {each.path[0] for each in self.fields}
        hashes = (vector["fields"] for vector in published("hash-vectors.json").values())
        fitting = [each for each in hashes if self.keyed and len(each) > 2 and names.issuperset(each)]
        return max(fitting, key=len, default=[])


@cache
def operations() -> list[Operation]:
    return [
        Operation(spec["operationId"], path, method == "post", spec["x-role"], spec)
        for path, methods in published()["paths"].items()
        for method, spec in methods.items()
    ]


def _fields(schema: Schema) -> list[Field]:
    """The members of a union may share a path, which then counts once."""
    return list({each.path: each for each in _walk(schema, (), ())}.values())


def _walk(schema: Schema, path: tuple[str, ...], within: tuple[str, ...]) -> Iterator[Field]:
    for record, form in _forms(schema):
        for name, member in form.get("properties", {}).items() if record not in within else ():
            inner = [each for _, each in _forms(member)]
            if "properties" in inner[0]:
                yield from _walk(member, (*path, name), (*within, record))
            else:
                required = name in form.get("required", ())
                yield Field((*path, name), record, inner[0], member.get("description", ""), required)


def _forms(schema: Schema, record: str = "") -> Iterator[tuple[str, Schema]]:
    """What a value may be, behind references, unions and lists, each with the short name of its record."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        yield from _forms(published()["components"]["schemas"][name], name.rpartition(".")[2])
    elif members := schema.get("anyOf") or schema.get("oneOf"):
        for member in members:
            yield from _forms(member)
    elif schema.get("type") == "array":
        yield from _forms(schema["items"])
    elif schema.get("type") != "null":
        yield record, schema
