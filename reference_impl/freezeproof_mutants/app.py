"""The reference's builds, with the mutant that `FREEZEPROOF_MUTANT` names."""

import os
from collections.abc import Callable
from pathlib import Path

from fastapi import FastAPI

from freezeproof_mutants._catalogue import installed_mutants
from freezeproof_mutants._witness import Witness
from freezeproof_reference import app, rehearsal

_MUTANTS = installed_mutants()


def create_app() -> FastAPI:
    return _mutated(app.create_app)


def create_rehearsal() -> FastAPI:
    return _mutated(rehearsal.create_app)


def create_rollback() -> FastAPI:
    return _mutated(rehearsal.create_rollback)


def _mutated(create: Callable[[], FastAPI]) -> FastAPI:
    mutant, file = _MUTANTS[os.environ["FREEZEPROOF_MUTANT"]], os.environ.get("FREEZEPROOF_MUTANT_SIGHTINGS")
    witness = Witness(Path(file) if file else None, mutant.raises)
    witness.watch_the_background()
    mutant.apply(witness)
    created = create()
    created.add_middleware(witness.watching_requests)
    return created
