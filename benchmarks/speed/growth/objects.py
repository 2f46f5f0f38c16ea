"""Objects in a matter: admitting them, making them all stale, and listing them."""

from collections.abc import Iterator

from benchmarks.speed.figures import Figure
from benchmarks.speed.growth.costs import Cost, cost_of, growth
from benchmarks.speed.options import Options, Spoilt
from benchmarks.speed.staging import UnwatchedLauncher, stage
from freezeproof._engine.jobs import open_workspace
from freezeproof._evidence.runs import Grade
from freezeproof.checks import Stage
from freezeproof_contracts.domain.records import Kind, Validity
from freezeproof_scenarios.domain import given

_IN_ONE_ADMISSION = 10


def measure(options: Options) -> Iterator[Figure]:
    return growth("Objects in a matter", 100, _cost)


def _cost(size: int) -> Cost:
    with open_workspace(Grade.QUICK, postgres=False) as workspace:
        workspace.launcher = UnwatchedLauncher(workspace)
        with stage(workspace) as s:
            _fill(s, _IN_ONE_ADMISSION)
            return cost_of(lambda: _fill(s, size), s)


def _fill(s: Stage, size: int) -> None:
    matter = given.matter(s)
    lease = given.document(s, matter)
    for _ in range(size // _IN_ONE_ADMISSION):
        claims = (given.draft(Kind.CLAIM, s.key("claim"), rests_on=[lease.id]) for _ in range(_IN_ONE_ADMISSION))
        s.call(given.admission(s, matter, given.write(*claims)))
    given.document(s, matter, "The lease, revised.")
    stale = sum(each.validity is Validity.STALE for each in given.facts(s, matter)["versions"])
    if stale != size:
        raise Spoilt(f"{stale} of {size} claims became stale")
