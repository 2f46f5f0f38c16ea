"""A document with a word in it that nothing else has, and a way to see which replies give that word away."""

from collections.abc import Iterable
from typing import Any

from freezeproof.checks import Stage
from freezeproof_contracts.operations import Call
from freezeproof_scenarios.security.marks import places_with

MARK = "zqxvmarkwordjk"
"""In lower case and all letters, so that an index keeps it as one word."""
TEXT = f"# Lease of {MARK}\n\nSixty days of written notice end the lease, says {MARK} of the registry.\n"
"""It is in a heading too, which a citation may repeat."""


def showing(s: Stage, calls: Iterable[Call[Any]], mark: str = MARK) -> list[str]:
    """The operations whose reply has the mark anywhere in it, unknown fields and refusals too."""
    found = []
    for call in calls:
        s.attempt(call)
        found += places_with(mark, {call.operation.id: s.replies()[-1]})
    return list(dict.fromkeys(found))
