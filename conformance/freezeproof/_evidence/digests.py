"""SHA-256 digests, in hex."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def digest_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of_json(document: Any) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def digest_of_files(root: Path, files: Iterable[Path]) -> str:
    """Covers their contents, and their names relative to `root`."""
    return digest_of_json({os.path.relpath(path, root): digest_of_file(path) for path in files})
