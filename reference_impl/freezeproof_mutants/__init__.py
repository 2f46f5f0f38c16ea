"""Seeded faults, applied to the reference from outside. A mutant is one mistake that an engineer could make."""

from freezeproof_mutants._mutant import Mutant, Original, mutant, mutants_in

__all__ = ["Mutant", "Original", "mutant", "mutants_in"]
