"""Reads and hashes the files of a folder on disk. The folder may be a stranger's, so nothing outside it is opened."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from freezeproof_contracts.values import MAX_BODY_BYTES, Request, Shape
from freezeproof_packs.audit.contracts.folder import FILE_HASH_PATTERN, PATH_PATTERN, RelativePath
from freezeproof_packs.audit.contracts.resanity import DIGEST_PATTERN, PROFILE_PARTS, PROFILE_PATTERN, WORDS_PATTERN

_Shape = TypeVar("_Shape", bound=Shape)
_PATTERNS = {
    PATH_PATTERN: "give a path within the folder, with / between names",
    FILE_HASH_PATTERN: "give sha256: and 64 lower-case hex digits, as --hashes prints them",
    DIGEST_PATTERN: "give the 64 lower-case hex digits of a SHA-256",
    PROFILE_PATTERN: f"give core, or some of {', '.join(PROFILE_PARTS)} with + between them",
    WORDS_PATTERN: "it may not be blank",
}
_PATH: TypeAdapter[str] = TypeAdapter(RelativePath)


class Unreadable(Exception):
    """Why a file cannot be used."""


@dataclass(frozen=True)
class Folder:
    root: Path
    below: str = ""
    """The part of the root that paths are relative to."""

    @property
    def location(self) -> str:
        return self.below or str(self.root)

    def at(self, below: str) -> "Folder":
        return Folder(self.root, below)

    def has(self, path: str) -> bool:
        return os.path.lexists(self.root / self.below / path)

    def hash(self, path: str) -> str:
        with self._open(path) as file:
            return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"

    def read(self, path: str) -> bytes:
        with self._open(path) as file:
            content = file.read(MAX_BODY_BYTES + 1)
        if len(content) > MAX_BODY_BYTES:
            raise Unreadable(f"it is larger than the limit of {MAX_BODY_BYTES} bytes")
        return content

    @contextmanager
    def _open(self, path: str) -> Iterator[BufferedReader]:
        target = self.root / self.below / path
        try:
            if not target.is_file():
                raise Unreadable("it is not a plain file" if self.has(path) else "it is missing")
            if not target.resolve().is_relative_to(self.root.resolve()):
                raise Unreadable("it is a link that leads out of the folder")
            with target.open("rb") as file:
                yield file
        except OSError as error:
            raise Unreadable(error.strerror) from None


def is_bindable(path: str) -> bool:
    """Whether a result can list a file under this path."""
    try:
        _PATH.validate_python(path)
    except ValidationError:
        return False
    return True


def text_of(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Unreadable("it is not UTF-8 text; save it as UTF-8") from None


def parse(shape: type[_Shape], content: bytes) -> _Shape:
    try:
        text = json.dumps(json.loads(text_of(content), object_pairs_hook=_object, parse_float=_number))
    except (ValueError, RecursionError) as error:
        raise Unreadable(
            "it nests too deeply" if isinstance(error, RecursionError) else f"it is not JSON: {error}"
        ) from None
    try:
        return shape.model_validate_json(text, strict=True, extra="forbid" if issubclass(shape, Request) else None)
    except ValidationError as error:
        faults = []
        for each in error.errors(include_url=False)[:5]:
            message = _PATTERNS.get(each.get("ctx", {}).get("pattern", ""), each["msg"].removeprefix("Value error, "))
            faults.append(f"{'.'.join(map(str, each['loc']))}: {message}".removeprefix(": "))
        raise Unreadable("; ".join(faults)) from None


def _number(text: str) -> float:
    """To JSON Schema, 12.0 is an integer."""
    return int(float(text)) if float(text).is_integer() else float(text)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if twice := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
        raise Unreadable(f"the field {twice[0]!r} is given twice")
    return dict(pairs)
