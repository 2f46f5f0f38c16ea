"""A whole run. It only emits events; the terminal and the evidence folder listen."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime

from freezeproof._engine.bindings import empty_report
from freezeproof._engine.building import build
from freezeproof._engine.execution import probe
from freezeproof._engine.jobs import Jobs, open_workspace
from freezeproof._engine.plan import Wish, make_plan
from freezeproof._engine.schedule import Schedule
from freezeproof._evidence.judging import judged
from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import Run, RunHistory
from freezeproof._evidence.sources import changed_files

_UNRESPONSIVE_IN_A_ROW = 3


@dataclass(frozen=True)
class Started:
    report: Report


@dataclass(frozen=True)
class Ran:
    history: RunHistory
    open_checks: frozenset[str]
    so_far: Callable[[], Report]


@dataclass(frozen=True)
class Finished:
    report: Report


RunEvent = Started | Ran | Finished
Listener = Callable[[RunEvent], None]


def run(wish: Wish, job_count: int, listeners: Sequence[Listener]) -> Report:
    def emit(event: RunEvent) -> None:
        for listener in listeners:
            listener(event)

    sources = build(wish.backend, wish.pack_names)
    for pack in wish.packs:
        _ = [pack.at(version).checks for version in pack.versions]  # Imported once, before the jobs are forked.
    runs: list[Run] = []
    with (
        open_workspace(wish.grade, postgres=wish.needs_postgres) as workspace,
        closing(Jobs(workspace, job_count)) as jobs,
    ):
        plan = make_plan(wish, jobs.submit(probe, wish.spec, wish.pack_names).result())
        empty, halted, complete = empty_report(plan, workspace, sources), plan.halted, False
        try:
            emit(Started(judged(empty)))
            schedule = Schedule(jobs, plan.checks, plan.orders(plan.checks))
            for _, history in schedule:
                runs.append(history.run)
                if halted := halted or _gave_up(runs):
                    schedule.drop(lambda order: True)
                still_open = frozenset(order.task.check for order in schedule.open)
                emit(Ran(history, still_open, lambda: with_runs(empty, runs)))
            complete = True
        except KeyboardInterrupt:
            halted = "the run was interrupted"
        except BrokenExecutor:
            halted = "a job of the harness was killed"
    if changed := changed_files(sources, wish.backend.source_files(wish.pack_names)):
        halted, complete = f"the backend's sources changed during the run: {changed}", False
    report = with_runs(empty.model_copy(update={"halted": halted, "complete": complete}), runs)
    emit(Finished(report))
    return report


def _gave_up(runs: list[Run]) -> str | None:
    """Without this, a backend that hangs would cost its time limit once for every check."""
    last = runs[-_UNRESPONSIVE_IN_A_ROW:]
    if len(last) == _UNRESPONSIVE_IN_A_ROW and all(run.unresponsive for run in last):
        return f"not run, after {_UNRESPONSIVE_IN_A_ROW} runs in a row in which {last[-1].reason}"
    return None


def with_runs(report: Report, runs: Iterable[Run]) -> Report:
    by_check: dict[str, list[Run]] = {}
    for each in sorted(
        runs, key=lambda run: (run.task.case or "", run.task.point or "", run.task.cold, run.task.again)
    ):
        by_check.setdefault(each.task.check, []).append(each)
    rows = [
        row.model_copy(update={"checks": [c.model_copy(update={"runs": by_check.get(c.name, [])}) for c in row.checks]})
        for row in report.requirements
    ]
    return judged(report.model_copy(update={"requirements": rows, "finished_at": datetime.now(UTC)}))
