"""Faults that need no source: each breaks one law on one operation, in a wrapper round the reference."""
