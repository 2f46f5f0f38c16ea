"""Toxiproxy's HTTP API. The methods have toxiproxy-python's names, since `Toxiproxy.api` promised those to programs.

That library is not used: it keeps one server's address for the whole process, and obeys proxy variables.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import httpx

from freezeproof_faults._network.ports import LOOPBACK
from freezeproof_faults.errors import Blocked

_SECONDS = 60


@dataclass
class Api:
    port: int
    host: str = LOOPBACK

    def ask(self, method: str, path: str, body: Any = None) -> httpx.Response:
        """On a new connection, so that forked jobs share none. There is no TLS, so no certificates are loaded."""
        url = f"http://{self.host}:{self.port}{path}"
        try:
            reply = httpx.request(method, url, json=body, timeout=_SECONDS, trust_env=False, verify=False)
        except httpx.RequestError as error:
            raise Blocked(f"Toxiproxy stopped answering: {error}") from error
        if not reply.is_success:
            raise Blocked(f"Toxiproxy refused {method} {path}: {reply.text.strip()}")
        return reply

    def create(self, upstream: str, name: str, listen: str | None = None, enabled: bool | None = None) -> "ApiProxy":
        asked = {
            "name": name,
            "upstream": upstream,
            "listen": listen or f"{LOOPBACK}:0",
            "enabled": enabled is not False,
        }
        return self._proxy(self.ask("POST", "/proxies", asked).json())

    def populate(self, proxies: Iterable[Mapping[str, Any]]) -> list["ApiProxy"]:
        """Returns those that were new, or had another address."""
        there = {(each.name, each.upstream, each.listen) for each in self.proxies().values()}
        new = [each for each in proxies if (each["name"], each["upstream"], each.get("listen")) not in there]
        return [self._proxy(each) for each in self.ask("POST", "/populate", new).json()["proxies"] or ()]

    def proxies(self) -> dict[str, "ApiProxy"]:
        return {name: self._proxy(each) for name, each in self.ask("GET", "/proxies").json().items()}

    def get_proxy(self, proxy_name: str) -> "ApiProxy | None":
        return self.proxies().get(proxy_name)

    def destroy(self, proxy: "ApiProxy") -> bool:
        return proxy.destroy()

    def destroy_all(self) -> None:
        for proxy in self.proxies().values():
            proxy.destroy()

    def reset(self) -> bool:
        return self.ask("POST", "/reset").is_success

    def version(self) -> bytes | None:
        try:
            return self.ask("GET", "/version").content
        except Blocked:
            return None

    def running(self) -> bool:
        return self.version() is not None

    def update_api_consumer(self, host: str, port: int) -> None:
        self.host, self.port = host, port

    def _proxy(self, said: Mapping[str, Any]) -> "ApiProxy":
        return ApiProxy(self, said["name"], said["upstream"], said["listen"], said["enabled"])


@dataclass
class ApiProxy:
    api: Api
    name: str
    upstream: str
    listen: str
    enabled: bool

    def add_toxic(self, **toxic: Any) -> None:
        self._ask("POST", "/toxics", toxic)

    def toxics(self) -> dict[str, SimpleNamespace]:
        return {each["name"]: SimpleNamespace(**each) for each in self._ask("GET", "/toxics").json()}

    def get_toxic(self, toxic_name: str) -> SimpleNamespace | None:
        return self.toxics().get(toxic_name)

    def destroy_toxic(self, toxic_name: str) -> bool:
        return self._ask("DELETE", f"/toxics/{toxic_name}").is_success

    def enable(self) -> None:
        self.enabled = self._ask("POST", "", {"enabled": True}).json()["enabled"]

    def disable(self) -> None:
        self.enabled = self._ask("POST", "", {"enabled": False}).json()["enabled"]

    @contextmanager
    def down(self) -> Iterator["ApiProxy"]:
        self.disable()
        try:
            yield self
        finally:
            self.enable()

    def destroy(self) -> bool:
        return self._ask("DELETE", "").is_success

    def _ask(self, method: str, below: str, body: Any = None) -> httpx.Response:
        return self.api.ask(method, f"/proxies/{self.name}{below}", body)
