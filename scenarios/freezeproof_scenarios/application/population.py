"""Records for each read of application to find."""

from freezeproof.checks import Stage
from freezeproof_contracts.versions import V2
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import RECEIVE, Journey, settling
from freezeproof_scenarios.security.given import allow_all, deny


def populate(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP, name="answer").through("finish")
    deny(s)
    for key in ("withheld", "withheld again"):
        s.call(journey.publishing().but(idempotency_key=key))
    allow_all(s)
    journey.publish()
    for disposition in ("send_again", "send_again") if s.speaks(V2) else ():
        with s.answer(RECEIVE.before, 503):
            s.work("application")
        s.call(settling(s, journey.results()[0], disposition))
    acknowledging = journey.acknowledging(journey.deliver())
    for key in ("first", "second", "third"):
        s.call(acknowledging.but(idempotency_key=key))
    Journey(s, agents.EXTRACT, name="product").through("acknowledge")  # Not first, so a filter has to look for it.
    s.call(journey.submitting().but(idempotency_key="once more"))
    s.work("application", "runtime")
