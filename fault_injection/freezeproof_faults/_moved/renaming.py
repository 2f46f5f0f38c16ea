"""Attributes that still answer to the names that a release gave them."""

from operator import attrgetter


def add_old_names(owner: type, **renamed: str) -> None:
    for old, new in renamed.items():
        setattr(owner, old, _alias(new))


def _alias(name: str) -> property:
    return property(attrgetter(name), lambda self, value: setattr(self, name, value))
