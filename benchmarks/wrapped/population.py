"""Every fault that the published document gives rise to."""

from benchmarks.wrapped import durability, keys, lists, races, roles, tenants, values
from benchmarks.wrapped.document import operations
from benchmarks.wrapped.fault import Fault

__all__ = ["Fault", "population"]

_LAWS = [law.faults for law in (tenants, roles, keys, lists, values, races, durability)]


def population() -> list[Fault]:
    return [each for faults in _LAWS for operation in operations() for each in faults(operation)]
