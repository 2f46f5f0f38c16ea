"""Keeps text from a user or a backend inert, and secrets out of what is written."""

import re
from collections.abc import Collection
from itertools import takewhile
from pathlib import Path
from typing import Any

from freezeproof._errors import UsageError

MAX_SETTINGS_BYTES = 1024 * 1024
MAX_KEPT_CHARACTERS = 10_000
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_CI_COMMAND = re.compile(r"^([^\S\n]*+):(?=:)|#(?=#(?:vso)?\[)", re.MULTILINE)
# It takes in what only begins as a JSON Web Token does, or a long run of such beginnings would take quadratic time.
_TOKEN = re.compile(r"eyJ[\w-]{8,}+(\.[\w-]++\.[\w-]*+)?")
_SECRETS = re.compile(
    r"(?<=[Bb]earer )[\w.~+/=-]{8,}"
    r"|(?:\b|(?<=\\[nrt])|(?<=[\[0-9]m))sk-[\w-]{16,}"  # also after a quoted line break, or a colour
    r"|fp-secret-[0-9a-f]+"  # from the world's vault
)
_URL_PASSWORD = re.compile(r"(://[^\s:/@\"\\]{0,100}:)[^\s/@\"\\]{1,200}@")


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """Control characters, and so terminal escapes, are spelled out. So is the start of a command to a CI runner."""
    text = _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
    return _CI_COMMAND.sub(lambda found: f"{found[1] or ''}\\x{ord(found[0][-1]):x}", text)


def shared_start(one: str, other: str) -> int:
    """How many characters the two have in common before they first differ."""
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


def printable_json(document: str) -> str:
    """The same document, with the control characters that JSON lets stand written as escapes."""
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", document)


def redact(text: str, secrets: Collection[str] = ()) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "[redacted]")
    text = _TOKEN.sub(lambda found: "[redacted]" if found[1] else found[0], text)
    return _URL_PASSWORD.sub(r"\1[redacted]@", _SECRETS.sub("[redacted]", text))


def fit_to_keep(document: Any, secrets: Collection[str]) -> Any:
    """A JSON value with each of its strings redacted, and only then cut to a length."""
    kept: dict[str, str] = {}

    def walk(value: Any) -> Any:
        if isinstance(value, str):
            if value not in kept:
                text = redact(value, secrets)
                kept[value] = text if len(text) <= MAX_KEPT_CHARACTERS else f"{text[:MAX_KEPT_CHARACTERS]}…"
            return kept[value]
        if isinstance(value, dict):
            return {walk(name): walk(part) for name, part in value.items()}
        return [walk(part) for part in value] if isinstance(value, list) else value

    return walk(document)


def read_settings(path: Path) -> str:
    """The text of a file that a person edits."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_SETTINGS_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: it is not UTF-8 text; save it as UTF-8") from None
    if len(text) > MAX_SETTINGS_BYTES:
        raise UsageError(f"{path}: it is longer than the limit of {MAX_SETTINGS_BYTES} characters")
    return text
