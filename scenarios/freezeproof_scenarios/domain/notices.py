"""The domain's notices to application."""

from freezeproof.checks import At, Stage, call, check
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Validity
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import RECEIVE, Journey
from freezeproof_scenarios.domain import given

_NOTE = call(application.note_invalidation)


@check(
    "domain.stale-while-consumer-offline",
    cases={"host down": RECEIVE.before, "application down": _NOTE.before, "reply lost": _NOTE.after},
)
def staleness_does_not_wait_for_its_notice(s: Stage, outage: At) -> None:
    journey = Journey(s, agents.EXTRACT).through("deliver")
    product, stale, once = journey.version_id, s.clause("stays-stale"), s.clause("no-second-fact")

    with s.cut(outage):
        journey.withdraw_support()
        committed = given.facts(s, journey.matter_id)
        stale.expect("the product is stale at once", given.validity(s, product), equals=Validity.STALE)
        s.settle("domain", "application", rounds=s.limits.max_attempts + 1)
        stale.expect("it stays so", given.validity(s, product), equals=Validity.STALE)
        during = given.facts(s, journey.matter_id)["invalidations"]
        once.expect("no fact is added meanwhile", during, equals=committed["invalidations"])
    s.settle("domain", "application")

    facts = s.items(domain.invalidations(matter_id=journey.matter_id, affected_version_id=product))
    stale.expect("it is still stale once the notice is through", given.validity(s, product), equals=Validity.STALE)
    once.expect("retried notices add no second fact", len(facts), equals=1)
    first = [each.id for each in facts[:1]]
    told = {each.fields["invalidation_id"] for each in s.calls(_NOTE) if each.applied}
    if s.calls(_NOTE) or not s.claims("application"):  # A backend that serves both may tell it in process.
        once.expect("application is told of that fact in the end", told, equals=set(first))
    s.expect("nothing else changes", given.facts(s, journey.matter_id), equals=committed)
    heard = [each.message.payload.get("invalidation_id") for each in journey.applied()]
    s.expect("the consumer is told, once", heard, equals=[None, *first], by="application")
