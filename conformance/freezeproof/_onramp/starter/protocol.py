"""The backend protocol: routes, tokens, refusals, the test controls and background work."""

import logging
import os
import ssl
import threading
import time
import uuid
from collections.abc import Callable
from typing import Any, TypeVar

import httpx
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from freezeproof_contracts import control, problems
from freezeproof_contracts.config import Config
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import AnyOperation
from freezeproof_contracts.values import MAX_BODY_BYTES, Shape
from freezeproof_contracts.wire import read_request

from .context import Context
from .store import REVISION, Store

Handler = Callable[[Context, Any], Shape]
Worker = Callable[[Context, control.Work], control.Worked]
H = TypeVar("H", bound=Handler)

_TLS = ssl.create_default_context()  # It is slow to build, and an import happens only once for all restarts.


class Adapter:
    """Gathers the handlers when it is imported."""

    def __init__(self, module: str, *, build: str, contract_version: str) -> None:
        self.module, self.build, self.contract_version = module, build, contract_version
        self.handlers: dict[AnyOperation, Handler] = {}
        self.worker: Worker = lambda ctx, request: control.Worked(steps=0, more=False)

    def serves(self, operation: AnyOperation) -> Callable[[H], H]:
        def register(handler: H) -> H:
            self.handlers[operation] = handler
            return handler

        return register

    def works(self, worker: Worker) -> Worker:
        """Name the function that does one tenant's due background work, and says what is left."""
        self.worker = worker
        return worker

    def create_app(self) -> Starlette:
        """Called in each new process. Read the environment and open connections from here on, never at import."""
        process = Process(self)
        if process.config.workers_run:
            threading.Thread(target=process.work_unprompted, daemon=True).start()
        return Starlette(routes=[Route("/{path:path}", process.serve, methods=["GET", "POST", "PUT", "DELETE"])])


class Process:
    """One life of the backend."""

    def __init__(self, adapter: Adapter) -> None:
        self.adapter, self.boot_id = adapter, uuid.uuid4().hex
        self.config = Config.model_validate_json(os.environ["FREEZEPROOF_CONFIG"])
        self.http = httpx.Client(verify=_TLS, trust_env=False)
        self.store = Store(adapter.module, self.http)
        controls: dict[AnyOperation, Handler] = {
            control.describe: self.describe,
            control.work: self.work,
            control.clock: self.clock,
        }
        handlers = adapter.handlers | (controls if self.config.testing else {})
        self.routes = {operation.path: (operation, handler) for operation, handler in handlers.items()}

    def context(self, identity: Identity) -> Context:
        return Context(self.adapter.module, identity, self.config, self.store, self.http)

    async def serve(self, http: Request) -> Response:
        try:
            reply = await self.answer(http)
        except problems.Refusal as refusal:
            problem = refusal.problem
            return Response(problem.model_dump_json(exclude_none=True), problem.status, media_type=problems.MEDIA_TYPE)
        return Response(reply.model_dump_json(), media_type="application/json")

    async def answer(self, http: Request) -> Shape:
        if http.url.path not in self.routes:
            raise problems.NOT_FOUND("no such route")
        operation, handler = self.routes[http.url.path]
        if http.method != operation.method:
            raise problems.METHOD_NOT_ALLOWED()
        identity = Identity.from_header(http.headers.get("authorization", ""), self.config.identity_key)
        if operation.role and operation.role not in identity.roles:
            raise problems.ROLE_REQUIRED(f"it needs the role {operation.role}")
        body = bytearray()
        async for chunk in http.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise problems.TOO_LARGE(f"a body may have at most {MAX_BODY_BYTES} bytes")
        request = read_request(operation, http.url.query, bytes(body))
        return await run_in_threadpool(handler, self.context(identity), request)

    def describe(self, ctx: Context, request: control.Describe) -> control.Description:
        return control.Description(
            modules=[self.adapter.module],
            operations=[operation.id for operation in self.adapter.handlers],
            contract_version=self.adapter.contract_version,
            module_versions={self.adapter.module: self.adapter.contract_version},
            build=self.adapter.build,
            store_revision=REVISION,
            boot_id=self.boot_id,
            limits=self.config.limits,
            clock=True,
            single_writer=True,
        )

    def clock(self, ctx: Context, request: control.Clock) -> control.ClockSet:
        self.config = self.config.model_copy(update={"clock_offset_seconds": request.offset_seconds})
        return control.ClockSet(offset_seconds=request.offset_seconds)

    def work(self, ctx: Context | None, request: control.Work) -> control.Worked:
        """The worker acts as the module itself, whoever asked for the work."""
        return self.adapter.worker(self.context(Identity(request.tenant, f"service:{self.adapter.module}")), request)

    def work_unprompted(self) -> None:
        while True:
            time.sleep(0.2)
            for (tenant,) in self.store.execute("SELECT DISTINCT tenant FROM documents"):
                try:
                    self.work(None, control.Work(module=self.adapter.module, tenant=tenant, worker=self.boot_id))
                except Exception:
                    logging.exception("background work failed, and will be tried again")
