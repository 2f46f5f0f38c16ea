"""A whole crash test. It only emits events; the terminal and the evidence folder listen."""

from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime

from freezeproof._crash.planning import Plan, Wish, make_plan, set_up
from freezeproof._crash.playing import Order, Played, play
from freezeproof._crash.points import CrashPoint, Manner
from freezeproof._crash.reporting import empty_report, supports_of
from freezeproof._crash.verdicts import breaches_of, histories_of, obstacle_of
from freezeproof._engine.jobs import Jobs, default_jobs, open_workspace
from freezeproof._engine.running import Finished, Listener, Ran, RunEvent, Started
from freezeproof._evidence.judging import with_runs
from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import Run, RunHistory
from freezeproof._evidence.sources import changed_files


@contextmanager
def planned(wish: Wish, job_count: int | None) -> Iterator[tuple[Plan, Jobs]]:
    """A mock of the user's serves every run, so by default they take turns."""
    supports_of(wish.program)
    count = job_count or (1 if any(each.upstream for each in wish.program.file.services.values()) else default_jobs())
    with (
        open_workspace(wish.grade, postgres=wish.program.on_postgres) as workspace,
        closing(Jobs(workspace, count)) as jobs,
    ):

        def play_all(orders: Sequence[Order]) -> list[Played]:
            return [each.result() for each in [jobs.submit(play, order) for order in orders]]

        yield make_plan(wish, jobs.submit(set_up, wish).result(), play_all), jobs


def run(wish: Wish, job_count: int | None, listeners: Sequence[Listener]) -> Report:
    def emit(event: RunEvent) -> None:
        for listener in listeners:
            listener(event)

    started_at, sources, runs = datetime.now(UTC), wish.program.source_files(), list[Run]()
    with planned(wish, job_count) as (plan, jobs):
        plan.require_matches()
        empty, halted, complete = empty_report(plan, jobs.workspace, sources, started_at), None, False
        try:
            emit(Started(with_runs(empty, [])))
            for history in (history for each in try_points(plan, jobs, plan.chosen) for history in each):
                runs.append(history.run)
                emit(Ran(history, frozenset(), lambda: with_runs(empty, runs)))
            complete = True
        except KeyboardInterrupt:
            halted = "the run was interrupted"
        except BrokenExecutor:
            halted = "a job of the harness was killed"
    if changed := changed_files(sources, wish.program.source_files()):
        halted, complete = f"the program's sources changed during the run: {changed}", False
    report = with_runs(empty.model_copy(update={"halted": halted, "complete": complete}), runs)
    emit(Finished(report))
    return report


def try_points(plan: Plan, jobs: Jobs, points: Sequence[CrashPoint]) -> Iterator[list[RunHistory]]:
    """The histories of the unharmed run, and then those of each point as it ends."""
    yield histories_of(plan, plan.unharmed, points)
    waiting = sorted(points, key=lambda point: not _is_likeliest(point))
    running: set[Future[Played]] = set()
    while plan.order and (waiting or running):
        while waiting and len(running) < jobs.count:
            running.add(jobs.submit(play, replace(plan.order, point=waiting.pop(0))))
        running.remove(future := wait(running, return_when=FIRST_COMPLETED).done.pop())
        played = future.result()
        further = [] if obstacle_of(plan, played) or breaches_of(plan, played) else plan.following(played)
        waiting += further
        yield histories_of(plan, played, further)


def _is_likeliest(point: CrashPoint) -> bool:
    """A kill between an effect and the record of it is the classic fault, so it goes first."""
    aim = point.aims[0]
    return aim.manner is Manner.KILL and aim.phase == "after" and aim.step.kind.is_effect
