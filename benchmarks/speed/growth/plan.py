"""Steps in a plan, each of which waits for the one before, run to the end."""

from collections.abc import Iterator

from benchmarks.speed.figures import Figure
from benchmarks.speed.growth.costs import Cost, cost_of, growth
from benchmarks.speed.options import Options, Spoilt
from benchmarks.speed.staging import UnwatchedLauncher, stage
from freezeproof._engine.jobs import open_workspace
from freezeproof._evidence.runs import Grade
from freezeproof.checks import Stage
from freezeproof_contracts.runtime.steps import MAX_STEPS
from freezeproof_scenarios.runtime import given


def measure(options: Options) -> Iterator[Figure]:
    return growth("Steps in a plan", MAX_STEPS // 10, _cost)


def _cost(size: int) -> Cost:
    with open_workspace(Grade.QUICK, postgres=False) as workspace:
        workspace.launcher = UnwatchedLauncher(workspace)
        with stage(workspace) as s:
            _run(s, 2)
            return cost_of(lambda: _run(s, size), s)


def _run(s: Stage, size: int) -> None:
    steps = (given.claim_step(f"claim-{n}", depends_on=[f"claim-{n - 1}"] if n else []) for n in range(size))
    run = given.worked(s, given.started(s, *steps))
    if not run.outcome or len(run.outcome.admission_receipt_ids) != size:
        raise Spoilt(f"the run is {run.state}, without its {size} admissions")
