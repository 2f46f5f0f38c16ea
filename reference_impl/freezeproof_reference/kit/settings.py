"""What the environment tells a backend, and which build it is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from freezeproof_contracts.config import Config
from freezeproof_contracts.hashing import Algorithm
from freezeproof_contracts.wire import explain


class BadSettings(Exception):
    """The backend cannot start as it is configured."""


@dataclass(frozen=True)
class Build:
    name: str = f"reference-{version('freezeproof')}"
    hash_algorithm: Algorithm = Algorithm.V1
    later_migrations: Mapping[str, Path] = field(default_factory=dict)
    """By owner, a folder of revisions that follow its own."""
    checkpoint_format: int = 1
    """The `schema_version` of the runs that it starts, and of their checkpoints."""
    rolls_back: bool = False
    """Whether it undoes `later_migrations` instead."""
    after_migration: tuple[Callable[[Any, str], None], ...] = ()
    """Each is given the host and an owner's name, before that owner starts."""


@dataclass(frozen=True)
class Settings:
    config: Config
    data_dir: Path
    world_url: str
    database_url: str | None = None
    peers_url: str | None = None
    commit_hook_url: str | None = None

    @classmethod
    def read(cls, environ: Mapping[str, str]) -> "Settings":
        required = ("FREEZEPROOF_CONFIG", "FREEZEPROOF_DATA_DIR", "FREEZEPROOF_WORLD_URL")
        if missing := [name for name in required if not environ.get(name)]:
            raise BadSettings(f"set {', '.join(missing)}, or try the reference with `freezeproof serve`")
        try:
            config = Config.model_validate_json(environ["FREEZEPROOF_CONFIG"])
        except ValidationError as error:
            raise BadSettings(f"FREEZEPROOF_CONFIG must hold a JSON configuration: {explain(error)}") from None
        return cls(
            config,
            Path(environ["FREEZEPROOF_DATA_DIR"]),
            environ["FREEZEPROOF_WORLD_URL"].rstrip("/"),
            environ.get("FREEZEPROOF_DATABASE_URL") or None,
            environ.get("FREEZEPROOF_PEERS_URL", "").rstrip("/") or None,
            environ.get("FREEZEPROOF_COMMIT_HOOK_URL") or None,
        )
