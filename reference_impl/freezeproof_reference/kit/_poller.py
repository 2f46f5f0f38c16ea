"""One thread for a process, which sleeps until work falls due and then starts workers for it."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

import psycopg
import sqlalchemy as sa

from freezeproof_contracts.problems import Refusal
from freezeproof_reference.kit._engines import connect_to_postgres
from freezeproof_reference.kit.store import CHANNEL

_log = logging.getLogger(__name__)
WORKERS_PER_OWNER = 8
POLL = timedelta(seconds=3)
"""For work of which no word comes: another process scheduled it for later, or died with it, or shares a SQLite file."""
_LOOK_AGAIN = timedelta(seconds=0.25)


class Poller:
    def __init__(
        self,
        names: Mapping[str, str],
        now: Callable[[], datetime],
        waiting: Callable[[str], Sequence[datetime]],
        step: Callable[[str, str], bool],
    ) -> None:
        """`names` begins the names of each owner's workers. `waiting` gives an owner's earliest due times."""
        self._now, self._waiting, self._step = now, waiting, step
        self._changed = threading.Condition()
        self._look_at = dict.fromkeys(names, now())
        self._idle = {owner: [f"{name}/{n}" for n in range(WORKERS_PER_OWNER)] for owner, name in names.items()}
        self._stopping = threading.Event()

    def wake(self, owner: str, at: datetime | None = None) -> None:
        at = at or self._now()
        with self._changed:
            if owner in self._look_at and at < self._look_at[owner]:
                self._look_at[owner] = at
                self._changed.notify_all()

    def wake_all(self) -> None:
        with self._changed:
            self._look_at = dict.fromkeys(self._look_at, self._now())
            self._changed.notify_all()

    def stop(self) -> None:
        """Work that is under way gets a few seconds. After that its lease runs out."""
        with self._changed:
            self._stopping.set()
            self._changed.notify_all()
            self._changed.wait_for(lambda: all(len(each) == WORKERS_PER_OWNER for each in self._idle.values()), 5)

    def run(self) -> None:
        while owners := self._await_turn():
            for owner in owners:
                try:
                    self._look(owner)
                except Exception as error:
                    _report(owner, error)

    def listen(self, url: sa.URL) -> None:
        """Hear from PostgreSQL of the work that processes without workers schedule."""
        while not self._stopping.is_set():
            with suppress(psycopg.Error), connect_to_postgres(url) as connection:
                connection.autocommit = True
                connection.execute(f"LISTEN {CHANNEL}")
                self.wake_all()
                owners = {owner.encode().hex(): owner for owner in self._idle}
                while not self._stopping.is_set():
                    for notice in connection.notifies(timeout=1):
                        self.wake(owners.get(notice.payload, ""))
            self._stopping.wait(1)

    def _await_turn(self) -> list[str]:
        with self._changed:
            while not self._stopping.is_set():
                now = self._now()
                if owners := [owner for owner, at in self._look_at.items() if at <= now]:
                    self._look_at |= dict.fromkeys(owners, now + POLL)
                    return owners
                self._changed.wait((min([now + POLL, *self._look_at.values()]) - now).total_seconds())
        return []

    def _look(self, owner: str) -> None:
        times, now = self._waiting(owner), self._now()
        for due_at in times:
            # What is due may be locked, or find every worker busy.
            self.wake(owner, due_at if due_at > now else now + _LOOK_AGAIN)
            with self._changed:
                if due_at <= now and self._idle[owner] and not self._stopping.is_set():
                    threading.Thread(target=self._work, args=(owner, self._idle[owner].pop()), daemon=True).start()

    def _work(self, owner: str, name: str) -> None:
        try:
            while not self._stopping.is_set() and self._step(owner, name):
                pass
        except Exception as error:
            _report(owner, error)
        finally:
            with self._changed:
                self._idle[owner].append(name)
                self._changed.notify_all()


def _report(owner: str, error: Exception) -> None:
    if isinstance(error, Refusal):
        _log.warning("the work of %s must wait: %s", owner, error)
    else:
        _log.error("a worker of %s failed", owner, exc_info=error)
