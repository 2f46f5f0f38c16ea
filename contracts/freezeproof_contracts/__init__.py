"""The versioned contracts: what each owner stores, answers and promises, and what the world's services speak.

The files under `published` are the stable form. The Python names are for packs, and keep working in later releases.
"""

CONTRACT_VERSION = "1.0"
"""The first version. Backends describe themselves with this name, so it never moves; see `versions.LATEST`."""
