"""The outbox under kills, outages, rival workers and upgrades."""

from freezeproof.checks import Stage, check, commit
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.records import Target
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.ids import InvalidationId
from freezeproof_contracts.problems import KEY_CONFLICT, NOT_FOUND
from freezeproof_faults.world.hosts import Hosts
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import HOST, RECEIVE, Journey
from freezeproof_scenarios.domain import given as domain_given
from freezeproof_scenarios.effects.given import INQUIRY, SEND


def _applied_once(s: Stage, journey: Journey) -> None:
    s.expect("the host applies one delivery", len(journey.applied()), equals=1)
    found = [(each.state, each.remote_correlation) for each in journey.results()]
    s.expect("it is recorded as sent", found, equals=[("sent", journey.applied()[0].correlation)])
    delivery = journey.results()[0]
    attempts = {(each.fields["idempotency_key"], each.fields["payload_hash"]) for each in s.calls(RECEIVE)}
    s.expect("any repeat carries the same key", attempts, equals={(delivery.idempotency_key, delivery.payload_hash)})
    s.expect("every attempt is counted", delivery.attempt_number, at_least=len(s.calls(RECEIVE)))
    s.expect("and no more is due", (delivery.next_retry_at, delivery.last_error), equals=(None, None))


@check("application.crash-before-delivery")
def the_outbox_outlives_its_process(s: Stage) -> None:
    journey = Journey(s, agents.EXTRACT).through("finish")
    before = domain_given.facts(s, journey.matter_id)

    s.crash(lambda: (journey.publish(), s.work("application")), at=commit("application").after | RECEIVE)

    s.window("the product is admitted, and nothing is sent", not s.calls(RECEIVE))
    s.expect("a publication has its outbox row", len(journey.results()), equals=len(journey.publications()))
    if journey.applied():
        state = journey.results()[0].state
        s.expect("what arrived is not called unsent", state, one_of=["in_flight", "outcome_unknown", "sent"])
    s.settle("application")
    s.expect("the admission stands", domain_given.facts(s, journey.matter_id), equals=before)
    _applied_once(s, journey)


@check("application.duplicate-worker", cases=["within the lease", "after the lease"])
def two_workers_make_one_delivery(s: Stage, when: str) -> None:
    journey = Journey(s, agents.LOOKUP).through("publish")

    with s.hold(RECEIVE.before) as held:
        first = s.start(lambda: s.work("application", worker="first"))
        held.reached()
        if when == "after the lease":
            s.advance(s.limits.lease_seconds + 1)
        second = s.start(lambda: s.step("application", worker="second", max_steps=10))
        second.settle()
    first.result()
    second.result()
    s.settle("application")

    _applied_once(s, journey)


@check("application.delivery-reply-lost")
def effects_reconciles_a_side_effect(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP, delivery_tool="courier").through("publish")

    with s.cut(SEND.after, times=1), s.answer(INQUIRY, 503):
        s.settle("application", rounds=2)
        doubtful = journey.results()[0]
    s.expect("it is neither sent nor failed", doubtful.state, one_of=["outcome_unknown", "in_flight"])
    s.settle("effects", "application")

    applied, delivery = s.world(Tools).applied(), journey.results()[0]
    seen = [(each.call.target, each.call.parameters) for each in applied]
    s.expect("the host sees one delivery", seen, equals=[(HOST, delivery.payload)])
    s.expect("and none beside effects", s.calls(RECEIVE), equals=[])
    s.expect("there is one action", [each.id for each in s.items(effects.actions())], equals=[delivery.action_id])
    assert delivery.action_id
    receipt = s.call(effects.action(action_id=delivery.action_id)).receipt
    s.expect("effects reconciles it", receipt and receipt.confirmed_by, equals="reconciliation", by="effects")
    s.expect("then it is sent", (delivery.state, delivery.remote_correlation), equals=("sent", applied[0].reference))


@check("application.delivery-reply-lost")
def a_hosts_status_says_whether_it_may_have_applied(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP).through("publish")

    for status, state in {429: "retrying", 503: "outcome_unknown"}.items():
        with s.answer(RECEIVE.before, status):
            s.work("application")
        s.expect(f"after a {status} the delivery is {state}", journey.results()[0].state, equals=state)
        s.advance(s.limits.retry_seconds + 1)
    s.settle("application")

    _applied_once(s, journey)


@check("application.delivery-reply-lost")
def a_plain_delivery_stays_unknown_until_its_host_answers(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP).through("publish")

    with s.cut(RECEIVE.after):
        s.work("application")
    lost = journey.results()[0]
    s.expect("the outcome is unknown", (lost.state, lost.last_error), equals=("outcome_unknown", "no_reply"))
    with s.refuse(Hosts):
        s.settle("application", rounds=1)
    s.expect("a later attempt that never left settles nothing", journey.results()[0].state, equals="outcome_unknown")
    s.settle("application")

    _applied_once(s, journey)


@check("application.invalidation-while-offline")
def the_notice_waits_for_its_consumer(s: Stage) -> None:
    journey = Journey(s, agents.EXTRACT).through("deliver")
    validity, sent = application.validity(version_id=journey.version_id), journey.results()[0]
    s.expect("the product is current at first", s.call(validity).validity, equals="current")
    s.refused("only a product has a validity", validity.but(version_id=journey.documents[0]), NOT_FOUND)
    further = application.deliver(
        idempotency_key=s.key(),
        publication_id=sent.publication_id,
        target=Target(host="archive", host_contract_version="2"),
    )

    with s.refuse(Hosts):
        journey.withdraw_support()
        answer = s.call(validity)
        s.expect("a validity query says stale at once", answer.validity, equals="stale")
        s.settle("domain", "application", rounds=s.limits.max_attempts + 1)
        waiting = [(each.state, bool(each.next_retry_at)) for each in journey.notices()]
        s.expect("the notice waits", waiting, equals=[("retrying", True)])
    s.settle("domain", "application")

    facts = domain_given.facts(s, journey.matter_id)["invalidations"]
    s.expect("the query names the domain's fact", answer.invalidation_ids, equals=[each.id for each in facts])
    notice = {
        "subject": "invalidation",
        "publication_id": sent.publication_id,
        "version_id": answer.version_id,
        "invalidation_id": facts[0].id,
        "cause": "support_withdrawn",
    }
    got = [each.message.payload for each in journey.applied()]
    s.expect("the notice arrives after the consumer returns", got, equals=[sent.payload, notice])
    s.expect("the product's own delivery is still sent", journey.results(), equals=[sent])
    note = application.note_invalidation(
        matter_id=journey.matter_id, invalidation_id=facts[0].id, version_id=answer.version_id
    )
    s.expect("hearing of it again queues no more", s.call(note).delivery_ids, equals=[n.id for n in journey.notices()])
    s.refused("a made-up fact queues nothing", note.but(invalidation_id=InvalidationId("made-up")), NOT_FOUND)
    s.expect("there is one notice", [each.state for each in journey.notices()], equals=["sent"])
    late = s.call(further)
    s.settle("application")
    late = s.call(application.delivery(delivery_id=late.id))
    s.expect("a stale product goes to nobody new", (late.state, late.last_error), equals=("failed", "not_current"))
    s.expect("so that host has nothing", journey.applied("archive"), equals=[])


@check("application.late-ack")
def an_acknowledgement_revives_nothing(s: Stage) -> None:
    journey = Journey(s, agents.EXTRACT).through("deliver")
    sent = journey.results()[0]
    s.expect("sent is not acknowledged", sent.observation, equals="unknown")
    journey.withdraw_support()
    before, acknowledge = domain_given.facts(s, journey.matter_id), journey.acknowledging(sent).but(raw="收到")

    seen = s.call(acknowledge)
    s.settle("domain", "application")

    s.expect("a repeat is the same observation", s.attempt(acknowledge), equals=seen)
    for other in ({"raw": "Other words."}, {"raw": None}, {"received": False}, {"remote_correlation": "other"}):
        s.refused("its key cannot say something else", acknowledge.but(**other), KEY_CONFLICT)
    s.expect("it is stored", s.items(application.acknowledgements(delivery_id=sent.id)), equals=[seen])
    s.expect("as an observation", (seen.observed, seen.remote_correlation) == ("acknowledged", sent.remote_correlation))
    s.expect("with the hash of its words", TEXT_HASH.matches(seen.raw_hash or "", {"text": "收到"}))
    now = journey.results()[0]
    s.expect("the delivery shows it", (now.state, now.observation), equals=("sent", "acknowledged"))
    s.expect(
        "the product stays stale", s.call(application.validity(version_id=journey.version_id)).validity, equals="stale"
    )
    s.expect("in the domain too", domain_given.facts(s, journey.matter_id), equals=before)
    notices = [(each.state, each.observation) for each in journey.notices()]
    s.expect("its notice goes out, and is not thereby acknowledged", notices, equals=[("sent", "unknown")])


@check("application.upgrade")
def requests_and_the_outbox_survive_an_upgrade(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP).through("publish")
    decision = journey.publications()[0]
    with s.answer(RECEIVE.after, 503):
        s.work("application")
    acknowledge = journey.acknowledging(journey.results()[0]).but(received=False, raw="Nothing yet.")
    heard = s.call(acknowledge)
    target = Target(host="archive", host_contract_version="1")
    further = application.deliver(idempotency_key=s.key(), publication_id=decision.id, target=target)
    asked = s.call(further)
    s.require("one is unknown, one pending", [d.state for d in journey.results()] == ["outcome_unknown", "pending"])
    pending = s.call(application.delivery(delivery_id=asked.id))  # A worker may have touched it since the reply.

    def stored() -> dict[str, object]:
        return {
            "agent": s.call(application.agent_version(agent_version_id=journey.agent.id)),
            "invocations": s.items(application.invocations()),
            "publications": journey.publications(),
            "deliveries": journey.results(),
        }

    before, invocation = stored(), journey.invocation()

    s.upgrade()

    s.expect("all reads as before", stored(), equals=before)
    replays = [s.attempt(each) for each in (journey.submitting(), journey.publishing(), further, acknowledge)]
    s.expect("old keys replay under their own algorithm", replays, equals=[invocation, decision, pending, heard])
    s.refused("and still conflict with another task", journey.submitting().but(host="other"), KEY_CONFLICT)
    s.settle("application")
    s.expect("open deliveries complete", [each.state for each in journey.results()], equals=["sent", "sent"])
    s.expect("none is applied twice", [len(journey.applied(host)) for host in (HOST, "archive")], equals=[1, 1])
    later = Journey(s, agents.LOOKUP, "later").through("deliver")
    s.expect("new requests are served", later.invocation().state, equals="published")
