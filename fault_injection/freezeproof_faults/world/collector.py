"""OTLP collectors, which keep all that they are sent."""

import base64
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from google.protobuf.json_format import ParseDict, ParseError
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from freezeproof_contracts.problems import INVALID_REQUEST, NOT_FOUND, TOO_LARGE
from freezeproof_contracts.world.collector import traces_path
from freezeproof_faults._http.connection import MAX_MESSAGE_BYTES
from freezeproof_faults.messages import HttpReply, HttpRequest
from freezeproof_faults.service import Service

_PATH = re.compile(traces_path("([^/]+)"))
_JSON = "application/json"
_IDS = ("traceId", "spanId", "parentSpanId", "trace_id", "span_id", "parent_span_id")


@dataclass(frozen=True)
class CollectedSpan:
    collector: str
    trace_id: str
    span_id: str
    parent_id: str | None
    name: str
    start_ns: int
    end_ns: int
    error: bool
    attributes: Mapping[str, object]


class Collector(Service):
    name = "collector"
    acts = False

    def __init__(self, now: Callable[[], datetime]) -> None:
        super().__init__(now)
        self._spans: list[CollectedSpan] = []
        self._received: list[bytes] = []

    def operation_name(self, request: HttpRequest) -> str:
        """The collector's name, so that one can be stalled while another answers."""
        route = _PATH.fullmatch(request.path)
        return route[1] if route else "unknown"

    def answer(self, request: HttpRequest) -> HttpReply:
        route = _PATH.fullmatch(request.path)
        if route is None or request.method != "POST":
            return HttpReply.refusing(NOT_FOUND(f"POST traces to {traces_path('<name>')}"))
        body = _inflated(request.body) if _header(request, "content-encoding") == "gzip" else request.body
        self._received.append("\n".join([request.target, *map(": ".join, request.headers.items()), ""]).encode() + body)
        if len(body) > MAX_MESSAGE_BYTES:
            return HttpReply.refusing(TOO_LARGE(f"an export may inflate to at most {MAX_MESSAGE_BYTES} bytes"))
        if _header(request, "content-type") == _JSON:
            return self._take_json(route[1], body)
        try:
            self._spans += _spans_in(route[1], ExportTraceServiceRequest.FromString(body))
        except DecodeError:
            return HttpReply.refusing(INVALID_REQUEST("the body is no ExportTraceServiceRequest in binary protobuf"))
        return HttpReply(200, content_type="application/x-protobuf")

    def _take_json(self, collector: str, body: bytes) -> HttpReply:
        export = ExportTraceServiceRequest()
        try:
            if not isinstance(document := json.loads(body, object_hook=_with_ids_in_base64), dict):
                raise ValueError("it is not an object")
            ParseDict(document, export, ignore_unknown_fields=True)
        except (ValueError, TypeError, OverflowError, RecursionError, ParseError) as error:
            why = f"the body is no ExportTraceServiceRequest in JSON: {str(error)[:200]!a}"
            return HttpReply.refusing(INVALID_REQUEST(why))
        self._received.append(export.SerializeToString())  # JSON's escapes would hide a text from a search.
        self._spans += _spans_in(collector, export)
        return HttpReply(200, b"{}", content_type=_JSON)

    def spans(self, collector: str | None = None, *, trace_id: str | None = None) -> list[CollectedSpan]:
        """Those accepted, in order of arrival, repeats included."""
        with self.lock:
            return [s for s in self._spans if collector in (None, s.collector) and trace_id in (None, s.trace_id)]

    def received(self) -> bytes:
        """Every byte of every export, headers included and compression undone, to search for what must not leave."""
        with self.lock:
            return b"\n".join(self._received)


def _header(request: HttpRequest, name: str) -> str:
    return request.headers.get(name, "").partition(";")[0].strip().lower()


def _with_ids_in_base64(fields: dict[str, Any]) -> dict[str, Any]:
    """OTLP spells ids in hex, where protobuf's own JSON has base64."""
    return fields | {name: base64.b64encode(bytes.fromhex(fields[name])).decode() for name in _IDS if fields.get(name)}


def _inflated(body: bytes) -> bytes:
    """To just past the limit. What is not gzip stays as it came, so that it too can be searched."""
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_MESSAGE_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        return body


def _spans_in(collector: str, export: ExportTraceServiceRequest) -> Iterator[CollectedSpan]:
    for resource in export.resource_spans:
        for scope in resource.scope_spans:
            for span in scope.spans:
                yield CollectedSpan(
                    collector,
                    span.trace_id.hex(),
                    span.span_id.hex(),
                    span.parent_span_id.hex() or None,
                    span.name,
                    span.start_time_unix_nano,
                    span.end_time_unix_nano,
                    span.status.code == Status.STATUS_CODE_ERROR,
                    {each.key: _plain(each.value) for each in span.attributes},
                )


def _plain(value: AnyValue) -> object:
    kind = value.WhichOneof("value")
    return getattr(value, kind) if kind else None
