"""Runs a backend that speaks the contracts on the engine, which knows none of them."""
