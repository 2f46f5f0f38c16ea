"""Everything that happened on one stage, in order."""

import threading
import time
from typing import Any, Literal

from pydantic import Field

from freezeproof_contracts.requirements import FaultKind
from freezeproof_contracts.values import Shape

EventKind = Literal["call", "reply", "commit", "hold", "fault", "process", "clause", "note"]
Driver = Literal["relay", "toxiproxy"]


class Fault(Shape):
    """A fault that was seen to happen."""

    kind: FaultKind = Field(description="What kind.")
    where: str = Field(description="At which boundary or call.")
    driver: Driver | None = Field(default=None, description="For a wire fault, what cut the connection.")


class Event(Shape):
    """One step of a history."""

    at_ms: float = Field(description="Milliseconds since the stage was set up.")
    kind: EventKind = Field(description="What sort of step.")
    party: str = Field(description="Who did it: `check`, an owner, a process or a service of the world.")
    to: str | None = Field(default=None, description="For a call or a reply, the other party.")
    summary: str = Field(description="The step, in one line.")
    data: dict[str, Any] = Field(default={}, description="The raw exchange, or the step's other details.")


class History:
    def __init__(self) -> None:
        self._start = time.monotonic()
        self._lock = threading.Lock()
        self.events: list[Event] = []
        self.faults: list[Fault] = []

    def record(self, kind: EventKind, party: str, summary: str, to: str | None = None, **data: Any) -> None:
        with self._lock:
            at_ms = round((time.monotonic() - self._start) * 1000, 1)
            self.events.append(Event(at_ms=at_ms, kind=kind, party=party, to=to, summary=summary, data=data))

    def fault(self, kind: FaultKind, party: str, where: str, driver: Driver | None = None) -> None:
        fault = Fault(kind=kind, where=where, driver=driver)
        self.faults.append(fault)
        self.record("fault", party, f"{kind}: {where}", fault=fault.model_dump(mode="json"))

    def cut(self, party: str, boundary: object, driver: Driver) -> None:
        """A connection was seen to end at the boundary."""
        self.fault(FaultKind.WIRE, party, f"cut {boundary}", driver)
