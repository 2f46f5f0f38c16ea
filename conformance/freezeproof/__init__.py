"""Proves whether an AI-agent backend keeps its promises when processes die and replies vanish.

The command line is the main interface. The names exported here are the stable Python API, and `freezeproof.checks`
is the one for packs. All else is private.
"""

from typing import TYPE_CHECKING, Any

from freezeproof._errors import UsageError

if TYPE_CHECKING:
    from freezeproof._contracts.validating import Finding, validate

__all__ = ["Finding", "UsageError", "validate"]


def __getattr__(name: str) -> Any:
    """Imported on first use, so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from freezeproof._contracts import validating

    return getattr(validating, name)
