"""What the environment tells one process, and the calls that leave it. Nothing here retries."""

import os
import secrets
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

import httpx
from pydantic import ValidationError

from freezeproof_contracts.config import Config
from freezeproof_contracts.control import CommitNotice
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import UNAVAILABLE, Problem, Refusal
from freezeproof_contracts.values import Page, Shape

_Reply = TypeVar("_Reply", bound=Shape)
_TLS = ssl.create_default_context()  # Slow to build, and an import happens only once for all restarts.
_PEER_TIMEOUT_SECONDS = 120


class Unreachable(Refusal):
    """No usable answer came. Unless `sent` is false, the other side may have acted. Uncaught, it is a 503."""

    def __init__(self, party: str, *, sent: bool = True, timed_out: bool = False) -> None:
        super().__init__(UNAVAILABLE(f"{party} gave no usable answer").problem)
        self.sent, self.timed_out = sent, timed_out


def http_client() -> httpx.Client:
    # Idle connections are dropped well before a server would, so that no call is lost to a closing one.
    return httpx.Client(verify=_TLS, trust_env=False, limits=httpx.Limits(max_connections=None, keepalive_expiry=2))


class Process:
    def __init__(self, module: str) -> None:
        self.module = module
        self.config = Config.model_validate_json(os.environ["FREEZEPROOF_CONFIG"])
        self.data_dir = Path(os.environ["FREEZEPROOF_DATA_DIR"])
        self.database_url = os.environ.get("FREEZEPROOF_DATABASE_URL")
        self.http = http_client()

    def now(self) -> datetime:
        """Use no other clock for lifetimes and leases: the harness moves this one."""
        return datetime.now(UTC) + timedelta(seconds=self.config.clock_offset_seconds)

    def world_url(self, service: str) -> str:
        """The address to which the paths of one of the fake services are added."""
        return self.config.services.get(service, os.environ["FREEZEPROOF_WORLD_URL"])

    def peer(self, who: Identity, call: Call[_Reply], *, trace_id: str | None = None) -> _Reply:
        """Ask another module on behalf of `who`. Raises its `Refusal`, or `Unreachable`."""
        token = who.acted_for_by(self.module).token(self.config.identity_key, lifetime_seconds=600)
        headers = {"authorization": f"Bearer {token}"}
        if trace_id:
            headers["traceparent"] = f"00-{trace_id}-{secrets.token_hex(8)}-01"
        return self._send(os.environ["FREEZEPROOF_PEERS_URL"], call, headers, _PEER_TIMEOUT_SECONDS)

    def peer_items(self, who: Identity, call: Call[Page[_Reply]]) -> list[_Reply]:
        """Every page of another module's list."""
        page = self.peer(who, call)
        found = list(page.items)
        while page.next_cursor:
            page = self.peer(who, call.but(cursor=page.next_cursor))
            found += page.items
        return found

    def world(self, call: Call[_Reply], *, secret: str | None = None) -> _Reply:
        """Call one of the fake services, and wait for `remote_timeout_ms`. Raises as `peer` does."""
        headers = {"authorization": f"Bearer {secret}"} if secret else {}
        return self._send(self.world_url(call.operation.party), call, headers, self.remote_timeout_seconds)

    @property
    def remote_timeout_seconds(self) -> float:
        return self.config.limits.remote_timeout_ms / 1000

    @contextmanager
    def announced(self, *tables: str) -> Iterator[None]:
        """Put this around a commit, so that the harness can crash either side of it. On PostgreSQL it does nothing."""
        self._announce(CommitNotice(owner=self.module, phase="before", tables=list(tables)))
        yield
        self._announce(CommitNotice(owner=self.module, phase="after", tables=list(tables)))

    def _announce(self, notice: CommitNotice) -> None:
        if url := os.environ.get("FREEZEPROOF_COMMIT_HOOK_URL"):
            try:
                self.http.post(url, json=notice.model_dump(), timeout=None).raise_for_status()
            except httpx.HTTPError as error:
                raise Unreachable("the store") from error

    def _send(self, base: str, call: Call[_Reply], headers: Mapping[str, str], timeout: float) -> _Reply:
        operation = call.operation
        payload: dict[str, Any] = {"json" if operation.writes else "params": call.payload()}
        try:
            reply = self.http.request(
                operation.method, base + operation.path, headers=headers, timeout=timeout, **payload
            )
            if reply.is_success:
                return operation.reply.model_validate_json(reply.content)
            raise Refusal(Problem.model_validate_json(reply.content))
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Unreachable(operation.party, sent=False) from error
        except (httpx.RequestError, ValidationError) as error:
            raise Unreachable(operation.party, timed_out=isinstance(error, httpx.TimeoutException)) from error
