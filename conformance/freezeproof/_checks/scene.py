"""What one stage knows and has seen, whoever is calling."""

import itertools
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Protocol

from freezeproof._backend.deployment import Deployment
from freezeproof._backend.node import Node
from freezeproof._checks.outcomes import Unsupported, Violated
from freezeproof._checks.record import Record
from freezeproof_contracts.operations import Call
from freezeproof_faults._boundaries.boundary import Point
from freezeproof_faults._boundaries.traps import Hold
from freezeproof_faults.errors import Blocked


class InFlight(Protocol):
    @property
    def done(self) -> bool: ...
    def finish(self) -> None: ...


@dataclass(frozen=True)
class Acknowledged:
    """A write of the check's own that succeeded."""

    principal: str
    tenant: str
    call: Call[Any]
    reply: Any


@dataclass
class Scene:
    trial: Record
    deployment: Deployment
    pending: list[InFlight] = field(default_factory=list)
    killed_at: str | None = None
    """Set while the backend is down."""
    point: Point | None = None
    """The boundary at which the latest kill was aimed."""
    sentence: tuple[str, ...] = ()
    """The words of the latest assertion, after those of the assertions that it carried on."""
    keys: "itertools.count[int]" = field(default_factory=lambda: itertools.count(1))
    orders: defaultdict[str, dict[object, set[tuple[Hold, int]]]] = field(default_factory=lambda: defaultdict(dict))
    """For an owner whose workers cannot be paused, each order to work now under way, and what was held before it."""
    raced: set[Hold] = field(default_factory=set)
    replies: list[bytes] = field(default_factory=list)
    writes: list[Acknowledged] = field(default_factory=list)
    answered: defaultdict[str, list[tuple[Call[Any], Any]]] = field(default_factory=lambda: defaultdict(list))
    """By tenant, each call to an owner that succeeded, with its reply."""
    names: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """By tenant, the names that `key` has given."""
    tenant: str = ""
    """That of the latest call."""
    ledger_read: str | None = None
    """The party whose ledger the check has looked at since its last reply."""

    def node(self, module: str) -> Node:
        node = self.deployment.node_of(module)
        if node is None:
            raise Blocked(f"no process serves the module {module}")
        return node

    def require_supported(self) -> None:
        """Once an owner has asked a peer for an operation that it lacks, nothing that follows is a verdict."""
        for exchange in self.deployment.link.ledger:
            id, contract = f"{exchange.party}.{exchange.operation}", self.trial.contracts.get(exchange.party)
            declared = contract and any(each.id == id for each in contract.operations)
            if declared and id not in self.node(exchange.party).description.operations:
                raise Unsupported(id)

    def violated(self, clause: str, expected: str, seen: str, by: str | None, **how: Any) -> Exception:
        """What to raise. A clause that a borrowed owner broke says nothing of the backend under test."""
        self.deployment.record_output()
        details = {"expected": expected, "seen": seen, "ledger": self.ledger_read}
        self.deployment.history.record("clause", "check", f"violated: {clause}", **details)
        violated = Violated(clause, expected, seen, **how)
        if self.trial.is_borrowed(by):
            return Blocked(f"the reference's {by} module broke a rule that this check relies on. {violated}")
        pause, self.trial.pause = self.trial.pause, None
        if pause:
            self.trial.shrinks, self.trial.goes_on = False, False  # A person may have changed anything.
            pause(self.deployment, self.tenant, str(violated.violation))
        return violated

    def misbehaved(self, module: str, clause: str, expected: str, seen: str, **how: Any) -> Exception:
        """What to raise when an owner fails a call. It fails this row only if the row is about that owner."""
        if module in self.trial.owners:
            return self.violated(clause, expected, seen, module, **how)
        return Blocked(
            f"the requirement could not be set up, because of {module}. {clause}: expected {expected}, saw {seen}"
        )
