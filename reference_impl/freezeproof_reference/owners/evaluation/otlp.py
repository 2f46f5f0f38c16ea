"""Redacted events as OpenTelemetry spans, and their way to a collector."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress

import httpx
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import SERVICE_NAME, Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, Status, StatusCode, TraceFlags

from freezeproof_contracts.evaluation.telemetry import EventStatus, Span
from freezeproof_contracts.world import collector
from freezeproof_reference.kit import ports

# Not `Resource.create`, which would add whatever the environment holds, past redaction.
_RESOURCE = Resource({SERVICE_NAME: "freezeproof-reference"})
_SCOPE = InstrumentationScope("freezeproof.evaluation")
_NS_PER_MS = 1_000_000
_BUSY = (429, 502, 503, 504)  # OTLP allows a batch to be sent again after these, and after no other status.


class Exporter(SpanExporter):
    """OTLP over HTTP, in the SDK's encoding. The SDK's own exporter would bring another HTTP client with it."""

    def __init__(self, endpoint: str, timeout_seconds: float) -> None:
        self.endpoint, self.timeout_seconds = endpoint, timeout_seconds
        self.http, self.closed = ports.http_client(), threading.Event()

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        """While the collector is away or busy, it tries again after growing pauses, until the time is up."""
        body, headers = encode_spans(spans).SerializeToString(), {"content-type": "application/x-protobuf"}
        deadline, pause = time.monotonic() + self.timeout_seconds, 1
        while not self.closed.is_set() and (left := deadline - time.monotonic()) > 0:
            with suppress(httpx.RequestError):
                reply = self.http.post(self.endpoint, content=body, headers=headers, timeout=left)
                if reply.status_code not in _BUSY:
                    return SpanExportResult.SUCCESS if reply.is_success else SpanExportResult.FAILURE
                if (asked := reply.headers.get("retry-after", "")).isdecimal():
                    pause = max(pause, int(asked))
            if pause >= deadline - time.monotonic():
                break
            self.closed.wait(pause)
            pause *= 2
        return SpanExportResult.FAILURE

    def shutdown(self) -> None:
        self.closed.set()
        self.http.close()


def as_sdk_span(envelope_id: str, span: Span, redaction_version: int) -> ReadableSpan:
    def context(span_id: str) -> SpanContext:
        return SpanContext(int(span.trace_id, 16), int(span_id, 16), False, TraceFlags(TraceFlags.SAMPLED))

    return ReadableSpan(
        f"{span.module}.{span.operation}",
        context(span.span_id),
        context(span.parent_id) if span.parent_id else None,
        _RESOURCE,
        {
            collector.ENVELOPE_ID: envelope_id,
            collector.STATUS: span.status.value,
            collector.PRIORITY: span.priority.value,
            collector.REDACTION_VERSION: redaction_version,
            **({collector.ERROR_CLASS: span.error_class} if span.error_class else {}),
            **{collector.REF_PREFIX + kind: ref for kind, ref in span.refs.items()},
            **{collector.VERSION_PREFIX + kind: version for kind, version in span.versions.items()},
            **{collector.ATTRIBUTE_PREFIX + name: value for name, value in span.attributes.items()},
        },
        status=Status(StatusCode.ERROR if span.status is EventStatus.ERROR else StatusCode.UNSET),
        start_time=span.started_at_ms * _NS_PER_MS,
        end_time=(span.started_at_ms + span.duration_ms) * _NS_PER_MS,
        instrumentation_scope=_SCOPE,
    )
