"""Lists the names that a pack may import from a checkout: `python tools/keep_names.py [FOLDER] > NAMES.txt`.

Each line has a module, and then its names. `tests/released` holds every later release to them.
"""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

from freezeproof._contracts.surface import is_public


def defined_in(file: Path) -> Iterator[str]:
    for node in ast.parse(file.read_bytes()).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names = (each.id for target in targets for each in ast.walk(target) if isinstance(each, ast.Name))
            for name in names:
                yield from ast.literal_eval(node.value) if name == "__all__" and node.value else [name]


def listing(checkout: Path) -> str:
    lines = []
    for file in checkout.glob("*/freezeproof*/**/*.py"):
        module = ".".join(file.relative_to(checkout).with_suffix("").parts[1:]).removesuffix(".__init__")
        names = sorted({name for name in defined_in(file) if is_public(f"{module}.{name}")})
        if names and ".alembic." not in module:  # Only Alembic can import its environment.
            lines.append(" ".join([module, *names]) + "\n")
    return "".join(sorted(lines))


if __name__ == "__main__":
    sys.stdout.write(listing(Path(sys.argv[1] if sys.argv[1:] else ".")))
