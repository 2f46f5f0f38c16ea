"""The moments at which a program can be held still, and what may happen to it there."""
