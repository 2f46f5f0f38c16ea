"""A whole run. It only emits events; the terminal and the evidence folder listen."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, replace

from freezeproof._checks.record import Pause
from freezeproof._engine.bindings import empty_report
from freezeproof._engine.building import build
from freezeproof._engine.earlier import SOURCES_CHANGED, Earlier
from freezeproof._engine.execution import Order, probe
from freezeproof._engine.jobs import Jobs, OwnJob, open_workspace
from freezeproof._engine.plan import Plan, Wish, make_plan
from freezeproof._engine.schedule import Schedule
from freezeproof._evidence.judging import judged, with_runs
from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import Run, RunHistory
from freezeproof._evidence.sources import changed_files

INTERRUPTED = "the run was interrupted"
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


@dataclass(frozen=True)
class Manner:
    """How a run is carried out. None of it changes what a check finds."""

    job_count: int = 1
    stops_at_a_failure: bool = False
    pause: Pause | None = None
    resumes: Earlier | None = None


@contextmanager
def open_jobs(wish: Wish, manner: Manner) -> Iterator[Jobs]:
    for pack in wish.packs:
        _ = [pack.at(version).checks for version in pack.versions]  # Imported once, before the jobs are forked.
    with (
        open_workspace(wish.grade, postgres=wish.needs_postgres) as workspace,
        # A pause needs the terminal, which only this process has.
        closing(OwnJob(workspace) if manner.pause else Jobs(workspace, manner.job_count)) as jobs,
    ):
        yield jobs


def run(wish: Wish, manner: Manner, listeners: Sequence[Listener], warm: Jobs | None = None) -> Report:
    """`warm` is what `open_jobs` gave, if it is to outlive this run."""

    def emit(event: RunEvent) -> None:
        for listener in listeners:
            listener(event)

    sources = build(wish.backend, wish.pack_names)
    wish = replace(wish, backend=wish.backend.built_from(sources))
    runs: list[Run] = []
    with nullcontext(warm) if warm else open_jobs(wish, manner) as jobs:
        plan = make_plan(wish, jobs.submit(probe, wish.spec, wish.pack_names).result())
        empty, halted, complete = empty_report(plan, jobs.workspace, sources), plan.halted, False
        if earlier := manner.resumes:
            earlier.require_resumable(empty)
            empty = empty.model_copy(update={"started_at": earlier.report.started_at})
        try:
            emit(Started(judged(empty)))
            pause = manner.pause
            orders = [
                replace(order, pause=None if _is_known(plan, order) else pause) for order in plan.orders(plan.checks)
            ]
            schedule = Schedule(jobs, plan.checks, orders, done=earlier.history_of if earlier else None)
            for order, history in schedule:
                runs.append(history.run)
                if halted := halted or _gave_up(runs):
                    schedule.drop(lambda order: True)
                still_open = frozenset(order.task.check for order in schedule.open)
                emit(Ran(history, still_open, lambda: with_runs(empty, runs)))
                if manner.stops_at_a_failure and history.run.violation and still_open and not _is_known(plan, order):
                    halted = "the run was stopped at its first failure"
                    break
            else:
                complete = True
        except KeyboardInterrupt:
            halted = INTERRUPTED
        except BrokenExecutor:
            halted = "a job of the harness was killed"
    if changed := changed_files(sources, wish.backend.source_files(wish.pack_names)):
        halted, complete = f"{SOURCES_CHANGED}: {changed}", False
    report = with_runs(empty.model_copy(update={"halted": halted, "complete": complete}), runs)
    emit(Finished(report))
    return report


def _is_known(plan: Plan, order: Order) -> bool:
    known = plan.wish.backend.file.known
    if not known:
        return False
    return all(row.id in known for row in plan.rows if order.task.check in {each.name for each in plan.checks_of(row)})


def _gave_up(runs: list[Run]) -> str | None:
    """Without this, a backend that hangs would cost its time limit once for every check."""
    last = runs[-_UNRESPONSIVE_IN_A_ROW:]
    if len(last) == _UNRESPONSIVE_IN_A_ROW and all(run.unresponsive for run in last):
        return f"not run, after {_UNRESPONSIVE_IN_A_ROW} runs in a row in which {last[-1].reason}"
    return None
