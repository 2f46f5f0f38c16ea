"""Mistakes in the application owner."""
