"""Mutants that an earlier release had in one file can still be imported from there."""

from collections.abc import Callable
from importlib.util import find_spec
from sys import modules

from freezeproof_mutants._mutant import Mutant, mutants_in


def moved_within(module: str, package: str) -> Callable[[str], Mutant]:
    """A `__getattr__` for the module, which finds a mutant anywhere in the package by its function's name."""

    def find(name: str) -> Mutant:
        is_submodule = "__path__" in vars(modules[module]) and find_spec(f"{module}.{name}")
        if not name.startswith("_") and not is_submodule:
            for each in mutants_in(package):
                if each.name.endswith("/" + name.replace("_", "-")):
                    return each
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return find
