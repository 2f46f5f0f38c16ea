"""Changes a module's entry in the status file. Comments, other modules and the other rungs stay as they were."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Table

from freezeproof._errors import UsageError
from freezeproof._review.status import FORMAT, SignOff
from freezeproof._text import read_settings


def record(path: Path, module: str, keys: Mapping[str, Any], sign_offs: Sequence[SignOff]) -> None:
    """A key whose value is None is removed. The sign-offs go to the end of the history."""
    document = tomlkit.parse(read_settings(path) if path.exists() else "")
    wanted = document.unwrap()
    said = [each.model_dump(exclude_defaults=True) for each in sign_offs]
    for each in (document, wanted):
        each.setdefault("format", FORMAT)
    _change(wanted.setdefault("modules", {}).setdefault(module, {}), keys, said, [])
    try:
        modules = document.setdefault("modules", tomlkit.table(is_super_table=True))
        _change(modules.setdefault(module, tomlkit.table()), keys, said, tomlkit.aot())
        text = document.as_string()
        is_whole = tomlkit.parse(text).unwrap() == wanted
    except (TOMLKitError, ValueError):
        is_whole = False
    if not is_whole:
        raise UsageError(f"{path}: modules.{module} cannot take a history as it is laid out; make it a [table]")
    target = path.resolve()
    partial = target.with_name(f".{target.name}.partial")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.replace(target)
    except OSError as error:
        raise UsageError(f"{path} could not be written: {error.strerror}") from None


def _change(entry: dict[str, Any] | Table, keys: Mapping[str, Any], said: list[dict[str, Any]], empty: Any) -> None:
    for key, value in keys.items():
        if value is None:
            entry.pop(key, None)
        else:
            entry[key] = value
    history = entry.get("history") or empty
    history.extend(said)
    if history is empty:
        entry["history"] = history
