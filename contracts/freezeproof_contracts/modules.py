"""Everything that one owner publishes, as one value."""

from dataclasses import dataclass, replace

from freezeproof_contracts import CONTRACT_VERSION
from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.operations import AnyOperation, Routes
from freezeproof_contracts.requirements import Requirement
from freezeproof_contracts.tracing import SourceTrace
from freezeproof_contracts.values import Shape
from freezeproof_contracts.versions import exists_at, includes


@dataclass(frozen=True, kw_only=True)
class Contract:
    routes: Routes
    purpose: str
    """What the owner is for, what counts as its proof, and what does not."""
    records: tuple[type[Shape], ...]
    lifecycles: tuple[Lifecycle, ...]
    hashes: tuple[HashSpec, ...]
    requirements: tuple[Requirement, ...]
    key_namespaces: tuple[str, ...]
    """Within what each idempotency key is unique."""
    leases: tuple[str, ...] = ()
    """What workers hold under a lease, for the reviewer who asks whether each is needed."""
    version: str = CONTRACT_VERSION
    earlier: tuple[str, ...] = ()
    """The versions before it by which a backend can still be judged, oldest first."""
    trace: SourceTrace | None = None
    """What its source asks for, item by item, and what carries each."""

    def at(self, version: str) -> "Contract":
        """As this version, or an earlier one, has it."""
        if version == self.version:
            return self
        return replace(
            self,
            version=version,
            earlier=self.earlier[: self.earlier.index(version)],
            records=tuple(each for each in self.records if exists_at(version, each)),
            lifecycles=tuple(each.at(version) for each in self.lifecycles if includes(version, each.since)),
            hashes=tuple(each.at(version) for each in self.hashes if includes(version, each.since)),
            requirements=tuple(each for each in self.requirements if includes(version, each.since)),
            key_namespaces=tuple(each for each in self.key_namespaces if exists_at(version, each)),
            leases=tuple(each for each in self.leases if exists_at(version, each)),
        )

    @property
    def name(self) -> str:
        return self.routes.party

    @property
    def operations(self) -> tuple[AnyOperation, ...]:
        return tuple(self.routes.at(self.version).operations)
