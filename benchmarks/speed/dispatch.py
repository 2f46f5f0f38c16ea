"""What PostgreSQL is asked for one dispatch that succeeds."""

from collections.abc import Iterator

from benchmarks.speed.figures import Figure
from benchmarks.speed.options import Options, Spoilt
from benchmarks.speed.sides import Pair, Side
from benchmarks.speed.staging import in_service
from freezeproof._engine.backend_file import Backend
from freezeproof_contracts.effects import operations as effects
from freezeproof_scenarios.effects import given
from freezeproof_scenarios.security.given import allow_all

_CONTROL = ("BEGIN", "COMMIT", "ROLLBACK")


def measure(options: Options, sides: Pair[Side]) -> Iterator[Figure]:
    old, new = (cost(side.reference()) for side in (sides.release, sides.today))
    yield Figure("One dispatch: transactions", old[0], new[0])
    yield Figure("One dispatch: statements inside them", old[1], new[1])


def cost(backend: Backend) -> tuple[int, int]:
    with in_service(backend) as served:
        s = served.stage
        allow_all(s)
        action = s.call(given.proposal(s, given.tool(s)))
        words = served.statements(lambda: s.call(given.dispatching(action)))
        if not s.call(effects.action(action_id=action.id)).receipt:
            raise Spoilt("the dispatch had no effect")
    return words.count("BEGIN"), sum(word not in _CONTROL for word in words)
