"""Sends one HTTP request: no retries, no redirects, no proxies, and a limit on the reply's size and time.

It is not httpx, for two reasons. A library limits each read and not the whole reply, so a backend that drips bytes
could stall a check for ever. And every call of a run comes this way, for which httpx takes about eight times the CPU:
`make bench ARGS=clients` measures it.
"""

import select
import socket
import string
import time
from contextlib import suppress
from urllib.parse import quote

import httptools

from freezeproof_faults._http.connection import MAX_MESSAGE_BYTES, Parts, Reader, encode
from freezeproof_faults.messages import HttpReply, HttpRequest

_IDLE_SECONDS = 2  # Well below any server's keep-alive time, so that no call is lost to a closing connection.
_HOP_BY_HOP = {
    *("accept-encoding", "connection", "content-length", "date", "expect", "host"),
    *("http2-settings", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"),
}


class NoReply(Exception):
    """The connection was refused or cut, or the time ran out."""

    def __init__(self, reason: str, *, timed_out: bool = False, dropped: bool = False) -> None:
        super().__init__(reason)
        self.timed_out = timed_out
        self.dropped = dropped
        """The server took the request, and then closed the connection."""


class Sender:
    """Connections to one address."""

    def __init__(self, host: str, port: int) -> None:
        self._host, self._port = host, port
        self._idle: list[tuple[float, socket.socket]] = []

    def send(self, request: HttpRequest, timeout: float) -> HttpReply:
        headers = {name: value for name, value in request.headers.items() if name.lower() not in _HOP_BY_HOP}
        headers |= {"host": f"{self._host}:{self._port}", "accept-encoding": "identity"}
        data = encode(f"{request.method} {quote(request.target, string.punctuation)} HTTP/1.1", headers, request.body)
        try:
            parts = self._exchange(data, request.method, timeout)
        except TimeoutError:
            raise NoReply(f"no whole reply within {timeout:g} s", timed_out=True) from None
        except OSError as error:
            raise NoReply(f"the connection failed: {error}", dropped=isinstance(error, ConnectionResetError)) from None
        kept = {name: value for name, value in parts.headers.items() if name not in _HOP_BY_HOP}
        return HttpReply(int(parts.start), bytes(parts.body), kept.pop("content-type", ""), kept)

    def close(self) -> None:
        idle, self._idle = self._idle, []
        for _, connection in idle:
            connection.close()

    def _exchange(self, data: bytes, method: str, timeout: float) -> Parts:
        deadline = time.monotonic() + timeout
        connection, reusable = self._take(timeout), False
        try:
            connection.settimeout(timeout)
            with suppress(BrokenPipeError, ConnectionResetError):  # A server may refuse a body before it has all of it.
                connection.sendall(data)
            parts = _read_reply(connection, method, deadline)
            reusable = parts.keep_alive
            return parts
        finally:
            if reusable:
                self._idle.append((time.monotonic(), connection))
            else:
                connection.close()

    def _take(self, timeout: float) -> socket.socket:
        with suppress(IndexError):
            while True:
                since, connection = self._idle.pop()
                closed = select.poll()
                closed.register(connection, select.POLLIN)
                if time.monotonic() - since < _IDLE_SECONDS and not closed.poll(0):
                    return connection
                connection.close()
        connection = socket.create_connection((self._host, self._port), timeout)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection


def _read_reply(connection: socket.socket, method: str, deadline: float) -> Parts:
    """A connection on which more came than one reply, or may come, is not used again."""
    reader, received = Reader(httptools.HttpResponseParser), 0
    while data := connection.recv(1 << 16):
        if (received := received + len(data)) > MAX_MESSAGE_BYTES:
            raise NoReply(f"the reply is longer than {MAX_MESSAGE_BYTES} bytes")
        reader.feed(data)
        while reader.whole:
            if not (parts := reader.whole.popleft()).start.startswith("1"):
                parts.keep_alive &= not (reader.whole or reader.mid_message or reader.fault)
                return _head_of(parts) if method == "HEAD" else parts
        if method == "HEAD" and reader.current.start:
            return _head_of(reader.current)
        if reader.fault:
            raise NoReply(f"the reply {reader.fault}")
        if (left := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        connection.settimeout(left)
    headers = reader.current.headers
    framed = "content-length" in headers or "chunked" in headers.get("transfer-encoding", "").lower()
    if reader.current.start and not framed:
        return reader.current  # Such a body ends with the connection.
    raise ConnectionResetError("it was closed before a whole reply")


def _head_of(parts: Parts) -> Parts:
    return Parts(parts.start, headers=parts.headers)
