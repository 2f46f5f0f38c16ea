"""Mistakes in the domain."""
