"""Histories in an evidence folder: writing them, judging them, making the pages, and verifying it all."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.figures import Figure
from benchmarks.speed.growth.costs import Cost, cost_of, growth
from benchmarks.speed.options import Options, Spoilt
from benchmarks.speed.staging import wish_for
from freezeproof._engine.bindings import empty_report
from freezeproof._engine.execution import execute, probe
from freezeproof._engine.jobs import open_workspace
from freezeproof._engine.plan import make_plan
from freezeproof._engine.running import with_runs
from freezeproof._evidence.folder import claim_folder
from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import RunHistory, Task, Verdict
from freezeproof._review.verifying import verified

_COPIED = "domain.reply-lost-after-commit"


def measure(options: Options) -> Iterator[Figure]:
    return growth("Histories in an evidence folder", 500, _cost)


def _cost(size: int) -> Cost:
    wish = wish_for()
    with open_workspace(wish.grade, postgres=False) as workspace:
        plan = make_plan(wish, probe(workspace, wish.spec, wish.pack_names))
        history = execute(workspace, plan.orders([each for each in plan.checks if _COPIED in each.requirements])[0])
        if history.run.verdict is not Verdict.PASS:
            raise Spoilt(f"{_COPIED} did not pass: {history.run.reason}")
        empty, firsts = empty_report(plan, workspace, None), [order.task for order in plan.orders(plan.checks)]
        tasks = [firsts[n % len(firsts)].model_copy(update={"point": f"boundary #{n}"}) for n in range(size)]
        _write_and_verify(workspace.warden.folder("evidence"), empty, history, tasks[:1])
        return cost_of(lambda: _write_and_verify(workspace.warden.folder("evidence"), empty, history, tasks))


def _write_and_verify(path: Path, empty: Report, history: RunHistory, tasks: list[Task]) -> None:
    runs = [history.run.model_copy(update={"task": task}, deep=True) for task in tasks]
    with claim_folder(path) as folder:
        folder.begin(empty)
        for run in runs:
            folder.add(history.model_copy(update={"run": run}))
        folder.finish(with_runs(empty.model_copy(update={"complete": True}), runs))
    if len(verified(path).runs) != len(tasks):
        raise Spoilt("the report does not hold every history")
