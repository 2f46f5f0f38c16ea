"""Two workers for each owner take work the moment that it is due, whatever `workers_run` says.

`/control/work` does nothing, and only reports. So it is with a backend on a workflow engine that has no pause.
"""

import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import sqlalchemy as sa
from fastapi import FastAPI

from freezeproof_contracts.control import Clock, Description, Work, Worked
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.values import Request, Shape
from freezeproof_mutants import Original
from freezeproof_mutants._replacing import replace
from freezeproof_reference import _controls
from freezeproof_reference.kit import Owner, workers
from freezeproof_reference.kit.backend import Backend

_WORKERS = 2
_POLL_SECONDS = 0.5
_NEWS_SECONDS = 0.02


class _Crew:
    """One owner's workers. A commit or a jump in time wakes them; they poll for what a replica or real time brings."""

    def __init__(self, backend: Backend, owner: Owner) -> None:
        self._backend, self._owner = backend, owner
        self._news = threading.Event()
        self._lock = threading.Lock()
        self._begun = self._ended = 0
        sa.event.listen(backend.stores[owner.name].sessions, "after_commit", self.wake)
        for number in range(_WORKERS):
            threading.Thread(target=self._keep_working, args=(f"crew-{number}",), daemon=True).start()

    def wake(self, *_: object) -> None:
        self._news.set()

    def report(self, original: Original, order: Work) -> Worked:
        ended = self._ended
        waiting: Worked = original(self._backend, order.model_copy(update={"max_steps": 0}))
        if waiting.more:
            self.wake()
        return waiting.model_copy(update={"more": waiting.more or self._begun > ended})

    def _keep_working(self, name: str) -> None:
        while True:
            self._news.clear()
            if not self._step(name):
                self._news.wait(_POLL_SECONDS)
                time.sleep(_NEWS_SECONDS)

    def _step(self, name: str) -> bool:
        with self._lock:
            self._begun += 1
        try:
            with suppress(Refusal):  # The store did not answer.
                return workers.step(self._backend, self._owner, None, name)
            return False
        finally:
            with self._lock:
                self._ended += 1


_crews: dict[str, _Crew] = {}


def apply(app: FastAPI) -> None:
    usual = app.router.lifespan_context

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with usual(app):
            backend: Backend = app.state.backend
            _crews.update({name: _Crew(backend, owner) for name, owner in backend.owners.items() if owner.jobs})
            yield

    app.router.lifespan_context = lifespan
    replace(_controls.control, _control)


def _control(original: Original, backend: Backend, request: Request) -> Shape:
    if isinstance(request, Work) and request.module in _crews:
        return _crews[request.module].report(original, request)
    reply: Shape = original(backend, request)
    for crew in _crews.values() if isinstance(request, Clock) else ():
        crew.wake()
    return reply.model_copy(update={"workers_pausable": False}) if isinstance(reply, Description) else reply
