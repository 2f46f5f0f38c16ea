"""What evaluation stores about telemetry. None of it is audit, or business truth."""

from enum import StrEnum
from typing import Annotated, NewType

from pydantic import Field

from freezeproof_contracts.values import Count, Name, Record, Shape
from freezeproof_contracts.versions import V2, added, grew

EnvelopeId = NewType("EnvelopeId", Name)
RedactionProfileId = NewType("RedactionProfileId", Name)
TraceId = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
SpanId = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]


class Priority(StrEnum):
    LOW = "low"
    NORMAL = "normal"
    HIGH = "high"


class EventStatus(StrEnum):
    OK = "ok"
    ERROR = "error"
    CANCELLED = "cancelled"


class EventState(StrEnum):
    CREATED = "created"
    DROPPED_BY_POLICY = "dropped_by_policy"
    SAMPLED_OUT = "sampled_out"
    QUEUED = "queued"
    EXPORTED = "exported"
    FAILED = "failed"


class Loss(StrEnum):
    WITHHELD = "withheld"
    NO_COLLECTOR = "no_collector"
    QUEUE_FULL = "queue_full"
    EXPORT_FAILED = "export_failed"
    UNCONFIRMED = "unconfirmed"


class FieldClass(StrEnum):
    MEASUREMENT = "measurement"
    LABEL = "label"
    REFERENCE = "reference"
    TEXT = "text"
    PERSONAL_DATA = "personal_data"
    SECRET = "secret"


class Treatment(StrEnum):
    DROP = "drop"
    PSEUDONYMIZE = "pseudonymize"
    WITHHOLD = "withhold"


@grew(V2, "PLAN", "ADMISSION")
class RefKind(StrEnum):
    TENANT = "tenant"
    PRINCIPAL = "principal"
    MATTER = "matter"
    DOCUMENT = "document"
    REQUEST = "request"
    RUN = "run"
    STEP = "step"
    ACTION = "action"
    DELIVERY = "delivery"
    PLAN = "plan"
    ADMISSION = "admission"


@grew(V2, "PROVIDER")
class VersionKind(StrEnum):
    BUILD = "build"
    PLAN = "plan"
    CAPABILITY = "capability"
    MODEL = "model"
    PROMPT = "prompt"
    TOOL = "tool"
    GENERATION = "generation"
    POLICY = "policy"
    PROVIDER = "provider"


class Redaction(Shape):
    """What may leave. It is an allow-list: nothing is searched for, so no encoding can slip past it.

    A caller's word leaves as it is only if it is in the vocabulary; any other becomes a pseudonym. A pseudonym is a
    keyed hash, the same for one value within a tenant and different across tenants, which cannot be computed without
    the backend's key. Trace and span ids leave as they are, so callers must draw them at random.
    """

    fields: dict[Name, FieldClass] = Field(
        default={},
        max_length=200,
        description="The class of each attribute, by name. An attribute that is not listed is dropped. A measurement "
        "must be a number or a boolean, and a label a word of the vocabulary; if either is not, redaction cannot "
        "handle the event, and it is withheld. A reference becomes a pseudonym.",
    )
    vocabulary: list[Name] = Field(
        default=[],
        max_length=1000,
        description="Words that may leave, beside the contracts' names of modules, operations and refusals.",
    )
    text: Treatment = Field(default=Treatment.DROP, description="For free text. `withhold` holds back the event.")
    personal_data: Treatment = Field(default=Treatment.DROP, description="For personal data.")
    secrets: Treatment = Field(default=Treatment.WITHHOLD, description="For secrets.")


class RedactionProfile(Record):
    """One immutable version of a tenant's redaction. Version 0, in force until one is published, is the defaults."""

    id: RedactionProfileId = Field(description="The profile's id.")
    version: Count = Field(description="From 1, rising by one in the tenant. The highest is in force.")
    redaction: Redaction = Field(description="The rules.")
    keep_urgent: bool | None = added(V2, "As it was published.")


@grew(V2, "URGENT")
class SamplingReason(StrEnum):
    WITHIN_RATE = "within_rate"
    OUTSIDE_RATE = "outside_rate"
    URGENT = "urgent"


class SamplingDecision(Shape):
    """Whether an event is kept for export. It governs telemetry alone, and never a receipt."""

    profile: Name = Field(description="Names the sampler. Events of one trace get the same decision.")
    keep: bool = Field(description="The decision.")
    reason: SamplingReason = Field(description="Why.")
    rate: float = Field(ge=0, le=1, description="The configured share of traces to keep.")
    profile_version: Count | None = added(V2, "The version of the tenant's profile under which it was made.")


class Span(Shape):
    """What an event says, before redaction or after."""

    trace_id: TraceId = Field(description="The W3C trace id. It correlates, and neither identifies nor grants.")
    span_id: SpanId = Field(description="The W3C span id.")
    parent_id: SpanId | None = Field(default=None, description="The span above it.")
    module: Name = Field(description="Where it happened. A word.")
    operation: Name = Field(description="What happened. A word.")
    started_at_ms: int = Field(ge=0, le=2**43, description="When it began, in milliseconds since 1970.")
    duration_ms: int = Field(default=0, ge=0, le=2**40, description="How long it took.")
    status: EventStatus = Field(default=EventStatus.OK, description="How it ended, by the caller's account.")
    error_class: Name | None = Field(default=None, description="The kind of error. A word.")
    refs: dict[RefKind, Name] = Field(
        default={}, description="What it concerned. Each becomes a pseudonym, and `tenant` is always the token's."
    )
    versions: dict[VersionKind, Name] = Field(default={}, description="The versions in use. Each is a word.")
    attributes: dict[Name, bool | float | Annotated[str, Field(max_length=10_000)]] = Field(
        default={}, max_length=50, description="Anything else. The redaction profile says what becomes of each."
    )
    priority: Priority = Field(default=Priority.NORMAL, description="When a queue is full, the lowest goes first.")


class TelemetryEnvelope(Record):
    """One event, redacted. Nothing raw is stored. `world.collector` says how it looks as an OTLP span."""

    id: EnvelopeId = Field(description="The envelope's id, which every collector gets.")
    event_id: Name = Field(description="The caller's id for the event. It is never exported.")
    span: Span = Field(description="The event after redaction. A withheld one has no attributes.")
    redaction_version: Count = Field(description="The version of the profile that was applied.")
    sampling: SamplingDecision = Field(description="Whether it was kept for export.")
    state: EventState = Field(description="It is exported once every collector has accepted it.")
    loss: Loss | None = Field(
        default=None,
        description="Why it was dropped by policy (withheld, or no collector is configured), or why it failed. It is "
        "unconfirmed if nothing is known of its export a lease after it was queued, as when the process died.",
    )

    def disagreements(self) -> dict[str, str]:
        if (self.loss is not None) != (self.state in (EventState.DROPPED_BY_POLICY, EventState.FAILED)):
            return {"loss": "must be given exactly when the event was dropped by policy or failed"}
        if not self.sampling.keep and self.state in (EventState.QUEUED, EventState.EXPORTED, EventState.FAILED):
            return {"state": "an event that was not kept is never queued"}
        return {}


class CollectorStatus(Shape):
    """What became of the tenant's events on their way to one collector."""

    queued: Count = Field(description="How many wait now, not counting those being sent.")
    exported: Count = Field(description="How many it accepted.")
    failed: Count = Field(description="How many it did not accept, or could not be sent.")
    dropped: dict[Priority, Count] = Field(description="How many were lost to a full queue, for each priority.")


class ExportStatus(Shape):
    """Counts of the tenant's events since the answering process started."""

    collectors: list[CollectorStatus] = Field(description="One for each configured endpoint, in order.")
    withheld: Count = Field(description="How many redaction withheld.")
    sampled_out: Count = Field(description="How many the sampler did not keep.")
