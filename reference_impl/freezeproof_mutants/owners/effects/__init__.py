"""Mistakes in effects."""
