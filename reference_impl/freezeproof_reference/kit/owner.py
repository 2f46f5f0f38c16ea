"""What one owner hands to the backend."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import sqlalchemy as sa

from freezeproof_contracts.config import Config
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.operations import Operation
from freezeproof_contracts.values import Shape
from freezeproof_reference.kit._unit import Claim
from freezeproof_reference.kit.context import Context, Observation
from freezeproof_reference.kit.rows import Scheduled

if TYPE_CHECKING:
    from freezeproof_reference.kit.backend import Backend

_Reply = TypeVar("_Reply", bound=Shape)
Handler = Callable[[Context, Any], _Reply]


class Handlers:
    """Binds functions to operations: `@handles(domain.admit)`."""

    def __init__(self) -> None:
        self.by_operation: dict[str, Handler[Shape]] = {}

    def __call__(self, operation: Operation[..., _Reply]) -> Callable[[Handler[_Reply]], Handler[_Reply]]:
        def bind(handler: Handler[_Reply]) -> Handler[_Reply]:
            self.by_operation[operation.id] = handler
            return handler

        return bind


@dataclass(frozen=True)
class Job:
    """Background work, done at least once for each row of `table` that is due.

    `run` ends by taking `db.claimed(table, claim)` in a write and setting `due_at` to None, or to its next turn. If it
    raises a `Refusal` instead, the row falls due again after the retry wait.
    """

    table: type[Scheduled]
    run: Callable[[Context, Claim], None]


class Process(Protocol):
    """What an owner keeps in memory while the process lives. Handlers find it in `ctx.backend.processes`."""

    def observe(self, observation: Observation) -> None:
        """Told of every operation and job in the process. It must not wait."""


@dataclass(frozen=True, kw_only=True)
class Owner:
    contract: Contract
    handlers: tuple[Handlers, ...]
    metadata: sa.MetaData
    migrations: Path
    jobs: tuple[Job, ...] = ()
    process: Callable[[Config], AbstractContextManager[Process]] | None = None
    on_start: Callable[["Backend"], None] | None = None
    """Runs once its store and `process` are open, before any call is answered."""
    check_config: Callable[[Config], object] | None = None
    """Called before anything is opened. It raises `BadSettings` to stop the start-up."""
    by_default: bool = True
    """Whether it is served when the configuration names no modules. A pack's owner is not."""

    @property
    def name(self) -> str:
        return self.contract.name

    def handler(self, operation_id: str) -> Handler[Shape]:
        return next(each.by_operation[operation_id] for each in self.handlers if operation_id in each.by_operation)
