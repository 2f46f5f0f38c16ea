"""The reference as an ASGI app: `freezeproof_reference.app:create_app`.

Importing this module does all the slow work that needs no settings, so a process forked afterwards starts quickly.
"""

import os
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

import anyio.to_thread
from fastapi import FastAPI
from starlette.exceptions import HTTPException

from freezeproof_contracts import control
from freezeproof_reference import _http
from freezeproof_reference._head_limit import LimitedHead
from freezeproof_reference._owners import installed_owners
from freezeproof_reference._warm_up import warm_up
from freezeproof_reference.kit.backend import Backend
from freezeproof_reference.kit.settings import Build, Settings
from freezeproof_reference.kit.workers import running_by_themselves

__all__ = ["create_app"]

# A handler may wait for a peer in this same process, so a small pool could fill with callers and deadlock.
_THREADS = 1000
_ROUTES = [_http.mount(each) for each in (control.ROUTES, *(o.contract.routes for o in installed_owners().values()))]
warm_up()


def create_app(build: Build | None = None) -> FastAPI:
    """An app that reads the `FREEZEPROOF_*` variables, and opens its stores when its lifespan begins."""
    settings = Settings.read(os.environ)
    for owner in installed_owners().values():
        if owner.check_config:
            owner.check_config(settings.config)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        anyio.to_thread.current_default_thread_limiter().total_tokens = _THREADS
        with ExitStack() as resources:
            backend = app.state.backend = Backend(settings, installed_owners(), build or Build(), resources)
            if backend.config.workers_run:
                resources.enter_context(running_by_themselves(backend))
            yield

    app = FastAPI(lifespan=lifespan, openapi_url=None, redirect_slashes=False)
    app.state._http_protocol = LimitedHead  # The harness's launcher serves it with this.
    app.router.routes.extend(_ROUTES)
    app.add_exception_handler(HTTPException, _http.no_route)
    return app
