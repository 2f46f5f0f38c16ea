"""A warm restart against a cold one."""

import time
from collections.abc import Iterator
from statistics import median

from benchmarks.speed.figures import Figure
from benchmarks.speed.options import Options
from benchmarks.speed.staging import rig_of, stage
from freezeproof._engine.jobs import open_workspace
from freezeproof._evidence.runs import Grade
from freezeproof.checks import Stage
from freezeproof_scenarios.domain import given

_ROUNDS = 3
_WARM_IN_A_ROUND = 7


def measure(options: Options) -> Iterator[Figure]:
    warm, cold = list[float](), list[float]()
    with open_workspace(Grade.QUICK, postgres=False) as workspace, stage(workspace) as s:
        given.document(s, given.matter(s))
        for _ in range(_ROUNDS):
            warm += [_restart(s, cold=False) for _ in range(_WARM_IN_A_ROUND)]
            cold.append(_restart(s, cold=True))
    times = f"{median(warm) * 1000:.0f} ms and {median(cold) * 1000:.0f} ms"
    yield Figure("A warm restart, against a cold one", median(cold) / median(warm), "times", at_least=20, detail=times)


def _restart(s: Stage, *, cold: bool) -> float:
    rig_of(s).cold_restarts = cold
    start = time.perf_counter()
    s.kill()
    s.restart()
    return time.perf_counter() - start
