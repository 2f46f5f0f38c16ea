"""The reference as a fault sees it: something to ask, and a memory of what has passed."""

import re
from dataclasses import dataclass, field
from typing import Any

from starlette.types import ASGIApp, Message

from benchmarks.wrapped.calls import Call, Reply
from freezeproof_contracts.identity import Identity

_MINTED = re.compile(rb"\b[0-9a-f]{32}\b")


@dataclass
class Reference:
    app: ASGIApp
    identity_key: str
    owners: dict[str, Identity | None] = field(default_factory=dict)
    """For each id, who was first told it. None if a caller made it up."""
    memory: dict[Any, Any] = field(default_factory=dict)
    """The fault's own."""

    async def ask(self, call: Call) -> Reply:
        sent: list[Message] = []

        async def receive() -> Message:
            return {"type": "http.request", "body": call.body}

        async def send(message: Message) -> None:
            sent.append(message)

        await self.app(dict(call.scope), receive, send)
        start, *parts = sent
        headers = {name.decode(): value.decode() for name, value in start["headers"] if name != b"content-length"}
        return Reply(start["status"], headers, b"".join(each.get("body", b"") for each in parts))

    async def ask_as(self, identity: Identity, call: Call) -> Reply:
        return await self.ask(call.signed(identity.token(self.identity_key)))

    def note_ids(self, text: bytes, owner: Identity | None) -> None:
        for each in _MINTED.findall(text):
            self.owners.setdefault(each.decode(), owner)
