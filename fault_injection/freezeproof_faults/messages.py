"""HTTP requests and replies, as values."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol
from urllib.parse import parse_qsl

PROBLEM_TYPE = "application/problem+json"


class _Refusal(Protocol):
    @property
    def problem(self) -> Any:
        """An RFC 9457 document, as a pydantic model."""


@dataclass(frozen=True)
class HttpRequest:
    method: str
    path: str
    query: str
    headers: Mapping[str, str]
    """By lower-case name."""
    body: bytes
    connected: Callable[[], bool] = field(default=lambda: False, compare=False, repr=False)
    """Whether the connection that brought it is still open, now or at any later time. A death closes it."""
    reused: bool = field(default=False, compare=False, repr=False)
    """Whether that connection had brought an earlier request. Some clients resend by themselves only then."""

    @property
    def target(self) -> str:
        return f"{self.path}?{self.query}" if self.query else self.path


@dataclass(frozen=True)
class HttpReply:
    status: int
    body: bytes = b""
    content_type: str = "application/json"
    headers: Mapping[str, str] = field(default_factory=dict)
    stalls: bool = False
    """The head is sent and the body never is, and the connection stays open."""
    pause: tuple[int, Callable[[], bool]] | None = field(default=None, compare=False, repr=False)
    """So many bytes of the body are sent at once, and the rest when the function returns. If false, it hangs up."""

    @classmethod
    def json(cls, document: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> "HttpReply":
        return cls(status, json.dumps(document).encode(), headers=headers or {})

    @classmethod
    def refusing(cls, refusal: _Refusal) -> "HttpReply":
        return cls(refusal.problem.status, refusal.problem.model_dump_json(exclude_none=True).encode(), PROBLEM_TYPE)


@dataclass
class Exchange:
    """One call that the link saw: an entry in the ledger that every owner and service has."""

    process: str
    caller: str
    """The owner named in the service token, or else the process."""
    party: str
    operation: str
    request: HttpRequest
    reply: HttpReply | None = None
    applied: bool = False
    """Whether it was handed to the party. False if it was cut, dropped or answered from a script first."""
    arrived_at: datetime | None = None
    """By the stage's clock."""

    @property
    def fields(self) -> Any:
        """The JSON body, or the query of a read. Empty if it is neither."""
        return _json(self.request.body) if self.request.body else dict(parse_qsl(self.request.query))

    @property
    def reply_fields(self) -> Any:
        return _json(self.reply.body) if self.reply else {}


def _json(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return {}


def excerpt(body: bytes, limit: int = 8000) -> str:
    """A body as a history keeps it."""
    text = body[:limit].decode(errors="replace")
    return text if len(body) <= limit else f"{text}… ({len(body)} bytes in all)"
