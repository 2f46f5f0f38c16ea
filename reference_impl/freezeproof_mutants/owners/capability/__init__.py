"""Mistakes in the capability owner."""
