"""The sizes in docs/limits.md. Each input is endless or far larger than the memory that the test is allowed."""

import asyncio
import contextlib
import gzip
import json
import os
import re
import resource
import socket
import sys
from datetime import datetime
from pathlib import Path

import pytest
from pydantic import TypeAdapter, ValidationError
from starlette.requests import Request

import freezeproof
from freezeproof._checks.replies import BadReply, read_reply
from freezeproof._engine.backend_file import Backend
from freezeproof._errors import BadEvidence, UsageError
from freezeproof._evidence.files import read_report
from freezeproof._review.status import read_status
from freezeproof_contracts import control
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.values import Json
from freezeproof_contracts.world.collector import traces_path
from freezeproof_faults._boundaries.traps import Traps
from freezeproof_faults._http.connection import requests_on
from freezeproof_faults._http.sender import NoReply, Sender
from freezeproof_faults._network.listener import Listener
from freezeproof_faults.history import History
from freezeproof_faults.messages import HttpReply, HttpRequest
from freezeproof_faults.postgres.relay import Relay
from freezeproof_faults.processes.child import Child
from freezeproof_faults.waiting import wait_until
from freezeproof_faults.world.collector import Collector
from freezeproof_reference._http import _body

MIB = 1024 * 1024
ALLOWED = 256 * MIB
ENDLESS = Path("/dev/zero")
CHUNK = b"10000\r\n" + bytes(0x10000) + b"\r\n"
FLOODS = {
    "a body": (b"content-length: 99999999999\r\n\r\n", bytes(65536), "longer than 16777216 bytes"),
    "chunks": (b"transfer-encoding: chunked\r\n\r\n", CHUNK, "longer than 16777216 bytes"),
    "one header": (b"a: ", b"a" * 65536, "longer than 16777216 bytes"),
    "headers": (b"", b"a: 1\r\na: 2\r\n" * 5000, "more than 65536 bytes of headers"),
}


@pytest.fixture(autouse=True)
def capped_memory():
    before = resource.getrlimit(resource.RLIMIT_DATA)
    used = int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    resource.setrlimit(resource.RLIMIT_DATA, (used + ALLOWED, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_DATA, before)


def test_the_cap_holds():
    with pytest.raises(MemoryError):
        bytes(2 * ALLOWED)


def test_an_endless_request_to_the_reference():
    async def receive():
        return {"type": "http.request", "body": bytes(65536), "more_body": True}

    with pytest.raises(Refusal, match="at most 4194304 bytes"):
        asyncio.run(_body(Request({"type": "http"}, receive)))


def test_free_json_in_a_request_nests_32_deep():
    assert TypeAdapter(Json).validate_json("[" * 32 + "]" * 32)
    with pytest.raises(ValidationError, match="at most 32 levels"):
        TypeAdapter(Json).validate_json("[" * 33 + "]" * 33)


@pytest.mark.parametrize(("head", "piece", "limit"), FLOODS.values(), ids=FLOODS)
def test_an_endless_request_from_a_backend(head, piece, limit):
    class Endless:
        first = b"POST / HTTP/1.1\r\n" + head

        def recv(self, _):
            data, self.first = self.first or piece, None
            return data

    answers = []
    assert list(requests_on(Endless(), answers.append)) == []
    assert answers[0].startswith(b"HTTP/1.1 413")
    assert limit in answers[0].decode()


@pytest.mark.parametrize(("head", "piece", "limit"), FLOODS.values(), ids=FLOODS)
def test_an_endless_reply(head, piece, limit):
    def flood(listener, connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\n" + head)
        while True:
            connection.sendall(piece)

    with contextlib.closing(Listener(flood, "127.0.0.1", None)) as listener, pytest.raises(NoReply, match=limit):
        Sender(listener.port.host, listener.port.number).send(HttpRequest("GET", "/", "", {}, b""), 120)


def test_a_reply_or_a_report_that_nests_without_end(tmp_path):
    def nested(levels):
        return f'{{"format": "freezeproof.report/1", "extra": {"[" * (levels - 1)}{"]" * (levels - 1)}}}'

    for levels, cause in ((200, "Field required"), (202, "recursion limit"), (MIB, "recursion limit")):
        (tmp_path / "report.json").write_text(nested(levels))
        with pytest.raises(BadEvidence, match=cause):
            read_report(tmp_path)
        with pytest.raises(BadReply, match=cause):
            read_reply(control.describe, HttpReply(200, nested(levels).encode()), "tenant")


@pytest.mark.parametrize(("size", "code"), [(1024, "too_large"), (0, "invalid_request")])
def test_a_trace_export_that_inflates_to_a_gigabyte_or_not_at_all(size, code):
    body = gzip.compress(bytes(MIB)) * size or gzip.compress(b"cut short")[:-5]
    export = HttpRequest("POST", traces_path("a"), "", {"content-encoding": "gzip"}, body)
    assert json.loads(Collector(datetime.now).answer(export).body)["code"] == code


def test_a_message_to_postgresql_that_claims_two_gigabytes():
    with socket.create_server(("127.0.0.1", 0)) as silent_server:
        relay = Relay(silent_server.getsockname()[1], Traps(History()), "backend", lambda name, _: name)
        with (
            contextlib.closing(Listener(relay, "127.0.0.1", None)) as listener,
            socket.create_connection((listener.port.host, listener.port.number), 60) as client,
        ):
            client.sendall((2**31).to_bytes(4))
            assert re.match(rb"E.*the limit is 67108864", client.recv(1000), re.DOTALL)


def test_a_backend_that_prints_more_than_fits(warden):
    program = f"import os\nfor _ in range({2 * ALLOWED // MIB}): os.write(1, bytes({MIB}))\nprint('\\nthe end')"
    child = Child.start([sys.executable, "-I", "-S", "-c", program], warden)
    assert wait_until(lambda: child.output.kept.endswith(b"the end\n"), 120)
    child.kill()
    assert len(child.output.kept) == MIB


@pytest.mark.parametrize("read", [Backend.read, read_status])
def test_an_endless_backend_file_or_status_file(read):
    with pytest.raises(UsageError, match="limit of 1048576 characters"):
        read(ENDLESS)


@pytest.mark.parametrize("name", ["records.json", "records.jsonl"])
def test_an_endless_file_of_records(tmp_path, name):
    (tmp_path / name).symlink_to(ENDLESS)
    (finding,) = freezeproof.validate("domain.ObjectVersion", tmp_path / name)
    assert "longer than 67108864 characters" in finding.message


def test_a_huge_file_of_evidence(tmp_path):
    (tmp_path / "report.json").touch()
    os.truncate(tmp_path / "report.json", 2 * ALLOWED)  # A hole, which takes no room on the disk.
    with pytest.raises(BadEvidence, match="limit of 134217728 bytes"):
        read_report(tmp_path)
    (tmp_path / "report.json").unlink()
