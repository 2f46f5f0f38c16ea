"""All that a handler or a job may touch: its own store, the ports, the clock and the limits."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel

from freezeproof_contracts.config import Config, Limits
from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import Call
from freezeproof_contracts.values import Page, Shape
from freezeproof_contracts.versions import includes
from freezeproof_reference.kit import ports
from freezeproof_reference.kit._host import Host, Observation, Process
from freezeproof_reference.kit.store import Unit
from freezeproof_reference.kit.trace import Trace

__all__ = ["Context", "Observation"]

_Reply = TypeVar("_Reply", bound=Shape)


@dataclass(frozen=True)
class Context:
    backend: Host
    module: str
    identity: Identity
    trace: Trace

    @property
    def tenant(self) -> str:
        return self.identity.tenant

    @property
    def principal(self) -> str:
        return self.identity.principal

    @property
    def limits(self) -> Limits:
        return self.backend.config.limits

    @property
    def config(self) -> Config:
        return self.backend.config

    @property
    def data_dir(self) -> Path:
        """The process's folder, which all its owners share."""
        return self.backend.data_dir

    @property
    def process(self) -> Process:
        """What this owner's `process` made."""
        return self.backend.processes[self.module]

    @property
    def http(self) -> httpx.Client:
        """For what `world_http` cannot do, such as reading a stream."""
        return self.backend.http

    def speaks(self, version: str) -> bool:
        """Whether this owner is configured for that version of its contract, or a later one.

        A guard that refuses what an earlier version allowed asks this, and so does a call that an earlier peer lacks.
        """
        return includes(self.backend.versions[self.module], version)

    def world_url(self, service: str) -> str:
        return self.backend.world_url(service)

    def now(self) -> datetime:
        return self.backend.now()

    def after(self, seconds: float) -> datetime:
        return self.now() + timedelta(seconds=seconds)

    def hash(self, spec: HashSpec, source: BaseModel | Mapping[str, Any]) -> str:
        """Under this build's algorithm. Compare with `spec.matches`, never with `==`: builds differ."""
        return spec.of(source, self.backend.build.hash_algorithm)

    def acting_for(self, principal: str) -> "Context":
        """For a job: its calls to peers are then made for the principal who asked for the work."""
        return replace(self, identity=replace(self.identity, principal=principal))

    def read(self) -> AbstractContextManager[Unit]:
        return self._unit(None)

    def write(self, lock: str) -> AbstractContextManager[Unit]:
        """Commits on leaving the block, unless it raises. Writes that name the same lock run one at a time.

        Nothing remote may be awaited inside it.
        """
        return self._unit(f"{self.tenant}/{lock}")

    @contextmanager
    def _unit(self, lock: str | None) -> Iterator[Unit]:
        with self.backend.stores[self.module].transaction(lock) as session:
            yield Unit(session, self.tenant, self.now())

    def scrub(self) -> bool:
        """After a write that erased text, take its last traces out of the store's files. False if some may remain."""
        return self.backend.stores[self.module].scrub()

    def call(self, call: Call[_Reply]) -> _Reply:
        """Ask another owner, with a service token that acts for this principal."""
        return self.backend.call_peer(call, self.identity.acted_for_by(self.module), self.trace)

    def handle(self, call: Call[_Reply]) -> _Reply:
        """Do one of this owner's operations as this caller, behind the same guards as a call from outside."""
        return self.backend.handle(call, self.identity, self.trace)

    def items(self, call: Call[Page[_Reply]]) -> list[_Reply]:
        """Ask another owner for every page of a list."""
        page = self.call(call)
        found = list(page.items)
        while page.next_cursor:
            page = self.call(call.but(cursor=page.next_cursor))
            found += page.items
        return found

    def world(self, call: Call[_Reply], headers: Mapping[str, str] | None = None) -> _Reply:
        """Call one of the world's services."""
        base = self.backend.world_url(call.operation.party)
        return ports.send(self.backend.wire, base, call, self._headers(headers), self._remote_timeout)

    def world_http(
        self, service: str, method: str, path: str, headers: Mapping[str, str] | None = None, **options: Any
    ) -> httpx.Response:
        """Call a service that speaks somebody else's format. The path begins with `/<service>`."""
        url = self.backend.world_url(service) + path
        options = {"timeout": self._remote_timeout, "headers": self._headers(headers), **options}
        return ports.exchange(self.backend.http, service, method, url, **options)

    @contextmanager
    def world_stream(
        self, service: str, method: str, path: str, headers: Mapping[str, str] | None = None, **options: Any
    ) -> Iterator[httpx.Response]:
        """As `world_http`, but the block begins once the head of the reply has come."""
        url = self.backend.world_url(service) + path
        options = {"timeout": self._remote_timeout, "headers": self._headers(headers), **options}
        with ports.reaching(service), self.backend.http.stream(method, url, **options) as response:
            yield response

    @property
    def _remote_timeout(self) -> float:
        return self.limits.remote_timeout_ms / 1000

    def _headers(self, headers: Mapping[str, str] | None) -> dict[str, str]:
        return {"traceparent": self.trace.header(), **(headers or {})}
