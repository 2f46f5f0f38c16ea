"""Runs each mutant of the reference against the rows that it must fail."""

import hashlib
import subprocess
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter, ValidationError

from freezeproof._checks.check import Check, need_postgres
from freezeproof._engine.backend_file import Backend
from freezeproof._engine.catalogue import (
    Choice,
    checks_of,
    installed_contracts,
    installed_packs,
    installed_requirements,
    require_known,
)
from freezeproof._engine.execution import Order, execute, probe
from freezeproof._engine.jobs import Jobs, open_workspace
from freezeproof._engine.mutant_verdicts import Sighting, WatchedRun, judge
from freezeproof._engine.plan import Plan, Wish, make_plan
from freezeproof._engine.schedule import Schedule
from freezeproof._engine.versions import asking_for
from freezeproof._errors import UsageError
from freezeproof._evidence.mutants import MutantEntry, MutantResult
from freezeproof._evidence.runs import Grade, RunHistory, Task
from freezeproof._text import read_settings
from freezeproof_contracts.values import Shape
from freezeproof_contracts.wire import explain
from freezeproof_faults._workspace import Workspace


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
    """On SQLite, unless the mutant or its row needs PostgreSQL. `earlier` changes only the order of the runs."""
    yield from (judge(each, {}, []) for each in mutants if each.error)
    if sound := [each for each in mutants if not each.error]:
        with TemporaryDirectory(prefix="freezeproof-mutants-") as folder:
            yield from _run(sound, job_count, seed, earlier, Path(folder))


def _run(
    mutants: Sequence[MutantEntry], job_count: int, seed: int, earlier: Mapping[str, Sequence[Task]], folder: Path
) -> Iterator[MutantResult]:
    plain = Wish(Backend.reference(Grade.QUICK), Choice(), Grade.QUICK, seed)
    wishes = {each.name: _wish(each, seed) for each in mutants}
    postgres = any(wish.needs_postgres for wish in wishes.values())
    with open_workspace(Grade.QUICK, postgres=postgres) as workspace, closing(Jobs(workspace, job_count)) as jobs:
        probed = jobs.submit(probe, plain.spec, plain.pack_names).result()
        if isinstance(probed, str):
            raise UsageError(f"the mutants cannot run: {probed}")
        plans = {
            name: make_plan(
                wish, probed.model_copy(update={"modules": wish.expected_modules, **asking_for(wish.spec.asks)})
            )
            for name, wish in wishes.items()
        }
        orders = [
            replace(order, shrinks=False, enough=_enough(each, check))
            for each in mutants
            for check in sorted(plans[each.name].checks, key=partial(_is_remote, each))
            if _may_catch(check, each)
            for order in plans[each.name].orders([check])
        ]
        checks = (check for plan in plans.values() for check in plan.checks)
        schedule = Schedule(jobs, checks, orders, partial(_most_promising, earlier), partial(_watch, folder))
        runs: dict[str, list[WatchedRun]] = {each.name: [] for each in mutants}
        waiting = {each.name: each for each in mutants}
        for order, history in schedule:
            name = _mutant_of(order)
            runs[name].append(WatchedRun(history.run, _sightings(folder, order)))
            if name in waiting:
                result = judge(waiting[name], _checks_by_row(plans[name]), runs[name])
                _drop_what_is_proved(schedule, plans[name], result)
                if result.caught or result.error or not any(_mutant_of(each) == name for each in schedule.open):
                    del waiting[name]
                    yield result
            else:
                schedule.drop(lambda each: _mutant_of(each) not in waiting)
        yield from (judge(each, _checks_by_row(plans[name]), []) for name, each in waiting.items())


def _is_remote(mutant: MutantEntry, check: Check) -> bool:
    """A law's assertions name their operation, which tells whose law to try first."""
    return not any(f"{case}." in text for case in check.cases for text in mutant.violates.values())


def _may_catch(check: Check, mutant: MutantEntry) -> bool:
    """A generated check asserts the clauses that it brings and no others, and one that is written asserts the rest."""
    rows = [row for row in check.requirements if row in mutant.must_fail]
    if not {id.partition("/")[0] for id in mutant.clauses}.issuperset(rows):
        return True
    own = check.clauses_for(*rows) or [each for row in rows for each in installed_requirements()[row].clauses]
    return any(each.id in mutant.clauses for each in own)


def _enough(mutant: MutantEntry, check: Check) -> frozenset[str]:
    """What a run must violate, to have no more to show. One that names no clause goes on, and shows all it breaks."""
    clauses = [id for id in mutant.clauses if id.partition("/")[0] in check.requirements]
    return frozenset(
        [*clauses, *(text for row, text in mutant.violates.items() if clauses and row in check.requirements)]
    )


def _wish(mutant: MutantEntry, seed: int) -> Wish:
    owners = tuple({owner: None for id in mutant.must_fail for owner in installed_requirements()[id].owners})
    choice = Choice(modules=owners, only=tuple(mutant.must_fail))
    wish = Wish(Backend.reference(Grade.QUICK, mutant=mutant.name), choice, Grade.QUICK, seed)
    if mutant.on_postgres or any(need_postgres(checks_of(wish.packs, row)) for row in mutant.must_fail):
        return replace(wish, backend=Backend.reference(Grade.FREEZE, mutant=mutant.name))
    return wish


def _mutant_of(order: Order) -> str:
    return order.subject.spec.env["FREEZEPROOF_MUTANT"]


def _checks_by_row(plan: Plan) -> dict[str, set[str]]:
    return {row.id: {check.name for check in plan.checks_of(row)} for row in plan.rows}


def _watch(folder: Path, workspace: Workspace, order: Order) -> RunHistory:
    """Run it, with a file in which each mutated process of this run says what it saw."""
    spec = order.subject.spec
    env = {**spec.env, "FREEZEPROOF_MUTANT_SIGHTINGS": str(_file_of(folder, order))}
    return execute(workspace, replace(order, subject=replace(order.subject, spec=replace(spec, env=env))))


def _file_of(folder: Path, order: Order) -> Path:
    return folder / hashlib.sha256(f"{_mutant_of(order)} {order.task.title}".encode()).hexdigest()


def _sightings(folder: Path, order: Order) -> list[Sighting]:
    file = _file_of(folder, order)
    return [Sighting.model_validate_json(line) for line in file.read_bytes().splitlines()] if file.exists() else []


def _most_promising(earlier: Mapping[str, Sequence[Task]], waiting: Sequence[Order], running: Collection[Order]) -> int:
    """Of a mutant that no job has in hand, since one failure makes its other runs needless."""
    busy = {_mutant_of(each) for each in running}
    name = next((name for each in waiting if (name := _mutant_of(each)) not in busy), _mutant_of(waiting[0]))
    caught = earlier.get(name, ())
    leads = [*caught, *(task.model_copy(update={"point": None}) for task in caught)]
    places = [place for place, each in enumerate(waiting) if _mutant_of(each) == name]
    return next((place for place in places if waiting[place].task in leads), places[0])


def _drop_what_is_proved(schedule: Schedule, plan: Plan, result: MutantResult) -> None:
    open_rows = [row for row in plan.rows if row.id not in result.failed and not result.error]
    needed = {check.name for row in open_rows for check in plan.checks_of(row)}
    schedule.drop(lambda order: _mutant_of(order) == result.name and order.task.check not in needed)
