"""Which rows and modules a change touches. Rows are prose, so it names all that a change could bear on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from freezeproof._contracts.changes import Change


@dataclass(frozen=True)
class Touched:
    modules: frozenset[str]
    rows: frozenset[str]


class Reach:
    def __init__(self, *exports: Mapping[str, Any]) -> None:
        self._owners: dict[str, set[str]] = {}
        for export in exports:  # A row that no longer involves a module has still changed for that module.
            for id, row in export.get("requirements.json", {}).items():
                self._owners.setdefault(id, set()).update(map(str, row.get("involves") or [id.rpartition(".")[0]]))
        listed = (module for export in exports for module in export.get("lifecycles.json", {}))
        alone = frozenset(filter(None, (export.get("index.json", {}).get("module") for export in exports)))
        self.modules = alone or frozenset(listed).union(*self._owners.values())

    def of(self, change: Change) -> Touched:
        if change.row:
            return Touched(frozenset(self._owners[change.row]), frozenset([change.row]))
        modules = self.modules if change.modules is None else change.modules
        return Touched(modules, frozenset(id for id, owners in self._owners.items() if owners & modules))
