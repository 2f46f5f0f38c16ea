"""The checks of the architecture's own owners, registered as any pack is. Each owner's `given` sets up its records."""

import pkgutil
from importlib import import_module

from freezeproof.checks import Pack
from freezeproof_contracts.catalogue import LATEST_CONTRACTS, LATEST_SYSTEM_REQUIREMENTS
from freezeproof_faults import world
from freezeproof_faults.service import Service

_SERVICES = tuple(
    value
    for module in pkgutil.iter_modules(world.__path__, f"{world.__name__}.")
    for value in vars(import_module(module.name)).values()
    if isinstance(value, type) and issubclass(value, Service) and value.__module__ == module.name
)

PACK = Pack(
    name="core",
    contracts=LATEST_CONTRACTS,
    checks_package=__name__,
    shared_requirements=LATEST_SYSTEM_REQUIREMENTS,
    services=_SERVICES,
    by_default=True,
    workers_may_share_a_name=True,
    law_rows={
        "tenants": ["security.cross-tenant", "system.key-namespaces"],
        "keys": ["system.key-namespaces"],
        "roles": ["system.protocol"],
        "lists": ["system.protocol"],
        "values": ["system.protocol"],
        "races": ["system.two-replicas"],
        "late_lists": ["system.protocol"],
        "late_work": ["system.two-replicas"],
        "durability": ["system.store-crash"],
    },
)
