"""Wherever the contracts allow several answers, one that the reference does not give. Each owner has a module here."""

import pkgutil
from importlib import import_module

from fastapi import FastAPI

_OWNERS = [import_module(each.name) for each in pkgutil.iter_modules(__path__, f"{__name__}.")]


def apply(app: FastAPI) -> None:
    for owner in _OWNERS:
        owner.apply(app)
