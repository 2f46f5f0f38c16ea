"""Checks that an earlier release had elsewhere, or under another name, can still be imported from there."""

from collections.abc import Callable
from importlib import import_module


def moved(module: str, **places: str) -> Callable[[str], object]:
    """A `__getattr__` for the module. Each place is a sibling module, or `sibling.new_name`."""

    def find(name: str) -> object:
        if name not in places:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        sibling, _, new_name = places[name].partition(".")
        return getattr(import_module(f"{module.rpartition('.')[0]}.{sibling}"), new_name or name)

    return find
