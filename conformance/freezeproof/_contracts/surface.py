"""What a pack may import. This is the one place that draws the line."""

import ast
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import freezeproof

WHOLE = (
    "freezeproof.checks",
    "freezeproof_contracts",
    "freezeproof_faults",
    "freezeproof_mutants",
    "freezeproof_reference.kit",
    "freezeproof_scenarios",
)
"""With all below them, unless a part of its name begins with an underscore."""
_SINGLE = {
    "freezeproof",
    *(f"freezeproof.{name}" for name in freezeproof.__all__),
    *("freezeproof_reference.app", "freezeproof_reference.app.create_app", "freezeproof_reference.rehearsal"),
    *(f"freezeproof_reference.rehearsal.{name}" for name in ("create_app", "create_rollback")),
}
_OURS = {"freezeproof_packs", *(each.partition(".")[0] for each in WHOLE)}


def is_public(name: str) -> bool:
    inside = any(f"{name}.".startswith(f"{each}.") for each in WHOLE)
    return name in _SINGLE or (inside and not any(part.startswith("_") for part in name.split(".")))


def package_of(checks_package: str) -> str:
    """A pack's code is what lies beside its checks."""
    return checks_package.rpartition(".")[0] or checks_package


def private_imports(package: str) -> Iterator[str]:
    """Where a package imports something of ours that a later release may change."""
    spec = find_spec(package)
    roots = [Path(each) for each in spec.submodule_search_locations or [spec.origin or ""]] if spec else []
    for root in roots:
        for file in sorted(root.rglob("*.py")) if root.is_dir() else [root]:
            for line, name in _imports(file):
                if name.partition(".")[0] in _OURS and not f"{name}.".startswith(f"{package}.") and not is_public(name):
                    yield f"{file.relative_to(root.parent)}:{line} imports {name}"


def _imports(file: Path) -> Iterator[tuple[int, str]]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, each.name) for each in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from ((node.lineno, f"{node.module}.{each.name}") for each in node.names)
