"""One declaration gives a module its crash sweep and every law."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from freezeproof._checks.check import Check
from freezeproof._checks.stage import Stage
from freezeproof._laws.durability import DURABILITY
from freezeproof._laws.failures.law import FAILURES
from freezeproof._laws.keys import KEYS
from freezeproof._laws.late_lists import LATE_LISTS
from freezeproof._laws.late_work import LATE_WORK
from freezeproof._laws.law import Law
from freezeproof._laws.lists import LISTS
from freezeproof._laws.races import RACES
from freezeproof._laws.roles import ROLES
from freezeproof._laws.tenants import TENANTS
from freezeproof._laws.values import VALUES
from freezeproof._search.situations import Failures, Situation, Situations
from freezeproof._search.sweep import crash_sweep
from freezeproof_contracts.operations import AnyOperation

LAWS: tuple[Law, ...] = (TENANTS, ROLES, KEYS, LISTS, VALUES, FAILURES, RACES, DURABILITY, LATE_LISTS, LATE_WORK)


def sweep(
    requirement: str,
    situations: Mapping[AnyOperation, Situation],
    *,
    populate: Callable[[Stage], object] | None = None,
    failures: Failures | None = None,
    forms: Mapping[AnyOperation, Sequence[Situation]] | None = None,
) -> Check:
    """Declare the check that kills at every boundary of each of an owner's writing operations. The laws come with it.

    Each situation sets up a new tenant. Assign the check to a name in a module of checks.
    `populate` gives a new tenant something for each read to find, and at least two records for each list.
    `failures` says what the work may come to when its calls fail. Without it, such endings are not judged.
    `forms` gives more situations for a write, whose calls hold the fields that the harness cannot fill in by itself.
    """

    def laws(rows: Mapping[str, Sequence[str]]) -> Iterator[Check]:
        for module in dict.fromkeys(each.party for each in situations):
            writes = {each: situations[each] for each in situations if each.party == module}
            own = Situations(module, writes, populate, failures, forms or {})
            yield from (law.check(rows.get(law.name, [requirement]), own) for law in LAWS)

    return replace(crash_sweep(requirement, situations), laws=laws)
