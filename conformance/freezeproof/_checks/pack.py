"""A pack: one architecture's contracts, checks and world, found through the entry point group `freezeproof.packs`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from freezeproof._checks.check import Check, checks_in
from freezeproof_contracts import CONTRACT_VERSION
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.requirements import Requirement
from freezeproof_contracts.versions import includes
from freezeproof_faults.service import Service


@dataclass(frozen=True, kw_only=True)
class Pack:
    name: str
    contracts: tuple[Contract, ...]
    checks_package: str
    """The module or package that declares its checks. It is imported only when they are needed."""
    shared_requirements: tuple[Requirement, ...] = ()
    """Rules that span owners. Each involves a module of this pack, and bears on the readiness of no other pack's."""
    services: tuple[type[Service], ...] = ()
    by_default: bool = False
    """Whether it runs when no pack is named. Every run can borrow the modules and the world of such a pack."""
    law_rows: Mapping[str, Sequence[str]] = field(default_factory=dict, hash=False)
    """By name, the rows that a law proves. Otherwise it proves the row of the sweep that it comes with."""
    workers_may_share_a_name: bool = False
    """Whether the seed may give all the workers of its checks one name. They then compare with `s.worker_name`."""
    core_version: str = CONTRACT_VERSION
    """The version of the core's contracts at which its checks borrow the reference's modules."""
    not_stores: tuple[str, ...] = ()
    """For its reference owner, what a backend file gives under that key: files that change without a commit."""
    _latest: "Pack | None" = field(default=None, compare=False, repr=False)

    @property
    def modules(self) -> tuple[str, ...]:
        return tuple(contract.name for contract in self.contracts)

    @property
    def version(self) -> str:
        """Of its contracts, which are published together."""
        return next((contract.version for contract in self.contracts), CONTRACT_VERSION)

    @property
    def versions(self) -> tuple[str, ...]:
        """Those by which a backend can be judged, oldest first."""
        return (*next((contract.earlier for contract in self.contracts), ()), self.version)

    def at(self, version: str) -> "Pack":
        """With the contracts, rows and checks that this version has."""
        if version not in self._by_version:
            self._by_version[version] = replace(
                self,
                contracts=tuple(contract.at(version) for contract in self.contracts),
                shared_requirements=tuple(row for row in self.shared_requirements if includes(version, row.since)),
                _latest=self._latest or self,
            )
        return self._by_version[version]

    @cached_property
    def _by_version(self) -> dict[str, "Pack"]:
        return {self.version: self}

    def rows_of(self, *modules: str) -> list[Requirement]:
        """Those without which one of these modules cannot be READY. So installing a pack changes no other's."""
        own = set(self.modules).intersection(modules)
        return [row for row in self.requirements if own.intersection(row.owners)]

    @property
    def requirements(self) -> tuple[Requirement, ...]:
        return (*(row for contract in self.contracts for row in contract.requirements), *self.shared_requirements)

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        if self._latest:
            rows = {row.id for row in self.requirements}
            return tuple(
                replace(check, requirements=proved)
                for check in self._latest.checks
                if includes(self.version, check.since)
                and (proved := tuple(filter(rows.__contains__, check.requirements)))
            )
        declared = checks_in(self.checks_package)
        return (*declared, *(law for each in declared for law in each.laws(self.law_rows)))
