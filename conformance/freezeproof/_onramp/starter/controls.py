"""The test controls, and the worker that runs when nobody uses them."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from freezeproof_contracts import control
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.problems import NOT_FOUND

from .module import Handlers, Module

_POLL_SECONDS = 0.1


class Controls:
    def __init__(self, module: Module) -> None:
        self._module, self._process = module, module.process
        self._boot_id = uuid.uuid4().hex

    def handlers(self) -> Handlers:
        return {control.describe: self.describe, control.work: self.work, control.clock: self.clock}

    def describe(self, who: Identity, request: control.Describe) -> control.Description:
        module, name = self._module, self._process.module
        return control.Description(
            modules=[name],
            operations=[operation.id for operation in module.handlers()],
            contract_version=module.contract_version,
            module_versions={name: module.contract_version},
            build=module.build,
            store_revision=module.store_revision,
            boot_id=self._boot_id,
            limits=self._process.config.limits,
            clock=module.has_clock,
            workers_pausable=module.workers_pausable,
            single_writer=module.single_writer,
        )

    def work(self, who: Identity, request: control.Work) -> control.Worked:
        if request.module != self._process.module:
            raise NOT_FOUND("this process does not serve that module")
        return self._module.do_work(request)

    def clock(self, who: Identity, request: control.Clock) -> control.ClockSet:
        if not self._module.has_clock:
            raise NOT_FOUND("this backend keeps real time")
        self._process.config = self._process.config.model_copy(update={"clock_offset_seconds": request.offset_seconds})
        return control.ClockSet(offset_seconds=request.offset_seconds)


def keep_working(module: Module, stop: threading.Event) -> None:
    name, worker = module.process.module, module.process.config.instance_id
    while not stop.wait(_POLL_SECONDS):
        with _failure_logged():
            for tenant in module.tenants_with_work():
                with _failure_logged():  # One tenant's failure must not starve the next.
                    module.do_work(control.Work(module=name, tenant=tenant, worker=worker))


@contextmanager
def _failure_logged() -> Iterator[None]:
    try:
        yield
    except Exception:
        logging.exception("background work failed, and will be tried again")
