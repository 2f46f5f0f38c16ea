"""`freezeproof crash` on the example programs: what it finds, how soon, and whether it raises false alarms."""
