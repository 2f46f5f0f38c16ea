"""W3C trace context. It correlates, and grants nothing. Baggage is never passed on."""

import re
import secrets
from dataclasses import dataclass, field
from functools import cache
from typing import get_args

from pydantic import BaseModel

from freezeproof_contracts import ids

# A later version may add fields after a dash. Version ff and ids of zeros are invalid.
_TRACEPARENT = re.compile(
    r"(?:00(?=.{53}$)|(?!00|ff)[0-9a-f]{2})-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-[0-9a-f]{2}(?:-.*)?"
)
_KINDS = {
    ids.MatterId: "matter",
    ids.RequestId: "request",
    ids.RunId: "run",
    ids.EvalRunId: "run",
    ids.PlanVersionId: "plan",
    ids.StepRunId: "step",
    ids.ActionId: "action",
    ids.AdmissionReceiptId: "admission",
    ids.DeliveryId: "delivery",
}


def ids_in(shape: BaseModel) -> dict[str, str]:
    """By kind, the first id among its own fields. Fields are chosen by their types, so no text is among them."""
    return {kind: id for name, kind in reversed(_id_fields(type(shape))) if (id := getattr(shape, name))}


@cache
def _id_fields(shape: type[BaseModel]) -> list[tuple[str, str]]:
    return [
        (name, kind)
        for name, each in shape.model_fields.items()
        for id_type, kind in _KINDS.items()
        if each.annotation is id_type or get_args(each.annotation) == (id_type, type(None))
    ]


@dataclass(frozen=True)
class Trace:
    trace_id: str
    span_id: str
    parent_id: str | None
    ids: dict[str, str] = field(default_factory=dict, compare=False)
    """What the span concerns. It fills as the work goes on, and is never passed on."""

    @classmethod
    def below(cls, traceparent: str = "") -> "Trace":
        """A new span under the one that the header names, or the root of a new trace."""
        parent = _TRACEPARENT.fullmatch(traceparent)
        return cls(parent[1] if parent else secrets.token_hex(16), secrets.token_hex(8), parent[2] if parent else None)

    def header(self) -> str:
        return f"00-{self.trace_id}-{self.span_id}-01"
