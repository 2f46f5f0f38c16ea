"""Its mutants are in `domain`."""

from freezeproof_mutants._moved import moved_within

__getattr__ = moved_within(__name__, "freezeproof_mutants.owners.domain")
