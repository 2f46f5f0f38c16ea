"""How fast Freezeproof is, beside release 0.1.0. docs/speed.md gives the methods."""
