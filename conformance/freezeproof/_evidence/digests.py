"""SHA-256 digests, in hex."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from freezeproof._errors import UsageError


def digest_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of_json(document: Any) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def digest_of_files(root: Path, files: Iterable[Path]) -> str:
    """Covers their contents, and their names relative to `root`."""
    return digest_of_json({os.path.relpath(path, root): digest_of_file(path) for path in files})


def digest_of_sources(folder: Path, patterns: Iterable[str], named_in: Path | None) -> str | None:
    """None if there are no patterns."""
    files: set[Path] = set()
    for pattern in patterns:
        try:
            matched = list(folder.glob(pattern.removesuffix("/")))
        except (ValueError, NotImplementedError, IndexError) as error:
            raise UsageError(f"{named_in}: sources: {pattern!r} is no relative pattern: {error}") from None
        found = {file for path in matched for file in (path, *path.rglob("*")) if _is_source(file)}
        if not found:
            raise UsageError(f"{named_in}: sources: {pattern!r} matches no file")
        files |= found
    return digest_of_files(folder, files) if files else None


def _is_source(path: Path) -> bool:
    return path.is_file() and "__pycache__" not in path.parts
