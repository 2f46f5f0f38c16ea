"""What one owner hands to the backend."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args

import sqlalchemy as sa

from freezeproof_contracts.config import Config
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.operations import Operation
from freezeproof_contracts.values import Page, Shape
from freezeproof_reference.kit._host import Host, Process
from freezeproof_reference.kit._reads import Listing, MatterOf, Read, id_field, matter_finder
from freezeproof_reference.kit._unit import Claim, Condition, Unit
from freezeproof_reference.kit.context import Context
from freezeproof_reference.kit.rows import Row, Scheduled

__all__ = ["Handler", "Handlers", "Job", "Owner", "Process"]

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

    def read(
        self,
        operation: Operation[..., _Reply],
        table: type[Row],
        *,
        show: Callable[[Unit, Any], _Reply] | None = None,
        authorized: bool | MatterOf = False,
    ) -> Read:
        """Answers with the row whose id is the request's one required field, or with what `show` makes of it.

        With `authorized`, from contract 2.0 on, security must let the caller read the row and its `matter_id`. If the
        matter is kept elsewhere, pass a function that finds it.
        """
        read = Read(table, operation.reply, id_field(operation.request), show, matter_finder(authorized))
        self._declare(operation, read)
        return read

    def page(
        self,
        operation: Operation[..., Page[_Reply]],
        table: type[Row],
        *,
        within: type[Row] | None = None,
        where: Callable[[Unit], Condition] | None = None,
        show: Callable[[Unit, Sequence[_Reply]], list[_Reply]] | None = None,
        authorized: bool | MatterOf = False,
    ) -> Listing:
        """Answers with a page of the rows that match the request's fields and `where`, as `show` changes them.

        With `within`, the request's one required field must name a row of that table. `authorized` is as for `read`,
        of the matter that the request or that row names. A list that spans matters leaves out the closed ones.
        """
        (shape,) = get_args(operation.reply.model_fields["items"].annotation)
        parent = (within, id_field(operation.request)) if within else None
        listing = Listing(table, shape, parent, where, show, matter_finder(authorized))
        self._declare(operation, listing)
        return listing

    def _declare(self, operation: Operation[..., Any], read: Read | Listing) -> None:
        self(operation)(lambda ctx, query: read.answer(ctx, query))  # Looked up late, as a mutant may replace it.


@dataclass(frozen=True)
class Job:
    """Background work, done at least once for each row of `table` that is due.

    `run` ends by taking `db.claimed(table, claim)` in a write and setting `due_at` to None, or to its next turn. If it
    raises instead, the row falls due again after the retry wait. After many failures in a row the wait grows, and
    work that no outage explains is given up.
    """

    table: type[Scheduled]
    run: Callable[[Context, Claim], None]
    insists: bool = False
    """The wait never grows, and the work is never given up."""


@dataclass(frozen=True, kw_only=True)
class Owner:
    contract: Contract
    handlers: tuple[Handlers, ...]
    metadata: sa.MetaData
    migrations: Path
    jobs: tuple[Job, ...] = ()
    process: Callable[[Config], AbstractContextManager[Process]] | None = None
    on_start: Callable[[Host], None] | None = None
    """Runs once its store and `process` are open, before any call is answered."""
    check_config: Callable[[Config], object] | None = None
    """Called before anything is opened. It raises `BadSettings` to stop the start-up."""
    rehearsal: Path | None = None
    """A folder of revisions that follow `migrations`, for the second build of the upgrade rows alone."""
    by_default: bool = True
    """Whether it is served when the configuration names no modules. A pack's owner is not."""

    @property
    def name(self) -> str:
        return self.contract.name

    def handler(self, operation_id: str) -> Handler[Shape]:
        return next(each.by_operation[operation_id] for each in self.handlers if operation_id in each.by_operation)
