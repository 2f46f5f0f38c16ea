"""An operation is declared once. Routes, ports, the OpenAPI document and the harness's client all come from it."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Generic, ParamSpec, TypeVar, cast
from urllib.parse import urlencode

from freezeproof_contracts.problems import COMMON, Cause
from freezeproof_contracts.values import Request, Shape
from freezeproof_contracts.versions import includes

_Fields = ParamSpec("_Fields")
_Reply = TypeVar("_Reply", bound=Shape, covariant=True)


class Role(StrEnum):
    """What a token may do beyond ordinary calls."""

    ADMIN = "admin"
    APPROVER = "approver"
    REVIEWER = "reviewer"
    SERVICE = "service"
    CONTROL = "control"


class Operation(Generic[_Fields, _Reply]):
    """One route. Calling it with the request's fields gives a `Call`, which is a value and sends nothing."""

    def __init__(
        self,
        party: str,
        name: str,
        request: Callable[_Fields, Request],
        reply: type[_Reply],
        *,
        method: str,
        path: str,
        summary: str,
        refusals: tuple[Cause, ...],
        role: Role | None,
        since: str | None = None,
    ) -> None:
        self.party = party
        self.name = name
        self.id = f"{party}.{name}"
        self.request = cast(type[Request], request)
        self.reply = reply
        self.method = method
        self.path = path
        self.summary = summary
        self.refusals = tuple(dict.fromkeys((*refusals, *COMMON)))
        self.role = role
        self.since = since
        self._amendments: list[tuple[str, str, tuple[Cause, ...]]] = []

    def amend(self, version: str, more: str, *refusals: Cause) -> None:
        """Say what more holds of it from a later version on. `summary` and `refusals` stay as first published."""
        self._amendments.append((version, more, refusals))

    def summary_at(self, version: str) -> str:
        more = (f"Since {since}: {text}" for since, text, _ in self._amendments if includes(version, since))
        return " ".join([self.summary, *more])

    def refusals_at(self, version: str) -> tuple[Cause, ...]:
        more = (cause for since, _, causes in self._amendments if includes(version, since) for cause in causes)
        return tuple(dict.fromkeys((*self.refusals, *more)))

    @property
    def writes(self) -> bool:
        return self.method != "GET"

    def __call__(self, /, *args: _Fields.args, **fields: _Fields.kwargs) -> "Call[_Reply]":
        return Call(self, self.request(*args, **fields))

    def __repr__(self) -> str:
        return self.id


AnyOperation = Operation[..., Shape]


@dataclass(frozen=True)
class Call(Generic[_Reply]):
    """An operation with its request, ready to be sent, and sent again."""

    operation: Operation[..., _Reply]
    request: Request

    def but(self, **changes: Any) -> "Call[_Reply]":
        """The same call with some fields changed."""
        return self.operation(**{**dict(self.request), **changes})

    def payload(self) -> dict[str, Any]:
        """The JSON body of a write, or the query of a read."""
        return self.request.model_dump(mode="json", exclude_none=True)

    def query(self) -> str:
        """The payload of a read, as it stands in the URL."""
        return urlencode({name: str(v).lower() if isinstance(v, bool) else v for name, v in self.payload().items()})


class Routes:
    """Declares the operations of one owner, or of one of the world's services."""

    def __init__(self, party: str, *, prefix: str | None = None, secret: str | None = None) -> None:
        """For a fake service whose routes take a secret as their bearer token, `secret` says which, and when."""
        self.party = party
        self.secret = secret
        self.prefix = prefix or f"/v1/{party}"
        self.operations: list[AnyOperation] = []
        """Those of the first version, unless these routes came from `at`."""
        self.declared: list[AnyOperation] = []
        """Those of every version."""

    def at(self, version: str) -> "Routes":
        routes = copy.copy(self)
        routes.operations = [each for each in self.declared if includes(version, each.since)]
        return routes

    def read(
        self,
        name: str,
        request: Callable[_Fields, Request],
        reply: type[_Reply],
        summary: str,
        *refusals: Cause,
        role: Role | None = None,
        since: str | None = None,
    ) -> Operation[_Fields, _Reply]:
        """A GET that changes nothing. Its fields are scalars, and travel in the query."""
        return self._add("GET", name, request, reply, summary, refusals, role, since)

    def write(
        self,
        name: str,
        request: Callable[_Fields, Request],
        reply: type[_Reply],
        summary: str,
        *refusals: Cause,
        role: Role | None = None,
        since: str | None = None,
    ) -> Operation[_Fields, _Reply]:
        """A POST with a JSON body."""
        return self._add("POST", name, request, reply, summary, refusals, role, since)

    def _add(
        self,
        method: str,
        name: str,
        request: Callable[_Fields, Request],
        reply: type[_Reply],
        summary: str,
        refusals: tuple[Cause, ...],
        role: Role | None,
        since: str | None,
    ) -> Operation[_Fields, _Reply]:
        path = f"{self.prefix}/{name.replace('_', '-')}"
        operation = Operation(
            self.party,
            name,
            request,
            reply,
            method=method,
            path=path,
            summary=summary,
            refusals=refusals,
            role=role,
            since=since,
        )
        self.declared.append(operation)
        if since is None:
            self.operations.append(operation)
        return operation
