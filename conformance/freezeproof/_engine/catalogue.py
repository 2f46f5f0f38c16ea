"""The installed packs, and which of their rows a command asks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache

from freezeproof._checks.check import Check
from freezeproof._checks.pack import Pack
from freezeproof._engine.loading import load_packs, require_distinct
from freezeproof._errors import UsageError
from freezeproof._toml import suggestion
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.requirements import Requirement


@cache
def installed_packs() -> dict[str, Pack]:
    return {pack.name: pack for pack in sorted(load_packs(), key=lambda pack: (not pack.by_default, pack.name))}


def installed_contracts() -> dict[str, Contract]:
    return {contract.name: contract for pack in installed_packs().values() for contract in pack.contracts}


def installed_requirements() -> dict[str, Requirement]:
    return {row.id: row for pack in installed_packs().values() for row in pack.requirements}


def require_known(kind: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            listed = f"; there are {', '.join(known)}" if len(known) < 30 else ""
            raise UsageError(f"no {kind} named {name}{suggestion(name, list(known))}{listed}")


def packs_in_play(names: Sequence[str], modules: Sequence[str]) -> tuple[Pack, ...]:
    """Those named, those that the modules belong to, and those from which any run may borrow."""
    require_known("pack", names, list(installed_packs()))
    require_known("module", modules, list(installed_contracts()))
    packs = tuple(
        pack
        for pack in installed_packs().values()
        if pack.by_default or pack.name in names or any(name in modules for name in pack.modules)
    )
    require_distinct("the service", (each.name for each in {service for pack in packs for service in pack.services}))
    return packs


def at_version(packs: Sequence[Pack], version: str | None) -> tuple[Pack, ...]:
    """Each that has that version, at it. The others stay as they are."""
    known = sorted({each for pack in packs for each in pack.versions})
    require_known("version of the contracts", [version] if version else [], known)
    return tuple(pack.at(version) if version and version in pack.versions else pack for pack in packs)


def checks_of(packs: Sequence[Pack], requirement: str) -> list[Check]:
    """Only its own pack's checks prove a row, so that no other pack can change its verdict."""
    own = (pack for pack in packs if any(row.id == requirement for row in pack.requirements))
    return [check for pack in own for check in pack.checks if requirement in check.requirements]


def with_all_clauses(row: Requirement, checks: Sequence[Check]) -> Requirement:
    """The row with the clauses that its generated checks bring, after its own."""
    brought = (clause for check in checks for clause in check.clauses_for(row.id))
    return row.model_copy(update={"clauses": tuple(dict.fromkeys([*row.clauses, *brought]))})


@dataclass(frozen=True)
class Choice:
    """The options that select rows."""

    packs: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    shard: tuple[int, int] | None = None
    checks: tuple[str, ...] = ()

    def in_play(self, claimed: Sequence[str] = ()) -> tuple[Pack, ...]:
        """A pattern that spells out a module, as `acme-tally.*` does, asks for that module's pack."""
        spelt = {pattern.rpartition(".")[0] for pattern in self.only}
        named = [pack.name for pack in installed_packs().values() if spelt & {row.module for row in pack.requirements}]
        return packs_in_play([*self.packs, *named], [*self.modules, *claimed])

    def modules_under_test(self, claimed: Sequence[str]) -> list[str]:
        unclaimed = [name for name in self.modules if name not in claimed]
        unclaimed += [
            f"any module of the pack {name}"
            for name in self.packs
            if not set(claimed).intersection(installed_packs()[name].modules)
        ]
        if unclaimed:
            raise UsageError(f"the backend does not claim {', '.join(unclaimed)}; it claims {', '.join(claimed)}")
        of_packs = [module for name in self.packs for module in installed_packs()[name].modules]
        asked = {*self.modules, *of_packs} or set(claimed)
        return [name for name in claimed if name in asked]

    def wants(self, check: Check) -> bool:
        return any(_is_called(check, pattern) for pattern in self.checks or ["*"])

    def _with_a_chosen_check(self, packs: Sequence[Pack], rows: Sequence[Requirement]) -> list[Requirement]:
        checks = {row.id: checks_of(packs, row.id) for row in rows}
        every = [check for each in checks.values() for check in each]
        for pattern in self.checks:
            if not any(_is_called(check, pattern) for check in every):
                hint = suggestion(pattern, [check.name.partition(":")[2] for check in every])
                raise UsageError(
                    f"--check {pattern} matches no check{hint}; `freezeproof explain ROW` names a requirement's"
                )
        return [row for row in rows if any(map(self.wants, checks[row.id]))]

    def rows(self, packs: Sequence[Pack], claimed: Sequence[str]) -> list[Requirement]:
        """An empty selection is an error, since a run in which nothing ran must not look green."""
        modules = set(self.modules_under_test(claimed))
        rows = [row for pack in packs for row in pack.rows_of(*modules)]
        for pattern in self.only:
            if not any(fnmatchcase(row.id, pattern) for row in rows):
                hint = _came_later(pattern, packs, modules) or suggestion(pattern, [row.id for row in rows])
                raise UsageError(f"--only {pattern} matches no requirement of {', '.join(sorted(modules))}{hint}")
        rows = [row for row in rows if any(fnmatchcase(row.id, pattern) for pattern in self.only or ["*"])]
        if self.checks:
            rows = self._with_a_chosen_check(packs, rows)
        if self.shard:
            rows = rows[self.shard[0] - 1 :: self.shard[1]]
        if not rows:
            raise UsageError(
                "no requirement is selected" + (": use fewer shards" if self.shard else " that the backend claims")
            )
        return rows


def _is_called(check: Check, pattern: str) -> bool:
    return fnmatchcase(check.name, pattern) or fnmatchcase(check.name.partition(":")[2], pattern)


def _came_later(pattern: str, packs: Sequence[Pack], modules: set[str]) -> str:
    for pack in packs:
        for row in installed_packs()[pack.name].rows_of(*modules):
            if fnmatchcase(row.id, pattern):
                return f" in contract {pack.version}; {row.id} came with {row.since}"
    return ""
