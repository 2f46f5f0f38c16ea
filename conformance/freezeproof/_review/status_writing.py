"""Changes a module's entry in the status file. Comments, other modules and the other rungs stay as they were."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from freezeproof._errors import UsageError
from freezeproof._review.status import FORMAT, SignOff
from freezeproof._text import read_settings


def record(path: Path, module: str, keys: Mapping[str, Any], sign_offs: Sequence[SignOff]) -> None:
    """A key whose value is None is removed. The sign-offs go to the end of the history."""
    before = read_settings(path) if path.exists() else ""
    said = [each.model_dump(exclude_defaults=True) for each in sign_offs]
    wanted = _changed(tomllib.loads(before), module, keys, said, lambda value: value)
    for form in (tomlkit.item, _inline):  # An entry of dotted keys, or in braces, can hold no [table].
        with suppress(TOMLKitError, ValueError):
            text = tomlkit.dumps(_changed(tomlkit.parse(before), module, keys, said, form))
            if tomllib.loads(text) == wanted:
                return _write(path, text)
    raise UsageError(f"{path}: modules.{module} cannot take a history as it is laid out; make it a [table]")


def _write(path: Path, text: str) -> None:
    target = path.resolve()
    partial = target.with_name(f".{target.name}.partial")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.replace(target)
    except OSError as error:
        raise UsageError(f"{path} could not be written: {error.strerror}") from None


def _changed(
    document: dict[str, Any], module: str, keys: Mapping[str, Any], said: list[Any], form: Callable[[Any], Any]
) -> dict[str, Any]:
    document.setdefault("format", FORMAT)
    document.setdefault("modules", form({module: {}})).setdefault(module, form({}))
    entry = document["modules"][module]
    for key, value in keys.items():
        if value is None:
            entry.pop(key, None)
        else:
            entry[key] = form(value)
    if entry.get("history"):
        entry["history"].extend(map(form, said))
    else:
        entry["history"] = form(said)
    return document


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        (table := tomlkit.inline_table()).update({key: _inline(part) for key, part in value.items()})
        return table
    if isinstance(value, list):
        (array := tomlkit.array()).extend(map(_inline, value))
        return array
    return value
