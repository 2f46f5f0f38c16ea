"""HTTP/1.1 on a socket. Every call of a run crosses it twice, so the parsing is llhttp's, in C.

No server library is used, since a fault needs the socket itself: a reply is held, paused after some of its bytes, or
cut by a reset or a Toxiproxy toxic. WSGI and ASGI servers hide it, and answer 500 if a handler sends nothing.
"""

import select
import socket
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import httptools

from freezeproof_faults.messages import PROBLEM_TYPE, HttpReply, HttpRequest

MAX_MESSAGE_BYTES = 16 * 1024 * 1024
MAX_HEADER_BYTES = 64 * 1024


@dataclass
class Parts:
    """One message, as far as it has been read."""

    start: str = ""
    """A request's method, or a reply's status."""
    target: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    header_bytes: int = 0
    body: bytearray = field(default_factory=bytearray)
    keep_alive: bool = False


class Reader:
    """Gathers what the parser finds. The parser calls the `on_` methods."""

    def __init__(self, parser: type[httptools.HttpRequestParser] | type[httptools.HttpResponseParser]) -> None:
        self.current = Parts()
        self.whole: deque[Parts] = deque()
        self.mid_message = False
        self.fault: str | None = None
        """Why no more can be read, as in "it is not HTTP". The messages that came before it stand."""
        self.too_large = False
        self._unfinished_bytes = 0
        self._parser = parser(self)

    def feed(self, data: bytes) -> None:
        self._unfinished_bytes += len(data)
        try:
            while data:
                data = self._parse(data)
        except httptools.HttpParserError as error:
            self.fault = self.fault or f"is not HTTP: {error}"
        if max(self._unfinished_bytes, len(self.current.body)) > MAX_MESSAGE_BYTES:
            self.fault, self.too_large = f"is longer than {MAX_MESSAGE_BYTES} bytes", True

    def _parse(self, data: bytes) -> bytes:
        """Returns what is still to be parsed.

        An offer to change protocol, such as the `Upgrade: h2c` of Java's client, is declined by answering as usual.
        The parser stops at one, short of its body, so the head is read again without the offer.
        """
        try:
            self._parser.feed_data(data)
        except httptools.HttpParserUpgrade as stop:
            offer, version = self.whole.pop(), self._parser.get_http_version()
            if not offer.target or offer.headers.pop("upgrade", None) is None:
                raise httptools.HttpParserError("it changes to another protocol") from None
            lines = [f"{offer.start} {offer.target.decode('latin-1')} HTTP/{version}"]
            lines += map(": ".join, offer.headers.items())
            self._parser = httptools.HttpRequestParser(self)
            return "\r\n".join([*lines, "", ""]).encode("latin-1") + data[int(stop.args[0]) :]
        return b""

    def on_message_begin(self) -> None:
        self.mid_message = True

    def on_url(self, part: bytes) -> None:
        self.current.target += part

    def on_header(self, name: bytes, value: bytes) -> None:
        """A repeated header keeps every value, since checks search them for what must not leave."""
        self.current.header_bytes += len(name) + len(value)
        if self.current.header_bytes > MAX_HEADER_BYTES:
            self.fault, self.too_large = f"has more than {MAX_HEADER_BYTES} bytes of headers", True
            raise httptools.HttpParserError
        key, text = name.decode("latin-1").lower(), value.decode("latin-1").rstrip(" \t")
        if (earlier := self.current.headers.setdefault(key, text)) != text:
            self.current.headers[key] = f"{earlier}, {text}"

    def on_headers_complete(self) -> None:
        parser = self._parser
        if isinstance(parser, httptools.HttpRequestParser):
            self.current.start = parser.get_method().decode()
        else:
            self.current.start = str(parser.get_status_code())
        self.current.keep_alive = parser.should_keep_alive()

    def on_body(self, part: bytes) -> None:
        self.current.body += part

    def on_message_complete(self) -> None:
        if len(self.current.body) > MAX_MESSAGE_BYTES:
            raise httptools.HttpParserError
        self.whole.append(self.current)
        self.current, self.mid_message, self._unfinished_bytes = Parts(), False, 0


def encode(first_line: str, headers: Mapping[str, str], body: bytes) -> bytes:
    lines = [first_line, *(f"{name}: {value}" for name, value in headers.items()), f"content-length: {len(body)}"]
    head = "\r\n".join([*lines, "", ""])
    if head.count("\n") != len(lines) + 1 or head.count("\r") != len(lines) + 1:
        raise ValueError("a header cannot hold a line break")
    return head.encode("latin-1") + body


def encode_reply(reply: HttpReply, method: str = "") -> bytes:
    data = encode(f"HTTP/1.1 {reply.status} ", {**reply.headers, "content-type": reply.content_type}, reply.body)
    return data.removesuffix(reply.body) if reply.stalls or method == "HEAD" or reply.status in (204, 304) else data


def requests_on(connection: socket.socket, send: Callable[[bytes], None]) -> Iterator[HttpRequest]:
    """Until the client leaves, or is refused for what it sends. Each must be answered before the next."""
    reader, connected = Reader(httptools.HttpRequestParser), partial(_connected, connection)
    invited, reused = None, False
    while not reader.fault and (data := connection.recv(65536)):
        reader.feed(data)
        while reader.whole:
            parts = reader.whole.popleft()
            path, _, query = parts.target.decode("latin-1").partition("?")
            yield HttpRequest(parts.start, path, query, parts.headers, bytes(parts.body), connected, reused)
            reused = True
            if not parts.keep_alive:
                return
        head = reader.current
        if reader.fault:
            send(encode_reply(_unreadable(reader)))
        elif head.start and head is not invited and head.headers.get("expect", "").lower() == "100-continue":
            invited = head
            send(b"HTTP/1.1 100 Continue\r\n\r\n")


def _unreadable(reader: Reader) -> HttpReply:
    status, code = (413, "too_large") if reader.too_large else (400, "invalid_request")
    problem = {"type": f"urn:freezeproof:problem:{code}", "title": "The request cannot be read", "status": status}
    problem |= {"code": code, "detail": f"the request {reader.fault}"}
    return replace(HttpReply.json(problem, status, {"connection": "close"}), content_type=PROBLEM_TYPE)


def _connected(connection: socket.socket) -> bool:
    """It reads nothing, so any thread may ask."""
    descriptor, hang_up = connection.fileno(), select.poll()
    if descriptor < 0:
        return False
    hang_up.register(descriptor, select.POLLRDHUP)
    return not hang_up.poll(0)
