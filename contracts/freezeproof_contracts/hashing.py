"""Hashes: SHA-256 over RFC 8785 JSON of a published list of fields, named by algorithm version."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

import rfc8785
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from freezeproof_contracts.versions import includes


class Algorithm(StrEnum):
    """A hash is written `<algorithm>:<hex>`, and is always checked under the algorithm that it names."""

    V1 = "sha256-jcs-1"
    """The object of the listed fields."""
    V2 = "sha256-jcs-2"
    """`{"kind": <the hash's name>, "fields": <that object>}`, so that two kinds of hash can never be equal."""


@dataclass(frozen=True)
class HashSpec:
    """Which fields a hash covers.

    A listed field that is absent or null is left out, and so is such a field of a nested shape. Nulls inside free
    JSON, such as a tool's parameters, are data and stay.
    """

    name: str
    fields: tuple[str, ...]
    example: Mapping[str, Any] = field(compare=False)
    """Published, with its hashes, as a vector for other implementations."""
    since: str | None = None
    added: Mapping[str, str] = field(default_factory=dict, compare=False)
    """For each of `fields` that a later version added, that version."""

    def at(self, version: str) -> "HashSpec":
        return replace(self, fields=tuple(name for name in self.fields if includes(version, self.added.get(name))))

    def canonical(self, source: BaseModel | Mapping[str, Any], algorithm: Algorithm = Algorithm.V1) -> bytes:
        values = dict(source)
        covered = {name: values[name] for name in self.fields if values.get(name) is not None}
        document = to_jsonable_python(covered, exclude_none=True)
        return rfc8785.dumps(document if algorithm is Algorithm.V1 else {"kind": self.name, "fields": document})

    def of(self, source: BaseModel | Mapping[str, Any], algorithm: Algorithm = Algorithm.V1) -> str:
        return f"{algorithm}:{hashlib.sha256(self.canonical(source, algorithm)).hexdigest()}"

    def matches(self, stored: str, source: BaseModel | Mapping[str, Any]) -> bool:
        """Whether `stored` is the hash of `source`, under the algorithm that `stored` names."""
        return any(stored.startswith(f"{each}:") and stored == self.of(source, each) for each in Algorithm)


TEXT_HASH = HashSpec("text", ("text",), {"text": "第三条 Rent is due on the first day.\n"})
"""Of a document's content, or of an excerpt."""
