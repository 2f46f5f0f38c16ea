"""The reference's builds, writing the name of each statement that they reach to the file in `REACHED`."""

import ast
import os
from functools import cache

from benchmarks.mutation.patching import module_of, patch
from benchmarks.mutation.statements import files, functions_in, source_of
from freezeproof_reference.app import create_app
from freezeproof_reference.rehearsal import create_app as create_rehearsal
from freezeproof_reference.rehearsal import create_rollback

__all__ = ["create_app", "create_rehearsal", "create_rollback"]


@cache
def _reach(statement: str) -> None:
    with open(os.environ["REACHED"], "a", encoding="utf-8") as reached:  # noqa: PTH123
        reached.write(f"{statement}\n")


def _trace(file: str) -> None:
    tree = ast.parse(source_of(file))
    functions = list(functions_in(file, tree))
    names = {node: name for function in functions for name, node in function.statements.items()}
    for node in list(ast.walk(tree)):
        for part, block in ast.iter_fields(node):
            if isinstance(block, list) and block and block[0] in names:
                setattr(node, part, [new for old in block for new in (*ast.parse(f"_reach({names[old]!r})").body, old)])
    module_of(file)._reach = _reach
    patch(file, [function.name for function in functions], tree)


for _file in files():
    _trace(_file)
