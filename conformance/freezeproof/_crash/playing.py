"""One run of a program, unharmed or with the faults of one crash point."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from freezeproof._crash.comparing import Effects
from freezeproof._crash.database import QueryFailed
from freezeproof._crash.endings import Breach, judge_value
from freezeproof._crash.file import FINISHES, Program, Promise
from freezeproof._crash.observer import Observer
from freezeproof._crash.points import Aim, CrashPoint, Crossing, Kind, Manner
from freezeproof._crash.requests import Fields, fields_of, operation_of
from freezeproof._crash.supervisor import State, Supervisor
from freezeproof._crash.surroundings import PROGRAM, Surroundings, surrounded
from freezeproof._crash.watching import Bystander, Watch
from freezeproof._errors import UsageError
from freezeproof_contracts.requirements import FaultKind
from freezeproof_faults._boundaries.traps import Fate
from freezeproof_faults._stores import Stores
from freezeproof_faults._workspace import Workspace
from freezeproof_faults.errors import Blocked
from freezeproof_faults.history import Event, Fault
from freezeproof_faults.postgres._audit import ChangedRow
from freezeproof_faults.waiting import wait_until

_START_SECONDS = 10
_QUIET_SECONDS = 1.0


@dataclass(frozen=True)
class Order:
    """All that a job needs for one run."""

    program: Program
    folder: Path
    database: str
    """With `folder`, what the set-up left."""
    seed: int
    point: CrashPoint = field(default_factory=CrashPoint)
    idle_seconds: float = 0
    """How long it is watched, at least, once it is done."""
    usual_seconds: float = 0
    """How long an unharmed run takes, to its last step."""
    start_seconds: float = 0
    """And to its first."""
    background: frozenset[Kind] | None = None


@dataclass
class Played:
    point: CrashPoint
    blocked: str | None = None
    breaches: dict[str, Breach] = field(default_factory=dict)
    """By promise. Effects are compared later, with those of an unharmed run."""
    effects: Effects = field(default_factory=Effects)
    crossings: list[Crossing] = field(default_factory=list)
    """Since the last kill."""
    unreached: Aim | None = None
    done_at: float = 0
    unwatched: Counter[str] = field(default_factory=Counter)
    changed_rows: Mapping[int, list[ChangedRow]] = field(default_factory=dict)
    """By transaction, in order."""
    unseen_commits: list[str] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    output: str = ""
    seconds: float = 0
    secrets: list[str] = field(default_factory=list, repr=False)


def play(workspace: Workspace, order: Order) -> Played:
    try:
        with playing(workspace, order) as (played, _):
            return played
    except Blocked as blocked:
        return Played(order.point, blocked=str(blocked), secrets=workspace.secrets)


@contextmanager
def playing(workspace: Workspace, order: Order) -> Iterator[tuple[Played, Surroundings]]:
    """The program is dead by then, but its database and its witnesses last until the block ends."""
    with prepared(workspace, order) as run:
        yield run.play(), run.around


@contextmanager
def prepared(workspace: Workspace, order: Order) -> Iterator["Run"]:
    stores = Stores(order.folder, workspace.postgres, order.database).copy(workspace.warden)
    try:
        with surrounded(order.program, stores, workspace) as around:
            run = Run(order, around, workspace)
            with around.traps.set(run.observer), around.helpers_traps.set(Bystander(run.observer.watch)):
                try:
                    yield run
                finally:
                    run.observer.release(Fate.DROP)
    finally:
        stores.discard()


class Run:
    def __init__(self, order: Order, around: Surroundings, workspace: Workspace) -> None:
        self._order, self._file, self.around = order, order.program.file, around
        watch = Watch(self._file.watch, around.database) if self._file.watch and around.database else None
        self.observer = Observer(watch, order.background, around.witnesses)
        self.supervisor = Supervisor(around, self.observer, order.seed)
        self.observer.on_hold = self.supervisor.freeze
        self._played = Played(order.point, secrets=workspace.secrets)
        self._seconds = self._file.recover_seconds + (order.usual_seconds or _START_SECONDS)

    def play(self) -> Played:
        played, history = self._played, self.around.history
        try:
            try:
                self._judge(self.drive())
            finally:
                self.around.require_sound()
        except Blocked as blocked:
            played.blocked = str(blocked)
        played.output = self.supervisor.output()
        played.faults, played.events = list(history.faults), list(history.events)
        played.crossings, played.unwatched = list(self.observer.crossings), self.observer.unwatched
        played.seconds = round(time.monotonic() - self.observer.began, 2)
        return played

    def drive(self) -> State:
        aims, observer, supervisor = self._order.point.aims, self.observer, self.supervisor
        observer.aim(aims[0] if aims else None)
        supervisor.start()
        if not aims:
            return supervisor.run(self._seconds, lambda: self._done_for() < self._order.idle_seconds)
        for aim, next_aim in zip(aims, [*aims[1:], None], strict=True):
            state = supervisor.run(self._seconds, self._may_yet_come, observer.reached.is_set)
            if not observer.reached.is_set():  # A loss may make it fail before this thread has noticed.
                self._played.unreached = aim
                return state
            supervisor.harmed = True
            if aim.manner is Manner.KILL:
                self.kill(aim.place, next_aim)
            elif aim.manner is Manner.STALL:
                self._stall(aim)
            else:
                self._fail_a_step(aim)
        return self.recover()

    def kill(self, where: str, next_aim: Aim | None = None) -> None:
        self.supervisor.harmed = True
        self.supervisor.kill()
        self.around.history.fault(FaultKind.KILL, PROGRAM, where)
        self.observer.aim(next_aim)
        self.supervisor.restart()

    def recover(self) -> State:
        return self.supervisor.run(self._seconds, self._is_stirring)

    def _stall(self, aim: Aim) -> None:
        """The rival need not finish meanwhile: a correct one may wait for the lock of the one that is stalled."""
        self.around.history.fault(FaultKind.RACE, PROGRAM, str(aim))
        self.supervisor.start_rival()
        self.recover()
        self.supervisor.wake_stalled()

    def _fail_a_step(self, aim: Aim) -> None:
        history = self.around.history
        if aim.manner is Manner.ERROR:
            history.fault(FaultKind.WIRE, PROGRAM, str(aim))
        elif not wait_until(lambda: history.faults, 30):
            raise Blocked(f"the connection was not seen to be cut for `{aim}`")
        if self._file.after_kill:  # A program that lives on may have dropped work on which it still has a lease.
            patience = self._order.usual_seconds + _QUIET_SECONDS
            if self.supervisor.run(self._seconds, bool, lambda: self._quiet_for() > patience) is State.INTERRUPTED:
                self.supervisor.age_leases()

    def _done_for(self) -> float:
        return time.monotonic() - (self.supervisor.done_since or time.monotonic())

    def _quiet_for(self) -> float:
        return time.monotonic() - self.observer.last_work

    def _may_yet_come(self) -> bool:
        return self._done_for() < self._order.usual_seconds + _QUIET_SECONDS

    def _is_stirring(self) -> bool:
        """A program that is done at once after a restart must still get the time to do something again."""
        starting = time.monotonic() - self.supervisor.started_at < self._order.start_seconds + _QUIET_SECONDS
        stirring = (starting or self._quiet_for() < _QUIET_SECONDS) and self._done_for() < self._seconds
        return stirring or self._done_for() < self._order.idle_seconds

    def _judge(self, state: State) -> None:
        played, supervisor, around, file = self._played, self.supervisor, self.around, self._file
        if state is State.STUCK and supervisor.done_error and not supervisor.harmed:
            raise UsageError(f"{self._order.program.path}: done: {supervisor.done_error}")
        if state is not State.FINISHED:
            seen = supervisor.trouble if state is State.FAILED else f"after {self._seconds:.0f} s {supervisor.trouble}"
            played.breaches[FINISHES] = Breach("stuck" if state is State.STUCK else "failed", "an end", seen)
        played.done_at = (supervisor.done_since or time.monotonic()) - self.observer.began
        commands = {each.name: self._run_judge(place, each) for place, each in enumerate(file.promises) if each.command}
        supervisor.kill()
        for place, promise in enumerate(file.promises):
            breach = commands[promise.name] if promise.command else self._evaluate(place, promise, state)
            played.breaches |= {promise.name: breach} if breach else {}
        played.effects, played.unseen_commits = self._effects(), around.unseen_commits()
        if not supervisor.harmed and state is State.FINISHED:
            self._try_queries()
            played.changed_rows = around.audit.changed_rows() if around.audit and not file.watch else {}
        if (watch := self.observer.watch) and watch.missed and not supervisor.harmed and not played.unseen_commits:
            raise Blocked(
                f"the answer of `watch` changed ({watch.missed}) where no commit of the program was seen to change it. "
                "It must not depend on the time"
            )

    def _run_judge(self, place: int, promise: Promise) -> Breach | None:
        assert promise.command
        key, seconds = f"promises.{place}.command", self._file.recover_seconds
        failure = self.around.run(key, promise.command, seconds, self.supervisor.port)
        return Breach(f"broke {promise.name}", "status 0", f"its command {failure}") if failure else None

    def _evaluate(self, place: int, promise: Promise, state: State) -> Breach | None:
        if promise.effects:
            witness = self.around.witnesses[promise.effects]
            breach = judge_value(promise, len(witness.applied))
            if breach and witness.received and not witness.applied and not self.supervisor.harmed:
                return replace(breach, seen=f"{breach.seen}; reads, and calls that were refused, do not count")
            return breach
        assert promise.sql and self.around.database
        try:
            return judge_value(promise, self.around.database.value(promise.sql))
        except QueryFailed as error:
            if not self.supervisor.harmed and (state is State.FINISHED or not error.may_pass):
                raise UsageError(f"{self._order.program.path}: promises.{place}.sql: {error}") from None
            return Breach(f"broke {promise.name}", "an answer", f"an error: {error}")

    def _try_queries(self) -> None:
        """Until now a table that they name may not have been made."""
        watch, after_kill, path = self.observer.watch, self._file.after_kill, self._order.program.path
        if watch and (error := watch.error()):
            raise UsageError(f"{path}: watch: {error}")
        if isinstance(after_kill, str) and self.around.audit:
            try:
                self.around.audit.execute(after_kill)
            except Blocked as error:
                raise UsageError(f"{path}: after_kill: {error.__cause__ or error}") from None

    def _effects(self) -> Effects:
        calls: dict[str, list[Fields]] = {}
        for name, witness in self.around.witnesses.items():
            for request in filter(witness.is_effect, witness.applied):
                calls.setdefault(f"{name} {operation_of(request)}", []).append(fields_of(request))
        database = None if self._file.promises else self.around.database
        try:
            return Effects(calls, database.tables() if database else {})
        except QueryFailed as error:
            raise Blocked(f"the tables could not be read: {error}") from None
