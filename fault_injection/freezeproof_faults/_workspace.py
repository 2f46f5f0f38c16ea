"""What all the stages of one job share."""

import os
import platform
import re
import shutil
import socket
import tempfile
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from secrets import token_hex

from freezeproof_faults._network.ports import LOOPBACK
from freezeproof_faults._network.toxiproxy import Toxiproxy
from freezeproof_faults._shortages import require_some_to_spare
from freezeproof_faults._stores import Stores
from freezeproof_faults.errors import Blocked
from freezeproof_faults.postgres.cluster import Postgres
from freezeproof_faults.processes.launcher import Launcher
from freezeproof_faults.processes.warden import Warden

_LEAST_FREE_BYTES = 32 * 1024 * 1024
_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD)S?(_|$)", re.IGNORECASE)
_SHORTEST_SECRET = 12  # A shorter one, such as `postgres`, may be a word that the evidence needs.


@dataclass
class Workspace:
    warden: Warden
    postgres: Postgres | None = None
    toxiproxy: Toxiproxy | None = None
    identity_key: str = field(default_factory=lambda: token_hex(32), repr=False)
    templates: dict[Hashable, Stores] = field(default_factory=dict)
    """Stores as each warm backend leaves them after its first start. Copying one is faster than migrating."""

    def __post_init__(self) -> None:
        self.launcher = Launcher(self.warden)
        self._users_secrets: set[str] = set()
        self.note_secrets(os.environ)

    def note_secrets(self, env: Mapping[str, str]) -> None:
        """A backend may print the environment that it was given."""
        named = (value for name, value in env.items() if _SECRET_NAME.search(name))
        self._users_secrets.update(value for value in named if len(value) >= _SHORTEST_SECRET)

    @property
    def secrets(self) -> list[str]:
        """What must not appear in any evidence."""
        return [self.identity_key, *([self.postgres.password] if self.postgres else []), *self._users_secrets]

    @property
    def versions(self) -> dict[str, str]:
        """Of Python, and of the services that are running."""
        services = {"postgresql": self.postgres, "toxiproxy": self.toxiproxy}
        return {"python": platform.python_version(), **{name: each.version for name, each in services.items() if each}}

    def require_sound(self) -> None:
        """A backend is not to blame for what the harness's own services did."""
        require_some_to_spare()
        for name, service in (("PostgreSQL", self.postgres), ("Toxiproxy", self.toxiproxy)):
            with socket.socket() as probe:
                if service and probe.connect_ex((LOOPBACK, service.port)):
                    raise Blocked(f"{name} died during the run; run again")
        if not self._has_room():
            raise Blocked("the disk that holds temporary files is full; free some space, or set TMPDIR")
        if self.postgres:  # When one of its processes dies it ends every session, ours too, and goes on listening.
            self.postgres.query("SELECT 1")

    def _has_room(self) -> bool:
        """Free bytes do not show a quota, or a lack of inodes. A write does."""
        try:
            with tempfile.TemporaryFile(dir=self.warden.scratch, buffering=0) as file:
                file.write(bytes(4096))
            return shutil.disk_usage(self.warden.scratch).free >= _LEAST_FREE_BYTES
        except OSError:
            return False
