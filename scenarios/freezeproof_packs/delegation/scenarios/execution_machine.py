"""The executions of one task against a pure model. The engines say which of them have a process."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from freezeproof.checks import Driver, Intent, Model, Move, Stage, Step, machine, pairs_of
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.engines import Act, Instruction, Say
from freezeproof_packs.delegation.contracts.lifecycles import EXECUTION
from freezeproof_packs.delegation.contracts.records import Execution, ExecutionId, State
from freezeproof_packs.delegation.scenarios import given, reads
from freezeproof_packs.delegation.scenarios.workers import Pulse, Worker
from freezeproof_packs.delegation.scenarios.world import Engines

_ENDS = {"stop": State.STOPPED, "finish": State.FINISHED, "fail": State.FAILED, "lose_server": State.LOST}
_RESULT = "The result."


@dataclass(frozen=True)
class Runs:
    latest: State | None = None
    dispatched: int = 0


class ExecutionModel(Model[Runs]):
    initial = Runs()
    only_counted = ("dispatched",)
    pairs = pairs_of(EXECUTION, "dispatch", "stop") | {(str(State.RUNNING), event) for event in _ENDS}

    def moves(self, state: Runs) -> Sequence[Move]:
        if state.latest is None:
            return [("dispatch",)]
        return [("dispatch",), *((event,) for event in (_ENDS if state.latest is State.RUNNING else ["stop"]))]

    def step(self, state: Runs, move: Move) -> Step[Runs]:
        (event,), running = move, state.latest is State.RUNNING
        covers = ((str(state.latest), event),) if state.latest else ()
        if event == "dispatch" and not running:
            return Step(Runs(State.RUNNING, state.dispatched + 1), covers=covers)
        if event != "dispatch" and (running or state.latest is State.STOPPED):
            return Step(replace(state, latest=_ENDS[event]), covers=covers)
        return Step(state, refused=(WRONG_STATE,), covers=covers)

    def repeatable(self, move: Move) -> bool:
        """A stop is not, since a kill may lose its execution first."""
        return move == ("dispatch",)

    def overlapped(self, state: Runs, first: Move, second: Move) -> Collection[Runs]:
        """Of two calls. A stop names the execution that it found, so it must find a running one."""
        if not {first[0], second[0]} <= ({"dispatch", "stop"} if state.latest is State.RUNNING else {"dispatch"}):
            return ()
        orders = ((first, second), (second, first))
        return [self.step(self.step(state, one).state, other).state for one, other in orders]

    def lifecycle_states(self, state: Runs) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {"latest": (EXECUTION, state.latest)}

    def intent_of(self, state: Runs, move: Move) -> Intent:
        return Intent(operation=delegation.dispatch, at=(), makes=["latest"]) if move == ("dispatch",) else Intent()


class ExecutionDriver(Driver):
    """The harness may kill the server in any move, and the model is not told. What that loses gets a stand-in."""

    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        member = given.member(s)
        self.task = given.task(s, given.project(s), member)
        self.grant = s.call(given.granting(s, member, given.WORK, self.task))
        self.executions: list[Execution] = []
        self.ended: dict[ExecutionId, dict[str, Any]] = {}
        self.stand_ins = 0
        self.boot_id = self._boot_id()

    def prepare(self, move: Move) -> Call[Execution] | Callable[[], object]:
        match move[0]:
            case "dispatch":
                return given.dispatching(self.s, self.task, self.grant)
            case "stop":
                return delegation.stop(execution_id=self.executions[-1].id)
            case "lose_server":  # Here, since the move itself may be held or killed.
                self.s.kill()
                self.s.restart()
                self._judged_executions()
                self.boot_id = self._boot_id()
                return lambda: None
        last: Instruction = Say(do="finish", text=_RESULT) if move[0] == "finish" else Act(do="crash")
        return partial(self._end, Worker(self.s, self.executions[-1]), last)

    def observe(self) -> Runs:
        known, killed, self.boot_id = {*self.ended}, self.boot_id != self._boot_id(), self._boot_id()
        self.executions = self._judged_executions()
        if killed and any(each.state is State.LOST and each.id not in known for each in self.executions):
            self.s.call(given.dispatching(self.s, self.task, self.grant))
            self.stand_ins += 1
            self.executions = self._judged_executions()
        return Runs(self.executions[-1].state if self.executions else None, len(self.executions) - self.stand_ins)

    def _boot_id(self) -> str:
        return self.s.description("delegation").boot_id

    def _end(self, worker: Worker, last: Instruction) -> None:
        self.s.world(Engines).instruct(worker.seat, last)
        worker.ended()

    def _judged_executions(self) -> list[Execution]:
        s, found = self.s, reads.every(self.s, Execution)
        now = {each.id: reads.fields(each) for each in found}
        s.expect("an execution that has ended never changes", {id: now.get(id) for id in self.ended}, equals=self.ended)
        for each in (each for each in found if each.id not in self.ended):
            worker, running = Worker(s, each), each.state is State.RUNNING
            s.expect(
                "an execution has a process while it is running, and only then",
                (worker.arrived() if running else worker).pulse(),
                equals=Pulse.ALIVE if running else Pulse.GONE,
            )
            status = reads.fields(s.call(delegation.status(execution_id=each.id)))
            s.expect("its status is as the list has it", status, equals=now[each.id])
            if each.state is State.FINISHED:
                s.expect("a finished one has its worker's result", each.result, equals=_RESULT)
            if not running:
                self.ended = {**self.ended, each.id: now[each.id]}
        return found


executions_agree_with_their_model = machine("delegation.executions-end-once", ExecutionModel(), ExecutionDriver)
