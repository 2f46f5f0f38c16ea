"""Test controls. They exist only when the configuration says `testing`."""

from typing import Literal

from pydantic import Field

from freezeproof_contracts.config import Limits
from freezeproof_contracts.operations import Role, Routes
from freezeproof_contracts.values import Count, Name, Request, Shape
from freezeproof_contracts.versions import V2, added


class Describe(Request):
    """No input."""


class Description(Shape):
    """What a running backend is."""

    modules: list[Name] = Field(description="The modules that it serves.")
    operations: list[Name] = Field(description="The `operationId` of each that it supports, controls apart.")
    contract_version: Name = Field(description="The version of the contracts that it speaks.")
    build: Name = Field(description="Names the code. Two builds of an upgrade differ here.")
    store_revision: str = Field(description="Names the layout of its stores.")
    boot_id: Name = Field(description="New at every start of the process.")
    limits: Limits = Field(description="The limits in force: the configured ones, or the shortest that it can do.")
    clock: bool = Field(default=False, description="Whether /control/clock exists.")
    workers_pausable: bool = Field(default=True, description="Whether it honours `workers_run: false`.")
    single_writer: bool = Field(default=False, description="Whether one held commit stalls an owner's other writes.")
    module_versions: dict[Name, Name] | None = added(
        V2, "For each module of a pack, the version of that pack that it speaks. Absent: the first."
    )


class Work(Request):
    """Do background work that is due."""

    module: Name = Field(description="Whose work.")
    tenant: Name = Field(description="For which tenant.")
    worker: Name = Field(default="worker-1", description="The name under which leases are taken.")
    max_steps: int = Field(default=100, ge=0, le=10_000, description="The most pieces of work to do.")


class Worked(Shape):
    """What was done, and what is left."""

    steps: Count = Field(description="How many pieces of work were tried, whether or not they succeeded.")
    more: bool = Field(description="Whether any is due now.")
    next_due_seconds: float | None = Field(
        default=None, description="How long until work falls due, leased work included. Absent: none is waiting."
    )


class Clock(Request):
    """Set the time."""

    offset_seconds: float = Field(ge=0, le=10**10, description="From now on, the time is real time plus this.")


class ClockSet(Shape):
    """The time was set."""

    offset_seconds: float = Field(description="The offset in force.")


class CommitNotice(Shape):
    """What a backend POSTs to `FREEZEPROOF_COMMIT_HOOK_URL` around each commit that changed rows.

    It waits for the answer with no time limit. If the `before` notice gets none it must not commit; if the `after`
    notice gets none it must act as if the store's answer to the commit had been lost.
    """

    owner: Name = Field(description="The module whose store commits.")
    phase: Literal["before", "after"] = Field(description="Which side of the commit this is.")
    tables: list[str] = Field(default=[], description="What was written, to make histories easier to read.")


ROUTES = Routes("control", prefix="/control")
describe = ROUTES.read("describe", Describe, Description, "Say what this backend is.", role=Role.CONTROL)
work = ROUTES.write("work", Work, Worked, "Do due background work.", role=Role.CONTROL)
clock = ROUTES.write("clock", Clock, ClockSet, "Move the clock.", role=Role.CONTROL)
