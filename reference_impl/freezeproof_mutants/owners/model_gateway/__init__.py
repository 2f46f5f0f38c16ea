"""Mistakes in the model gateway."""
