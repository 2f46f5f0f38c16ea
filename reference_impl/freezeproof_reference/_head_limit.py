"""uvicorn keeps a request's headers in memory however long they are, before any app can refuse them."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from freezeproof_contracts.problems import MEDIA_TYPE, TOO_LARGE, Refusal

MAX_HEAD_BYTES = 64 * 1024
_LINGER_SECONDS = 5


def head_too_large() -> Refusal:
    return TOO_LARGE(f"a request's address and headers may have at most {MAX_HEAD_BYTES} bytes")


class LimitedHead(HttpToolsProtocol):
    _pending = 0
    """Bytes that have come since the parser last handed something on."""

    def data_received(self, data: bytes) -> None:
        if self._pending > MAX_HEAD_BYTES:
            return  # Closing at once would reset the connection, and a client that is still sending would see no reply.
        self._pending += len(data)
        super().data_received(data)
        if self._pending > MAX_HEAD_BYTES and not self.transport.is_closing():
            body = head_too_large().problem.model_dump_json(exclude_none=True)
            head = f"content-type: {MEDIA_TYPE}\r\ncontent-length: {len(body)}\r\nconnection: close"
            self.transport.write(f"HTTP/1.1 413 Content Too Large\r\n{head}\r\n\r\n{body}".encode())
            self.loop.call_later(_LINGER_SECONDS, self.transport.close)

    def on_headers_complete(self) -> None:
        self._pending = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._pending = 0
        super().on_body(body)
