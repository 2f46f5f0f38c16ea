"""The part of a stage that owns the time, and has background work done."""

import time
from collections.abc import Callable
from datetime import datetime

from freezeproof._backend.deployment import BACKEND
from freezeproof._backend.surroundings import SHARED_NAME
from freezeproof._checks.calling import Calling
from freezeproof._checks.unpaused import let_work
from freezeproof_contracts import control
from freezeproof_contracts.config import Limits
from freezeproof_faults.errors import Blocked
from freezeproof_faults.waiting import wait_until

_LONGEST_REAL_WAIT = 30
_MOST_ROUNDS = 100


class Working(Calling):
    @property
    def limits(self) -> Limits:
        """Those in force in the backend under test."""
        return self._scene.deployment.nodes[BACKEND].description.limits

    @property
    def lifetime(self) -> int:
        """Seconds to give something that the check will let expire with `advance`: long, unless the wait is real."""
        return 600 if self._scene.trial.has_clock else 5

    def now(self) -> datetime:
        return self._scene.deployment.now()

    def advance(self, seconds: float) -> None:
        """Move the time on in every process, or really wait if the backend has no clock. It may be down."""
        deployment, down = self._scene.deployment, self._scene.killed_at is not None
        deployment.link.pause.note_jump()
        if not self._scene.trial.has_clock:
            if seconds > _LONGEST_REAL_WAIT:
                raise Blocked(f"unsupported: {seconds:g} s must pass, and the backend has no /control/clock")
            time.sleep(seconds)
        else:
            offset = deployment.config.clock_offset_seconds + seconds
            deployment.config = deployment.config.model_copy(update={"clock_offset_seconds": offset})
            call = control.clock(offset_seconds=offset)
            for node in () if down else deployment.nodes.values():
                self.succeeded(call, self._attempt(call, node))
        if not down:
            self._let_rest(everyone=True)

    def worker_name(self, worker: str) -> str:
        """The name that the backend is given for this worker. Some seeds give them all the same."""
        return SHARED_NAME if self._scene.trial.workers_share_a_name else worker

    def step(self, module: str, *, worker: str = "worker-1", max_steps: int = 1) -> control.Worked:
        """Have one worker do at most so many pieces of one module's due work. Unpausable workers do it all."""
        if not self._node(module).description.workers_pausable:
            self._note_race(control.work.id)
            return let_work(self._scene, self._poll, module)
        name = self.worker_name(worker)
        return self.call(control.work(module=module, tenant=self.tenant, worker=name, max_steps=max_steps))

    def work(self, *modules: str, worker: str = "worker-1") -> float | None:
        """Do all that is due now in these modules, or in all. Returns the seconds until more falls due, if any will."""
        modules = modules or tuple(self._scene.deployment.link.owners)
        idle: dict[str, control.Worked] = {}
        for turn in range(_MOST_ROUNDS * len(modules)):
            module = modules[turn % len(modules)]
            worked = self.step(module, worker=worker, max_steps=100)
            if worked.steps:
                idle.clear()  # It may have made work for the others.
            if not worked.more:
                idle[module] = worked
            if len(idle) == len(set(modules)):
                return min((w.next_due_seconds for w in idle.values() if w.next_due_seconds is not None), default=None)
        raise Blocked(f"the background work of {', '.join(modules)} never ends")

    def settle(self, *modules: str, until: Callable[[], object] | None = None, rounds: int = 12) -> None:
        """Work, and move the time on to whatever falls due next, until `until` is true or nothing is waiting.

        This is how a backend recovers after a restart, since the dead worker's leases must run out. It gives up
        quietly after so many jumps in time; what follows asserts the outcome.
        """
        for _ in range(rounds):
            wait = self.work(*modules)
            if wait is None or (until and until()):
                return
            self.advance(wait + 0.01)
        self.work(*modules)

    def eventually(self, condition: Callable[[], object]) -> bool:
        """Poll for what the backend does by itself, for at most its reply time."""
        return wait_until(condition, self._scene.trial.subject.reply_seconds)
