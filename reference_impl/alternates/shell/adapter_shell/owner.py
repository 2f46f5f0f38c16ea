"""A module whose handlers are its methods."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from starlette.applications import Starlette
from starter.module import Handlers, Module
from starter.process import http_client
from starter.server import create_app

from freezeproof_contracts import CONTRACT_VERSION
from freezeproof_contracts.operations import Routes
from freezeproof_contracts.values import Shape


class Owner(Module):
    """It serves each operation for which it has a method of the same name.

    For example, `def cancel(self, who: Identity, request: ActionRef) -> ActionReport`.
    """

    routes: ClassVar[Routes]
    contract_version = CONTRACT_VERSION

    def handlers(self) -> Handlers:
        return {each: getattr(self, each.name) for each in self.routes.operations if hasattr(type(self), each.name)}


def app_factory(owner_class: type[Owner]) -> Callable[[], Starlette]:
    """What a backend file names as `app`. Call it at import, so that no fork has to repeat the slow work."""
    http_client().close()
    _build_below(Shape)
    return partial(create_app, owner_class.routes.party, owner_class)


def _build_below(shape: type[Shape]) -> None:
    for each in shape.__subclasses__():
        each.model_rebuild(raise_errors=False)
        _build_below(each)
