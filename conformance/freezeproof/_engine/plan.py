"""Finds out what the backend is, and so which rows and checks are to run against it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from freezeproof._backend.node import ProcessSpec
from freezeproof._backend.surroundings import time_zone
from freezeproof._checks.check import Check, need_postgres
from freezeproof._checks.pack import Pack
from freezeproof._checks.subject import Subject
from freezeproof._engine.backend_file import Backend
from freezeproof._engine.catalogue import (
    Choice,
    checks_of,
    installed_contracts,
    installed_requirements,
    require_known,
    with_all_clauses,
)
from freezeproof._engine.execution import Order
from freezeproof._engine.schedule import first_tasks
from freezeproof._engine.versions import judged_by, packs_at
from freezeproof._errors import UsageError
from freezeproof._evidence.report import CheckResult, NotTested
from freezeproof._evidence.runs import Grade
from freezeproof_contracts.control import Description
from freezeproof_contracts.requirements import Requirement


@dataclass(frozen=True)
class Wish:
    """What a command asks for. Making one checks all that can be checked before the backend has started."""

    backend: Backend
    choice: Choice
    grade: Grade
    seed: int

    def __post_init__(self) -> None:
        require_known("requirement under [known]", list(self.backend.file.known), list(installed_requirements()))
        self.choice.rows(packs_at(self.pack_names, self.backend.asks(self.packs)), self.expected_modules)

    @property
    def packs(self) -> tuple[Pack, ...]:
        return self.choice.in_play(self.backend.file.modules or ())

    @property
    def pack_names(self) -> tuple[str, ...]:
        return tuple(pack.name for pack in self.packs)

    @property
    def expected_modules(self) -> tuple[str, ...]:
        return self.backend.file.modules or tuple(each.name for pack in self.packs for each in pack.contracts)

    @property
    def spec(self) -> ProcessSpec:
        """A backend that names no modules is left to serve what it has, unless a pack must be asked for."""
        told = self.backend.file.modules or not all(pack.by_default for pack in self.packs)
        spec = self.surround(self.backend.spec(self.expected_modules if told else None))
        of_packs = () if self.backend.path else (each for pack in self.packs for each in pack.not_stores)
        return replace(spec, asks=self.backend.asks(self.packs), not_stores=(*spec.not_stores, *of_packs))

    def surround(self, spec: ProcessSpec) -> ProcessSpec:
        return replace(spec, time_zone=time_zone(self.seed))

    @property
    def needs_postgres(self) -> bool:
        return self.backend.file.store == "postgres"


@dataclass(frozen=True)
class Plan:
    wish: Wish
    subject: Subject
    description: Description | None
    halted: str | None
    """Why no check can run."""
    rows: Sequence[Requirement]
    not_tested: Sequence[NotTested]

    @property
    def packs(self) -> tuple[Pack, ...]:
        """Those in play, each at the version by which the backend is judged."""
        return packs_at(self.wish.pack_names, self.subject.versions)

    def checks_of(self, row: Requirement) -> list[Check]:
        """Each with the cases that this backend must pass."""
        checks = []
        for check in checks_of(self.packs, row.id):
            if not check.cases_are_modules:
                checks.append(check)
            elif claimed := tuple(case for case in check.cases if case in self.subject.claimed):
                checks.append(replace(check, cases=claimed))
        return checks

    def unrun(self, row: Requirement) -> list[CheckResult]:
        """The results of its checks, before any has run."""
        return [
            CheckResult(
                name=check.name,
                cases=list(check.cases),
                runs=[],
                clauses=[each.id for each in check.clauses_for(*check.requirements)],
            )
            for check in self.checks_of(row)
        ]

    @property
    def checks(self) -> list[Check]:
        """The long ones first, so that no job is left with one at the end."""
        checks = {check.name: check for row in self.rows for check in self.checks_of(row)}
        return sorted(filter(self.wish.choice.wants, checks.values()), key=lambda check: not check.searches)

    def orders(self, checks: Sequence[Check]) -> list[Order]:
        wish, tasks = self.wish, [task for check in checks for task in first_tasks(check)]
        return (
            [] if self.halted else [Order(task, self.subject, wish.pack_names, wish.grade, wish.seed) for task in tasks]
        )


def make_plan(wish: Wish, probed: Description | str) -> Plan:
    """`probed` is what the backend said of itself, or why it said nothing."""
    description, halted = (None, probed) if isinstance(probed, str) else (probed, None)
    claimed, asked = _claimed(wish, description), wish.spec.asks
    versions = {pack.name: asked.get(pack.name, pack.versions[0]) for pack in wish.packs}
    if description:
        versions, halted = judged_by(wish.packs, description, claimed, asked)
    packs = packs_at(wish.pack_names, versions)
    rest = tuple(each.name for pack in wish.packs for each in pack.contracts if each.name not in claimed)
    subject = Subject(
        spec=wish.spec,
        claimed=claimed,
        borrowed=wish.surround(Backend.reference(Grade.QUICK).spec(rest)) if rest else None,
        upgrade=wish.backend.upgrade(),
        has_clock=bool(description and description.clock),
        reply_seconds=wish.backend.file.reply_timeout,
        versions=versions,
        core_is_fixed=packs[0].name not in asked and any(name in claimed for name in packs[0].modules),
    )
    rows = wish.choice.rows(packs, claimed)
    not_tested = [
        NotTested(id=row.id, reason="it needs a backend whose store is the harness's PostgreSQL")
        for row in rows
        if not wish.needs_postgres and need_postgres(checks_of(packs, row.id))
    ]
    rows = [row for row in rows if row.id not in {each.id for each in not_tested}]
    if not rows:
        raise UsageError(f"nothing would run. {not_tested[0].id} is not tested: {not_tested[0].reason}")
    plan = Plan(wish, subject, description, halted, rows, not_tested)
    return replace(plan, rows=[with_all_clauses(row, plan.checks_of(row)) for row in rows])


def _claimed(wish: Wish, description: Description | None) -> tuple[str, ...]:
    if description is None:
        return wish.expected_modules
    if missing := [name for name in wish.backend.file.modules or () if name not in description.modules]:
        raise UsageError(f"{wish.backend.path} claims {', '.join(missing)}, which the backend does not describe")
    claimed = tuple(name for name in wish.expected_modules if name in description.modules)
    if not claimed:
        hint = " Name their pack with --pack." if set(description.modules) & set(installed_contracts()) else ""
        raise UsageError(f"the backend describes only the modules {description.modules}, and none is selected.{hint}")
    return claimed
