"""Checks that are generated from the operations of a module, and from the calls that its sweep knows how to make."""
