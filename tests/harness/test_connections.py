"""HTTP as other people's clients and servers speak it. The bytes of the fuzzed messages are h11's, not our own."""

import contextlib
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import h11
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freezeproof._backend.link import Link
from freezeproof_faults._boundaries.traps import Cut, Traps
from freezeproof_faults._http.connection import requests_on
from freezeproof_faults._http.sender import NoReply, Sender, _read_reply
from freezeproof_faults._network import listener as listeners
from freezeproof_faults._network.listener import Listener
from freezeproof_faults._network.toxiproxy import Proxy, running_toxiproxy
from freezeproof_faults.boundaries import call
from freezeproof_faults.history import History
from freezeproof_faults.messages import HttpReply, HttpRequest
from freezeproof_faults.service import Service
from freezeproof_faults.waiting import wait_until

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)
GET = HttpRequest("GET", "/", "", {}, b"")
H2C = [("Connection", "Upgrade, HTTP2-Settings"), ("HTTP2-Settings", "AAEAAEAAAAIAAAAB"), ("Upgrade", "h2c")]
OK = b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok"


class Wire:
    """A connection on which bytes arrive in pieces of exactly these sizes, over and over, until it closes."""

    def __init__(self, data, sizes):
        self.data, self.sizes, self.sent = data, list(sizes), []

    def recv(self, _):
        self.sizes.append(size := self.sizes.pop(0))
        piece, self.data = self.data[:size], self.data[size:]
        return piece

    def settimeout(self, _):
        pass


def requests_in(data, sizes):
    wire = Wire(data, sizes)
    return list(requests_on(wire, wire.sent.append)), wire.sent


def reply_in(data, sizes, method="GET"):
    try:
        parts = _read_reply(Wire(data, sizes), method, time.monotonic() + 600)
    except (NoReply, ConnectionResetError):
        return None
    return int(parts.start), bytes(parts.body)


def written(connection, head, chunks):
    events = [head, *(h11.Data(data=each) for each in chunks), h11.EndOfMessage()]
    return b"".join(connection.send(event) for event in events)


def framing(chunked, chunks):
    return ("Transfer-Encoding", "chunked") if chunked else ("Content-Length", str(len(b"".join(chunks))))


cuts = st.lists(st.integers(1, 90), min_size=1, max_size=4)
bodies = st.lists(st.sampled_from([b"\r\n", b"0\r\n\r\n", OK]) | st.binary(min_size=1, max_size=20), max_size=3)


@st.composite
def requests(draw):
    """Its bytes, and what must be read from them."""
    method, chunks = draw(st.sampled_from(["GET", "HEAD", "POST"])), draw(bodies)
    baggage = draw(st.lists(st.sampled_from(["a=1", "b=2", "c=\xe9"]), unique=True))
    headers = [
        ("Host", "world"),
        *draw(st.sampled_from([[], H2C])),
        *draw(st.sampled_from([[], [("Expect", "100-Continue")]])),
        *(("Baggage", each.encode("latin-1")) for each in baggage),
        *([framing(draw(st.booleans()), chunks)] if chunks else []),
    ]
    head = h11.Request(method=method, target="/tools/call?a=%20", headers=headers)
    return written(h11.Connection(h11.CLIENT), head, chunks), (method, ", ".join(baggage), b"".join(chunks))


@st.composite
def replies(draw):
    """The method that it answers, its bytes, what must be read from them, and whether only a close ends it."""
    method, status = draw(st.sampled_from(["GET", "GET", "HEAD"])), draw(st.sampled_from([200, 204, 404, 503]))
    chunks, manner = draw(bodies), draw(st.sampled_from(["length", "chunks", "close"]))
    server = h11.Connection(h11.SERVER)
    server.receive_data(f"{method} / HTTP/1.{int(manner != 'close')}\r\nhost: a\r\n\r\n".encode())
    server.next_event()
    early = draw(st.lists(st.sampled_from([100, 103]), max_size=2))
    data = b"".join(server.send(h11.InformationalResponse(status_code=each, headers=[])) for each in early)
    headers = [] if manner == "close" or status == 204 else [framing(manner == "chunks", chunks)]
    chunks = [] if method == "HEAD" or status == 204 else chunks
    data += written(server, h11.Response(status_code=status, headers=headers), chunks)
    return method, data, (status, b"".join(chunks)), manner == "close"


@st.composite
def damaged(draw, messages):
    data = draw(messages)
    at = draw(st.integers(0, len(data)))
    junk = st.sampled_from([b"\r\n", b"\n", b" ", b"9", b"\r\nUpgrade:", b"CONNECT a:1 ", b"HTTP/1.1 101 "])
    return data[:at] + draw(junk | st.binary(max_size=4)) + data[at + draw(st.integers(0, 12)) :]


@seeded
@given(st.lists(requests(), min_size=1, max_size=3), cuts)
def test_requests_come_out_whole_however_the_stream_is_cut(sent, sizes):
    received, answers = requests_in(b"".join(data for data, _ in sent), sizes)

    assert [(each.method, each.headers.get("baggage", ""), each.body) for each in received] == [r for _, r in sent]
    assert {(each.path, each.query) for each in received} == {("/tools/call", "a=%20")}
    assert set(answers) <= {b"HTTP/1.1 100 Continue\r\n\r\n"}
    assert len(answers) <= sum("expect" in each.headers for each in received)


@seeded
@given(requests(), damaged(requests().map(lambda each: each[0])), cuts)
def test_damage_spares_the_request_before_it_and_reads_the_same_however_it_is_cut(sound, rest, sizes):
    received, _ = requests_in(sound[0] + rest, sizes)

    assert received[0].body == sound[1][2]
    assert received == requests_in(sound[0] + rest, [65536])[0]


@seeded
@given(replies(), cuts, st.data())
def test_a_reply_comes_out_whole_or_not_at_all(reply, sizes, data):
    method, sent, expected, ends_by_close = reply

    assert reply_in(sent, sizes, method) == expected
    if not ends_by_close:
        assert reply_in(sent[: data.draw(st.integers(0, len(sent) - 1))], sizes, method) is None


@seeded
@given(damaged(replies().map(lambda each: each[1])), cuts)
def test_a_damaged_reply_reads_the_same_however_it_is_cut(sent, sizes):
    assert reply_in(sent, sizes) == reply_in(sent, [65536])


@pytest.mark.parametrize(
    "sent",
    [
        b"\x16\x03\x01",
        b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
        b"CONNECT a:1 HTTP/1.1\r\n\r\n",
    ],
)
def test_another_protocol_is_refused_with_its_cause(sent):
    received, (answer,) = requests_in(sent, [65536])
    assert received == []
    assert answer.startswith(b"HTTP/1.1 400")
    assert b"is not HTTP" in answer


def test_a_request_knows_whether_its_sender_is_still_connected():
    client, server = socket.socketpair()
    with client, server:
        client.sendall(b"GET / HTTP/1.1\r\nhost: world\r\n\r\n")
        request = next(requests_on(server, server.sendall))
        client.sendall(b"GET /unread")
        assert request.connected()
        client.close()
        assert not request.connected()
    assert not request.connected()


@contextlib.contextmanager
def served(serve, toxiproxy=None):
    listener = Listener(serve, "127.0.0.1", toxiproxy)
    with contextlib.closing(listener), contextlib.closing(Sender(listener.port.host, listener.port.number)) as sender:
        yield listener, sender
    assert listener.errors == []


@pytest.mark.parametrize(
    ("method", "first", "connections"),
    [
        ("GET", OK, 1),
        ("GET", OK + b"HTTP/1.1 500", 2),
        ("GET", OK + b"the rest of a body that was miscounted", 2),
        ("GET", OK.replace(b"OK", b"OK\r\nconnection: close"), 2),
        ("HEAD", OK.removesuffix(b"ok"), 2),
    ],
)
def test_a_connection_is_used_again_only_if_nothing_more_can_come_on_it(method, first, connections):
    answers, accepted = [OK, first], []

    def serve(listener, connection):
        accepted.append(connection)
        while connection.recv(65536):
            connection.sendall(answers.pop())

    with served(serve) as (_, sender), pytest.MonkeyPatch.context() as patch:
        patch.setattr("freezeproof_faults._http.sender._IDLE_SECONDS", 600)
        assert sender.send(HttpRequest(method, "/", "", {}, b""), 60).status == 200
        assert sender.send(GET, 60).body == b"ok"
    assert len(accepted) == connections


def test_a_reply_that_drips_for_ever_runs_out_of_time():
    def drip(listener, connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        while True:
            connection.sendall(b" ")
            time.sleep(0.02)

    with served(drip) as (_, sender), pytest.raises(NoReply, match="no whole reply within") as raised:
        sender.send(GET, 0.3)
    assert raised.value.timed_out


class Echo(Service):
    name = "echo"

    def answer(self, request):
        return HttpReply.json({"body": request.body.decode(), "headers": sorted(request.headers)})


@pytest.fixture
def traps():
    return Traps(History())


@pytest.fixture
def link(traps):
    return Link(traps, [Echo], lambda: datetime.now(UTC))


def test_the_link_serves_an_h2c_offer_an_expectation_and_a_head_on_one_connection(link):
    def echo(listener, connection):
        for request in requests_on(connection, connection.sendall):
            body = Echo(datetime.now).answer(request).body
            connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + body)
            return

    def events_until(kind):
        events = []
        while not events or not isinstance(events[-1], kind):
            if (event := client.next_event()) is h11.NEED_DATA:
                client.receive_data(connection.recv(65536))
            else:
                events.append(event)
        return events

    client = h11.Connection(h11.CLIENT)
    with (
        served(echo) as (_, link.owners["domain"]),
        served(link.serving("backend")) as (listener, _),
        socket.create_connection((listener.port.host, listener.port.number), 60) as connection,
    ):
        connection.sendall(written(client, h11.Request(method="HEAD", target="/echo/a", headers=[("Host", "a")]), []))
        assert events_until(h11.EndOfMessage)[0].status_code == 200
        client.start_next_cycle()

        headers = [("Host", "a"), *H2C, ("Expect", "100-continue"), ("Transfer-Encoding", "chunked")]
        connection.sendall(client.send(h11.Request(method="POST", target="/v1/domain/admit", headers=headers)))
        assert events_until(h11.InformationalResponse)[0].status_code == 100
        connection.sendall(client.send(h11.Data(data=b"rent")) + client.send(h11.EndOfMessage()))
        _, *body, _ = events_until(h11.EndOfMessage)

    passed_on = {"body": "rent", "headers": ["accept-encoding", "content-length", "host"]}
    assert json.loads(b"".join(each.data for each in body)) == passed_on


@pytest.mark.needs("toxiproxy")
def test_a_cut_counts_only_if_the_reply_was_lost(link, traps, warden, monkeypatch):
    """Toxiproxy 148: a fault missed some connections."""
    request = HttpRequest("GET", "/echo/a", "", {}, b"")
    with running_toxiproxy(warden) as toxiproxy, served(link.serving("backend"), toxiproxy) as (listener, sender):
        assert sender.send(request, 60).status == 200  # The connection is older than the toxic.
        with traps.set(Cut(call(Echo).after)), pytest.raises(NoReply):
            sender.send(request, 60)
        assert wait_until(lambda: not listener.busy, 60)
        assert [fault.driver for fault in traps.history.faults] == ["toxiproxy"]
        assert sender.send(request, 60).status == 200

        monkeypatch.setattr(Proxy, "swallowing_replies", lambda self: contextlib.nullcontext())
        monkeypatch.setattr(listeners, "_CUT_SECONDS", 0.3)
        with traps.set(Cut(call(Echo).after)), pytest.raises(NoReply):
            sender.send(request, 60)
        assert len(traps.history.faults) == 1


@pytest.mark.needs("toxiproxy")
def test_a_cut_through_toxiproxy_touches_no_other_connection(link, traps, warden):
    doomed, finished = call(Echo, "doomed").after, threading.Event()

    def keep_busy(address):
        with contextlib.closing(Sender(address.host, address.number)) as own:
            calls = 0
            while not finished.is_set():
                calls += own.send(HttpRequest("GET", "/echo/other", "", {}, b""), 60).status == 200
            return calls

    with (
        running_toxiproxy(warden) as toxiproxy,
        served(link.serving("backend"), toxiproxy) as (listener, sender),
        traps.set(Cut(doomed)),
        ThreadPoolExecutor(4) as pool,
    ):
        others = [pool.submit(keep_busy, listener.port) for _ in range(4)]
        try:
            for _ in range(200):
                with pytest.raises(NoReply):
                    sender.send(HttpRequest("GET", "/echo/doomed", "", {}, b""), 60)
        finally:
            finished.set()

        assert all(each.result() for each in others)
        assert wait_until(lambda: len(traps.history.faults) == 200, 60)
