"""A mutant: one mistake, and the clause that must expose it."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module

from freezeproof_contracts.problems import Cause
from freezeproof_mutants._replacing import Function, misfit, replace
from freezeproof_mutants._witness import Witness

Original = Function
"""The first parameter of a mutant: the function that it replaces."""


@dataclass(frozen=True)
class Mutant:
    name: str
    fault: str
    must_fail: tuple[str, ...]
    replacements: tuple[tuple[Function, Function], ...]
    report: str | None
    violates: Mapping[str, str] = field(default_factory=dict, hash=False)
    refuses: Cause | None = field(default=None, hash=False)
    raises: type[Exception] | None = None
    malformed: str | None = None
    clauses: tuple[str, ...] = ()
    on_postgres: bool = False

    @property
    def error(self) -> str | None:
        """What is wrong with the declaration itself."""
        if self.violates and set(self.violates) != set(self.must_fail):
            return f"`violates` must name a clause for each of its rows and no other: {', '.join(self.must_fail)}"
        return next(filter(None, (misfit(*each) for each in self.replacements)), None)

    def apply(self, witness: Witness | None = None) -> None:
        for target, replacement in self.replacements:
            replace(target, replacement, witness)


def mutant(
    *must_fail: str,
    replaces: Function,
    violates: str | Mapping[str, str] | None = None,
    refuses: Cause | None = None,
    raises: type[Exception] | None = None,
    malformed: str | None = None,
    also: dict[Function, Function] | None = None,
    report: str | None = None,
    on_postgres: bool = False,
) -> Callable[[Function], Mutant]:
    """Declare a mutant, named for the function. Its docstring says what the mistake is.

    `must_fail` holds the ids of rows that must fail, or of their clauses: each clause must then be violated.

    The function runs in place of `replaces`, and gets the original before the original's arguments. `also` maps more
    functions to their replacements, for a mistake that is made in two places. `report` links to a real bug of the kind.
    `on_postgres` is for a fault that SQLite, with its one writer and no statements to hold, would not show.

    `violates` is the text of the assertion that must catch it, or one for each row; `*` stands for any text. Without
    it, any that the check makes will do.

    A call that goes wrong before the check can judge it counts only if that is the mistake: `refuses` names the cause
    with which a valid call is refused, `raises` the exception that nothing handles, and `malformed` quotes from the
    complaint about a reply that breaks the contract.
    """
    rows = tuple(dict.fromkeys(id.partition("/")[0] for id in must_fail))
    clauses = tuple(id for id in must_fail if "/" in id)
    texts = dict.fromkeys(rows, violates) if isinstance(violates, str) else dict(violates or {})

    def declare(function: Function) -> Mutant:
        name = f"{rows[0].rpartition('.')[0]}/{function.__name__.replace('_', '-')}"
        fault = " ".join((function.__doc__ or "").split())
        replacements = ((replaces, function), *(also or {}).items())
        return Mutant(name, fault, rows, replacements, report, texts, refuses, raises, malformed, clauses, on_postgres)

    return declare


def mutants_in(package: str) -> tuple[Mutant, ...]:
    """Those declared in a module, or anywhere in a package."""
    root = import_module(package)
    below = pkgutil.walk_packages(getattr(root, "__path__", []), f"{package}.")
    modules = [root, *(import_module(each.name) for each in below)]
    return tuple({m.name: m for module in modules for m in vars(module).values() if isinstance(m, Mutant)}.values())
