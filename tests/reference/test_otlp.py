"""When the reference sends a batch of spans again."""

from types import SimpleNamespace

import httpx
import pytest

from freezeproof_reference.owners.evaluation import otlp

AWAY, WAIT_5 = httpx.ConnectError("refused"), httpx.Response(429, headers={"retry-after": "5"})


@pytest.mark.parametrize(
    ("answers", "pauses", "result"),
    [
        ([200], [], "SUCCESS"),
        ([400], [], "FAILURE"),
        ([500], [], "FAILURE"),
        ([AWAY, 503, 200], [1, 2], "SUCCESS"),
        ([WAIT_5, 200], [5], "SUCCESS"),
        ([AWAY] * 4, [1, 2, 4], "FAILURE"),
    ],
)
def test_only_an_absent_or_busy_collector_is_tried_again_within_the_time(monkeypatch, answers, pauses, result):
    left, paused = list(answers), []

    def collector(request):
        if isinstance(answer := left.pop(0), Exception):
            raise answer
        return httpx.Response(answer) if isinstance(answer, int) else answer

    monkeypatch.setattr(otlp, "time", SimpleNamespace(monotonic=lambda: sum(paused)))
    monkeypatch.setattr(otlp.ports, "http_client", lambda: httpx.Client(transport=httpx.MockTransport(collector)))
    exporter = otlp.Exporter("http://127.0.0.1/v1/traces", 10)
    exporter.closed.wait = paused.append

    assert exporter.export([]).name == result
    assert (left, paused) == ([], pauses)
