"""A stage: fresh processes, stores and world, and all that a check may do to them."""

import copy
import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeVar, cast

from freezeproof._backend.deployment import BACKEND, REPLICA
from freezeproof._checks.expecting import Expecting
from freezeproof._checks.outcomes import Finished, Interrupted
from freezeproof._checks.pending import Held, not_reached
from freezeproof._checks.record import Recording
from freezeproof._checks.scene import Acknowledged
from freezeproof._checks.sweeping import Reads, Recorder, distinct, reading, shared_runs
from freezeproof._checks.working import Working
from freezeproof._evidence.runs import Grade
from freezeproof_contracts.config import Telemetry
from freezeproof_contracts.control import Description
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.requirements import FaultKind
from freezeproof_faults import boundaries
from freezeproof_faults._boundaries.boundary import Point
from freezeproof_faults._boundaries.traps import Cut, Hold, Script, Trap
from freezeproof_faults.boundaries import EVERYWHERE, At, Boundary
from freezeproof_faults.errors import Blocked, Unresponsive
from freezeproof_faults.messages import Exchange, HttpReply
from freezeproof_faults.service import Service
from freezeproof_faults.waiting import wait_until

_Service = TypeVar("_Service", bound=Service)
Action = Call[Any] | Callable[[], object]


class Stage(Expecting, Working):
    @property
    def grade(self) -> Grade:
        return self._scene.trial.grade

    @property
    def seed(self) -> int:
        return self._scene.trial.seed

    def claims(self, module: str) -> bool:
        """Whether the backend under test serves the module, and does not borrow it."""
        return not self._scene.trial.is_borrowed(module)

    def contract(self, module: str) -> Contract:
        """The module's, at the version by which it is judged."""
        return self._scene.trial.contracts[module]

    def description(self, module: str) -> Description:
        """What the process that serves a module says of itself."""
        return self._scene.node(module).description

    # The witnesses

    def world(self, service: type[_Service]) -> _Service:
        """This stage's instance of an outside service, to script or to read."""
        self._scene.ledger_read = service.name
        return cast(_Service, self._scene.deployment.link.services[service.name])

    def calls(self, target: At | AnyOperation | type[Service] | str | None = None) -> list[Exchange]:
        """The calls that backends have made to the world or to owners, applied or not, in order of arrival."""
        at = boundaries.EVERYWHERE if target is None else target if isinstance(target, At) else boundaries.call(target)
        made = [each for each in self._scene.deployment.link.ledger if each.process != "check"]
        found = [each for each in made if at.matches(Boundary("before", each.party, each.process, each))]
        self._scene.ledger_read = found[-1].party if found else None
        return found

    def changes(self) -> int:
        """How many commits there have been, and writes that reached the world."""
        link = self._scene.deployment.link
        writes = [each for each in link.ledger if each.party in link.services and each.request.method != "GET"]
        return self._commits().total() + sum(each.applied for each in writes)

    def visible_stores(self) -> dict[str, bytes]:
        """By place, all that the harness can see of what the backends keep and print."""
        found: dict[str, bytes] = {}
        for name, node in self._scene.deployment.nodes.items():
            found |= {f"{name} {place}": data for place, data in node.stores.contents().items()}
            found[f"{name} output"] = b"".join(child.output.kept for child in node.children)
        return found

    def printed(self) -> str:
        """All that the backend under test has printed, in every life."""
        children = self._scene.deployment.nodes[BACKEND].children
        return b"".join(child.output.kept for child in children).decode(errors="replace")

    def replies(self) -> list[bytes]:
        """The body of every reply that the check itself has had."""
        return list(self._scene.replies)

    def acknowledged(self) -> list[Acknowledged]:
        """Each write of the check's own that has succeeded: its `principal`, `tenant`, `call` and `reply`."""
        return list(self._scene.writes)

    # Holds and wires

    @contextmanager
    def hold(self, at: At, *, times: int | None = 1, skip: int = 0, outlives_caller: bool = False) -> Iterator[Held]:
        """Hold the first `times` boundaries in the set, or all with None, until the block ends.

        What is held at a kill is dropped. With `outlives_caller`, a held call instead lands when it is released.
        """
        with self._scene.deployment.traps.set(Hold(at, times=times, skip=skip)) as hold:
            hold.outlives_caller = outlives_caller
            yield Held(self._scene, hold)

    @contextmanager
    def cut(self, at: At, *, times: int | None = None, skip: int = 0) -> Iterator[None]:
        """Cut connections while the block runs: `.before` makes a party unreachable, `.after` loses its reply.

        If no connection came to be cut, the check is BLOCKED.
        """
        with self._scene.deployment.traps.set(Cut(at, times=times, skip=skip)) as trap:
            cuts = self._wire_faults()
            yield
        if not trap.sprung:
            raise not_reached(self._scene, at.words, at.committers)
        if not wait_until(lambda: self._wire_faults() > cuts, 30):
            raise Blocked(f"the cut {at} was not seen to fire")

    def lose_reply(self, call: Call[Any]) -> None:
        """Send a call, let the backend answer it, and cut the connection before the answer arrives."""
        own = boundaries.call(call.operation).where(lambda exchange: exchange.process == "check")
        with self.cut(own.after, times=1):
            try:
                self._attempt(call, self._node(call.operation.party), self._scene.deployment.entrance)
            except Interrupted:
                self._let_rest()
                return
            raise Blocked(f"the reply to {call.operation.id} arrived although its connection was cut")

    @contextmanager
    def refuse(self, service: type[Service]) -> Iterator[None]:
        """Refuse connections to a service that has an address of its own, so that nothing can have been sent."""
        with self._scene.deployment.refusing(service.name):
            yield

    @contextmanager
    def answer(self, at: At, reply: HttpReply | int, *, times: int | None = None, skip: int = 0) -> Iterator[None]:
        """Answer calls with this reply or status. With `.after` they are applied first; otherwise they are not."""
        scripted = reply if isinstance(reply, HttpReply) else HttpReply.json({"error": {"message": "scripted"}}, reply)
        with self._scene.deployment.traps.set(Script(at, scripted, times=times, skip=skip)):
            yield

    def _wire_faults(self) -> int:
        return sum(fault.kind is FaultKind.WIRE for fault in self._scene.deployment.history.faults)

    # Processes

    def crash(
        self,
        action: Action,
        at: At,
        *,
        sample: int | None = None,
        reads: Reads | None = None,
        spare_children: bool = False,
        **restart: Any,
    ) -> str:
        """Kill the backend at a boundary of the action, restart it, and return the boundary's name.

        The whole check runs once for every boundary in the set that the unbroken action crosses, so what follows must
        hold at each; `window` then says which of them was the row's. At quick grade `sample` bounds their number.
        With `reads` it is a sweep, which is BLOCKED unless a second recording finds the same boundaries and what is
        read changes only with a commit. `spare_children` goes to `kill`, and other options to `restart`.
        """
        scene, point = self._scene, self._scene.trial.task.point
        if point is None:
            scene.trial.recording = self._record(action, at, sample, reads)
            raise Finished
        began = self._commits()
        self.kill_at(action, point, at=at, spare_children=spare_children)
        died = self._commits()
        self.restart(**restart)
        if reads:
            scene.trial.readings.append(reading(reads, died - began, self._commits() - died))
        return point

    def crossed_by(self, action: Action) -> list[str]:
        """Do the action unbroken, and name the boundaries that it crosses."""
        return [str(point) for point in self.points_of(action)]

    def points_of(self, action: Action) -> list[Point]:
        """The same, as values: each has a `phase`, an `owner`, an `operation` or None for a commit, an `occurrence`."""
        with self._scene.deployment.traps.set(Trap(EVERYWHERE)) as trap:
            self._do(action)
        return trap.points

    @property
    def crash_point(self) -> Point:
        """The boundary at which `crash` or `kill_at` has just killed."""
        if self._scene.point is None:
            raise RuntimeError("no kill has been aimed at a crash point")
        return self._scene.point

    def kill_at(
        self,
        action: Action,
        point: str,
        *,
        at: At = EVERYWHERE,
        within: str | None = None,
        spare_children: bool = False,
    ) -> None:
        """Begin the action, and kill the backend at the boundary of that name. `within` names the action."""
        where = f"{within}: {point}" if within else point
        with self._scene.deployment.traps.set(Hold(at, only=point)) as hold:
            started = self.start(lambda: self._do(action))
            if not Held(self._scene, hold).was_reached():
                started.finish()
                raise Blocked(f"the crash point `{where}` was in the recording, but did not come again")
            self.kill(where, spare_children=spare_children)
            self._scene.point = hold.points[-1]

    def _record(self, action: Action, at: At, sample: int | None, reads: Reads | None) -> Recording:
        scene, readings, committers = self._scene, self._scene.trial.readings, at.committers
        readings += [reading(reads, Counter())] if reads else []
        began = self._commits()
        with scene.deployment.traps.set(Recorder(at, scene.replies)) as trap:
            self._do(action)
        names, shared = trap.names, dict[str, str]()
        if reads:
            readings.append(reading(reads, self._commits() - began))
            committers |= {owner for owner, _ in readings[0].outlines.items() ^ readings[-1].outlines.items()}
            owners = (
                scene.deployment.link.owners.keys() - scene.deployment.link.services.keys()
            )  # The two may share a name.
            crossed = dict(zip(trap.names, trap.sprung, strict=True))
            names = distinct(crossed, owners)
            alone = not scene.pending and not scene.deployment.config.workers_run
            if self.grade is Grade.FREEZE and at is EVERYWHERE and alone and not scene.trial.task.again:
                shared = shared_runs(crossed, trap.heard, names, owners, scene.deployment.in_plain_sight)
            self.note(
                f"Skipped {len(trap.names) - len(names)} crash points that leave the same state as "
                "the one before or after. They are reads between modules, and calls between modules that come right "
                "next to a commit."
            )
        if not names or not all(scene.deployment.traps.committers[owner] for owner in committers):
            raise not_reached(scene, at.words, committers)
        chosen = set() if scene.trial.task.again else set(names) - shared.keys()
        if sample and self.grade is Grade.QUICK and sample < len(chosen):
            chosen = set(random.Random(self.seed).sample(names, sample))
        return Recording(trap.names, [name for name in names if name in chosen], shared)

    def _commits(self) -> Counter[str]:
        return self._scene.deployment.traps.committers.copy()

    def _do(self, action: Action) -> object:
        return self.call(action) if isinstance(action, Call) else action()

    def kill(self, where: str | None = None, *, spare_children: bool = False) -> None:
        """SIGKILL every backend process, detached ones too. The kill counts once `restart` has shown a new boot id.

        For a row about what outlives a server, `spare_children` leaves the processes outside its process group.
        """
        scene, holds = self._scene, self._scene.deployment.traps.holds
        scene.killed_at = where or (str(holds[0].sprung[0]) if holds else "while no call was held")
        scene.deployment.kill(scene.killed_at, spare_children=spare_children)
        scene.point = None
        for each in scene.pending:
            each.finish()

    def restart(
        self, *, workers_run: bool | None = None, telemetry: Telemetry | None = None, must_start: str | None = None
    ) -> None:
        """Start again on the same stores, with any of these settings changed.

        A backend that exits instead is BLOCKED, unless `must_start` gives the words of an assertion that it does not.
        """
        scene = self._scene
        if scene.killed_at is None:
            raise RuntimeError("restart follows a kill")
        changes = {"workers_run": workers_run, "telemetry": telemetry}
        scene.deployment.config = scene.deployment.config.model_copy(
            update={k: v for k, v in changes.items() if v is not None}
        )
        with self._starting(must_start):
            scene.deployment.restart(scene.killed_at)
        scene.killed_at = None
        self._let_rest(everyone=True, restarted=True)

    def upgrade(self) -> None:
        """Stop the `from` build, on which the stage of an upgrade row begins, and open its stores with `to`."""
        upgrade = self._scene.trial.subject.upgrade
        assert upgrade, "only a requirement that needs an upgrade has one"
        try:
            self._scene.deployment.upgrade(upgrade.new)
        except Unresponsive:
            if self._scene.killed_at:
                raise Interrupted("it was killed as it started") from None
            raise

    def roll_back(self, *, must_start: str | None = None) -> None:
        """After `upgrade`, stop that build and go back to the first. `must_start` is as for `restart`."""
        upgrade = self._scene.trial.subject.upgrade
        assert upgrade, "only a requirement that needs an upgrade has one"
        with self._starting(must_start):
            self._scene.deployment.roll_back(upgrade.back)

    @contextmanager
    def _starting(self, clause: str | None) -> Iterator[None]:
        try:
            yield
        except Unresponsive:
            node = self._scene.deployment.nodes[BACKEND]
            if clause is None or not node.died_by_itself:
                raise
            seen = f"it exited: {node.output_tail()[-300:]}"
            raise self._scene.violated(clause, "it starts", seen, None, of=self._clauses) from None
        if clause:
            self._scene.trial.held(clause, None, self._clauses)

    def starts_with(self, module: str, **settings: Any) -> bool:
        """Stop the backend, and start it on the same stores with these settings for a module.

        False if it exits instead; it then runs again with the settings that it had.
        """
        deployment = self._scene.deployment
        self.annotate(f"starting with these settings for {module}: {settings}")
        return deployment.reconfigure(
            deployment.config.model_copy(update={"settings": {**deployment.config.settings, module: settings}})
        )

    def replica(self) -> Self:
        """Start a second process on the same stores, and return the stage as its callers see it."""
        self._scene.deployment.add_replica()
        other = copy.copy(self)
        other._prefer = self._scene.deployment.nodes[REPLICA]
        return other

    def restore(self) -> None:
        """Stop, copy the stores, destroy the originals, and open the copies with fresh processes."""
        self._scene.deployment.restore()

    def empty_stores(self) -> None:
        """Stop, destroy the stores, and start fresh processes on empty ones. The world stays as it is."""
        self._scene.deployment.empty_stores()

    def crash_store(self) -> None:
        """Stop PostgreSQL without a shutdown, and let it recover. The check needs `own_cluster`."""
        self._scene.deployment.crash_store()
