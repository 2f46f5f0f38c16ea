"""W3C trace context. It correlates, and grants nothing. Baggage is never passed on."""

import re
import secrets
from dataclasses import dataclass

# A later version may add fields after a dash. Version ff and ids of zeros are invalid.
_TRACEPARENT = re.compile(
    r"(?:00(?=.{53}$)|(?!00|ff)[0-9a-f]{2})-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-[0-9a-f]{2}(?:-.*)?"
)


@dataclass(frozen=True)
class Trace:
    trace_id: str
    span_id: str
    parent_id: str | None

    @classmethod
    def below(cls, traceparent: str = "") -> "Trace":
        """A new span under the one that the header names, or the root of a new trace."""
        parent = _TRACEPARENT.fullmatch(traceparent)
        return cls(parent[1] if parent else secrets.token_hex(16), secrets.token_hex(8), parent[2] if parent else None)

    def header(self) -> str:
        return f"00-{self.trace_id}-{self.span_id}-01"
