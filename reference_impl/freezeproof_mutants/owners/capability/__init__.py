"""Mistakes in the capability owner."""

from freezeproof_mutants import Original as Original
from freezeproof_mutants._moved import moved_within

__getattr__ = moved_within(__name__, __name__)
