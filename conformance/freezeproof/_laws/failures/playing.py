"""One run of a write and its background work, under one harm."""

from collections.abc import Callable
from typing import Any

from freezeproof._checks.stage import Stage
from freezeproof._laws.failures.harms import Harm, Outage
from freezeproof._laws.failures.saboteur import Saboteur
from freezeproof._search.situations import Write
from freezeproof_contracts.problems import Problem
from freezeproof_faults.errors import Blocked
from freezeproof_faults.waiting import wait_until

LONGEST_WAIT = 86_400
"""A retry that is put off for more seconds than this is taken to be given up."""
_REPEATS = 3
_FEWEST_ROUNDS, _USUAL_ROUNDS, _MOST_ROUNDS = 4, 12, 30
_CALLS_IN_A_ROUND = 20


class Play:
    """Like a real caller, it repeats a write only until that is answered. A repeat might mend what was dropped."""

    def __init__(self, s: Stage, module: str, write: Write, harm: Harm, arrived: Callable[[], bool] | None) -> None:
        """`arrived` says whether the records stand as they should in the end, if that is known."""
        self._s, self._write, self._harm, self._arrived = s, write, harm, arrived
        self._deployment = s._scene.deployment
        self._owners = tuple(dict.fromkeys([module, write.call.operation.party, *write.waits_for]))
        self.saboteur = Saboteur(self._deployment.link, module, s.tenant, harm)
        self.reply: Any = None
        self.last_refusal: Problem | None = None
        self.refusals: list[Problem] = []
        """Those given while a call was being failed."""
        self.longest_wait = 0.0
        self.spun: int | None = None
        """In an outage, the bound on the failed calls of one round, if it was reached."""
        self.bystander_done: bool | None = None
        self._sent = 0
        self._answered = False

    def run(self, width: int = 1) -> None:
        """`width` is how many calls an unharmed run makes."""
        s, cuts = self._s, self._s._wire_faults()
        with self._deployment.traps.set(self.saboteur):
            if isinstance(self._harm, Outage):
                self._sit_out(self._harm, width)
            while not self._finishes():
                self.saboteur.starting = True
                s.restart()
                self.saboteur.starting = False
        if not wait_until(lambda: s._wire_faults() >= cuts + self.saboteur.cuts, 30):
            raise Blocked(f"a cut was not seen to fire, in {self._harm}")

    def _finishes(self) -> bool:
        """False if the backend was killed first."""
        s = self._s
        with s.hold(self.saboteur.doomed) as held:
            started = s.start(self._see_through)
            wait_until(lambda: started.done or held.count, float("inf"))  # Every call in it has a time limit.
            if held.count:
                s.kill(f"{self._write.call.operation.id}: {self.saboteur.steps[-1]}")
                return False
        started.result()
        return True

    def _see_through(self) -> None:
        """A refusal with no failure behind it may come of a dead process's lease, so work is done before a repeat."""
        patience = _REPEATS
        while not self._answered and patience:
            if not self._send():
                patience -= 1
                if not self._answered:
                    self._rest()
        self._rest()

    def _send(self) -> bool:
        """Whether a call failed meanwhile."""
        failed, self._sent = len(self.saboteur.failed), self._sent + 1
        outcome = self._s.attempt(self._write.call)
        harmed = len(self.saboteur.failed) > failed
        if not isinstance(outcome, Problem):
            self.reply, self.last_refusal, self._answered = outcome, None, True
        elif self._sent > 1 and any(outcome.code == each.code for each in self._write.repeat_refused):
            self.last_refusal, self._answered = None, True
        else:
            self.last_refusal = outcome
            self.refusals += [outcome] * harmed
        return harmed

    def _rest(self) -> None:
        """Until nothing waits. Some work polls for ever, so it also ends some rounds after the last failure."""
        limits, quiet, failed = self._s.limits, 0, len(self.saboteur.failed)
        lapse = (limits.remote_timeout_ms // 1000 + 2 * limits.lease_seconds) // max(1, limits.retry_seconds)
        most = _MOST_ROUNDS + lapse if self._arrived else _USUAL_ROUNDS
        while (wait := self._s.work(*self._owners)) is not None:
            quiet, failed = quiet + 1 if failed == len(self.saboteur.failed) else 0, len(self.saboteur.failed)
            if quiet > most or (quiet > _FEWEST_ROUNDS and self._arrived and self._arrived()) or not self._pass(wait):
                return

    def _pass(self, wait: float) -> bool:
        self.longest_wait = max(self.longest_wait, wait)
        if wait <= LONGEST_WAIT:
            self._s.advance(max(wait, self._s.limits.retry_seconds) + 0.01)
        return wait <= LONGEST_WAIT

    def _sit_out(self, outage: Outage, width: int) -> None:
        s, write = self._s, self._write
        outage.down, most = write.outage, width * (_CALLS_IN_A_ROUND + s.limits.max_attempts)
        for _ in range(outage.rounds):
            outage.ends_at = outage.struck + most
            if not self._answered:
                if self._sent == _REPEATS:
                    break
                self._send()
            wait = s.work(*self._owners)
            if outage.struck == outage.ends_at:
                self.spun = most
                break
            goes_on = not self._answered if wait is None else self._pass(wait)
            if not goes_on:
                break
        if write.bystander and outage.came_about and not (outage.start or self.spun):
            outage.ends_at = None
            self.bystander_done = write.bystander()
        outage.is_on = False
