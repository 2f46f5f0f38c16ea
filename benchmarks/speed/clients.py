"""What httpx would cost in the two places that use another HTTP client."""

import json
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from statistics import median

from benchmarks.speed.figures import Figure
from benchmarks.speed.options import Options
from benchmarks.speed.sides import Pair, Side
from freezeproof_faults._http.connection import encode_reply, requests_on
from freezeproof_faults._http.sender import Sender
from freezeproof_faults._network.listener import Listener
from freezeproof_faults._network.ports import LOOPBACK
from freezeproof_faults.messages import HttpReply, HttpRequest
from freezeproof_reference.kit import ports

_ROUNDS, _CALLS = 9, 100
_HEADERS = {"authorization": "Bearer " + "x" * 250}
_DOCUMENT = {"text": "x" * 400}


def measure(options: Options, sides: Pair[Side]) -> Iterator[Figure]:
    """The clients take turns to post a small document on a kept connection."""
    with (
        closing(Listener(_answer, LOOPBACK, None)) as server,
        closing(Sender(server.port.host, server.port.number)) as sender,
        closing(ports.Wire()) as wire,
        ports.http_client() as client,
    ):
        url = f"http://{server.port.address}"
        clients: list[Callable[[], object]] = [
            lambda: client.post(f"{url}/call", json=_DOCUMENT, headers=_HEADERS),
            lambda: wire.request("server", "POST", url, "/call", _DOCUMENT, _HEADERS, 5),
            lambda: sender.send(HttpRequest("POST", "/call", "", _HEADERS, json.dumps(_DOCUMENT).encode()), 5),
        ]
        rounds = [[_cpu_seconds(each) for each in clients] for _ in range(_ROUNDS)]
    by_httpx, by_wire, by_sender = map(median, zip(*rounds, strict=True))
    yield Figure("One call by httpx: times the CPU of the reference's urllib3", None, by_httpx / by_wire)
    yield Figure("One call by httpx: times the CPU of the harness's own client", None, by_httpx / by_sender)


def _answer(listener: Listener, connection: socket.socket) -> None:
    for _ in requests_on(connection, connection.sendall):
        connection.sendall(encode_reply(HttpReply.json(_DOCUMENT)))


def _cpu_seconds(call: Callable[[], object]) -> float:
    """Of this thread alone, since the server has others."""
    start = time.thread_time()
    for _ in range(_CALLS):
        call()
    return time.thread_time() - start
