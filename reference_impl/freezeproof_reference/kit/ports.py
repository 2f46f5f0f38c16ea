"""Calls that leave the process. Nothing here retries: whether that is safe is the caller's knowledge."""

import json
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx
import urllib3
from pydantic import ValidationError

from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import UNAVAILABLE, Problem, Refusal
from freezeproof_contracts.values import Shape

_Reply = TypeVar("_Reply", bound=Shape)
_TLS = ssl.create_default_context()  # Slow to build, so it is built once.


class Unreachable(Refusal):
    """No usable answer came. Unless `sent` is false, the other side may have acted."""

    def __init__(self, party: str, *, sent: bool, timed_out: bool = False, status: int | None = None) -> None:
        super().__init__(UNAVAILABLE(f"{party} gave no usable answer").problem)
        self.sent = sent
        self.timed_out = timed_out
        self.status = status
        """Set when there was an answer, but it was neither the reply nor a problem document."""


def http_client() -> httpx.Client:
    # Idle connections are dropped well before a server would, so that no call is lost to a closing one.
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=2)
    return httpx.Client(verify=_TLS, trust_env=False, limits=limits)


def exchange(client: httpx.Client, party: str, method: str, url: str, **options: Any) -> httpx.Response:
    with reaching(party):
        return client.request(method, url, **options)


@contextmanager
def reaching(party: str) -> Iterator[None]:
    try:
        yield
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout) as error:
        raise Unreachable(party, sent=False) from error
    except httpx.RequestError as error:
        raise Unreachable(party, sent=True, timed_out=isinstance(error, httpx.TimeoutException)) from error


class Wire:
    """Connections for our own protocols, which carry most calls.

    They use urllib3, since httpx takes about twice the CPU for each call, which would slow a run by several percent.
    `make bench ARGS=clients` measures it. Schemathesis installs urllib3 in any case.
    """

    def __init__(self) -> None:
        self._pools: dict[str, tuple[urllib3.HTTPConnectionPool, str]] = {}

    def request(
        self,
        party: str,
        method: str,
        base: str,
        target: str,
        body: Any,
        headers: Mapping[str, str],
        timeout: float | None,
    ) -> urllib3.BaseHTTPResponse:
        if base not in self._pools:
            self._pools[base] = urllib3.connection_from_url(base, maxsize=32), urlsplit(base).path
        pool, prefix = self._pools[base]
        content = None if body is None else json.dumps(body, ensure_ascii=False).encode()
        headers = {**headers, "content-type": "application/json"} if content else headers
        try:
            return pool.urlopen(method, prefix + target, content, headers, retries=False, timeout=timeout)
        except urllib3.exceptions.ConnectTimeoutError as error:  # A refused connection is one of these too.
            raise Unreachable(party, sent=False) from error
        except urllib3.exceptions.HTTPError as error:
            timed_out = isinstance(error, urllib3.exceptions.TimeoutError)
            raise Unreachable(party, sent=True, timed_out=timed_out) from error

    def close(self) -> None:
        for pool, _ in self._pools.values():
            pool.close()


def send(wire: Wire, base: str, call: Call[_Reply], headers: Mapping[str, str], timeout: float) -> _Reply:
    """The HTTP form of a port: the reply, the other side's `Refusal`, or `Unreachable`."""
    operation = call.operation
    target, body = (operation.path, call.payload()) if operation.writes else (f"{operation.path}?{call.query()}", None)
    response = wire.request(operation.party, operation.method, base, target, body, headers, timeout)
    try:
        if response.status == 200:
            return operation.reply.model_validate_json(response.data)
        raise Refusal(Problem.model_validate_json(response.data))
    except ValidationError as error:
        raise Unreachable(operation.party, sent=True, status=response.status) from error
