"""What the server needs to know of the module that it serves."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from freezeproof_contracts.control import Work, Worked
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import AnyOperation
from freezeproof_contracts.values import Shape

from .process import Process

Handlers = Mapping[AnyOperation, Callable[[Identity, Any], Shape]]


class Module:
    """Each new process makes one, so its `__init__` is the place to open stores and start threads."""

    build: str
    contract_version: str
    store_revision = "1"
    has_clock = True
    """Whether all of its time comes from `process.now()`."""
    workers_pausable = True
    single_writer = False
    store_errors: tuple[type[Exception], ...] = ()
    """What its driver raises when the store cannot be reached. The caller is told `unavailable`."""

    def __init__(self, process: Process) -> None:
        self.process = process

    def handlers(self) -> Handlers:
        """The operations that it serves. Each call has a thread of its own, and refuses by raising a `Refusal`."""
        return {}

    def do_work(self, work: Work) -> Worked:
        """Answers /control/work."""
        return Worked(steps=0, more=False)

    def tenants_with_work(self) -> Iterable[str]:
        """While `workers_run` is true, the server keeps calling `do_work` for these."""
        return ()

    def close(self) -> None:
        """Called at an orderly shutdown."""
