"""Runs a recorded failure again: the same check, case, crash point and steps, with every id made afresh."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from freezeproof._crash import replaying as crash
from freezeproof._engine.backend_file import Backend
from freezeproof._engine.building import build
from freezeproof._engine.catalogue import Choice, installed_requirements, require_known
from freezeproof._engine.execution import Order, execute, probe
from freezeproof._engine.jobs import open_workspace
from freezeproof._engine.plan import Wish, make_plan
from freezeproof._errors import UsageError
from freezeproof._evidence.files import REPORT, UNFINISHED, read_report
from freezeproof._evidence.runs import RunHistory, Verdict
from freezeproof._review.replayed import Replayed
from freezeproof_faults._workspace import Workspace


def last_failure_in(folder: Path, id: str) -> Path:
    """A run prints its replay commands before it knows whether it will end whole, and so where its evidence will be."""
    later = folder / UNFINISHED
    rows = read_report(later).requirements if (later / REPORT).is_file() else ()
    return later if any(row.id == id and row.verdict is Verdict.FAIL for row in rows) else folder


def replay(folder: Path, id: str, backend_path: Path | None) -> Replayed:
    """What runs is the installed check, against the backend that the user names. The folder supplies only data."""
    report = read_report(folder)
    require_known("requirement in this evidence", [id], [row.id for row in report.requirements])
    row = next(row for row in report.requirements if row.id == id)
    failures = [run for check in row.checks for run in check.runs if run.verdict is Verdict.FAIL]
    if not failures:
        raise UsageError(f"{id} is {row.verdict} in {folder}, so there is no failure to replay")
    if report.program:
        return crash.replay(report, row, backend_path)
    require_known("installed requirement", [id], list(installed_requirements()))
    backend = Backend.of_evidence(report, backend_path)
    if report.backend.is_reference or backend.file.contract_version:
        backend = backend.asked_for(next((e.contract_version for e in report.modules if id in e.requirements), None))
    wish = Wish(backend, Choice(only=(id,)), report.grade, report.seed)
    build(backend, wish.pack_names)
    with open_workspace(wish.grade, postgres=wish.needs_postgres) as workspace:
        plan = make_plan(wish, probe(workspace, wish.spec, wish.pack_names))
        if plan.halted:
            return Replayed("not reproduced", plan.halted)
        require_known("check", [run.task.check for run in failures], [check.name for check in plan.checks])
        cases: dict[str, Sequence[str | None]] = {check.name: check.cases or [None] for check in plan.checks}
        if strange := next((run.task for run in failures if run.task.case not in cases[run.task.check]), None):
            raise UsageError(f"the evidence names {strange.title}, which is no case of the installed check")
        blocked = None
        for run in failures:
            for again in _again(
                workspace, Order(run.task, plan.subject, wish.pack_names, wish.grade, wish.seed, run.steps)
            ):
                if again.run.verdict is Verdict.FAIL:
                    return Replayed("still failing", again.run.reason or "", again)
                blocked = blocked or again.run.reason
    if blocked:
        return Replayed("not reproduced", f"the replay was BLOCKED: {blocked}")
    then = (report.backend.sources_digest, report.backend.build)
    sources = backend.sources_digest(wish.pack_names, through_links=bool(report.backend.source_files))
    relaunched = report.backend.launch not in (None, backend.launch())
    if relaunched or then != (sources, plan.description and plan.description.build):
        return Replayed("fixed", "the backend has changed, and the recorded steps now hold")
    return Replayed("not reproduced", "the steps held, yet the sources and build are the same; the failure may be rare")


def _again(workspace: Workspace, order: Order) -> Iterator[RunHistory]:
    """A fix may remove the very boundary at which the kill fell. The check's present boundaries then replace it."""

    def at(point: str | None) -> RunHistory:
        return execute(workspace, replace(order, task=order.task.model_copy(update={"point": point})))

    same = at(order.task.point)
    if same.run.verdict is Verdict.BLOCKED and order.task.point:
        recording = at(None).run
        if recording.chosen and order.task.point not in (recording.found or ()):
            yield from map(at, recording.chosen)
            return
    yield same
