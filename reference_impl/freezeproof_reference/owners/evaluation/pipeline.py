"""Telemetry in one process: sampling, and a channel to each collector, so that a stalled one starves no other."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace

from opentelemetry.sdk.trace.sampling import Decision, TraceIdRatioBased

from freezeproof_contracts.catalogue import LATEST_CONTRACTS
from freezeproof_contracts.config import Config
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.telemetry import (
    EventState,
    EventStatus,
    ExportStatus,
    Loss,
    Priority,
    Redaction,
    RefKind,
    SamplingDecision,
    SamplingReason,
    Span,
)
from freezeproof_contracts.versions import V1, V2, includes
from freezeproof_reference.kit import Observation
from freezeproof_reference.kit.store import new_id
from freezeproof_reference.owners.evaluation import otlp, redaction
from freezeproof_reference.owners.evaluation.channel import Channel, Parcel
from freezeproof_reference.owners.evaluation.redaction import Redactor

_UNOBSERVED = {each.id for each in (evaluation.record_event, evaluation.timeline, evaluation.export_status)}
_READS = {each.id for contract in LATEST_CONTRACTS for each in contract.operations if not each.writes}
_DEFAULT_REDACTION = Redaction()
_GRACE_SECONDS = 2

Settle = Callable[[Loss | None], None]


class Pipeline:
    def __init__(self, config: Config) -> None:
        self.key = config.identity_key
        self.names_ids = includes(config.contract_version or V1, V2)
        self.sampler = TraceIdRatioBased(config.telemetry.sampling_rate)
        self.channels = [
            Channel(otlp.Exporter(endpoint, config.limits.remote_timeout_ms / 1000), config.telemetry.queue_size)
            for endpoint in config.telemetry.endpoints
        ]
        # Outcomes are stored here, so that neither an export nor the caller who causes a drop waits for the store.
        self.bookkeeper = ThreadPoolExecutor(1, "telemetry-outcomes")
        self.lock = threading.Lock()
        self.held_back: Counter[tuple[str, EventState]] = Counter()

    def observe(self, observation: Observation) -> None:
        if not self.channels or f"{observation.module}.{observation.operation}" in _UNOBSERVED:
            return
        if self.sample(observation.trace.trace_id).keep:
            told = observation if self.names_ids else replace(observation, ids={})
            span = span_of(Redactor(self.key, observation.tenant, _DEFAULT_REDACTION), told)
            self.submit(observation.tenant, new_id(), span, 0)
        else:
            self.count(observation.tenant, EventState.SAMPLED_OUT)

    def sample(self, trace_id: str) -> SamplingDecision:
        keep = self.sampler.should_sample(None, int(trace_id, 16), "").decision is Decision.RECORD_AND_SAMPLE
        reason = SamplingReason.WITHIN_RATE if keep else SamplingReason.OUTSIDE_RATE
        return SamplingDecision(profile="trace-id-ratio", keep=keep, reason=reason, rate=self.sampler.rate)

    def submit(self, tenant: str, envelope_id: str, span: Span, version: int, settle: Settle | None = None) -> None:
        """Queue a redacted event. `settle` gets the first loss, if any, once every channel has finished with it."""
        outcomes: list[Loss | None] = []

        def report(loss: Loss | None) -> None:
            with self.lock:
                outcomes.append(loss)
                if settle and len(outcomes) == len(self.channels):
                    with suppress(RuntimeError):  # Shutting down. The event will be found unconfirmed.
                        self.bookkeeper.submit(settle, next(filter(None, outcomes), None))

        parcel = Parcel(tenant, span.priority, otlp.as_sdk_span(envelope_id, span, version), report)
        for channel in self.channels:
            channel.offer(parcel)

    def count(self, tenant: str, state: EventState) -> None:
        with self.lock:
            self.held_back[tenant, state] += 1

    def status(self, tenant: str) -> ExportStatus:
        return ExportStatus(
            collectors=[channel.status(tenant) for channel in self.channels],
            withheld=self.held_back[tenant, EventState.DROPPED_BY_POLICY],
            sampled_out=self.held_back[tenant, EventState.SAMPLED_OUT],
        )


def span_of(redactor: Redactor, observation: Observation) -> Span:
    """Its module and operation are names from the code. A refusal's code may have come from outside."""
    refusal = observation.refusal
    is_read = f"{observation.module}.{observation.operation}" in _READS
    return Span(
        trace_id=observation.trace.trace_id,
        span_id=observation.trace.span_id,
        parent_id=observation.trace.parent_id,
        module=observation.module,
        operation=observation.operation,
        started_at_ms=min(int(observation.started_at.timestamp() * 1000), 2**43),
        duration_ms=int(observation.seconds * 1000),
        status=EventStatus.ERROR if refusal else EventStatus.OK,
        error_class=refusal and redaction.word(redactor, refusal),
        refs=redaction.opaque_refs(redactor, {RefKind(kind): id for kind, id in observation.ids.items()}),
        priority=Priority.HIGH if refusal else Priority.LOW if is_read else Priority.NORMAL,
    )


@contextmanager
def running(config: Config) -> Iterator[Pipeline]:
    """With no endpoints, no thread is started."""
    pipeline = Pipeline(config)
    for channel in pipeline.channels:
        channel.thread.start()
    try:
        yield pipeline
    finally:
        for channel in pipeline.channels:
            channel.close(_GRACE_SECONDS)
        pipeline.bookkeeper.shutdown()
