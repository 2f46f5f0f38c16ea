"""An adapter for Freezeproof. All of it is yours to change; begin with operations.py.

It imports nothing of Freezeproof's but the contracts. That is why it has its own copy of the backend protocol: you can
replace any part of it, and no upgrade changes it.
"""
