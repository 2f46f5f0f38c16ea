"""Joins your handlers and the store to the server, which speaks the backend protocol."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from starlette.applications import Starlette

from freezeproof_contracts.control import Work, Worked
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import AnyOperation
from freezeproof_contracts.values import Shape

from . import server
from .context import Context
from .module import Handlers, Module
from .process import Process
from .store import REVISION, Store

Handler = Callable[[Context, Any], Shape]
Worker = Callable[[Context, Work], Worked]
H = TypeVar("H", bound=Handler)


class Adapter:
    """Gathers the handlers when it is imported."""

    def __init__(self, module: str, *, build: str, contract_version: str) -> None:
        self.module, self.build, self.contract_version = module, build, contract_version
        self.handlers: dict[AnyOperation, Handler] = {}
        self.worker: Worker = lambda ctx, request: Worked(steps=0, more=False)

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
        return server.create_app(self.module, partial(Running, self))


class Running(Module):
    """The adapter in one process, with its store open."""

    store_revision = REVISION
    single_writer = True

    def __init__(self, adapter: Adapter, process: Process) -> None:
        super().__init__(process)
        self.build, self.contract_version = adapter.build, adapter.contract_version
        self.adapter, self.store = adapter, Store(process)

    def handlers(self) -> Handlers:
        return {operation: partial(self.handle, handler) for operation, handler in self.adapter.handlers.items()}

    def handle(self, handler: Handler, who: Identity, request: Any) -> Shape:
        return handler(Context(who, self.process, self.store), request)

    def do_work(self, work: Work) -> Worked:
        """The worker acts as the module itself, whoever asked for the work."""
        itself = Identity(work.tenant, f"service:{self.process.module}")
        return self.adapter.worker(Context(itself, self.process, self.store), work)

    def tenants_with_work(self) -> list[str]:
        return [tenant for (tenant,) in self.store.execute("SELECT DISTINCT tenant FROM documents")]
