"""One HTTP route for each operation: the token first, then the input, then the owner.

The starter that `init` writes has a server like this one, and they share no code on purpose. The starter is the user's
own to edit, so it can import only the contracts. It lies in the harness, of which the reference must know nothing.
"""

from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.routing import Mount, Route, Router

from freezeproof_contracts import control
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import AnyOperation, Call, Routes
from freezeproof_contracts.problems import MEDIA_TYPE, METHOD_NOT_ALLOWED, NOT_FOUND, TOO_LARGE, Refusal
from freezeproof_contracts.values import MAX_BODY_BYTES
from freezeproof_contracts.wire import read_request
from freezeproof_reference import _controls
from freezeproof_reference._head_limit import MAX_HEAD_BYTES, head_too_large
from freezeproof_reference.kit.backend import Backend, require_role
from freezeproof_reference.kit.trace import Trace


def mount(routes: Routes) -> Mount:
    """Routes are tried one by one, so each party's are kept under its own prefix."""
    below = [
        Route(each.path.removeprefix(routes.prefix), endpoint(each), methods=[each.method]) for each in routes.declared
    ]
    return Mount(routes.prefix, Router(below, redirect_slashes=False))


def endpoint(operation: AnyOperation) -> Callable[[Request], Awaitable[Response]]:
    is_control = operation in control.ROUTES.operations

    def answer(backend: Backend, request: Request, identity: Identity, body: bytes) -> str:
        call = Call(operation, read_request(operation, request.scope["query_string"].decode("latin-1"), body))
        if is_control:
            return _controls.control(backend, call.request).model_dump_json()
        return backend.handle(call, identity, _trace(request)).model_dump_json()

    async def serve(request: Request) -> Response:
        backend: Backend = request.app.state.backend
        try:
            if not (backend.config.testing if is_control else operation.party in backend.owners):
                raise NOT_FOUND("no such route")
            if _head_bytes(request) > MAX_HEAD_BYTES:
                raise head_too_large()
            identity = Identity.from_header(request.headers.get("authorization", ""), backend.config.identity_key)
            require_role(operation, identity)
            reply = await run_in_threadpool(answer, backend, request, identity, await _body(request))
        except Refusal as refusal:
            return _problem(refusal)
        return Response(reply, media_type="application/json")

    return serve


def _head_bytes(request: Request) -> int:
    return len(request.scope["query_string"]) + sum(len(name) + len(value) for name, value in request.scope["headers"])


def _trace(request: Request) -> Trace:
    parents = request.headers.getlist("traceparent")
    return Trace.below(parents[0] if len(parents) == 1 else "")


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise TOO_LARGE(f"a body may have at most {MAX_BODY_BYTES} bytes")
    return bytes(body)


def _problem(refusal: Refusal) -> Response:
    problem = refusal.problem
    response = Response(problem.model_dump_json(exclude_none=True), problem.status, media_type=MEDIA_TYPE)
    if problem.retry_after_seconds is not None:
        response.headers["retry-after"] = str(problem.retry_after_seconds)
    if problem.status == 401:
        response.headers["www-authenticate"] = "Bearer"
    return response


async def no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    response = _problem(METHOD_NOT_ALLOWED() if error.status_code == 405 else NOT_FOUND("no such route"))
    response.headers.update(error.headers or {})
    return response
