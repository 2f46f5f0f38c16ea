"""Mistakes in security, and in how other owners rely on it."""

from freezeproof_mutants._moved import moved_within

__getattr__ = moved_within(__name__, __name__)
