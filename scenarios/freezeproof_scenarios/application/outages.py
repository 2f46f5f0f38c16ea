"""Application's work under failed calls and outages."""

from collections.abc import Sequence
from typing import Any

from freezeproof.checks import At, Exchange, Failures, Stage, Write
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.records import Delivery, DeliveryState, InvocationState, Target
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import Effect
from freezeproof_contracts.operations import Call
from freezeproof_faults.world.hosts import Hosts
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import RECEIVE, Journey, observer

_BUSY, _SOUND = "busy-host", "sound-host"


def _to(host: str) -> At:
    return RECEIVE.where(lambda each: each.fields.get("host") == host)


def _deliveries(s: Stage) -> list[Delivery]:
    return [each for each in observer(s).items(application.deliveries()) if each.target.host not in (_BUSY, _SOUND)]


def _received(s: Stage) -> list[str]:
    messages = (each.message for each in s.world(Hosts).applied(s.tenant))
    direct = [f"{each.host}: {each.payload['subject']}" for each in messages if each.host not in (_BUSY, _SOUND)]
    carried = [f"{each.call.target}: by tool" for each in s.world(Tools).applied() if each.call.tenant == s.tenant]
    return sorted(direct + carried)


def _delivering(s: Stage) -> Write:
    journey = Journey(s, agents.LOOKUP).through("deliver")
    publication = journey.publications()[0]

    def deliver(host: str) -> Call[Any]:
        target = Target(host=host, host_contract_version="2")
        return application.deliver(idempotency_key=s.key(), publication_id=publication.id, target=target)

    def reaches_another_host() -> bool:
        """Ahead of it are the dead host's delivery, which is in doubt, and one that is known not to have arrived."""
        with s.answer(_to(_BUSY).before, 429):
            s.call(deliver(_BUSY))
            s.work("application")
            s.call(deliver(_SOUND))
            s.settle("application", until=lambda: journey.applied(_SOUND))
        return len(journey.applied(_SOUND)) == 1

    return Write(
        deliver("archive"),
        lambda: _deliveries(s),
        starts_work=True,
        outage=_to("archive"),
        bystander=reaches_another_host,
    )


def _answering_by_tool(s: Stage) -> Write:
    journey = Journey(s, agents.QUESTION, delivery_tool="courier").through("set_up")
    return Write(journey.submitting(), lambda: _deliveries(s), waits_for=("model-gateway", "effects"), starts_work=True)


def _ending(s: Stage, write: Write) -> object:
    invocations = observer(s).items(application.invocations())
    decisions = (e for each in invocations for e in observer(s).items(application.publications(invocation_id=each.id)))
    return {
        "invocations": [each.state for each in invocations],
        "left out of the results": [len(each.missing_document_version_ids) for each in invocations],
        "publications": [each.outcome for each in decisions],
        "deliveries": [each.state for each in _deliveries(s)],
        "received": _received(s),
    }


def _setback(s: Stage, write: Write, failed: Sequence[Exchange]) -> str | None:
    """A delivery straight to a host has none: an outage never uses up its attempts."""
    invocations, deliveries, received = observer(s).items(application.invocations()), _deliveries(s), _received(s)
    spent = len(failed) >= s.limits.max_attempts
    if [each.state for each in invocations] == [InvocationState.FAILED] and not (deliveries or received):
        of_others = any(each.party == "index" or (spent and each.party == "models") for each in failed)
        return "failed, in another owner's words" if of_others and invocations[0].failure else None
    in_doubt = [each.state for each in deliveries] == [DeliveryState.OUTCOME_UNKNOWN]
    if in_doubt and deliveries[0].action_id and spent and len(received) <= 1:
        action = observer(s).call(effects.action(action_id=deliveries[0].action_id)).action
        return "waiting for a person's finding" if action.effect is Effect.MANUAL else None
    return None


FAILURES = Failures(
    work={"a delivery to a host": _delivering, "an answer that a tool delivers": _answering_by_tool},
    ending=_ending,
    setback=_setback,
)
