"""One declaration gives a module its crash sweep and every law."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from freezeproof._checks.check import Check
from freezeproof._laws.law import Law
from freezeproof._search.situations import Situation, Situations
from freezeproof._search.sweep import crash_sweep
from freezeproof_contracts.operations import AnyOperation

LAWS: tuple[Law, ...] = ()


def sweep(requirement: str, situations: Mapping[AnyOperation, Situation]) -> Check:
    """Declare the check that kills at every boundary of each of an owner's writing operations. The laws come with it.

    Each situation sets up a new tenant. Assign the check to a name in a module of checks.
    """

    def laws(rows: Mapping[str, Sequence[str]]) -> Iterator[Check]:
        for module in dict.fromkeys(each.party for each in situations):
            own = Situations(module, {each: situations[each] for each in situations if each.party == module})
            yield from (law.check(rows.get(law.name, [requirement]), own) for law in LAWS)

    return replace(crash_sweep(requirement, situations), laws=laws)
