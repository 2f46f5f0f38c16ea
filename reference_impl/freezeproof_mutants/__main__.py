"""Prints the catalogue as JSON, which is how the harness learns of mutants without importing the reference."""

import json
import sys

from freezeproof_mutants._catalogue import installed_mutants
from freezeproof_mutants._mutant import Mutant
from freezeproof_mutants._witness import describe


def _entry(mutant: Mutant) -> dict[str, object]:
    plain = ("name", "fault", "must_fail", "clauses", "report", "violates", "malformed", "on_postgres", "error")
    return {
        **{name: getattr(mutant, name) for name in plain},
        "refuses": mutant.refuses and mutant.refuses.code,
        "raises": mutant.raises and mutant.raises.__name__,
    }


if __name__ == "__main__":
    try:
        mutants = installed_mutants()
    except Exception as error:  # Such as a mutant that replaces a function which does not exist.
        sys.exit(describe(error))
    print(json.dumps([_entry(each) for each in mutants.values()]))
