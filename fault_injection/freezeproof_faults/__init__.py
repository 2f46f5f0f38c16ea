"""The engine: processes, stores, boundaries, faults and history. It knows no contract, route, token or owner.

Beside it stand `service`, `messages`, `boundaries` and `world`, which do know the contracts.
"""

from pathlib import Path as _Path

__path__.append(str(_Path(__file__).with_name("_moved")))  # Modules that a release had here stay importable from here.
