"""What one page of a list costs, and whether that grows with the store."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from statistics import median

from benchmarks.speed.figures import Figure
from benchmarks.speed.options import Options, Spoilt
from benchmarks.speed.sides import Pair, Side
from benchmarks.speed.staging import Served, in_service, rig_of
from freezeproof._backend.deployment import BACKEND
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.ids import MatterId
from freezeproof_scenarios.domain import given

_SMALL, _LARGE, _PAGE, _IN_ONE_ADMISSION = 300, 3000, 100, 50
_READS = 31


@dataclass(frozen=True)
class _Store:
    """One backend, whose only matter holds so many claims."""

    served: Served
    matter: MatterId

    @classmethod
    def holding(cls, served: Served, claims: int) -> "_Store":
        s = served.stage
        matter = given.matter(s)
        lease = given.document(s, matter)
        for _ in range(claims // _IN_ONE_ADMISSION):
            drafts = (given.draft(Kind.CLAIM, s.key("claim"), rests_on=[lease.id]) for _ in range(_IN_ONE_ADMISSION))
            s.call(given.admission(s, matter, given.write(*drafts)))
        served.cluster.postgres.query("ANALYZE", database=rig_of(s).nodes[BACKEND].stores.database)
        if len(s.call(domain.versions(matter_id=matter, limit=_PAGE)).items) != _PAGE:
            raise Spoilt("the page is not full")
        return cls(served, matter)

    def read(self) -> float:
        """Returns the CPU time in milliseconds. The reply is not parsed, which would cost as much again."""
        s, before = self.served.stage, self.served.cpu_seconds()
        if s.send("domain", s._request(domain.versions(matter_id=self.matter, limit=_PAGE))).status != 200:
            raise Spoilt("the page was refused")
        return 1000 * (self.served.cpu_seconds() - before)


def measure(options: Options, sides: Pair[Side]) -> Iterator[Figure]:
    """All four stores are open at once, and are read by turns."""
    with ExitStack() as opened:
        stores = [
            _Store.holding(opened.enter_context(in_service(side.reference())), claims)
            for side in (sides.release, sides.today)
            for claims in (_SMALL, _LARGE)
        ]
        rounds = [[store.read() for store in stores] for _ in range(_READS)]
        statements = [len(store.served.statements(store.read)) for store in stores]
    yield from _figures("statements", statements, growth=1)
    yield from _figures("CPU ms", [median(reads) for reads in zip(*rounds, strict=True)], growth=1.2)


def _figures(what: str, costs: Sequence[float], growth: float) -> Iterator[Figure]:
    old_small, old_large, small, large = costs
    yield Figure(f"A page of {_PAGE} among {_SMALL} records: {what}", old_small, small)
    yield Figure(f"The same among {_LARGE}: times as many", old_large / old_small, large / small, at_most=growth)
