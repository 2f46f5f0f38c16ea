"""Examples of a state machine."""

from collections.abc import Iterator

from benchmarks.metering import MeteredLauncher
from benchmarks.speed.figures import Figure
from benchmarks.speed.growth.costs import Cost, cost_of, growth
from benchmarks.speed.options import Options
from benchmarks.speed.staging import trial
from freezeproof._engine.jobs import open_workspace
from freezeproof._evidence.runs import Grade
from freezeproof._search.machine import _Search
from freezeproof._search.tours import plan_tours
from freezeproof._search.walk import Turn
from freezeproof_scenarios.domain.machine import DomainDriver, DomainModel


def measure(options: Options) -> Iterator[Figure]:
    return growth("Examples of a state machine", 3, _cost)


def _cost(size: int) -> Cost:
    """The same example each time, since those that Hypothesis draws differ in length."""
    with open_workspace(Grade.QUICK, postgres=False) as workspace:
        workspace.launcher = MeteredLauncher(workspace.warden)
        search = _Search(trial(workspace), DomainModel(), DomainDriver)
        turns = [Turn(move) for move in max(plan_tours(search.model), key=len)]

        def follow(times: int) -> None:
            for _ in range(times):
                search.follow(turns)

        follow(1)
        return cost_of(lambda: follow(size))
