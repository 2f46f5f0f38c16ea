"""The test controls."""

from freezeproof_contracts.control import Clock, ClockSet, Description, Work
from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_contracts.values import Request, Shape
from freezeproof_reference.kit import workers
from freezeproof_reference.kit._versions import core_version, version_of
from freezeproof_reference.kit.backend import Backend


def control(backend: Backend, request: Request) -> Shape:
    match request:
        case Work() if request.module not in backend.owners:
            raise NOT_FOUND("this process does not serve that module")
        case Work():
            return workers.work(backend, request)
        case Clock():
            backend.set_clock(request.offset_seconds)
            return ClockSet(offset_seconds=request.offset_seconds)
        case _:
            return describe(backend)


def describe(backend: Backend) -> Description:
    packs = {
        name: version_of(backend.config, each.contract) for name, each in backend.owners.items() if not each.by_default
    }
    return Description(
        modules=list(backend.owners),
        operations=[each.id for owner in backend.owners.values() for each in owner.contract.operations],
        contract_version=core_version(backend.config),
        module_versions=packs or None,
        build=backend.build.name,
        store_revision=" ".join(backend.revisions.values()),
        boot_id=backend.boot_id,
        limits=backend.config.limits,
        clock=True,
        single_writer=backend.settings.database_url is None,
    )
