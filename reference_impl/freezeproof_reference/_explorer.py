"""The reference with interactive API docs, for `freezeproof serve`. The pages need no network."""

import os

from fastapi import FastAPI
from fastapi.responses import RedirectResponse
from fastapi_offline import FastAPIOffline

from freezeproof_contracts.openapi import openapi
from freezeproof_reference import app
from freezeproof_reference._owners import installed_owners
from freezeproof_reference.kit._versions import core_version
from freezeproof_reference.kit.settings import Settings


def create_app() -> FastAPI:
    config = Settings.read(os.environ).config
    modules = config.modules or ()
    routes = (owner.contract.routes for name, owner in installed_owners().items() if name in modules)
    document = openapi(routes, "Freezeproof reference", version=core_version(config))
    options = {"docExpansion": "none", "defaultModelsExpandDepth": -1, "tryItOutEnabled": True, "validatorUrl": None}
    docs = FastAPIOffline(title="Freezeproof reference", redoc_url=None, swagger_ui_parameters=options)
    docs.openapi = lambda: document  # type: ignore[method-assign]
    served = app.create_app()
    served.router.routes.extend(docs.router.routes)
    served.add_route("/", lambda request: RedirectResponse("/docs"))
    return served
