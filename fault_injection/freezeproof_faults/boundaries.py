"""The words in which a check chooses boundaries, the moments at which a backend can be held still."""

from freezeproof_contracts.operations import AnyOperation, Operation
from freezeproof_faults._boundaries.boundary import EVERYWHERE, At, Boundary, Commit, Phase
from freezeproof_faults.service import Service

__all__ = ["EVERYWHERE", "At", "Boundary", "Commit", "Phase", "call", "commit"]


def commit(owner: str) -> At:
    """Both sides of each commit in which the owner changes rows."""
    return At(f"commit {owner}", lambda b: b.exchange is None and b.owner == owner, frozenset({owner}))


def call(target: AnyOperation | type[Service] | str, operation: str | None = None) -> At:
    """Both sides of each call that a backend makes to an operation, or to any operation of a service or an owner."""
    if isinstance(target, Operation):
        party, operation = target.party, target.name
    else:
        party = target if isinstance(target, str) else target.name

    def matches(boundary: Boundary) -> bool:
        exchange = boundary.exchange
        return bool(exchange and boundary.owner == party and operation in (None, exchange.operation))

    return At(f"call {party}.{operation}" if operation else f"call {party}", matches)
