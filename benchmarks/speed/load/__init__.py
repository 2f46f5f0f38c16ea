"""The reference under load on PostgreSQL, in two processes, of which one is killed at intervals."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import quantiles

from benchmarks.speed.figures import Figure
from benchmarks.speed.load import auditing
from benchmarks.speed.load.clients import Client, Journal
from benchmarks.speed.options import Options, Spoilt
from benchmarks.speed.staging import UnwatchedLauncher, rig_of, trial
from freezeproof._backend.deployment import Deployment
from freezeproof._backend.node import Node
from freezeproof._engine.backend_file import Backend
from freezeproof._engine.jobs import open_workspace
from freezeproof._evidence.runs import Grade
from freezeproof_scenarios.domain import given as domain
from freezeproof_scenarios.effects import given as effects

_CLIENTS = 32
_MATTERS = 16
_KILLS = 4
_LIMITS = {"lease_seconds": 2, "retry_seconds": 1}  # So that a dead process's work is taken over during the load.


def measure(options: Options) -> Iterator[Figure]:
    journal, backend = Journal(), Backend.reference(Grade.FREEZE, mutant=options.mutant)
    with open_workspace(Grade.QUICK, postgres=True) as workspace:
        workspace.launcher = UnwatchedLauncher(workspace)
        with trial(workspace, backend, workers_run=True, limits=_LIMITS).stage() as s:
            s.replica()
            matters, tool = [domain.matter(s) for _ in range(_MATTERS)], effects.tool(s)
            clients = [Client(s, number, matters[number % _MATTERS], tool, journal) for number in range(_CLIENTS)]
            seconds = _load(rig_of(s), clients, journal, options.calls)
            findings = auditing.audit(s, matters, journal)
    for finding in findings[:10]:
        print(f"{finding.kind}: {finding.what}", file=sys.stderr)
    if not findings and not (journal.receipts and journal.reports and journal.cut_off):
        raise Spoilt("it needs an admission, an effect, and a write whose process died; give it more --calls")
    name = f"Load{f' on {options.mutant}' if options.mutant else ''}"
    writes = f"{len(journal.receipts)} admissions, {len(journal.actions)} actions, {len(journal.reports)} dispatches"
    rate = f"{journal.acknowledged / seconds:.0f} of them new writes; {_CLIENTS} clients for {seconds:.0f} s"
    yield Figure(f"{name}: throughput", len(journal.latencies) / seconds, "calls a second", detail=rate)
    cuts = [1000 * each for each in quantiles(journal.latencies, n=100, method="inclusive")]
    yield Figure(f"{name}: median latency", cuts[49], "ms", detail=f"95%: {cuts[94]:.0f} ms, 99%: {cuts[98]:.0f} ms")
    kinds = [f"{count} {kind}" for kind, count in Counter(each.kind for each in findings).items()]
    detail = "; ".join([*kinds, f"of {writes}", f"{_KILLS} kills cut off {len(journal.cut_off)} writes"])
    yield Figure(f"{name}: lost or doubled", len(findings), at_most=0, detail=detail)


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
