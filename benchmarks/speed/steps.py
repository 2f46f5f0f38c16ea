"""A state machine's steps, against a bare HTTP loop that makes the same calls."""

import random
import re
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection

from benchmarks.speed.figures import Figure
from benchmarks.speed.options import SEED, Options, Spoilt
from benchmarks.speed.staging import UnwatchedLauncher, rig_of, stage
from freezeproof._backend.deployment import BACKEND
from freezeproof._engine.jobs import open_workspace
from freezeproof._evidence.runs import Grade
from freezeproof._search.walk import Turn, Walk
from freezeproof.checks import Stage
from freezeproof_faults._http.sender import Sender
from freezeproof_faults.messages import HttpReply, HttpRequest
from freezeproof_scenarios.domain.machine import DomainDriver, DomainModel

_EXAMPLES = 5
_STEPS = 12
_ID = re.compile(r"\b[0-9a-f]{32}\b")


@dataclass(frozen=True)
class _Example:
    calls: list[tuple[HttpRequest, HttpReply]]
    set_up: int
    """How many of the calls came before the first step."""
    seconds: float


class _Recorder(Sender):
    def __init__(self, host: str, port: int) -> None:
        super().__init__(host, port)
        self.calls: list[tuple[HttpRequest, HttpReply]] = []

    def send(self, request: HttpRequest, timeout: float) -> HttpReply:
        reply = super().send(request, timeout)
        self.calls.append((request, reply))
        return reply


def measure(options: Options) -> Iterator[Figure]:
    chance, machine, bare, unwatched = random.Random(SEED), 0.0, 0.0, 0.0
    with open_workspace(Grade.QUICK, postgres=False) as workspace, open_workspace(Grade.QUICK, postgres=False) as plain:
        plain.identity_key, plain.launcher = workspace.identity_key, UnwatchedLauncher(plain)
        for _ in range(_EXAMPLES):
            with stage(workspace) as s:
                example = _walk(s, chance)
            machine += example.seconds
            with stage(workspace) as s:
                bare += _replay(s, example)
            with stage(plain) as s:
                unwatched += _replay(s, example)

    def rates(loop: float) -> str:
        return f"{_EXAMPLES * _STEPS / machine:.0f} and {_EXAMPLES * _STEPS / loop:.0f} steps a second"

    name = "State-machine steps, against a bare HTTP loop"
    yield Figure(name, bare / machine, "times", at_least=0.5, detail=rates(bare))
    yield Figure(f"{name} on an unwatched backend", unwatched / machine, "times", detail=rates(unwatched))


def _walk(s: Stage, chance: random.Random) -> _Example:
    node = rig_of(s).nodes[BACKEND]
    recorder = node.sender = _Recorder(node.port.host, node.port.number)  # The link keeps the sender that it had.
    walk = Walk(s, DomainModel(), DomainDriver)
    set_up, start = len(recorder.calls), time.perf_counter()
    for _ in range(_STEPS):
        walk.take(Turn(chance.choice(walk.moves)))
    return _Example(recorder.calls, set_up, time.perf_counter() - start)


def _replay(s: Stage, example: _Example) -> float:
    """The seconds spent on the steps' round trips alone. Each recorded id gives way to this backend's own."""
    port, ids, seconds = rig_of(s).nodes[BACKEND].port, dict[str, str](), list[float]()
    with closing(HTTPConnection(port.host, port.number)) as connection:
        for request, recorded in example.calls:
            target, body = (_ID.sub(lambda id: ids[id[0]], text) for text in (request.target, request.body.decode()))
            start = time.perf_counter()
            connection.request(request.method, target, body.encode() or None, dict(request.headers))
            response = connection.getresponse()
            reply = response.read()
            seconds.append(time.perf_counter() - start)
            old, new = _ID.findall(recorded.body.decode()), _ID.findall(reply.decode())
            if (response.status, len(new)) != (recorded.status, len(old)):
                raise Spoilt(f"the bare loop got another answer to {request.path}: {response.status} {reply[:200]!r}")
            ids.update(zip(old, new, strict=True))
    return sum(seconds[example.set_up :])
