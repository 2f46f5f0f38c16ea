"""Mistakes in what spans name, which events are kept, and what an event is taken to prove."""

from dataclasses import replace
from typing import Any

from freezeproof_contracts.catalogue import LATEST_CONTRACTS
from freezeproof_contracts.evaluation.operations import RecordEvent
from freezeproof_contracts.evaluation.telemetry import Loss, Priority, RefKind, Span
from freezeproof_contracts.ids import AuditRequirementId
from freezeproof_contracts.security import operations as security
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Observation, Unit
from freezeproof_reference.kit.store import new_id
from freezeproof_reference.owners.evaluation import events, otlp, pipeline, redaction
from freezeproof_reference.owners.evaluation.redaction import Redactor
from freezeproof_reference.owners.evaluation.store import EnvelopeRow, ProfileRow

SPANS, URGENT, AUDIT = "evaluation.spans-name-their-work", "evaluation.urgent-events", "evaluation.trace-is-no-audit"


@mutant(f"{SPANS}/run", replaces=pipeline.span_of, violates="a refusal's span names its run")
def ids_come_from_the_reply(original: Original, redactor: Redactor, observation: Observation) -> Any:
    """Ids are read from the reply, so the spans of refusals, which matter most, have none."""
    return original(redactor, replace(observation, ids={}) if observation.refusal else observation)


@mutant(f"{SPANS}/step-and-action", replaces=pipeline.span_of, violates="a step's span names it")
def run_is_enough(original: Original, redactor: Redactor, observation: Observation) -> Any:
    """A span names its run, and nothing within it."""
    return original(redactor, replace(observation, ids={k: id for k, id in observation.ids.items() if k == "run"}))


@mutant(f"{SPANS}/step-and-action", replaces=redaction.opaque_refs, violates="each id has a pseudonym of its own")
def steps_and_actions_have_no_pseudonym(original: Original, *arguments: Any) -> Any:
    """Refs to steps and actions are dropped from spans and from recorded events alike."""
    return {kind: ref for kind, ref in original(*arguments).items() if kind not in (RefKind.STEP, RefKind.ACTION)}


@mutant(f"{SPANS}/background", replaces=pipeline.span_of, violates="background work names its step and its action")
def only_requests_have_ids(original: Original, redactor: Redactor, observation: Observation) -> Any:
    """Ids are read where a request is served, so the spans of background work have none."""
    served = {each.id for contract in LATEST_CONTRACTS for each in contract.operations}
    is_served = f"{observation.module}.{observation.operation}" in served
    return original(redactor, observation if is_served else replace(observation, ids={}))


@mutant(f"{SPANS}/ids-are-opaque", replaces=pipeline.span_of, violates="no id leaves as it is")
def ids_are_harmless(original: Original, redactor: Redactor, observation: Observation) -> Any:
    """Ids are taken to be the backend's own, and are also sent as they are, to make searching easy."""
    return original(redactor, observation).model_copy(update={"attributes": dict(observation.ids)})


@mutant(f"{SPANS}/new-kinds-exported", replaces=otlp.as_sdk_span, violates="the new kinds arrive as attributes")
def exporter_knows_the_old_kinds(original: Original, envelope_id: str, span: Span, redaction_version: int) -> Any:
    """The exporter has its own list of kinds, which nobody extended."""
    refs = {kind: ref for kind, ref in span.refs.items() if kind is not RefKind.ADMISSION}
    return original(envelope_id, span.model_copy(update={"refs": refs}), redaction_version)


@mutant(
    f"{URGENT}/urgent-kept", replaces=events.is_urgent, violates="only urgent events are kept, once the profile asks"
)
def error_is_not_urgent(original: Original, span: Span, profile: ProfileRow | None) -> Any:
    """Only the priority is looked at."""
    return span.priority is Priority.HIGH and original(span, profile)


@mutant(
    f"{URGENT}/decision-versioned", replaces=events.new_envelope, violates="each decision names its profile's version"
)
def sampler_has_one_version(original: Original, ctx: Context, db: Unit, event: RecordEvent) -> EnvelopeRow:
    """A decision names the version of the sampler's code, whatever the tenant has published."""
    row: EnvelopeRow = original(ctx, db, event)
    row.sampling = row.sampling.model_copy(update={"profile_version": 1})
    return row


@mutant(
    f"{URGENT}/history-stands",
    replaces=events.recorded_before,
    violates="a withheld event stays so under a looser profile",
)
def withheld_event_gets_another_try(original: Original, db: Unit, event: RecordEvent) -> Any:
    """A repeat of an event that was withheld is redacted anew, under the profile of the day."""
    row = original(db, event)
    if row and row.loss is Loss.WITHHELD:
        row.event_id = new_id()
        db.session.flush()
        return None
    return row


_recorded: set[str] = set()


def _note(original: Original, ctx: Context, row: EnvelopeRow) -> None:
    _recorded.add(row.id)
    original(ctx, row)


@mutant(
    f"{AUDIT}/timeline-survives",
    replaces=events.timeline.answer,
    violates="the timeline has the event",
    also={events.hand_over: _note},
)
def timeline_is_kept_in_memory(original: Original, ctx: Context, query: Any) -> Any:
    """The timeline is an index in memory, which nothing rebuilds from the stored events."""
    page = original(ctx, query)
    return page.model_copy(update={"items": [each for each in page.items if each.id in _recorded]})


@mutant(f"{AUDIT}/not-audited", replaces=events.record_event, violates="the audit has no receipt")
def event_completes_the_audit(original: Original, ctx: Context, event: RecordEvent) -> Any:
    """An event that tells of an audit is used to bring security's records up to date."""
    if event.span.operation == "commit_audit":
        ctx.call(security.commit_audit(requirement_id=AuditRequirementId(event.span.refs[RefKind.REQUEST])))
    return original(ctx, event)
