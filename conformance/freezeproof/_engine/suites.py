"""Which checks these are: the release of the harness and of each pack, and a digest of its code."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import entry_points, version
from importlib.util import find_spec
from pathlib import Path

from freezeproof._checks.pack import Pack
from freezeproof._evidence.digests import digest_of_files, digest_of_json
from freezeproof._evidence.report import Suite

HARNESS = "freezeproof"
_CODE = ("*.py", "*.html", "*.css", "*.js")


def suite_digest(packs: Sequence[Pack]) -> str:
    return _digest_of_packages("freezeproof", "freezeproof_faults", *(pack.checks_package for pack in packs))


def suites(packs: Iterable[Pack]) -> dict[str, Suite]:
    """The harness is under its own name, and a pack under `pack <name>`."""
    code = _digest_of_packages("freezeproof", "freezeproof_faults", "freezeproof_contracts")
    return {HARNESS: Suite(release=version(HARNESS), digest=code)} | {
        f"pack {pack.name}": Suite(release=_release_of(pack), digest=_digest_of_checks(pack)) for pack in packs
    }


def _release_of(pack: Pack) -> str:
    return next(
        (point.dist.version for point in entry_points(group="freezeproof.packs", name=pack.name) if point.dist), ""
    )


def _digest_of_packages(*names: str) -> str:
    return digest_of_json({name: digest_of_files(_origin(name).parent, _files_of(name)) for name in names})


def _origin(name: str) -> Path:
    spec = find_spec(name)
    assert spec and spec.origin
    return Path(spec.origin)


def _files_of(name: str) -> list[Path]:
    origin = _origin(name)
    return [path for each in _CODE for path in origin.parent.rglob(each)] if origin.stem == "__init__" else [origin]


def _digest_of_checks(pack: Pack) -> str:
    """With the clauses, the world, and all that they import from beside them, since a helper can be gutted too.

    The rest of the pack is left out. It may hold a backend, whose code is free to change.
    """
    origin = _origin(pack.checks_package)
    root = origin.parents[pack.checks_package.count(".") + (origin.stem == "__init__")]
    found = set(_files_of(pack.checks_package))
    top, dot, _ = pack.checks_package.partition(".")
    wanted = {each.__module__ for each in pack.services}
    unread = [each for each in found if dot and each.suffix == ".py"]  # With no dot, nothing lies beside them.
    while wanted or unread:
        wanted |= set(_imports(unread.pop(), root)) if unread else set()
        new = {file for name in wanted if name.partition(".")[0] == top for file in _module_files(root, name)} - found
        found, unread, wanted = found | new, [*unread, *new], set()
    clauses = {clause.id: clause.text for row in pack.requirements for clause in row.clauses}
    return digest_of_json([digest_of_files(root, found), clauses])


def _imports(file: Path, root: Path) -> Iterator[str]:
    """Names that may be modules."""
    package = file.relative_to(root).parts[:-1]
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package[: len(package) - node.level + 1] if node.level else ()
            module = ".".join([*above, *filter(None, [node.module])])
            yield from (module, *(f"{module}.{each.name}" for each in node.names))


def _module_files(root: Path, name: str) -> Iterator[Path]:
    path = root.joinpath(*name.split("."))
    return filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py"))
