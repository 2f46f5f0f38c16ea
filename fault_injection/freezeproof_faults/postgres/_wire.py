"""Both sockets of a relayed connection. It pairs each of the server's answers with the message that asked for it."""

import select
import socket
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from freezeproof_faults.postgres.framing import Framer, Message

SYNC = Message(b"S")
_FLUSH = Message(b"H").encode()
_TERMINATE = Message(b"X").encode()
_ENDED_BY = {
    b"": b"Z",  # start-up: ReadyForQuery
    b"Q": b"Z",  # Query
    b"F": b"Z",  # FunctionCall
    b"S": b"Z",  # Sync
    b"P": b"1",  # Parse: ParseComplete
    b"B": b"2",  # Bind: BindComplete
    b"C": b"3",  # Close: CloseComplete
    b"D": b"Tn",  # Describe: RowDescription, NoData
    b"E": b"CIs",  # Execute: CommandComplete, EmptyQueryResponse, PortalSuspended
}
_URGENT = b"ENAGRvZ"  # What the server itself sends at once. The rest waits for a Sync, a Flush or a full buffer.
_BUFFER_BYTES = 1 << 16


def fields(answer: Message) -> dict[str, str]:
    """Those of an error or a notice, by their letters."""
    return {chr(each[0]): each[1:].decode(errors="replace") for each in answer.body.split(b"\0") if each}


@dataclass(slots=True)
class Request:
    """A message to the server, and what became of it."""

    message: Message
    keep: bytes = b""
    """The kinds of answer that go to `kept`, and not to the client."""
    tags_shown: int = 0
    """How many CommandCompletes the client gets in spite of that."""
    offset: int = 0
    """What to add to the position in an error, when the message holds only a piece of the client's SQL."""
    undo: Callable[[], object] | None = None
    """Called if it fails or is skipped."""
    kept: list[Message] = field(default_factory=list)
    failed: bool = False
    tag: bytes = b""

    def answers(self, kinds: bytes) -> list[Message]:
        return [each for each in self.kept if each.kind in kinds]

    def fail(self) -> None:
        self.failed = True
        if self.undo:
            self.undo()


class Wire:
    """Its methods raise ConnectionAbortedError once either side has gone."""

    def __init__(self, client: socket.socket, server: socket.socket) -> None:
        self.status = b"I"
        """Idle, in a Transaction block, or in one that had an Error."""
        self.skipping = False
        """After an error in the extended protocol, the server ignores everything up to the next Sync."""
        self.in_pipeline = False
        """Messages of the extended protocol have been sent since the last Sync."""
        self.had_an_error = False
        self.settings: dict[bytes, bytes] = {}
        self.withholding = False
        self.for_client: list[bytes] = []
        self._client, self._server = client, server
        self._from_client, self._from_server = Framer(), Framer()
        self._for_server = bytearray()
        self._awaited: deque[Request] = deque()
        self._reported: dict[bytes, bytes] = {}
        self._unsent = 0
        self._urgent = self._copying = self._client_left = self._closed = False
        self._last_words = b""
        self._poll = select.poll()

    def send(self, request: Request) -> Request:
        kind = request.message.kind
        self._for_server += request.message.encode()
        self.skipping &= kind != b"S"
        if self.skipping:
            request.fail()
        elif kind in _ENDED_BY:
            self._awaited.append(request)
            self.in_pipeline = _ENDED_BY[kind] != b"Z"
        return request

    def settle(self) -> None:
        """Wait for the answers to all that was sent."""
        if self._awaited and self.in_pipeline:
            self._for_server += _FLUSH
        while self._awaited:
            if self._copying and (message := self._from_client.next()):
                self._copy(message)
            else:
                self._wait()

    def next_from_client(self, *, startup: bool = False) -> Message:
        while len(self._for_server) > _BUFFER_BYTES:
            self._wait()
        while (message := self._from_client.next(startup=startup)) is None:
            if self._client_left and not self._for_server:
                raise ConnectionAbortedError
            self._wait()
        return message

    def show(self, *answers: Message) -> None:
        for answer in answers:
            if answer.kind == b"Z" and self._reported != self.settings:
                self._report_settings()
            self.for_client.append(answer.encode())
            self._unsent += len(answer.body) + 5
            self._urgent |= answer.kind in _URGENT

    def flush(self) -> None:
        data = b"".join(self.for_client)
        self.for_client, self._unsent, self._urgent = [], 0, False
        if data and not self._client_left:
            self._client.sendall(data)

    def _report_settings(self) -> None:
        """Only now, since one that a transaction sets for itself alone is no news once it has ended."""
        for name, value in self.settings.items():
            if self._reported.get(name) != value:
                self.show(Message(b"S", name + b"\0" + value + b"\0"))
        self._reported = dict(self.settings)

    def _copy(self, message: Message) -> None:
        if message.kind not in b"HS":  # The server ignores these during a copy.
            self._for_server += message.encode()
        if message.kind not in b"dHS":
            self._copying = False
            self._for_server += _FLUSH

    def _hear(self, answer: Message) -> None:
        kind = answer.kind
        if kind == b"S":
            name, value = answer.body.split(b"\0")[:2]
            self.settings[name] = value
            return
        if kind == b"A" or not self._awaited or (kind == b"E" and fields(answer).get("V") != "ERROR"):
            self.show(answer)
            return
        request = self._awaited[0]
        if request.offset and kind in b"EN":
            answer = _moved(answer, request.offset)
        if kind == b"C":
            request.tag, request.tags_shown = answer.body[:-1], request.tags_shown - 1
        if kind in request.keep and not (kind == b"C" and request.tags_shown >= 0):
            request.kept.append(answer)
        else:
            self.show(answer)
        if kind in _ENDED_BY[request.message.kind]:
            self._awaited.popleft()
            self.status = answer.body if kind == b"Z" else self.status
        elif kind == b"G":
            self._copying = True
        elif kind == b"E":
            self._fail(request)

    def _fail(self, request: Request) -> None:
        self._copying, self.had_an_error = False, True
        if _ENDED_BY[request.message.kind] == b"Z":
            request.fail()
            return
        skipped = []
        while self._awaited and self._awaited[0].message.kind != b"S":
            skipped.append(self._awaited.popleft())
        for each in reversed(skipped):
            each.fail()
        self.skipping = not self._awaited

    def _wait(self) -> None:
        """Writing to the server never blocks, for it may be waiting to write to us."""
        if self._closed:
            raise ConnectionAbortedError
        if (self._urgent or self._unsent > _BUFFER_BYTES) and not self.withholding:
            self.flush()
        if self._for_server:
            backed_up = len(self._for_server) > _BUFFER_BYTES
            self._write()
            if not self._for_server and (backed_up or self._client_left):
                return
        self._poll.register(self._server, select.POLLIN | (select.POLLOUT if self._for_server else 0))
        if not self._client_left:
            self._poll.register(self._client, select.POLLIN if len(self._for_server) <= _BUFFER_BYTES else 0)
        for descriptor, events in self._poll.poll():
            if descriptor == self._client.fileno():
                self._read_client()
            elif events != select.POLLOUT:
                self._read_server()

    def _write(self) -> None:
        try:
            del self._for_server[: self._server.send(self._for_server, socket.MSG_DONTWAIT)]
        except BlockingIOError:
            pass
        except ConnectionError:  # Its last words are still to be read.
            self._for_server.clear()

    def _read_client(self) -> None:
        if data := _receive(self._client):
            self._last_words = (self._last_words + data[-5:])[-5:]
            self._from_client.feed(data)
        elif self._last_words == _TERMINATE and not self._copying:  # It said goodbye, so what it asked for is done.
            self._client_left = True
            self._poll.unregister(self._client)
        else:
            self._closed = True
            raise ConnectionAbortedError

    def _read_server(self) -> None:
        if not (data := _receive(self._server)):
            self._closed = True
            self.flush()
            raise ConnectionAbortedError
        self._from_server.feed(data)
        while answer := self._from_server.next():
            self._hear(answer)


def _receive(source: socket.socket) -> bytes:
    with suppress(ConnectionError):
        return source.recv(1 << 18)
    return b""


def _moved(answer: Message, offset: int) -> Message:
    parts = answer.body.split(b"\0")
    return Message(answer.kind, b"\0".join(b"P%d" % (int(p[1:]) + offset) if p[:1] == b"P" else p for p in parts))
