"""HTTP as the engine serves, sends and intercepts it."""
