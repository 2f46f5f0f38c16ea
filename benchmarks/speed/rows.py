"""Times a sample of the reference's rows, once its jobs have started."""

import random
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from benchmarks.speed.options import SEED, Spoilt
from benchmarks.speed.staging import wish_for
from freezeproof._engine.execution import probe
from freezeproof._engine.jobs import Jobs, open_workspace
from freezeproof._engine.plan import make_plan
from freezeproof._engine.schedule import Schedule
from freezeproof._evidence.runs import Verdict
from freezeproof_contracts.requirements import Requirement


@dataclass(frozen=True)
class Timed:
    seconds: float
    runs: int


def catalogue() -> list[Requirement]:
    return [row for pack in wish_for().packs for row in pack.requirements]


def sample(rows: Iterable[Requirement], count: int) -> list[str]:
    return sorted(random.Random(SEED).sample(sorted(row.id for row in rows), count))


def timed(only: Sequence[str], job_count: int, *, cold: bool = False) -> Timed:
    """Starting takes seconds, which is little of a whole run and would be much of a sample, so it is left out."""
    wish = wish_for(*only)
    for pack in wish.packs:
        _ = pack.checks  # Imported once, before the jobs are forked.
    with open_workspace(wish.grade, postgres=False) as workspace, closing(Jobs(workspace, job_count)) as jobs:
        probes = [jobs.submit(probe, wish.spec, wish.pack_names) for _ in range(job_count)]
        plan, *_ = (make_plan(wish, each.result()) for each in probes)
        orders = [replace(each, task=each.task.model_copy(update={"cold": cold})) for each in plan.orders(plan.checks)]
        start = time.perf_counter()
        runs = [history.run for _, history in Schedule(jobs, plan.checks, orders)]
        seconds = time.perf_counter() - start
    unpassed = (f"{run.task.title} is {run.verdict}: {run.reason}" for run in runs if run.verdict is not Verdict.PASS)
    if why := plan.halted or next(unpassed, None):
        raise Spoilt(why)
    return Timed(seconds, len(runs))


def speed_up(fast: Timed, slow: Timed) -> tuple[float, str]:
    if fast.runs != slow.runs:
        raise Spoilt(f"the two sides did not do the same work: {fast.runs} runs of checks, and {slow.runs}")
    return slow.seconds / fast.seconds, f"{fast.seconds:.1f} s and {slow.seconds:.1f} s for {fast.runs} runs of checks"
