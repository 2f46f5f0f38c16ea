"""Every object of a reply, at any depth and in a problem too, has fields that no contract knows and that never repeat.

Fields also come in the opposite order, and an optional one that is null is left out. Free JSON is data, and stays.
"""

import json
import secrets
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from freezeproof_contracts import control
from freezeproof_contracts.problems import Problem
from freezeproof_reference._owners import installed_owners

_ROUTES = [control.ROUTES, *(owner.contract.routes for owner in installed_owners().values())]
_REPLIES = {each.path: each.reply for routes in _ROUTES for each in routes.declared}


def apply(app: FastAPI) -> None:
    app.add_middleware(_with_extras)


def _with_extras(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        messages: list[Message] = []

        async def keep(message: Message) -> None:
            messages.append(message)

        if scope["type"] != "http":
            await app(scope, receive, send)
            return
        await app(scope, receive, keep)
        start, plain = messages[0], b"".join(each["body"] for each in messages[1:])
        shape = _REPLIES[scope["path"]] if start["status"] == 200 else Problem
        body = json.dumps(_extended(shape.model_validate_json(plain), json.loads(plain))).encode()
        headers = {**dict(start["headers"]), b"content-length": b"%d" % len(body)}
        headers[b"content-type"] += b"; charset=utf-8"
        await send({**start, "headers": list(headers.items())})
        await send({"type": "http.response.body", "body": body})

    return serve


def _extended(value: object, document: Any) -> Any:
    """The parsed value says which objects of its document are shapes."""
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        known = {
            name: _extended(getattr(value, name), part) if name in fields else part  # A rehearsal adds one.
            for name, part in reversed(document.items())
            if part is not None or name not in fields or fields[name].default is not None
        }
        return {"etag": secrets.token_hex(4), **known, "_links": [{"id": None, "state": "cached", "tenant": 0}]}
    if isinstance(value, list | tuple):
        return [_extended(*pair) for pair in zip(value, document, strict=True)]
    if isinstance(value, dict):
        return {key: _extended(part, document[key]) for key, part in zip(document, value.values(), strict=True)}
    return document
