"""The real Toxiproxy server."""

import os
import re
import shutil
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from freezeproof_faults._network.ports import Port
from freezeproof_faults.errors import MissingService
from freezeproof_faults.processes.child import Child
from freezeproof_faults.processes.warden import Warden
from freezeproof_faults.waiting import wait_until

SETTING = "FREEZEPROOF_TOXIPROXY"
INSTALL = "go install github.com/Shopify/toxiproxy/v2/cmd/server@v2.11.0"


def find_toxiproxy() -> str:
    named = os.environ.get(SETTING)
    if found := shutil.which(named or "toxiproxy-server"):
        return found
    where = f"{SETTING} names {named}, which is no program" if named else "toxiproxy-server is not on PATH"
    raise MissingService(
        f"Freeze grade needs Toxiproxy, and {where}. Run `make toxiproxy` in a clone, or `{INSTALL}`, which makes a "
        f"program named `server`; then put it on PATH as toxiproxy-server, or set {SETTING} to it."
    )


@dataclass(frozen=True)
class Toxiproxy:
    port: int
    version: str
    idle: dict[int, list[Any]] = field(default_factory=dict, repr=False, compare=False)
    """By process, the proxies that carry no connection now. Making one costs more than a call does."""

    @contextmanager
    def api(self) -> Iterator[Any]:
        from freezeproof_faults._network.toxiproxy_api import Api  # Only freeze grade waits for httpx to be imported.

        yield Api(self.port)


class Proxy:
    """One proxy, in front of one of the harness's own servers."""

    def __init__(self, server: Toxiproxy, upstream: Port) -> None:
        self.port = Port(upstream.host)
        with server.api() as api:
            self._proxy = api.create(name=uuid.uuid4().hex, upstream=upstream.address, listen=self.port.address)

    @contextmanager
    def swallowing_replies(self) -> Iterator[None]:
        """Any connection on which a byte is sent downstream is closed instead."""
        self._proxy.add_toxic(name="cut", type="limit_data", stream="downstream", attributes={"bytes": 0})
        yield
        self._proxy.destroy_toxic("cut")

    def set_enabled(self, enabled: bool) -> None:
        (self._proxy.enable if enabled else self._proxy.disable)()

    def close(self) -> None:
        self._proxy.destroy()
        self.port.close()


@contextmanager
def running_toxiproxy(warden: Warden) -> Iterator[Toxiproxy]:
    program, port = find_toxiproxy(), Port()
    version = subprocess.run([program, "-version"], capture_output=True, text=True, timeout=60).stdout.split()
    child = Child.start([program, "-host", port.host, "-port", str(port.number)], warden, env={"LOG_LEVEL": "error"})
    try:
        if not wait_until(lambda: port.accepts() or not child.alive, 60) or not child.alive:
            raise MissingService(f"{program} did not start:\n{child.output.tail()}")
        yield Toxiproxy(port.number, _module_version(program) or " ".join(version[-1:]))
    finally:
        child.kill()
        port.close()


def _module_version(program: str) -> str | None:
    """A build by `go install` calls its version "git", but Go writes the module's real version into the program."""
    with Path(program).open("rb") as file:
        found = re.search(rb"\nmod\tgithub.com/Shopify/toxiproxy/v2\tv([0-9][^\t]*)\t", file.read())
    return found[1].decode() if found else None
