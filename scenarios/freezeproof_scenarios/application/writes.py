"""Each writing operation of application, killed at every boundary."""

from dataclasses import replace
from typing import Any

from freezeproof.checks import Stage, Write, sweep
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.records import AgentVersion, Target
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.operations import Call
from freezeproof_contracts.versions import V2
from freezeproof_faults.world.hosts import Hosts
from freezeproof_scenarios.application import agents, outages
from freezeproof_scenarios.application.given import RECEIVE, Journey, misfit, observer, settling
from freezeproof_scenarios.application.population import populate
from freezeproof_scenarios.security.given import deny


def _on_agents(s: Stage, call: Call[Any], *versions: AgentVersion) -> Write:
    return Write(call, lambda: [s.call(application.agent_version(agent_version_id=each.id)) for each in versions])


def _on_journey(journey: Journey, call: Call[Any], *, starts_work: bool = False) -> Write:
    s = journey.s

    def records() -> object:
        invocations, deliveries = (
            observer(s).items(application.invocations()),
            observer(s).items(application.deliveries()),
        )
        if starts_work and not s.description("application").workers_pausable:  # A kill may cost a worker an attempt.
            deliveries = [
                each.model_copy(update={"attempt_number": min(each.attempt_number, 1)}) for each in deliveries
            ]
        settled = deliveries if s.speaks(V2) else []
        return {
            "settlements": [s.items(application.settlements(delivery_id=each.id)) for each in settled],
            "invocations": invocations,
            "publications": [s.items(application.publications(invocation_id=each.id)) for each in invocations],
            "deliveries": deliveries,
            "acknowledgements": [s.items(application.acknowledgements(delivery_id=each.id)) for each in deliveries],
        }

    def elsewhere() -> object:
        applied = [(each.message.host, each.message.payload["subject"]) for each in s.world(Hosts).applied(s.tenant)]
        return {"runs": [each.state for each in journey.runs()], "applied": sorted(applied, key=str)}

    return Write(call, records, elsewhere=elsewhere, waits_for=("runtime",), starts_work=starts_work)


def _define_agent(s: Stage) -> Write:
    draft = agents.drafted(s, agents.definition(agents.QUESTION))
    edited = agents.definition(agents.QUESTION, agents.LOOKUP, budget="2")
    return _on_agents(s, application.define_agent(agent=draft.agent, version=draft.version, definition=edited), draft)


def _define_an_admitting_agent(s: Stage) -> Write:
    write = _define_agent(s)
    return replace(write, call=write.call.but(definition=agents.definition(agents.EXTRACT)))


def _publish_and_withhold(s: Stage) -> Write:
    write = _publish(s)
    deny(s)
    return write


def _activate_agent(s: Stage) -> Write:
    old = agents.active(s, agents.definition(agents.QUESTION))
    new = agents.drafted(s, old.definition, "2")
    return _on_agents(s, application.activate_agent(agent_version_id=new.id), old, new)


def _submit(s: Stage) -> Write:
    journey = Journey(s, agents.LOOKUP).through("set_up")
    return replace(_on_journey(journey, journey.submitting(), starts_work=True), normalised=("input",))


def _publish(s: Stage) -> Write:
    journey = Journey(s, agents.LOOKUP).through("finish")
    return _on_journey(journey, journey.publishing(), starts_work=True)


def _deliver(s: Stage) -> Write:
    journey = Journey(s, agents.LOOKUP).through("deliver")
    target = Target(host="archive", host_contract_version="2")
    deliver = application.deliver(idempotency_key=s.key(), publication_id=journey.publications()[0].id, target=target)
    return _on_journey(journey, deliver, starts_work=True)


def _acknowledge(s: Stage) -> Write:
    journey = Journey(s, agents.LOOKUP).through("deliver")
    return _on_journey(journey, journey.acknowledging(journey.results()[0]))


def _cancel(s: Stage) -> Write:
    journey = Journey(s, agents.LOOKUP).through("request")
    return _on_journey(journey, application.cancel(invocation_id=journey.invocation_id), starts_work=True)


def _note_invalidation(s: Stage) -> Write:
    journey = Journey(s, agents.EXTRACT).through("invalidate")
    matter, product = journey.matter_id, journey.version_id
    (fact,) = s.items(domain.invalidations(matter_id=matter, affected_version_id=product))
    noting = application.note_invalidation(matter_id=matter, version_id=product, invalidation_id=fact.id)
    return _on_journey(journey, noting, starts_work=True)


def _settle_delivery(s: Stage) -> Write:
    journey = Journey(s, agents.LOOKUP).through("publish")
    with s.answer(RECEIVE.after, 503):
        s.work("application")
    return _on_journey(journey, settling(s, journey.results()[0], "received"))


def _drain_host_contract(s: Stage) -> Write:
    return Write(application.drain_host_contract(version="1"), lambda: s.call(application.host_contracts()).versions)


def _retire_host_contract(s: Stage) -> Write:
    draining = _drain_host_contract(s)
    s.call(draining.call)
    return replace(draining, call=application.retire_host_contract(version="1"))


def _drain_agent(s: Stage) -> Write:
    version = agents.active(s, agents.definition(agents.QUESTION))
    return _on_agents(s, application.drain_agent(agent_version_id=version.id), version)


def _replan(s: Stage) -> Write:
    journey, fitting = misfit(s)
    replan = application.replan(
        idempotency_key=s.key(), invocation_id=journey.invocation_id, agent_version_id=fitting.id
    )
    return replace(_on_journey(journey, replan, starts_work=True), waits_for=("runtime", "capability"))


def _erase(s: Stage) -> Write:
    journey = Journey(s, agents.LOOKUP).through("deliver")
    return _on_journey(journey, application.erase(subject=journey.documents[0]))


SWEEP = sweep(
    "application.model",
    {
        application.define_agent: _define_agent,
        application.activate_agent: _activate_agent,
        application.submit: _submit,
        application.publish: _publish,
        application.deliver: _deliver,
        application.acknowledge: _acknowledge,
        application.cancel: _cancel,
        application.note_invalidation: _note_invalidation,
        application.settle_delivery: _settle_delivery,
        application.drain_host_contract: _drain_host_contract,
        application.retire_host_contract: _retire_host_contract,
        application.drain_agent: _drain_agent,
        application.replan: _replan,
        application.erase: _erase,
    },
    populate=populate,
    failures=outages.FAILURES,
    forms={application.define_agent: [_define_an_admitting_agent], application.publish: [_publish_and_withhold]},
)
