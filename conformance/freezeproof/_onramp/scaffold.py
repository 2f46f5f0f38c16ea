"""Writes a starter backend. Python's is the package `starter`; each other language has a folder of templates."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

import jinja2

from freezeproof._contracts.exporting import as_text, pack_of, published
from freezeproof._engine.catalogue import require_known
from freezeproof._errors import UsageError
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.operations import Operation

BACKEND_FILE = "backend.toml"
_PACKAGE = "adapter"
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("freezeproof._onramp"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_BUILT = {"python": (), "go": ("bin", "gen"), "typescript": ("dist", "generated", "node_modules")}
"""By language, the folders that its build writes into."""


def write_starter(module: str, folder: Path, version: str | None = None, language: str = "python") -> list[Path]:
    """Nothing is written if anything is in the way."""
    require_known("language", [language], list(_BUILT))
    pack = pack_of(module, version)
    contract = pack.contracts[pack.modules.index(module)]
    if language == "python":
        contents = _python(contract)
    else:
        contents = dict(_rendered(files("freezeproof._onramp") / "templates" / language, contract))
        contents |= {f"contracts/{name}": as_text(document) for name, document in published(pack, module).items()}
    if os.path.lexists(folder) and not folder.is_dir():
        raise UsageError(f"{folder}: Not a directory")
    needed = dict.fromkeys([*(name.partition("/")[0] for name in contents), *_BUILT[language]])
    if taken := [str(folder / name) for name in needed if os.path.lexists(folder / name)]:
        raise UsageError(f"init overwrites nothing, and found {' and '.join(taken)}; name another folder")
    try:
        for name, text in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("x", encoding="utf-8") as file:
                file.write(text)
    except OSError as error:
        raise UsageError(f"{error.filename or folder}: {error.strerror}") from None
    return [folder / name for name in contents]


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


def _rendered(folder: Traversable, contract: Contract, within: str = "") -> Iterator[tuple[str, str]]:
    """Each file's path and text. Only those named `.jinja` are templates."""
    for each in sorted(folder.iterdir(), key=lambda each: each.name):
        name = within + each.name
        if each.is_dir():
            yield from _rendered(each, contract, f"{name}/")
        elif name.endswith(".jinja"):
            yield name.removesuffix(".jinja"), _TEMPLATES.from_string(each.read_text("utf-8")).render(contract=contract)
        else:
            yield name, each.read_text("utf-8")


def _python(contract: Contract) -> dict[str, str]:
    values = {"contract": contract, "homes": _homes(contract)}
    copied = sorted(files("freezeproof._onramp.starter").iterdir(), key=lambda each: each.name)
    return {
        BACKEND_FILE: _TEMPLATES.get_template("backend.toml.jinja").render(values),
        f"{_PACKAGE}/operations.py": _TEMPLATES.get_template("operations.py.jinja").render(values),
        **{f"{_PACKAGE}/{each.name}": each.read_text("utf-8") for each in copied if each.name.endswith(".py")},
    }


@dataclass(frozen=True)
class _Home:
    """A Python module from which operations can be imported, and their names there."""

    path: str
    alias: str
    operations: dict[str, object]


def _homes(contract: Contract) -> list[_Home]:
    """As few as name every operation that has a name. A pack may declare them anywhere, and in several files."""
    declared = {
        path: {
            name: value
            for name, value in getattr(module, "__dict__", {}).items()
            if type(value) is Operation and value in contract.operations
        }
        for path, module in list(sys.modules.items())
    }
    alias, homes, wanted = contract.name.replace("-", "_"), list[_Home](), list(contract.operations)
    while wanted:
        offered = {path: {n: each for n, each in named.items() if each in wanted} for path, named in declared.items()}
        path = max(offered, key=lambda path: len(offered[path]))
        if not offered[path]:
            break
        homes.append(_Home(path, f"{alias}{len(homes) + 1}" if homes else alias, dict(offered[path])))
        wanted = [each for each in wanted if each not in offered[path].values()]
    if not homes:
        raise UsageError(f"the pack of {contract.name} gives its operations no names that an adapter could import")
    return homes
