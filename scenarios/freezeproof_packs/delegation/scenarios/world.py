"""The services that this pack adds to the world. They witness which workers live, and what reaches a remote."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from freezeproof_contracts.problems import UNAVAILABLE
from freezeproof_faults.messages import HttpRequest
from freezeproof_faults.service import Service
from freezeproof_packs.delegation.contracts import engines, remotes
from freezeproof_packs.delegation.contracts.engines import Instruction, Turn
from freezeproof_packs.delegation.contracts.operations import MODEL_UNAVAILABLE, TOOL_UNAVAILABLE

MODELS = ("small", "large")
TOOLS = ("editor", "shell")
_GLANCE_SECONDS = 0.25


@dataclass
class Seat:
    """One process, as its engine knows it."""

    turns: list[Turn] = field(default_factory=list)
    waiting: deque[Instruction] = field(default_factory=deque)
    connections: set[Callable[[], bool]] = field(default_factory=set)

    @property
    def connected(self) -> bool:
        return any(connected() for connected in list(self.connections))


class Engines(Service):
    """Every engine offers the same models and tools, until one is withdrawn. A turn waits for a check's instruction."""

    name = "engines"
    routes = engines.ROUTES
    acts = False  # Workers are not background work: they call whenever they like.
    long_polls = (engines.turn.name,)

    def __init__(self, now: Callable[[], datetime]) -> None:
        super().__init__(now)
        self.turns: list[Turn] = []
        self._seats: defaultdict[tuple[str, bool], Seat] = defaultdict(Seat)
        self._withdrawn: set[tuple[str, str]] = set()
        self._changed = threading.Condition(self.lock)

    def seat(self, execution_id: str, *, helper: bool = False) -> Seat:
        with self.lock:
            return self._seats[execution_id, helper]

    def instruct(self, seat: Seat, instruction: Instruction) -> None:
        with self.lock:
            seat.waiting.append(instruction)
            self._changed.notify_all()

    def withdraw(self, engine: str, model_or_tool: str) -> None:
        with self.lock:
            self._withdrawn.add((engine, model_or_tool))
            self._changed.notify_all()

    def restore(self, engine: str, model_or_tool: str) -> None:
        with self.lock:
            self._withdrawn.discard((engine, model_or_tool))

    def offer(self, query: engines.EngineRef, http: HttpRequest) -> engines.Offer:
        models, tools = ([n for n in names if (query.engine, n) not in self._withdrawn] for names in (MODELS, TOOLS))
        return engines.Offer(models=models, tools=tools)

    def turn(self, turn: Turn, http: HttpRequest) -> engines.Order:
        seat = self.seat(turn.execution_id, helper=turn.helper)
        seat.connections.add(http.connected)
        seat.turns.append(turn)
        self.turns.append(turn)
        while http.connected():
            if (turn.engine, turn.model) in self._withdrawn:
                raise MODEL_UNAVAILABLE()
            if (turn.engine, turn.tool) in self._withdrawn:
                raise TOOL_UNAVAILABLE()
            if seat.waiting:
                return engines.Order(instruction=seat.waiting.popleft())
            self._changed.wait(_GLANCE_SECONDS)
        raise UNAVAILABLE("the worker has gone")


class Remotes(Service):
    name = "remotes"
    routes = remotes.ROUTES
    acts = False

    def __init__(self, now: Callable[[], datetime]) -> None:
        super().__init__(now)
        self.pushes: list[remotes.Push] = []
        self.commands: list[remotes.HostCommand] = []
        self.outputs: dict[str, str] = {}
        """By command, what the host prints."""

    def host(self, query: remotes.HostCommand, http: HttpRequest) -> remotes.HostOutput:
        self.commands.append(query)
        return remotes.HostOutput(output=self.outputs.get(query.command, "Done.\n"))

    def fetch(self, query: remotes.Branch, http: HttpRequest) -> remotes.Head:
        own = [each for each in self.pushes if dict(query).items() <= dict(each).items()]
        return remotes.Head(commit=own[-1].commit if own else None)

    def push(self, push: remotes.Push, http: HttpRequest) -> remotes.Head:
        self.pushes.append(push)
        return remotes.Head(commit=push.commit)
