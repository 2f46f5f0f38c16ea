"""Correct backends that are unlike the reference owner. Every check must pass on each."""
