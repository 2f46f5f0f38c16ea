"""Runs each mutant of the reference against the rows that it must fail."""

import subprocess
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import Field, TypeAdapter, ValidationError

from freezeproof._engine.backend_file import Backend
from freezeproof._engine.catalogue import (
    Choice,
    installed_contracts,
    installed_packs,
    installed_requirements,
    require_known,
)
from freezeproof._engine.execution import Order, probe
from freezeproof._engine.jobs import Jobs, open_workspace
from freezeproof._engine.plan import Plan, Wish, make_plan
from freezeproof._engine.schedule import Schedule
from freezeproof._errors import UsageError
from freezeproof._evidence.runs import Grade, Run, Task, Verdict
from freezeproof._text import read_settings
from freezeproof_contracts.values import Shape
from freezeproof_contracts.wire import explain


class MutantEntry(Shape):
    """The reference with one realistic fault."""

    name: str = Field(description="`<module>/<mistake>`.")
    fault: str = Field(description="The mistake, in words.")
    must_fail: list[str] = Field(description="The rows that must then FAIL.")
    report: str | None = Field(description="A report of such a bug in real software.")


class MutantResult(MutantEntry):
    """What the suite made of it."""

    caught: bool = Field(description="Whether every one of those rows failed. BLOCKED is not caught.")
    failed: list[str] = Field(description="Those that did.")
    reasons: dict[str, str] = Field(description="For each row, the violated clause, or why there was none.")
    failed_in: list[Task] = Field(default=[], description="The run in which each of them failed.")


class MutantReport(Shape):
    """`mutants.json`."""

    format: Literal["freezeproof.mutants/1"] = Field(default="freezeproof.mutants/1", description="This layout.")
    mutants: list[MutantResult] = Field(description="The selected mutants.")


class _EarlierResult(Shape):
    name: str
    failed_in: list[Task] = []


class _EarlierReport(Shape):
    mutants: list[_EarlierResult]


def earlier_catches(path: Path) -> dict[str, list[Task]]:
    """By mutant, the runs that caught it, from as much of a `mutants.json` as says so."""
    try:
        return {each.name: each.failed_in for each in _EarlierReport.model_validate_json(read_settings(path)).mutants}
    except ValidationError as error:
        raise UsageError(f"{path} is not a mutants.json: {explain(error)}") from None


def choose_mutants(modules: Sequence[str], only: Sequence[str], packs: Sequence[str] = ()) -> list[MutantEntry]:
    rows = installed_requirements()
    require_known("pack", packs, list(installed_packs()))
    require_known("module", modules, [*dict.fromkeys([*installed_contracts(), *(row.module for row in rows.values())])])
    listing = subprocess.run([sys.executable, "-m", "freezeproof_mutants"], capture_output=True, text=True)
    if listing.returncode:
        raise UsageError(f"the mutants could not be loaded:\n{listing.stderr[-3000:]}")
    mutants = TypeAdapter(list[MutantEntry]).validate_json(listing.stdout)
    require_known("requirement", [id for each in mutants for id in each.must_fail], list(rows))
    wanted = {id for id, row in rows.items() if row.module in modules or not (modules or packs)}
    wanted |= {row.id for name in packs for row in installed_packs()[name].requirements}
    chosen = [
        each
        for each in mutants
        if wanted.intersection(each.must_fail)
        and any(fnmatchcase(name, pattern) for name in (each.name, *each.must_fail) for pattern in only or ["*"])
    ]
    if not chosen:
        raise UsageError("no mutant is selected")
    return chosen


def run_mutants(
    mutants: Sequence[MutantEntry], job_count: int, seed: int, earlier: Mapping[str, Sequence[Task]]
) -> Iterator[MutantResult]:
    """On SQLite, but for a row that can only be tested on PostgreSQL. `earlier` changes only the order of the runs."""
    plain = Wish(Backend.reference(Grade.QUICK, mutant=mutants[0].name), Choice(), Grade.QUICK, seed)
    wishes = {each.name: _wish(each, seed) for each in mutants}
    postgres = any(wish.needs_postgres for wish in wishes.values())
    with open_workspace(Grade.QUICK, postgres=postgres) as workspace, closing(Jobs(workspace, job_count)) as jobs:
        probed = jobs.submit(probe, plain.spec, plain.pack_names).result()
        if isinstance(probed, str):
            raise UsageError(f"the mutants cannot run: {probed}")
        plans = {
            name: make_plan(wish, probed.model_copy(update={"modules": wish.expected_modules}))
            for name, wish in wishes.items()
        }
        orders = [replace(order, shrinks=False) for plan in plans.values() for order in plan.orders(plan.checks)]
        checks = (check for plan in plans.values() for check in plan.checks)
        schedule = Schedule(jobs, checks, orders, partial(_most_promising, earlier))
        runs: dict[str, list[Run]] = {each.name: [] for each in mutants}
        waiting = {each.name: each for each in mutants}
        for order, history in schedule:
            name = _mutant_of(order)
            runs[name].append(history.run)
            if name in waiting:
                result = _result(waiting[name], plans[name], runs[name])
                _drop_what_is_proved(schedule, plans[name], result)
                if result.caught or not any(_mutant_of(each) == name for each in schedule.open):
                    del waiting[name]
                    yield result
            else:
                schedule.drop(lambda each: _mutant_of(each) not in waiting)
        yield from (_result(each, plans[name], []) for name, each in waiting.items())


def _wish(mutant: MutantEntry, seed: int) -> Wish:
    owners = tuple({owner: None for id in mutant.must_fail for owner in installed_requirements()[id].owners})
    choice = Choice(modules=owners, only=tuple(mutant.must_fail))
    wish = Wish(Backend.reference(Grade.QUICK, mutant=mutant.name), choice, Grade.QUICK, seed)
    checks = (check for pack in wish.packs for check in pack.checks if set(check.requirements) & set(mutant.must_fail))
    if any(check.own_cluster for check in checks):
        return replace(wish, backend=Backend.reference(Grade.FREEZE, mutant=mutant.name))
    return wish


def _mutant_of(order: Order) -> str:
    return order.subject.spec.env["FREEZEPROOF_MUTANT"]


def _most_promising(earlier: Mapping[str, Sequence[Task]], waiting: Sequence[Order], running: Collection[Order]) -> int:
    """Of a mutant that no job has in hand, since one failure makes its other runs needless."""
    busy = {_mutant_of(each) for each in running}
    name = next((name for each in waiting if (name := _mutant_of(each)) not in busy), _mutant_of(waiting[0]))
    caught = earlier.get(name, ())
    leads = [*caught, *(task.model_copy(update={"point": None}) for task in caught)]
    places = [place for place, each in enumerate(waiting) if _mutant_of(each) == name]
    return next((place for place in places if waiting[place].task in leads), places[0])


def _drop_what_is_proved(schedule: Schedule, plan: Plan, result: MutantResult) -> None:
    needed = {check.name for row in plan.rows if row.id not in result.failed for check in plan.checks_of(row)}
    schedule.drop(lambda order: _mutant_of(order) == result.name and order.task.check not in needed)


def _result(mutant: MutantEntry, plan: Plan, runs: list[Run]) -> MutantResult:
    failed: dict[str, Task] = {}
    reasons = {}
    for row in plan.rows:
        names = {check.name for check in plan.checks_of(row)}
        own = [run for run in runs if run.task.check in names]
        if violated := next(((run.task, run.violation.clause) for run in own if run.violation), None):
            failed[row.id], reasons[row.id] = violated
        else:
            blocked = (f"BLOCKED: {run.reason}" for run in own if run.verdict is Verdict.BLOCKED)
            reasons[row.id] = next(blocked, "no clause was violated" if names else "no check proves this row")
    caught = set(failed) == set(mutant.must_fail)
    return MutantResult(
        **dict(mutant), caught=caught, failed=list(failed), reasons=reasons, failed_in=list(failed.values())
    )
