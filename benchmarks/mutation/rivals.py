"""The two other methods, as checks, so that they get the same processes and the same world."""

import random
from typing import Any

from benchmarks.metering import cpu_seconds
from freezeproof.checks import Stage, check
from freezeproof_contracts.catalogue import CONTRACTS
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.openapi import openapi
from freezeproof_contracts.operations import Role
from freezeproof_faults.waiting import wait_until
from freezeproof_scenarios.security.given import allow_all
from freezeproof_scenarios.system.whole import WholeJourney, expect_the_ending

SECONDS_EACH = 10
"""The CPU time, the harness's and the backend's together, that each method has for each mutant."""
_JOURNEYS = 12
_CALLS_IN_A_JOURNEY = 90


@check("system.protocol", cases={each.name: each for each in CONTRACTS})
def schemathesis_alone(s: Stage, contract: Contract) -> None:
    """Its own engine and default checks, with a token for every role and a policy that allows all.

    Each complaint becomes a note. Those that it also makes of the unchanged reference do not count.
    """
    import schemathesis

    allow_all(s)
    deadline = cpu_seconds() + SECONDS_EACH
    phases = {"coverage": {"enabled": False}}  # It would use all the time on malformed input.
    options: dict[str, Any] = {
        "phases": phases,
        "generation": {"max-examples": 12, "database": "none", "no-shrink": True},
    }
    config = schemathesis.Config.from_dict({"seed": s.seed, "suppress-health-check": ["all"], **options})
    document = schemathesis.openapi.from_dict(openapi([contract.routes]), config=config)
    address = s._scene.node(contract.name).port.address
    document.config.update(base_url=f"http://{address}", headers=s.authorization(*Role), request_timeout=10)
    events = schemathesis.engine.from_schema(document).execute()
    for event in events:
        if isinstance(event, schemathesis.engine.events.ScenarioFinished):
            for case, results in event.recorder.checks.items():
                for result in (each for each in results if each.failure_info):
                    s.note(f"{event.recorder.cases[case].value.operation.label}: {result.name}")
        if cpu_seconds() > deadline:
            events.stop()


@check("system.journey-crash-sweep", cases=map(str, range(_JOURNEYS)))
def random_kills(s: Stage, case: str) -> None:
    """The sweep's journey and ending, with a kill at a moment that is no boundary."""
    journey = WholeJourney(s).through("set_up")
    moment = len(s.calls()) + random.Random(f"{s.seed} {case}").randrange(_CALLS_IN_A_JOURNEY)
    going = s.start(journey.go_on)
    wait_until(lambda: going.done or len(s._scene.deployment.link.ledger) >= moment, 60)
    s.kill()
    going.finish()
    s.restart()
    journey.go_on()
    s.settle()
    expect_the_ending(journey)
