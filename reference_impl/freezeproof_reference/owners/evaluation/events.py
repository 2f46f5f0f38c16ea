"""Evaluation's operations on telemetry."""

from functools import partial
from typing import cast

from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.telemetry import (
    EventState,
    EventStatus,
    ExportStatus,
    Loss,
    Priority,
    Redaction,
    RedactionProfile,
    SamplingDecision,
    SamplingReason,
    Span,
    TelemetryEnvelope,
)
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Claim, Context, Handlers, Key, Unit, same_fields
from freezeproof_reference.owners.evaluation import redaction
from freezeproof_reference.owners.evaluation.pipeline import Pipeline
from freezeproof_reference.owners.evaluation.store import EnvelopeRow, ProfileRow

handles = Handlers()
PROFILES = Key(ProfileRow, same_fields)


def pipeline_of(ctx: Context) -> Pipeline:
    return cast(Pipeline, ctx.process)


def profile_in_force(db: Unit) -> tuple[int, Redaction]:
    return version_and_rules(db.find(ProfileRow))


def version_and_rules(row: ProfileRow | None) -> tuple[int, Redaction]:
    return (row.version, row.redaction) if row else (0, Redaction())


@handles(evaluation.publish_profile)
def publish_profile(ctx: Context, command: evaluation.PublishProfile) -> RedactionProfile:
    with ctx.write("profiles") as db:
        row = PROFILES.replayed(db, command) or db.add(ProfileRow(**dict(command), version=db.count(ProfileRow) + 1))
        return RedactionProfile.model_validate(row)


@handles(evaluation.record_event)
def record_event(ctx: Context, event: evaluation.RecordEvent) -> TelemetryEnvelope:
    with ctx.write(f"event/{event.event_id}") as db:
        if earlier := recorded_before(db, event):
            return TelemetryEnvelope.model_validate(earlier)
        row = db.add(new_envelope(ctx, db, event))
    hand_over(ctx, row)
    return TelemetryEnvelope.model_validate(row)


def recorded_before(db: Unit, event: evaluation.RecordEvent) -> EnvelopeRow | None:
    return db.find(EnvelopeRow, event_id=event.event_id)


def new_envelope(ctx: Context, db: Unit, event: evaluation.RecordEvent) -> EnvelopeRow:
    pipeline = pipeline_of(ctx)
    profile = db.find(ProfileRow)
    version, rules = version_and_rules(profile)
    span, withheld = redaction.redact(redaction.Redactor(pipeline.key, ctx.tenant, rules), event.span)
    sampling = pipeline.sample(span.trace_id)
    if not sampling.keep and is_urgent(span, profile):
        sampling = sampling.model_copy(update={"keep": True, "reason": SamplingReason.URGENT})
    if ctx.speaks(V2):
        sampling = sampling.model_copy(update={"profile_version": version})
    state, loss = first_state(withheld, sampling, len(pipeline.channels))
    return EnvelopeRow(
        event_id=event.event_id,
        trace_id=span.trace_id,
        started_at_ms=span.started_at_ms,
        span=span,
        redaction_version=version,
        sampling=sampling,
        state=state,
        loss=loss,
        due_at=ctx.after(ctx.limits.lease_seconds) if state is EventState.QUEUED else None,
    )


def is_urgent(span: Span, profile: ProfileRow | None) -> bool:
    urgent = span.status is EventStatus.ERROR or span.priority is Priority.HIGH
    return urgent and bool(profile and profile.keep_urgent)


def first_state(withheld: bool, sampling: SamplingDecision, collectors: int) -> tuple[EventState, Loss | None]:
    if withheld:
        return EventState.DROPPED_BY_POLICY, Loss.WITHHELD
    if not sampling.keep:
        return EventState.SAMPLED_OUT, None
    return (EventState.QUEUED, None) if collectors else (EventState.DROPPED_BY_POLICY, Loss.NO_COLLECTOR)


def hand_over(ctx: Context, row: EnvelopeRow) -> None:
    if row.state is EventState.QUEUED:
        pipeline_of(ctx).submit(
            ctx.tenant, row.id, row.span, row.redaction_version, partial(store_outcome, ctx, row.id)
        )
    elif row.loss is not Loss.NO_COLLECTOR:
        pipeline_of(ctx).count(ctx.tenant, row.state)


def store_outcome(ctx: Context, envelope_id: str, loss: Loss | None) -> None:
    with ctx.write(envelope_id) as db:
        settle(db.get(EnvelopeRow, envelope_id), loss)


def give_up_on_event(ctx: Context, claim: Claim) -> None:
    """It is not sent again: it may have arrived, and telemetry is allowed to lose events but not to double them."""
    with ctx.write(claim.id) as db:
        settle(db.claimed(EnvelopeRow, claim), Loss.UNCONFIRMED)


def settle(row: EnvelopeRow, loss: Loss | None) -> None:
    if row.state is EventState.QUEUED:
        row.state, row.loss = EventState.FAILED if loss else EventState.EXPORTED, loss
    row.due_at = None


@handles(evaluation.export_status)
def export_status(ctx: Context, query: evaluation.ExportStatusQuery) -> ExportStatus:
    return pipeline_of(ctx).status(ctx.tenant)


timeline = handles.page(evaluation.timeline, EnvelopeRow)
