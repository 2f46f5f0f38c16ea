"""A reference implementation of the nine owners. Its passing shows that the contracts can be met, and no more.

`app:create_app`, `rehearsal:create_app` and `rehearsal:create_rollback` are stable. A pack may use `kit`.
All else is private.
"""
