"""Mistakes in redaction and export."""

import base64
import hashlib
import secrets
import time
from dataclasses import replace
from functools import cache
from typing import Any

import sqlalchemy as sa

from freezeproof_contracts.evaluation.operations import RecordEvent, TimelineQuery
from freezeproof_contracts.evaluation.records import ReleaseEvidence
from freezeproof_contracts.evaluation.runs import RunState
from freezeproof_contracts.evaluation.telemetry import EventStatus, FieldClass, Loss, RefKind, Span, TelemetryEnvelope
from freezeproof_contracts.problems import UNAVAILABLE
from freezeproof_contracts.values import Page
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Context, Observation, Unit
from freezeproof_reference.owners.evaluation import events, redaction, service
from freezeproof_reference.owners.evaluation.channel import Channel, Parcel
from freezeproof_reference.owners.evaluation.pipeline import Pipeline, Settle
from freezeproof_reference.owners.evaluation.redaction import CannotRedact, Redactor, Value
from freezeproof_reference.owners.evaluation.store import EnvelopeRow, ReleaseRow, RunRow


@mutant(
    "evaluation.correlation-has-no-authority/separate-identities",
    replaces=events.recorded_before,
    violates="so do events",
)
def trace_id_is_identity(original: Original, db: Unit, event: RecordEvent) -> Any:
    """An event is taken for a repeat if the same operation is already in its trace."""
    in_trace = db.all(EnvelopeRow, trace_id=event.span.trace_id)
    return next((row for row in in_trace if row.span.operation == event.span.operation), None) or original(db, event)


@mutant(
    "evaluation.correlation-has-no-authority/grants-nothing",
    replaces=events.timeline.answer,
    violates="a trace shows each tenant its own events alone",
)
def trace_id_opens_the_trace(original: Original, ctx: Context, query: TimelineQuery) -> Any:
    """Whoever knows a trace id is shown the whole trace, as if it were all their tenant's."""
    if query.trace_id is None:
        return original(ctx, query)
    with ctx.read() as db:
        rows = db.session.scalars(sa.select(EnvelopeRow).filter_by(trace_id=query.trace_id)).all()
    return Page(items=[TelemetryEnvelope.model_validate(r).model_copy(update={"tenant": ctx.tenant}) for r in rows])


@mutant(
    "evaluation.sampling-spares-receipts/receipts-stored",
    replaces=service.assess_release,
    violates="the receipt of evaluation is still stored",
)
def evidence_is_sampled(original: Original, ctx: Context, command: Any) -> Any:
    """Release evidence is kept like telemetry: only when its trace is sampled."""
    evidence: ReleaseEvidence = original(ctx, command)
    if not events.pipeline_of(ctx).sample(ctx.trace.trace_id).keep:
        with ctx.write(evidence.id) as db:
            db.session.delete(db.get(ReleaseRow, evidence.id))
    return evidence


@mutant("evaluation.sampling-spares-receipts", replaces=Pipeline.__init__, violates="every event is sampled out")
def rate_of_zero_means_unset(original: Original, self: Pipeline, config: Any) -> None:
    """A sampling rate of zero is taken for none given, and everything is exported."""
    telemetry = config.telemetry.model_copy(update={"sampling_rate": config.telemetry.sampling_rate or 1.0})
    original(self, config.model_copy(update={"telemetry": telemetry}))


@mutant(
    "evaluation.redaction-failure/withheld",
    "evaluation.redaction-failure/nothing-raw",
    replaces=redaction.redact_attributes,
    violates="it is withheld",
)
def redaction_fails_open(original: Original, redactor: Redactor, raw: dict[str, Value]) -> Any:
    """When redaction fails, the attributes go out as they came, so that no event is lost."""
    try:
        return original(redactor, raw)
    except CannotRedact:
        return raw


@mutant(
    "evaluation.redaction-failure/nothing-raw",
    replaces=redaction.pseudonym,
    violates="no mark leaves, plain or encoded",
)
def pseudonym_is_an_encoding(original: Original, redactor: Redactor, value: Value) -> str:
    """Refs are made opaque with base64."""
    return base64.urlsafe_b64encode(f"{redactor.tenant}/{value}".encode()).decode()


@mutant(
    "evaluation.redaction-failure/nothing-raw",
    replaces=redaction.pseudonym,
    violates="no mark leaves, plain or encoded",
)
def pseudonym_has_no_key(original: Original, redactor: Redactor, value: Value) -> str:
    """Pseudonyms are plain hashes, which anyone can match to a guessed name."""
    return hashlib.sha256(str(value).encode()).hexdigest()[:32]


@mutant(
    "evaluation.redaction-failure/nothing-raw", replaces=redaction.redact, violates="no mark leaves, plain or encoded"
)
def error_text_is_trusted(original: Original, redactor: Redactor, raw: Span) -> Any:
    """The error class is not redacted, though callers put messages in it."""
    clean, withheld = original(redactor, raw)
    return clean.model_copy(update={"error_class": raw.error_class}), withheld


@mutant(
    "evaluation.redaction-failure/withheld",
    "evaluation.redaction-failure/nothing-raw",
    replaces=redaction.treat,
    violates="it is withheld",
)
def measurement_is_not_checked(original: Original, redactor: Redactor, field_class: FieldClass, value: Value) -> Any:
    """An attribute that is listed as a measurement leaves whatever it holds."""
    return value if field_class is FieldClass.MEASUREMENT else original(redactor, field_class, value)


@mutant(
    "evaluation.collector-outage/failures-counted",
    replaces=Channel.send,
    violates="their envelopes say that they failed",
)
def export_result_is_ignored(original: Original, self: Channel, batch: list[Parcel]) -> bool:
    """The exporter reports failure by its return value, and only exceptions are looked for."""
    original(self, batch)
    return True


@mutant("evaluation.collector-outage", replaces=Channel.next_batch, violates="export resumes with the collector")
def export_stops_after_a_failure(original: Original, self: Channel) -> Any:
    """A circuit breaker opens at the first failed export, and nothing ever closes it."""
    while (batch := original(self)) and any(loss is Loss.EXPORT_FAILED for _, _, loss in +self.outcomes):
        with self.changed:
            for parcel in batch:
                self.finish(parcel, Loss.EXPORT_FAILED)
    return batch


@mutant("evaluation.queue-saturation/low-priority-first", replaces=Channel.evict, violates="low priority goes first")
def most_urgent_is_evicted(original: Original, self: Channel) -> Parcel:
    """The order of priorities is read backwards."""
    return next(lane for lane in reversed(self.lanes.values()) if lane).pop()


@mutant("evaluation.queue-saturation/drops-counted", replaces=Channel.finish, violates="drops are counted")
def drops_are_silent(original: Original, self: Channel, parcel: Parcel, loss: Loss | None) -> None:
    """An event that finds no room is not counted."""
    if loss is Loss.QUEUE_FULL:
        parcel.report(loss)
    else:
        original(self, parcel, loss)


@mutant(
    "evaluation.queue-saturation/low-priority-first",
    replaces=Channel.offer,
    violates="the queue is full, and no fuller",
)
def queue_is_unbounded(original: Original, self: Channel, parcel: Parcel) -> None:
    """The queue grows for as long as the collector stalls."""
    self.capacity += 1
    original(self, parcel)


@mutant("evaluation.duplicate-or-late-event/each-once", replaces=events.record_event, violates="each is exported once")
def repeat_is_exported_again(original: Original, ctx: Context, event: RecordEvent) -> Any:
    """A repeat is stored once, but queued each time."""
    with ctx.read() as db:
        earlier = events.recorded_before(db, event)
    if earlier:
        events.pipeline_of(ctx).submit(ctx.tenant, earlier.id, earlier.span, earlier.redaction_version)
    return original(ctx, event)


@mutant(
    "evaluation.duplicate-or-late-event/each-once",
    replaces=events.recorded_before,
    violates="a repeat returns the first envelope",
)
def last_event_wins(original: Original, db: Unit, event: RecordEvent) -> Any:
    """A repeat overwrites the status of the stored event, so a late success hides a cancel."""
    if row := original(db, event):
        row.span = row.span.model_copy(update={"status": event.span.status})
    return row


@mutant(
    "evaluation.duplicate-or-late-event",
    replaces=events.give_up_on_event,
    violates="it is exported only if the collector has it",
)
def no_news_is_exported(original: Original, ctx: Context, claim: Claim) -> None:
    """An event whose export was never heard to fail is marked as exported."""
    events.store_outcome(ctx, claim.id, None)


@cache
def _salt() -> str:
    return secrets.token_hex()


@mutant(
    "evaluation.provider-migration/same-for-both", replaces=redaction.pseudonym, violates="pseudonyms stay the same"
)
def pseudonyms_change_with_the_process(original: Original, redactor: Redactor, value: Value) -> Any:
    """The pseudonyms' key is drawn at start-up, so the new collector's refs join nothing in the old."""
    return original(replace(redactor, key=_salt()), value)


@mutant(
    "evaluation.provider-migration/same-for-both", replaces=Pipeline.submit, violates="with the same ids and redaction"
)
def each_collector_gets_its_own_id(
    original: Original, self: Pipeline, tenant: str, id: str, span: Span, version: int, settle: Settle | None = None
) -> None:
    """Each exporter draws its own span id, so one event looks like two."""
    for channel in self.channels:
        alone = Pipeline.__new__(Pipeline)
        vars(alone).update(vars(self), channels=[channel])
        own = span if channel is self.channels[0] else span.model_copy(update={"span_id": secrets.token_hex(8)})
        original(alone, tenant, id, own, version, settle)


@mutant(
    "evaluation.queue-saturation/no-waiting",
    replaces=Pipeline.observe,
    violates="recording does not wait for the collector",
)
def full_queue_holds_the_caller(original: Original, self: Pipeline, observation: Observation) -> None:
    """An operation waits for room for its span, so that no telemetry is lost."""
    while any(sum(map(len, channel.lanes.values())) >= channel.capacity for channel in self.channels):
        time.sleep(0.1)
    original(self, observation)


@mutant("evaluation.sampling-spares-receipts", replaces=Pipeline.sample, violates="one trace gets one decision")
def each_event_is_sampled_alone(original: Original, self: Pipeline, trace_id: str) -> Any:
    """The sampler draws afresh for every event, which leaves holes in every trace."""
    return original(self, secrets.token_hex(16))


@mutant("evaluation.sampling-spares-receipts", replaces=events.first_state, violates="it is not left queued")
def queued_for_nobody(original: Original, withheld: bool, sampling: Any, collectors: int) -> Any:
    """With no collector configured, an event is still said to be queued."""
    return original(withheld, sampling, max(collectors, 1))


@mutant("evaluation.redaction-failure", replaces=redaction.treat, violates="the envelope keeps what is allowed")
def zero_is_nothing(original: Original, redactor: Redactor, field_class: FieldClass, value: Value) -> Any:
    """A measurement of zero, or false, is taken for a dropped attribute."""
    return original(redactor, field_class, value) or None


@mutant(
    "evaluation.collector-outage/business-succeeds",
    replaces=service.start_run,
    violates="a valid evaluation.start_run succeeds",
    refuses=UNAVAILABLE,
)
def collector_counts_towards_health(original: Original, ctx: Context, command: Any) -> Any:
    """The collector is listed among the things that must be up, so a failed export turns new work away."""
    if any(each.failed for each in events.pipeline_of(ctx).status(ctx.tenant).collectors):
        raise UNAVAILABLE("a dependency is down")
    return original(ctx, command)


@mutant(
    "evaluation.duplicate-or-late-event/no-fact-changes",
    replaces=events.new_envelope,
    violates="no business fact changes: the run stays cancelled",
)
def an_event_is_a_heartbeat(original: Original, ctx: Context, db: Unit, event: RecordEvent) -> Any:
    """News of a run shows that it is alive, so an event that comes late sets a cancelled run going again."""
    if event.span.status is EventStatus.OK and (run := db.find(RunRow, id=event.span.refs.get(RefKind.RUN, ""))):
        run.state = RunState.RUNNING
    return original(ctx, db, event)
