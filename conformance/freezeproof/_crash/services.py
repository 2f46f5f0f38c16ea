"""The outside services of a program. Each is a witness: it counts what was applied."""

import json
import re
import threading
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from freezeproof._crash.file import Service
from freezeproof._crash.placeholders import fill
from freezeproof_faults._http.sender import NoReply, Sender
from freezeproof_faults.messages import HttpReply, HttpRequest
from freezeproof_faults.world import _chat_model

_READS = ("GET", "HEAD", "OPTIONS")
_UPSTREAM_SECONDS = 60
_ID = re.compile(r"(?<=/)(?=[^/]*[0-9])[^/]{12,}|(?<=/)[0-9a-f]{6,}(?![^/])(?<![a-f]{6})")


@dataclass(frozen=True)
class Effect:
    """A call that changed something at a service."""

    operation: str
    request: HttpRequest


def operation_of(request: HttpRequest) -> str:
    """Its method and path, without the ids that may be new in each run."""
    return f"{request.method} {_ID.sub('*', request.path)[:200]}"


def is_write(request: HttpRequest) -> bool:
    return request.method not in _READS


class Witness:
    def __init__(self, name: str, service: Service) -> None:
        self.name, self._service = name, service
        self.received: list[HttpRequest] = []
        self.applied: list[Effect] = []
        self.trouble: str | None = None
        """Why its counts cannot be trusted."""
        self._replies: dict[tuple[str, str], HttpReply] = {}
        self._lock = threading.Lock()

    def answer(self, request: HttpRequest) -> HttpReply:
        """A write whose key has been seen in that operation gets the first reply again, and is not applied."""
        key = request.headers.get((self._service.idempotency_header or "").lower())
        operation = operation_of(request)
        with self._lock:
            self.received.append(request)
            if key and is_write(request) and (earlier := self._replies.get((operation, key))):
                return earlier
            reply = self._reply(request)
            if is_write(request) and reply.status < 400:
                self.applied.append(Effect(operation, request))
                if key:
                    self._replies[operation, key] = reply
            return reply

    def _reply(self, request: HttpRequest) -> HttpReply:
        service = self._service
        if service.upstream:
            return self._forward(service.upstream, request)
        if service.kind:
            said = _chat_model.answer(request.method, request.path, request.body, service.turns)
            return HttpReply(said.status, said.body, said.content_type)
        document = fill({} if service.reply is None else service.reply, {"n": str(len(self.applied) + 1)})
        return HttpReply(200, json.dumps(document).encode())

    def _forward(self, url: str, request: HttpRequest) -> HttpReply:
        parts = urlsplit(url)
        sender = Sender(parts.hostname or "", parts.port or 80)
        try:
            return sender.send(replace(request, path=parts.path.rstrip("/") + request.path), _UPSTREAM_SECONDS)
        except NoReply as error:
            self.trouble = f"services.{self.name}.upstream did not answer at {url}: {error}"
            raise
        finally:
            sender.close()
