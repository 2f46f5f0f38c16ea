"""The outside services of a program. Each is a witness: it counts what was applied."""

import json
import threading
import uuid
from dataclasses import replace
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from freezeproof._crash.file import Service
from freezeproof._crash.placeholders import fill
from freezeproof._crash.requests import is_write, operation_of
from freezeproof_faults._http.sender import NoReply, Sender
from freezeproof_faults.messages import HttpReply, HttpRequest
from freezeproof_faults.world import _chat_model

_UPSTREAM_SECONDS = 60


class Witness:
    def __init__(self, name: str, service: Service) -> None:
        self.name, self._service = name, service
        self.received: list[HttpRequest] = []
        self.applied: list[HttpRequest] = []
        self.trouble: str | None = None
        """Why its counts cannot be trusted."""
        self._replies: dict[tuple[str, str], HttpReply] = {}
        self._run = uuid.uuid4().hex
        self._lock = threading.Lock()

    def is_effect(self, request: HttpRequest) -> bool:
        """Whether making it again would do harm. No program can avoid asking a model again after a lost reply."""
        repeatable = any(fnmatchcase(operation_of(request), glob) for glob in self._service.repeatable)
        return is_write(request) and not (self._service.kind or repeatable)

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
                self.applied.append(request)
                if key:
                    self._replies[operation, key] = reply
            return reply

    def _reply(self, request: HttpRequest) -> HttpReply:
        service = self._service
        if service.upstream:
            return self._forward(service.upstream, request)
        if service.kind:
            said = _chat_model.answer(request.method, request.path, request.body, service.turns)
            fresh = f'"id": "call_{uuid.uuid4().hex[:8]}'.encode()  # A real model never gives the same id again.
            return HttpReply(said.status, said.body.replace(b'"id": "call_', fresh), said.content_type)
        document = fill({} if service.reply is None else service.reply, {"n": str(len(self.applied) + 1)})
        return HttpReply(200, json.dumps(document).encode())

    def _forward(self, url: str, request: HttpRequest) -> HttpReply:
        parts = urlsplit(url)
        sender = Sender(parts.hostname or "", parts.port or 80)
        path, headers = parts.path.rstrip("/") + request.path, {**request.headers, "freezeproof-run": self._run}
        try:
            return sender.send(replace(request, path=path, headers=headers), _UPSTREAM_SECONDS)
        except NoReply as error:
            self.trouble = f"services.{self.name}.upstream did not answer at {url}: {error}"
            raise
        finally:
            sender.close()
