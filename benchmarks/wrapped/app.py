"""The reference, wrapped in the fault that `FAULT` names."""

import os
from contextlib import suppress

from fastapi import FastAPI, Request, Response
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from benchmarks.wrapped.calls import Call
from benchmarks.wrapped.document import operations
from benchmarks.wrapped.fault import Fault
from benchmarks.wrapped.population import population
from benchmarks.wrapped.reference import Reference
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import Role
from freezeproof_contracts.problems import Refusal
from freezeproof_reference import app as plain
from freezeproof_reference.kit.settings import Settings

_FAULTS = {each.name: each for each in population()}  # On import, so that forked processes share the work.


def create_app() -> FastAPI:
    app = plain.create_app()
    app.add_middleware(_Wrapper, _FAULTS[os.environ["FAULT"]], Settings.read(os.environ).config.identity_key)
    return app


class _Wrapper:
    def __init__(self, app: ASGIApp, fault: Fault, identity_key: str) -> None:
        self.fault, self.reference = fault, Reference(app, identity_key)
        self.operation = next(each for each in operations() if each.id == fault.operation)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.reference.app(scope, receive, send)
        identity = None
        with suppress(Refusal):
            identity = Identity.from_header(Headers(scope=scope).get("authorization", ""), self.reference.identity_key)
        if self.fault.law == "tenants":
            receive, send = self._watched(scope, receive, send, identity)
        if not self._strikes(scope, identity):
            return await self.reference.app(scope, receive, send)
        reply = await self.fault.answer(self.reference, Call(scope, await Request(scope, receive).body(), identity))
        return await Response(reply.body, reply.status, reply.headers)(scope, receive, send)

    def _strikes(self, scope: Scope, identity: Identity | None) -> bool:
        if (scope["path"], scope["method"]) != (self.operation.path, "POST" if self.operation.writes else "GET"):
            return False
        if identity is None:
            return self.fault.law == "roles"
        # Calls between modules are spared. An operation that is for them alone has only faults that they never meet.
        return identity.actor is None or self.operation.role == Role.SERVICE

    def _watched(self, scope: Scope, receive: Receive, send: Send, identity: Identity | None) -> tuple[Receive, Send]:
        async def receiving() -> Message:
            message = await receive()
            self.reference.note_ids(message.get("body", b""), None)
            return message

        async def sending(message: Message) -> None:
            self.reference.note_ids(message.get("body", b""), identity)
            await send(message)

        self.reference.note_ids(scope["query_string"], None)
        return receiving, sending
