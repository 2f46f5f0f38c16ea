"""Mistakes in the runtime."""
