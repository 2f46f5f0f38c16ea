"""Writes the starter adapter. The package `starter` is copied as it is; `templates` has what names the module."""

import os
import sys
from importlib.resources import files
from pathlib import Path

import jinja2

from freezeproof._engine.catalogue import at_version, installed_contracts, installed_packs, require_known
from freezeproof._errors import UsageError
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.operations import Operation

BACKEND_FILE = "backend.toml"
_PACKAGE = "adapter"


def write_starter(module: str, folder: Path, version: str | None = None) -> list[Path]:
    """Nothing is written if anything is in the way."""
    require_known("module", [module], list(installed_contracts()))
    (pack,) = at_version([each for each in installed_packs().values() if module in each.modules], version)
    contents = {folder / name: text for name, text in _contents(pack.contracts[pack.modules.index(module)]).items()}
    if taken := [str(folder / name) for name in (BACKEND_FILE, _PACKAGE) if os.path.lexists(folder / name)]:
        raise UsageError(f"init overwrites nothing, and found {' and '.join(taken)}; name another folder")
    try:
        (folder / _PACKAGE).mkdir(parents=True)
        for path, text in contents.items():
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
    except OSError as error:
        raise UsageError(f"{error.filename or folder}: {error.strerror}") from None
    return list(contents)


def write_program_file(folder: Path) -> Path:
    path = folder / "crash.toml"
    if os.path.lexists(path):
        raise UsageError(f"init overwrites nothing, and found {path}; name another folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(files("freezeproof._onramp").joinpath("templates", path.name).read_bytes())
    except OSError as error:
        raise UsageError(f"{error.filename or folder}: {error.strerror}") from None
    return path


def _contents(contract: Contract) -> dict[str, str]:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("freezeproof._onramp"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    home, operations = _declared(contract)
    values = {"contract": contract, "home": home, "alias": contract.name.replace("-", "_"), "operations": operations}
    copied = sorted(files("freezeproof._onramp.starter").iterdir(), key=lambda each: each.name)
    return {
        BACKEND_FILE: templates.get_template("backend.toml.jinja").render(values),
        f"{_PACKAGE}/operations.py": templates.get_template("operations.py.jinja").render(values),
        **{f"{_PACKAGE}/{each.name}": each.read_text("utf-8") for each in copied if each.name.endswith(".py")},
    }


def _declared(contract: Contract) -> tuple[str, dict[str, object]]:
    """The Python module from which the operations can be imported, and their names there. A pack may use any."""
    homes = {
        home: {
            name: value
            for name, value in getattr(module, "__dict__", {}).items()
            if type(value) is Operation and value in contract.operations
        }
        for home, module in list(sys.modules.items())
    }
    home = max(homes, key=lambda home: len(homes[home]))
    if not homes[home]:
        raise UsageError(f"the pack of {contract.name} gives its operations no names that an adapter could import")
    return home, dict(homes[home])
