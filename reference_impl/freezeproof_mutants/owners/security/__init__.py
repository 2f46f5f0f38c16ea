"""Mistakes in security, and in how other owners rely on it."""
