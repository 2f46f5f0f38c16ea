"""Where one backend keeps its data."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from freezeproof_faults.postgres.cluster import Postgres
from freezeproof_faults.processes.warden import Warden


@dataclass(frozen=True)
class Stores:
    folder: Path
    postgres: Postgres | None = None
    database: str = ""

    @classmethod
    def empty(cls, warden: Warden, postgres: Postgres | None) -> "Stores":
        return cls(warden.folder("data"), postgres, postgres.create() if postgres else "")

    def copy(self, warden: Warden) -> "Stores":
        """No process may have them open."""
        folder = shutil.copytree(self.folder, warden.folder("data"), symlinks=True, dirs_exist_ok=True)
        return Stores(folder, self.postgres, self.postgres.create(self.database) if self.postgres else "")

    def contents(self) -> dict[str, bytes]:
        """All that the harness can see of them, by place."""
        files = (path for path in sorted(self.folder.rglob("*")) if path.is_file() and not path.is_symlink())
        found = {f"file {path.relative_to(self.folder)}": path.read_bytes() for path in files}
        return found | ({"PostgreSQL": self.postgres.dump(self.database)} if self.postgres else {})

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        if self.postgres:
            self.postgres.drop(self.database)
