"""OTLP in JSON, laid out as Node's exporter lays it out."""

import gzip
import json
from datetime import datetime

import pytest

from freezeproof_contracts.world.collector import traces_path
from freezeproof_faults.messages import HttpRequest
from freezeproof_faults.world.collector import CollectedSpan, Collector

TRACE, SPAN, PARENT = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331", "00f067aa0ba902b7"
NAME = "Smith & Jones 𠮷"


def export(**changes):
    span = {
        "traceId": TRACE.upper(),
        "spanId": SPAN,
        "parentSpanId": PARENT,
        "name": "effects.dispatch",
        "kind": 1,
        "startTimeUnixNano": "1798632000000000001",
        "endTimeUnixNano": 1798632000000000003,
        "attributes": [{"key": "who", "value": {"stringValue": NAME}}, {"key": "tries", "value": {"intValue": 2}}],
        "status": {"code": 2},
        "links": [{"traceId": TRACE, "spanId": PARENT}],
        "ofALaterVersion": True,
        **changes,
    }
    document = {"resourceSpans": [{"resource": {}, "scopeSpans": [{"scope": {"name": "app"}, "spans": [span]}]}]}
    return json.dumps(document).replace("&", "\\u0026").encode()


def post(body, **headers):
    collector, headers = Collector(datetime.now), {"content-type": "application/json; charset=utf-8", **headers}
    return collector, collector.answer(HttpRequest("POST", traces_path("a"), "", headers, body))


@pytest.mark.parametrize("zipped", [False, True])
def test_it_is_read_whole_and_no_escape_hides_a_text(zipped):
    collector, reply = post(gzip.compress(export()), **{"content-encoding": "gzip"}) if zipped else post(export())

    assert (reply.status, reply.content_type, reply.body) == (200, "application/json", b"{}")
    times, attributes = (1798632000000000001, 1798632000000000003), {"who": NAME, "tries": 2}
    assert collector.spans() == [CollectedSpan("a", TRACE, SPAN, PARENT, "effects.dispatch", *times, True, attributes)]
    assert NAME.encode() in collector.received()


@pytest.mark.parametrize("parent", ["", None])
def test_a_root_has_no_parent(parent):
    assert post(export(parentSpanId=parent))[0].spans()[0].parent_id is None


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b"\xff",
        b"[" * 100_000,
        b'{"resourceSpans": [3]}',
        export(name="\ud800"),
        export(spanId=7),
        export(traceId="CvdlGRbNQ92ESOshHIAxnA=="),
        export(status=3),
        export(kind=1e999),
    ],
    ids=range(10),
)
def test_what_is_no_export_is_refused_and_still_searched(body):
    collector, reply = post(body)

    assert (reply.status, json.loads(reply.body)["code"], collector.spans()) == (400, "invalid_request", [])
    assert body in collector.received()
