"""Usage: python -m benchmarks.wrapped --help"""

import json
import random
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import as_completed
from contextlib import closing
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.wrapped.population import Fault, population
from freezeproof._checks.record import ANY_CLAUSE
from freezeproof._engine.backend_file import Backend
from freezeproof._engine.catalogue import Choice
from freezeproof._engine.execution import Order, execute, probe
from freezeproof._engine.jobs import Jobs, default_jobs, open_workspace
from freezeproof._engine.plan import Plan, Wish, make_plan
from freezeproof._evidence.runs import Grade
from freezeproof_faults._workspace import Workspace
from freezeproof_faults.processes.launcher import Program

_PROGRAM = Program("benchmarks.wrapped.app:create_app", Path(__file__).parents[2])


def main(
    work: Annotated[Path, typer.Argument(help="Results are kept here as they come, and a rerun goes on from them.")],
    count: Annotated[int, typer.Option(help="How many to draw. 0: all.")] = 200,
    seed: int = 1,
    only: Annotated[str, typer.Option(help="A pattern for the faults' names.")] = "*",
    jobs: int = default_jobs(),
) -> None:
    """Print a page in Markdown. The exit status is 1 if a fault survived."""
    every = [each for each in population() if fnmatchcase(each.name, only)]
    faults = random.Random(seed).sample(every, min(count or len(every), len(every)))
    work.mkdir(parents=True, exist_ok=True)
    file = work / "wrapped.json"
    found: dict[str, str | None] = json.loads(file.read_text()) if file.exists() else {}
    with open_workspace(Grade.QUICK, postgres=True) as workspace, closing(Jobs(workspace, jobs)) as pool:
        plans = [_plan(pool, grade, seed) for grade in Grade]
        futures = {
            pool.submit(_judge, list(_orders(each, plans[each.needs_postgres]))): each
            for each in faults
            if each.name not in found
        }
        for future in as_completed(futures):
            found[futures[future].name] = future.result()
            file.write_text(json.dumps(found))
            print(futures[future].name, "=>", future.result(), file=sys.stderr)
    print(_page(faults, found, len(every), seed))
    raise typer.Exit(0 if all(found[each.name] for each in faults) else 1)


def _plan(pool: Jobs, store_of: Grade, seed: int) -> Plan:
    wish = Wish(Backend.reference(store_of), Choice(), Grade.QUICK, seed)
    return make_plan(wish, pool.submit(probe, wish.spec, wish.pack_names).result())


def _orders(fault: Fault, plan: Plan) -> Iterator[Order]:
    """The laws of its module, narrowed to its operation. Its own law goes first."""
    module = fault.operation.partition(".")[0]
    laws = [each for each in plan.checks if each.name.endswith(f"_of_{module}")]
    for order in plan.orders(sorted(laws, key=lambda each: not each.name.endswith(f":{fault.law}_of_{module}"))):
        spec = replace(order.subject.spec, program=_PROGRAM, env={"FAULT": fault.name}, in_plain_sight=False)
        subject = replace(order.subject, spec=spec)
        yield replace(order, subject=subject, only_operation=fault.operation, enough=frozenset([ANY_CLAUSE]))


def _judge(workspace: Workspace, orders: Sequence[Order]) -> str | None:
    violations = (execute(workspace, order).run.violation for order in orders)
    return next((each.clause for each in violations if each), None)


def _page(faults: Sequence[Fault], found: Mapping[str, str | None], places: int, seed: int) -> str:
    def score(among: Sequence[Fault]) -> str:
        return f"{sum(bool(found[each.name]) for each in among)} of {len(among)}"

    lines = [f"Seed {seed} drew {len(faults)} of {places} faults. The laws catch **{score(faults)}**."]
    lines += ["", "| law | caught |", "| --- | --- |"]
    lines += [f"| {law} | {score([f for f in faults if f.law == law])} |" for law in sorted({f.law for f in faults})]
    return "\n".join([*lines, "", *(f"- Survived: `{each.name}`" for each in faults if not found[each.name])])


if __name__ == "__main__":
    typer.run(main)
