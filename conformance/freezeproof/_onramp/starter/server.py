"""One route for each operation: the token first, then the input, then the handler."""

import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import anyio.to_thread
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import AnyOperation
from freezeproof_contracts.problems import MEDIA_TYPE, METHOD_NOT_ALLOWED, NOT_FOUND, ROLE_REQUIRED, TOO_LARGE, Refusal
from freezeproof_contracts.values import MAX_BODY_BYTES, Shape
from freezeproof_contracts.wire import read_request

from .controls import Controls, keep_working
from .module import Module
from .process import Process, Unreachable

_THREADS = 1000  # A held call keeps its thread, and a peer may call back.


def create_app(name: str, open_module: Callable[[Process], Module]) -> Starlette:
    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        anyio.to_thread.current_default_thread_limiter().total_tokens = _THREADS
        process, stop = Process(name), threading.Event()
        module = await anyio.to_thread.run_sync(open_module, process)  # Off the event loop, as all its calls are.
        handlers = {**module.handlers(), **(Controls(module).handlers() if process.config.testing else {})}
        app.router.routes.extend(_route(module, operation, handle) for operation, handle in handlers.items())
        if process.config.workers_run:
            threading.Thread(target=keep_working, args=(module, stop), daemon=True).start()
        yield
        stop.set()
        await anyio.to_thread.run_sync(module.close)

    app = Starlette(lifespan=lifespan, exception_handlers={HTTPException: _no_route})
    app.router.redirect_slashes = False
    return app


def _route(module: Module, operation: AnyOperation, handle: Callable[[Identity, Any], Shape]) -> Route:
    async def serve(request: Request) -> Response:
        try:
            who = Identity.from_header(request.headers.get("authorization", ""), module.process.config.identity_key)
            if operation.role and operation.role not in who.roles:
                raise ROLE_REQUIRED(f"{operation.id} needs the role {operation.role}")
            fields = read_request(operation, request.url.query, await _body(request))
            reply = await anyio.to_thread.run_sync(handle, who, fields)
        except Refusal as refusal:
            return _problem(refusal)
        except module.store_errors:
            return _problem(Unreachable("the store"))
        return Response(reply.model_dump_json(), media_type="application/json")

    return Route(operation.path, serve, methods=[operation.method])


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


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    response = _problem(METHOD_NOT_ALLOWED() if error.status_code == 405 else NOT_FOUND("no such route"))
    response.headers.update(error.headers or {})
    return response
