"""Usage: python -m benchmarks.mutation --help"""

import hashlib
import json
import sys
from collections.abc import Iterable
from concurrent.futures import as_completed
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.metering import MeteredLauncher
from benchmarks.mutation import rivals
from benchmarks.mutation.judging import Baseline, Candidate, is_machine, judge, record, within
from benchmarks.mutation.reporting import MACHINES, RANDOM_KILLS, SCHEMATHESIS, SUITE, TIMED_SUITE, page
from benchmarks.mutation.sampling import Mechanical, sample
from freezeproof._checks.pack import Pack
from freezeproof._engine.backend_file import Backend
from freezeproof._engine.catalogue import Choice, installed_packs, installed_requirements
from freezeproof._engine.execution import Order, probe
from freezeproof._engine.jobs import Jobs, default_jobs, open_workspace
from freezeproof._engine.plan import Plan, Wish, make_plan
from freezeproof._engine.schedule import first_tasks, further_orders
from freezeproof._evidence.runs import Grade, Verdict

_RIVALS = Pack(name="rivals", contracts=(), checks_package=rivals.__name__)


def main(
    work: Annotated[Path, typer.Argument(help="Results are kept here as they come, and a rerun goes on from them.")],
    count: int = 200,
    seed: int = 1,
    jobs: int = default_jobs(),
    patience: Annotated[float, typer.Option(help="CPU-seconds after which the suite gives up on a mutant.")] = 40,
    compare: Annotated[int, typer.Option(help="Run the other methods too, on this many of the mutants.")] = 200,
) -> None:
    """Print a page in Markdown. To judge a mutant again, remove its file from the work folder."""
    mutants, places = sample(count, seed)
    work.mkdir(parents=True, exist_ok=True)
    installed_packs()[_RIVALS.name] = _RIVALS
    wish = Wish(Backend.reference(Grade.QUICK), Choice(), Grade.QUICK, seed)
    with open_workspace(Grade.QUICK, postgres=False) as workspace:
        workspace.launcher = MeteredLauncher(workspace.warden)
        with closing(Jobs(workspace, jobs)) as pool:
            plan = make_plan(wish, pool.submit(probe, wish.spec, wish.pack_names).result())
            candidates = _baselines(pool, plan, work, compare > 0)
            known = {note for each in candidates for note in each.baseline.run.notes}
            found = {each.id: _stored(work, each) for each in mutants}
            wanted = {each.id: _methods(each, candidates, place < compare) for place, each in enumerate(mutants)}
            futures = {
                pool.submit(judge, each, methods, known, patience): (each, methods)
                for each in mutants
                if (methods := {name: orders for name, orders in wanted[each.id].items() if name not in found[each.id]})
            }
            for future in as_completed(futures):
                mutant, methods = futures[future]
                found[mutant.id] |= dict.fromkeys(methods) | future.result()
                (work / f"{mutant.id}.json").write_text(json.dumps(found[mutant.id]))
                print(mutant.id, mutant.statement, mutant.after, "=>", found[mutant.id][SUITE], file=sys.stderr)
    print(page(mutants, found, places, seed, compare))


def _stored(work: Path, mutant: Mechanical) -> dict[str, str | None]:
    path = work / f"{mutant.id}.json"
    return json.loads(path.read_text()) if path.exists() else {}


def _baselines(pool: Jobs, plan: Plan, work: Path, compare: bool) -> list[Candidate]:
    """Every run of a quick-grade suite, and of the rivals."""
    checks = {check.name: check for check in (*plan.checks, *_RIVALS.checks)}
    orders = plan.orders(plan.checks)
    others = [task for check in _RIVALS.checks for task in first_tasks(check) if compare]
    orders += [replace(orders[0], task=task, packs=(*orders[0].packs, _RIVALS.name)) for task in others]
    for _ in range(pool.count):
        pool.submit(record, orders[0])  # The first run of a job pays for imports, so it is not kept.
    candidates = []
    while orders:
        paths = [work / f"{order.task.check}-{_digest(order.task.model_dump_json())}" for order in orders]
        futures = [
            None if path.exists() else pool.submit(record, order) for order, path in zip(orders, paths, strict=True)
        ]
        further: list[Order] = []
        for order, path, future in zip(orders, paths, futures, strict=True):
            baseline = future.result() if future else Baseline.model_validate_json(path.read_text())
            if baseline.run.verdict is not Verdict.PASS:
                raise SystemExit(f"{order.task} does not pass on the unchanged reference: {baseline.run.reason}")
            path.write_text(baseline.model_dump_json())
            candidates.append(Candidate(checks[order.task.check], order, baseline))
            further += further_orders(order, baseline.run, checks[order.task.check])
        orders = further
    return candidates


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _methods(mutant: Mechanical, candidates: list[Candidate], compare: bool) -> dict[str, list[Order]]:
    """Every method is told which module was changed. The suite takes that module's own rows first, cheapest first."""

    def reaching(chosen: Iterable[Candidate]) -> list[Order]:
        return [each.order for each in chosen if mutant.statement in each.baseline.reached]

    def row(each: Candidate) -> str:
        return each.order.task.check.partition(":")[0]

    def distance(each: Candidate) -> int:
        requirement = installed_requirements()[row(each)]
        return 0 if requirement.module == mutant.module else 1 if mutant.module in requirement.owners else 2

    ours = [each for each in candidates if _RIVALS.name not in each.order.packs]
    ours.sort(key=lambda each: (distance(each), each.baseline.seconds))
    if not compare:
        return {SUITE: reaching(ours)}
    fuzzing = [each for each in candidates if each.order.task.check == rivals.schemathesis_alone.name]
    killing = [each for each in candidates if each.order.task.check == rivals.random_kills.name]
    return {
        SUITE: reaching(ours),
        TIMED_SUITE: reaching(within(rivals.SECONDS_EACH, ours)),
        MACHINES: reaching(each for each in ours if distance(each) < 2 and is_machine(each.check)),
        SCHEMATHESIS: reaching(each for each in fuzzing if each.order.task.case == mutant.module),
        RANDOM_KILLS: reaching(within(rivals.SECONDS_EACH, killing)),
    }


if __name__ == "__main__":
    typer.run(main)
