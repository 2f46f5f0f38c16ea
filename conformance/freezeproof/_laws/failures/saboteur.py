"""Names the steps of one run as they come, and does to them what a harm says."""

from collections import Counter
from contextlib import suppress

import jwt

from freezeproof._backend.deployment import BORROWED
from freezeproof._backend.link import Link
from freezeproof._laws.failures.harms import Harm, Mishap, Step
from freezeproof_contracts.problems import UNAVAILABLE
from freezeproof_faults._boundaries.traps import Fate, Trap
from freezeproof_faults.boundaries import EVERYWHERE, At, Boundary
from freezeproof_faults.history import History
from freezeproof_faults.messages import Exchange, HttpReply


class Saboteur(Trap):
    def __init__(self, link: Link, module: str, tenant: str, harm: Harm) -> None:
        super().__init__(EVERYWHERE)
        self.steps: list[Step] = []
        self.failed: list[Exchange] = []
        """The calls that it has failed, or at which it had the backend killed."""
        self.cuts = 0
        self.starting = False
        """While the backend starts, it is left alone."""
        self.doomed = At("the step at which to kill", lambda boundary: boundary is self._doomed)
        """For a hold, which must be set after this trap."""
        self._link, self._module, self._tenant, self._harm = link, module, tenant, harm
        self._counts: Counter[tuple[str, str | None]] = Counter()
        self._mishaps: dict[int, Mishap] = {}
        self._doomed: Boundary | None = None

    def springs_at(self, boundary: Boundary) -> bool:
        exchange = boundary.exchange
        if (step := self._step(boundary)) and (mishap := self._harm.at(step, boundary)):
            if exchange is None:
                self._doomed = boundary
                return False
            self._mishaps[id(exchange)] = mishap
            self.failed.append(exchange)
        mishap = self._mishaps.get(id(exchange))
        if mishap is None or (boundary.phase == "after") != (mishap in (Mishap.LOST, Mishap.KILL)):
            return False
        if mishap is Mishap.KILL:
            self._doomed = boundary
        self.cuts += mishap in (Mishap.CUT, Mishap.LOST)
        return mishap is not Mishap.KILL

    def spring(self, boundary: Boundary, history: History) -> Fate | HttpReply:
        if self._mishaps[id(boundary.exchange)] is Mishap.UNAVAILABLE:
            return HttpReply.refusing(UNAVAILABLE("scripted"))
        return Fate.CUT

    def _step(self, boundary: Boundary) -> Step | None:
        """A call is a step when it arrives, and a commit when it is done."""
        exchange = boundary.exchange
        if self.starting or boundary.phase != ("before" if exchange else "after"):
            return None
        if exchange is None:
            if boundary.owner != self._module:
                return None
            return self._next(self._module, None, self._module, own=True, writes=True)
        if _tenant_of(exchange) not in (None, self._tenant):
            return None
        service = None if exchange.request.path.startswith("/v1/") else self._link.services[exchange.party]
        caller = (service and service.used_by) or exchange.caller
        own = caller == self._module or (caller == exchange.process != BORROWED)
        writes = exchange.request.method != "GET"
        acts = bool(service and service.acts and writes)
        target = f"{exchange.party}.{exchange.operation}"
        return self._next(caller, target, exchange.party, own=own, writes=writes, acts=acts)

    def _next(self, caller: str, target: str | None, party: str, **kind: bool) -> Step:
        self._counts[caller, target] += 1
        self.steps.append(Step(caller, target, self._counts[caller, target], party, **kind))
        return self.steps[-1]


def _tenant_of(exchange: Exchange) -> object:
    """Workers that cannot be paused may still have something to do for the tenant of an earlier run."""
    with suppress(jwt.InvalidTokenError):
        token = exchange.request.headers.get("authorization", "").partition(" ")[2]
        return jwt.decode(token, options={"verify_signature": False}).get("tenant")
    fields = exchange.fields
    return fields.get("tenant") if isinstance(fields, dict) else None
