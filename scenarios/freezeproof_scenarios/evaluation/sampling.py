"""Sampling thins telemetry, and nothing else."""

from collections.abc import Callable

from freezeproof.checks import Stage, check
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.telemetry import EventState, Priority, SamplingReason, TelemetryEnvelope
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.security import operations as security
from freezeproof_faults.world.collector import Collector
from freezeproof_scenarios._named_fields import fields_of
from freezeproof_scenarios.application.given import Journey
from freezeproof_scenarios.effects import given as effects_given
from freezeproof_scenarios.evaluation import given
from freezeproof_scenarios.evaluation._events import event, hex_id, settled, spans_of, to

ROW = "evaluation.sampling-spares-receipts"
Read = Callable[[], object]
"""Reads a receipt back from its owner. It gives something false if there is none."""


def receipts_of_every_owner(s: Stage) -> dict[str, Read]:
    journey = Journey(s).through("deliver")
    matter = journey.matter_id
    audit = s.call(security.require_audit(idempotency_key=s.key(), action_hash=TEXT_HASH.of({"text": "filing"})))
    s.call(security.commit_audit(requirement_id=audit.id))
    action = effects_given.action(s)
    effects_given.dispatch(s, action)
    evidence = given.release_evidence(s)
    return {
        "application": lambda: journey.publications() and journey.results(),
        "runtime": lambda: journey.run().outcome,
        "domain": lambda: s.items(domain.receipts(matter_id=matter, run_id=journey.run().id)),
        "security": lambda: s.call(security.audit_requirement(requirement_id=audit.id)).receipt,
        "knowledge": lambda: [
            s.call(knowledge.manifest(generation_id=each.id))
            for each in s.items(knowledge.generations(matter_id=matter))
        ],
        "effects": lambda: effects_given.report(s, action).receipt,
        "capability": lambda: [each for each in s.items(capability.invocations()) if each.output],
        "model-gateway": lambda: [a.usage.id for request in s.items(gateway.requests()) for a in request.attempts],
        "evaluation": lambda: [each for each in s.items(evaluation.releases()) if each == evidence],
    }


@check(ROW, telemetry=to("main", sampling_rate=0))
def at_rate_zero_every_receipt_is_stored(s: Stage) -> None:
    stored = s.clause("receipts-stored")
    reads = receipts_of_every_owner(stored)
    envelopes = [s.call(event(s, priority=priority)) for priority in Priority]
    status = s.call(evaluation.export_status())

    s.kill("so that only what was stored is left")
    s.restart()

    for owner, read in reads.items():
        stored.expect(f"the receipt of {owner} is still stored", bool(read()), by=owner)
    out = {"state": EventState.SAMPLED_OUT, "keep": False, "reason": SamplingReason.OUTSIDE_RATE, "rate": 0}
    s.expect("every event is sampled out", [_sampled(each) for each in envelopes], equals=[out] * len(envelopes))
    s.expect("and counted", status.sampled_out, at_least=len(envelopes))
    s.expect("nothing was exported", s.world(Collector).spans(), equals=[])


def _sampled(envelope: TelemetryEnvelope) -> dict[str, object]:
    return {"state": envelope.state, **fields_of(envelope.sampling, "keep", "reason", "rate")}


@check(ROW, telemetry=to("main", sampling_rate=0.5))
def a_trace_is_kept_or_dropped_whole(s: Stage) -> None:
    traces = [hex_id(f"trace-{number}", 32) for number in range(24)]
    pairs = [(s.call(event(s, trace_id=trace)), s.call(event(s, trace_id=trace))) for trace in traces]
    stored = settled(s)

    s.expect("one trace gets one decision", [a.sampling for a, _ in pairs], equals=[b.sampling for _, b in pairs])
    kept = {"state": EventState.EXPORTED, "keep": True, "reason": SamplingReason.WITHIN_RATE, "spans": 1}
    out = {"state": EventState.SAMPLED_OUT, "keep": False, "reason": SamplingReason.OUTSIDE_RATE, "spans": 0}
    for each in stored.values():
        fate = {**_sampled(each), "spans": len(spans_of(s, each))}
        s.expect(
            "an event is exported if it is kept", fate, equals={**(kept if each.sampling.keep else out), "rate": 0.5}
        )
    s.expect(
        "some traces are kept, and others are not", {e.sampling.keep for e in stored.values()}, equals={True, False}
    )
    counted = s.call(evaluation.export_status()).sampled_out
    s.expect("those that are not are counted", counted, equals=sum(not e.sampling.keep for e in stored.values()))


@check(ROW)
def with_no_collector_an_event_says_so(s: Stage) -> None:
    envelope, status = s.call(event(s)), s.call(evaluation.export_status())

    dropped = {"state": "dropped_by_policy", "loss": "no_collector"}
    s.expect("it is not left queued", fields_of(envelope, *dropped), equals=dropped)
    uncounted = {"collectors": [], "withheld": 0, "sampled_out": 0}
    s.expect("nor counted as held back", fields_of(status, *uncounted), equals=uncounted)
