"""The reference under load on PostgreSQL, in two processes, of which one is killed at intervals."""

import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from benchmarks.speed.figures import Figure
from benchmarks.speed.load import auditing
from benchmarks.speed.load.clients import Client, Journal
from benchmarks.speed.options import Options, Spoilt
from benchmarks.speed.sides import Pair, Side, by_turns
from benchmarks.speed.staging import in_service, rig_of
from freezeproof._backend.deployment import Deployment
from freezeproof._backend.node import Node
from freezeproof_scenarios.domain import given as domain
from freezeproof_scenarios.effects import given as effects

_CLIENTS = 32
_MATTERS = 16
_KILLS = 4
_LIMITS = {"lease_seconds": 2, "retry_seconds": 1}  # So that a dead process's work is taken over during the load.


@dataclass(frozen=True)
class _Turn:
    calls: int
    seconds: float
    cpu_seconds: float
    findings: int


def measure(options: Options, sides: Pair[Side]) -> Iterator[Figure]:
    turns = by_turns(sides, lambda side, _: _turn(side, options.calls, options.mutant if side is sides.today else None))
    old, new = turns.release, turns.today
    name = f"Load{f' on {options.mutant}' if options.mutant else ''}"
    for unit, clock in (("second", "seconds"), ("CPU second", "cpu_seconds")):
        rates = [sum(t.calls for t in each) / sum(getattr(t, clock) for t in each) for each in (old, new)]
        yield Figure(f"{name}: calls a {unit}", rates[0], rates[1], ratio_at_least=3)
    faults = [sum(turn.findings for turn in each) for each in (old, new)]
    yield Figure(f"{name}: lost or doubled", faults[0], faults[1], at_most=0)


def _turn(side: Side, calls: int, mutant: str | None) -> _Turn:
    journal = Journal()
    with in_service(side.reference(mutant), workers_run=True, limits=_LIMITS) as served:
        s = served.stage
        s.replica()
        matters, tool = [domain.matter(s) for _ in range(_MATTERS)], effects.tool(s)
        clients = [Client(s, number, matters[number % _MATTERS], tool, journal) for number in range(_CLIENTS)]
        before = served.cpu_seconds()
        seconds = _load(rig_of(s), clients, journal, calls)
        spent = served.cpu_seconds() - before
        findings = auditing.audit(s, matters, journal)
    for finding in findings[:10]:
        print(f"{side.name}: {finding.kind}: {finding.what}", file=sys.stderr)
    if not findings and not (journal.receipts and journal.reports and journal.cut_off):
        raise Spoilt("it needs an admission, an effect, and a write whose process died; give it more --calls")
    writes = f"{journal.acknowledged} new writes, and {len(journal.cut_off)} cut off by a kill"
    print(f"load, {side.name}: {len(journal.latencies)} calls in {seconds:.0f} s, {writes}", file=sys.stderr)
    return _Turn(len(journal.latencies), seconds, spent, len(findings))


def _load(deployment: Deployment, clients: list[Client], journal: Journal, calls: int) -> float:
    """The seconds that it took. Kills go by answers and not by time, so that a slow machine does the same work."""
    nodes, start = list(deployment.nodes.values()), time.monotonic()
    with ThreadPoolExecutor(len(clients)) as threads:
        running = [threads.submit(client.run, calls=calls) for client in clients]
        for number in range(1, _KILLS + 1):
            while len(journal.latencies) < calls * number / (_KILLS + 1) and not any(each.done() for each in running):
                time.sleep(0.02)
            _kill_and_restart(deployment, nodes[number % len(nodes)])
        for each in running:
            each.result()
    return time.monotonic() - start


def _kill_and_restart(deployment: Deployment, node: Node) -> None:
    deployment.require_alive()
    node.kill()
    node.await_silence()
    node.launch(deployment.config, peers=False, cold=False)
    node.await_start()
