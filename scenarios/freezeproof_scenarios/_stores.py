"""That text is in no store says nothing, unless the stores can be seen."""

from freezeproof.checks import Stage
from freezeproof_scenarios.security.marks import places_with


def if_stores_show(s: Stage, mark: str, clause: str) -> Stage:
    """For a clause on what an owner stores. `mark` is text that it holds now, and that no other owner has.

    If no store shows the mark, the clause is not applicable. What is then expected can still fail the row.
    """
    if places_with(mark, s.visible_stores()):
        return s.clause(clause)
    s.clause(clause).not_applicable("the harness cannot see text in this owner's stores, so only replies were searched")
    return s
