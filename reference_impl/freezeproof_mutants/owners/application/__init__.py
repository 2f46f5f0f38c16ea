"""Mistakes in the application owner."""

from freezeproof_mutants._moved import moved_within

__getattr__ = moved_within(__name__, __name__)
