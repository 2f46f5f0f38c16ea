"""The reference's builds, with one function taken from the source in `MUTATED_SOURCE`."""

import os

from fastapi import FastAPI

from benchmarks.mutation.patching import patch
from freezeproof_reference import app, rehearsal


def _mutate() -> None:
    patch(os.environ["MUTATED_FILE"], [os.environ["MUTATED_FUNCTION"]], os.environ["MUTATED_SOURCE"])


def create_app() -> FastAPI:
    _mutate()
    return app.create_app()


def create_rehearsal() -> FastAPI:
    _mutate()
    return rehearsal.create_app()


def create_rollback() -> FastAPI:
    _mutate()
    return rehearsal.create_rollback()
