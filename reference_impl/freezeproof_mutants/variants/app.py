"""The reference's builds, with the variants that `FREEZEPROOF_VARIANTS` names, separated by spaces."""

import os
from collections.abc import Callable

from fastapi import FastAPI

from freezeproof_mutants.variants import (
    eager_reconciliation,
    extra_fields,
    other_answers,
    other_ids,
    slow_replies,
    unpausable_workers,
)
from freezeproof_reference import app, rehearsal

VARIANTS: dict[str, Callable[[FastAPI], None]] = {
    "extra-fields": extra_fields.apply,
    "slow-replies": slow_replies.apply,
    "other-ids": other_ids.apply,
    "other-answers": other_answers.apply,
    "eager-reconciliation": eager_reconciliation.apply,
    "unpausable-workers": unpausable_workers.apply,
}


def create_app() -> FastAPI:
    return _varied(app.create_app())


def create_rehearsal() -> FastAPI:
    return _varied(rehearsal.create_app())


def create_rollback() -> FastAPI:
    return _varied(rehearsal.create_rollback())


def _varied(served: FastAPI) -> FastAPI:
    for name in os.environ["FREEZEPROOF_VARIANTS"].split():
        VARIANTS[name](served)
    return served
