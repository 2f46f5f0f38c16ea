"""A call and its reply as values, which a fault can alter and put to the reference again."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import parse_qsl, urlencode

from starlette.types import Scope

from freezeproof_contracts.identity import Identity
from freezeproof_contracts.problems import MEDIA_TYPE, Cause


@dataclass(frozen=True)
class Call:
    scope: Scope
    body: bytes
    identity: Identity | None
    """None if the token is unsound."""

    @property
    def fields(self) -> dict[str, Any]:
        """Empty for a request that cannot be read, which faults then leave to the reference."""
        if self.scope["method"] == "GET":
            pairs = parse_qsl(self.scope["query_string"].decode("latin-1"), keep_blank_values=True)
            return dict(pairs) if len(dict(pairs)) == len(pairs) else {}
        try:
            fields = json.loads(self.body.decode())
        except (ValueError, RecursionError):
            return {}
        return fields if isinstance(fields, dict) else {}

    def having(self, fields: dict[str, Any]) -> "Call":
        if self.scope["method"] == "GET":
            query = urlencode({name: value for name, value in fields.items() if value is not None})
            return replace(self, scope={**self.scope, "query_string": query.encode()})
        return replace(self, body=_encoded(fields))

    def but(self, **changes: Any) -> "Call":
        return self.having(self.fields | changes)

    def signed(self, token: str) -> "Call":
        headers = [each for each in self.scope["headers"] if each[0] != b"authorization"]
        return replace(
            self, scope={**self.scope, "headers": [*headers, (b"authorization", f"Bearer {token}".encode())]}
        )


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict[str, str]
    body: bytes

    @classmethod
    def refusal(cls, cause: Cause) -> "Reply":
        body = cause().problem.model_dump_json(exclude_none=True)
        return cls(cause.status, {"content-type": MEDIA_TYPE}, body.encode())

    @property
    def ok(self) -> bool:
        return self.status == 200

    @property
    def refused(self) -> bool:
        """For certain, so that nothing has changed and another call may be tried."""
        return 400 <= self.status < 500

    @property
    def fields(self) -> Any:
        return json.loads(self.body)

    def but(self, **changes: Any) -> "Reply":
        return replace(self, body=_encoded(self.fields | changes))


def _encoded(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def values_at(value: Any, path: tuple[str, ...]) -> list[Any]:
    if isinstance(value, list):
        return [found for each in value for found in values_at(each, path)]
    if not path:
        return [value]
    return values_at(value[path[0]], path[1:]) if isinstance(value, dict) and path[0] in value else []


def changed_at(value: Any, path: tuple[str, ...], change: Callable[[Any], Any]) -> Any:
    """A copy, with `change` applied to whatever stands at the path."""
    if not path:
        return change(value)
    if isinstance(value, list):
        return [changed_at(each, path, change) for each in value]
    if isinstance(value, dict) and path[0] in value:
        return value | {path[0]: changed_at(value[path[0]], path[1:], change)}
    return value
