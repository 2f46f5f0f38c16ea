"""The outbox under kills, outages, rival workers and upgrades."""

from contextlib import nullcontext
from typing import Any

from freezeproof.checks import HttpReply, Stage, check, commit
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.records import Target
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.ids import InvalidationId
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import KEY_CONFLICT, NOT_FOUND, UNAVAILABLE
from freezeproof_contracts.security.records import Action
from freezeproof_contracts.world import tools
from freezeproof_contracts.world.hosts import MESSAGE_REFUSED
from freezeproof_faults.world.hosts import Hosts
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import HOST, RECEIVE, Journey
from freezeproof_scenarios.domain import given as domain_given
from freezeproof_scenarios.effects.given import INQUIRY, SEND
from freezeproof_scenarios.security.given import deny


def _applied_once(s: Stage, journey: Journey, *, keyed: Stage | None = None) -> None:
    """`keyed` judges the attempts' keys, for a row that has a clause on them."""
    applied = journey.applied()
    s.expect("the host applies one delivery", len(applied), equals=1)
    sent = {"state": "sent", "remote_correlation": applied[0].correlation if applied else None}
    s.expect("it is recorded as sent", [fields_of(each, *sent) for each in journey.results()], equals=[sent])
    delivery, attempts = journey.results()[0], s.calls(RECEIVE)
    same = fields_of(delivery, "idempotency_key", "payload_hash")
    for attempt in attempts:
        (keyed or s).expect("any repeat carries the same key", {k: attempt.fields.get(k) for k in same}, equals=same)
    journey.s.expect("every attempt is counted", delivery.attempt_number, at_least=len(attempts))
    expect_fields(journey.s, "and no more is due", delivery, next_retry_at=None, last_error=None)


@check("application.crash-before-delivery")
def the_outbox_outlives_its_process(s: Stage) -> None:
    journey = Journey(s, agents.EXTRACT).through("finish")
    before = domain_given.facts(s, journey.matter_id)

    s.crash(lambda: (journey.publish(), s.work("application")), at=commit("application").after | RECEIVE)

    s.window("the product is admitted, and nothing is sent", not s.calls(RECEIVE))
    s.clause("applied-once").expect(
        "a publication has its outbox row", len(journey.results()), equals=len(journey.publications())
    )
    if journey.applied():
        state = journey.results()[0].state
        s.expect("what arrived is not called unsent", state, one_of=["in_flight", "outcome_unknown", "sent"])
    s.settle("application")
    s.clause("admission-stands").expect("the admission stands", domain_given.facts(s, journey.matter_id), equals=before)
    _applied_once(s.clause("applied-once"), journey, keyed=s.clause("same-key"))


@check("application.duplicate-worker", cases=["within the lease", "after the lease", "and the first then fails"])
def two_workers_make_one_delivery(s: Stage, when: str) -> None:
    journey = Journey(s, agents.LOOKUP).through("publish")

    with s.hold(RECEIVE.before) as held:
        first = s.start(lambda: s.work("application", worker="first"))
        held.reached()
        if when != "within the lease":
            s.advance(s.limits.lease_seconds + 1)
        second = s.start(lambda: s.step("application", worker="second", max_steps=10))
        taken_over = second.settle() and journey.results()[0].state == "sent"
        with s.answer(RECEIVE.after, 503) if when == "and the first then fails" else nullcontext():
            held.release()
            first.result()
    second.result()
    if taken_over:
        s.expect("what the first worker then hears changes nothing", journey.results()[0].state, equals="sent")
    s.settle("application")

    _applied_once(s.clause("applied-once"), journey)


@check("application.delivery-reply-lost")
def effects_reconciles_a_side_effect(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP, delivery_tool="courier").through("publish")

    with s.cut(SEND.after, times=1), s.answer(INQUIRY, 503):
        s.settle("application", rounds=2)
        doubtful = journey.results()[0]
    s.clause("reconciled").expect(
        "it is neither sent nor failed", doubtful.state, one_of=["outcome_unknown", "in_flight"]
    )
    s.settle("effects", "application")

    applied, delivery = s.world(Tools).applied(), journey.results()[0]
    once, reconciled = s.clause("one-delivery"), s.clause("reconciled")
    seen = [fields_of(each.call, "target", "parameters") for each in applied]
    once.expect("the host sees one delivery", seen, equals=[{"target": HOST, "parameters": delivery.payload}])
    once.expect("and none beside effects", s.calls(RECEIVE), equals=[])
    for actions in (effects.actions(), effects.actions(idempotency_key=delivery.idempotency_key)):
        found = [each.id for each in s.items(actions)]
        once.expect("there is one action, under the delivery's key", found, equals=[delivery.action_id])
    assert delivery.action_id
    receipt = s.call(effects.action(action_id=delivery.action_id)).receipt
    reconciled.expect("effects reconciles it", receipt and receipt.confirmed_by, equals="reconciliation", by="effects")
    expect_fields(reconciled, "then it is sent", delivery, state="sent", remote_correlation=applied[0].reference)


@check("application.delivery-reply-lost")
def a_side_effect_is_sent_only_if_effects_says_so(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP, delivery_tool="courier").through("publish")

    with s.refuse(Tools):
        s.settle("application", rounds=s.limits.max_attempts + 1)
    s.expect("an outage does not use up its attempts", journey.results()[0].next_retry_at, differs_from=None)
    s.settle("application", "effects")

    s.expect("once the tool is back it is sent", journey.results()[0].state, equals="sent")
    s.world(Tools).tool("courier").answers = tools.Status.REFUSED
    target = Target(host="archive", host_contract_version="2", tool="courier")
    queued = s.call(journey.delivering("archive").but(target=target))
    s.settle("application", "effects")
    refused = s.call(application.delivery(delivery_id=queued.id))
    expect_fields(s, "what the tool refuses has failed", refused, state="failed", last_error="refused")
    s.clause("one-delivery").expect("the tool applied one delivery", len(s.world(Tools).applied()), equals=1)


@check("application.delivery-reply-lost")
def a_hosts_status_says_whether_it_may_have_applied(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP).through("publish")

    for status, state in {429: "retrying", 503: "outcome_unknown"}.items():
        with s.answer(RECEIVE.before, status):
            s.work("application")
        s.clause("reconciled").expect(
            f"after a {status} the delivery is {state}", journey.results()[0].state, equals=state
        )
        s.advance(s.limits.retry_seconds + 1)
    s.settle("application")

    _applied_once(s.clause("one-delivery"), journey)


@check("application.delivery-reply-lost")
def a_plain_delivery_stays_unknown_until_its_host_answers(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP).through("publish")

    with s.cut(RECEIVE.after):
        s.work("application")
    lost = journey.results()[0]
    expect_fields(
        s.clause("reconciled"), "the outcome is unknown", lost, state="outcome_unknown", last_error="no_reply"
    )
    with s.refuse(Hosts):
        s.settle("application", rounds=1)
    with s.answer(RECEIVE.before, 429):  # An inquiry now gets through, and so the attempt is made.
        s.settle("application", rounds=1)
    s.clause("reconciled").expect(
        "a later attempt that never left settles nothing", journey.results()[0].state, equals="outcome_unknown"
    )
    s.settle("application")

    _applied_once(s.clause("one-delivery"), journey)


@check("application.invalidation-while-offline")
def the_notice_waits_for_its_consumer(s: Stage) -> None:
    journey = Journey(s, agents.EXTRACT).through("deliver")
    validity, sent = application.validity(version_id=journey.version_id), journey.results()[0]
    s.expect("the product is current at first", s.call(validity).validity, equals="current")
    s.refused("only a product has a validity", validity.but(version_id=journey.documents[0]), NOT_FOUND)

    with s.refuse(Hosts):
        journey.withdraw_support()
        answer = s.call(validity)
        s.clause("stale-at-once").expect("a validity query says stale at once", answer.validity, equals="stale")
        s.settle("domain", "application", rounds=s.limits.max_attempts + 1)
        waiting = [{"state": each.state, "due": bool(each.next_retry_at)} for each in journey.notices()]
        unsettled = [[{"state": state, "due": True}] for state in ("retrying", "outcome_unknown")]
        s.clause("notice-arrives").expect("the notice waits", waiting, one_of=unsettled)
    s.settle("domain", "application")

    facts = domain_given.facts(s, journey.matter_id)["invalidations"]
    s.clause("stale-at-once").expect(
        "the query names the domain's fact", answer.invalidation_ids, equals=[each.id for each in facts]
    )
    notice = {
        "subject": "invalidation",
        "publication_id": sent.publication_id,
        "version_id": answer.version_id,
        "invalidation_id": facts[0].id,
        "cause": "support_withdrawn",
    }
    got = [each.message.payload for each in journey.applied()]
    s.clause("notice-arrives").expect(
        "the notice arrives after the consumer returns", got, equals=[sent.payload, notice]
    )
    s.expect("the product's own delivery is still sent", journey.results(), equals=[sent])
    note = application.note_invalidation(
        matter_id=journey.matter_id, invalidation_id=facts[0].id, version_id=answer.version_id
    )
    s.expect("hearing of it again queues no more", s.call(note).delivery_ids, equals=[n.id for n in journey.notices()])
    s.refused("a made-up fact queues nothing", note.but(invalidation_id=InvalidationId("made-up")), NOT_FOUND)
    s.clause("notice-arrives").expect(
        "there is one notice", [each.state for each in journey.notices()], equals=["sent"]
    )
    late = s.call(journey.delivering("archive"))
    s.settle("application")
    late = s.call(application.delivery(delivery_id=late.id))
    expect_fields(s, "a stale product goes to nobody new", late, state="failed", last_error="not_current")
    s.expect("so that host has nothing", journey.applied("archive"), equals=[])


@check("application.invalidation-while-offline")
def each_host_that_may_have_the_product_gets_one_notice(s: Stage) -> None:
    journey = Journey(s, agents.EXTRACT, delivery_tool="courier").through("deliver")
    for _ in range(2):
        s.call(journey.delivering("archive", "1"))
    s.work("application")
    for host, at, cause in (("closed", RECEIVE.before, MESSAGE_REFUSED), ("silent", RECEIVE.after, UNAVAILABLE)):
        s.call(journey.delivering(host))
        with s.answer(at, HttpReply.refusing(cause())):
            s.work("application")
    expect_fields(s, "what a host refuses has failed", journey.results()[3], state="failed", last_error="refused")

    deny(s, Action.PUBLISH)
    journey.withdraw_support()
    s.settle("domain", "application")

    def notices_at(host: str, name: str) -> int:
        return sum(each.message.payload.get(name) == "invalidation" for each in journey.applied(host))

    names = {HOST: "subject", "archive": "kind", "silent": "subject", "closed": "subject"}
    s.clause("notice-arrives").expect(
        "each host that may have the product is told once, in its version, whatever has been revoked",
        {host: notices_at(host, name) for host, name in names.items()},
        equals={HOST: 1, "archive": 1, "silent": 1, "closed": 0},
    )
    s.expect("no notice goes through a tool", len(s.world(Tools).received()), equals=1)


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
    s.clause("stored").expect("it is stored", s.items(application.acknowledgements(delivery_id=sent.id)), equals=[seen])
    expect_fields(
        s.clause("stored"),
        "as an observation",
        seen,
        observed="acknowledged",
        remote_correlation=sent.remote_correlation,
    )
    s.clause("stored").expect("with the hash of its words", TEXT_HASH.matches(seen.raw_hash or "", {"text": "收到"}))
    expect_fields(
        s.clause("stored"), "the delivery shows it", journey.results()[0], state="sent", observation="acknowledged"
    )
    s.call(acknowledge.but(idempotency_key=s.key(), received=False))
    s.clause("stored").expect(
        "later silence does not erase it", journey.results()[0].observation, equals="acknowledged"
    )
    s.clause("stays-stale").expect(
        "the product stays stale", s.call(application.validity(version_id=journey.version_id)).validity, equals="stale"
    )
    s.clause("stays-stale").expect("in the domain too", domain_given.facts(s, journey.matter_id), equals=before)
    unheard = {"state": "sent", "observation": "unknown"}
    notices = [fields_of(each, *unheard) for each in journey.notices()]
    s.expect("its notice goes out, and is not thereby acknowledged", notices, equals=[unheard])


@check("application.upgrade")
def requests_and_the_outbox_survive_an_upgrade(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP).through("set_up")
    submitted = journey.submit()
    journey.take_up()
    journey.finish()
    decision = journey.publish()
    with s.answer(RECEIVE.after, 503):
        s.work("application")
    acknowledge = journey.acknowledging(journey.results()[0]).but(received=False, raw="Nothing yet.")
    heard = s.call(acknowledge)
    further = journey.delivering("archive", "1")
    asked = s.call(further)
    s.require("one is unknown, one pending", [d.state for d in journey.results()] == ["outcome_unknown", "pending"])
    pending = s.call(application.delivery(delivery_id=asked.id))  # A worker may have touched it since the reply.

    def stored() -> dict[str, object]:
        return {
            "agent": s.call(application.agent_version(agent_version_id=journey.agent.id)),
            "invocations": s.items(application.invocations()),
            "publications": journey.publications(),
            "deliveries": journey.results(),
            "acknowledgements": s.items(application.acknowledgements(delivery_id=heard.delivery_id)),
        }

    before, invocation = stored(), journey.invocation()

    s.upgrade()

    s.clause("reads-as-before").expect("all reads as before", stored(), equals=before)
    replays: list[tuple[Call[Any], list[object]]] = [  # The first reply, or its record as it now is.
        (journey.submitting(), [submitted, invocation]),
        (journey.publishing(), [decision]),
        (further, [asked, pending]),
        (acknowledge, [heard]),
    ]
    for repeat, replies in replays:
        s.clause("old-keys-replay").expect(
            f"an old key of {repeat.operation.id} replays", s.attempt(repeat), one_of=replies
        )
    s.clause("old-keys-replay").refused(
        "and still conflicts with another task", journey.submitting().but(host="other"), KEY_CONFLICT
    )
    s.settle("application")
    states = {each.id: each.state for each in journey.results()}
    s.clause("pending-complete").expect(
        "open deliveries complete", states, equals={heard.delivery_id: "sent", pending.id: "sent"}
    )
    for host in (HOST, "archive"):
        s.clause("pending-complete").expect("each reaches its host", len(journey.applied(host)), at_least=1)
        s.clause("none-applied-twice").expect("none is applied twice", len(journey.applied(host)), at_most=1)
    later = Journey(s, agents.LOOKUP, "later").through("deliver")
    s.expect("new requests are served", later.invocation().state, equals="published")
