"""From runs to verdicts, and from verdicts to readiness. `run`, `merge` and `verify` all use these functions."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from freezeproof._evidence.clause_verdicts import judge_clauses
from freezeproof._evidence.report import CheckResult, ClauseVerdict, Judgement, ModuleResult, Readiness, Report
from freezeproof._evidence.runs import Grade, Run, Task, Verdict, Window
from freezeproof_contracts.requirements import FaultKind, Requirement
from freezeproof_faults._boundaries.boundary import Point

LEFT_OUT = "--check left out some of its checks"


def judged(report: Report) -> Report:
    """The report with every verdict and readiness worked out afresh from its runs."""
    unrun = report.halted or (LEFT_OUT if report.selection.checks else "the run ended before this check had finished")
    unseen = [each for run in report.runs for each in run.unseen_commits]
    rows = [row.model_copy(update=dict(judge_row(row, row.checks, unrun, unseen))) for row in report.requirements]
    if report.program:  # Its crash points have a table of their own.
        rows = [row.model_copy(update={"notes": []}) for row in rows]
    report = report.model_copy(update={"requirements": rows})
    return report.model_copy(update={"modules": [_judge_module(module, report) for module in report.modules]})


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


def judge_row(row: Requirement, checks: Sequence[CheckResult], unrun: str, unseen: Sequence[str] = ()) -> Judgement:
    """`unseen` is what the runs of other rows found of commits that were no boundaries."""
    runs = [run for check in checks for run in check.runs]
    faults = list(dict.fromkeys(fault for run in runs for fault in run.faults))
    groups = [group for check in checks for group in _by_case(check)]
    notes = [*dict.fromkeys(note for run in runs for note in run.notes), *(n for _, g in groups for n in _notes(g))]
    unfinished = {task: gap for task, group in groups if (gap := _gap(task, group, unrun))}
    doubts = []
    kills = row.needs is FaultKind.KILL or any(fault.kind is FaultKind.KILL for fault in faults)
    if kills and (missed := sorted({*unseen, *(each for run in runs for each in run.unseen_commits)})):
        doubts.append(unseen_commits(missed))
    gaps = [*doubts, *unfinished.values()]
    if not checks:
        gaps.append("no check proves this requirement yet")
    if not any(not clause.assumed for run in runs for clause in run.clauses):
        gaps.append("no check asserted anything about the backend under test")
    if row.needs and not any(fault.kind is row.needs for fault in faults):
        doubts.append(f"the requirement needs a {row.needs} fault, and the history shows none")
    by_check = {check.name: doubts[0] for check in checks if doubts} | {t.check: gap for t, gap in unfinished.items()}
    clauses = judge_clauses(row.clauses, checks, by_check)
    if failed := next((run for run in runs if run.verdict is Verdict.FAIL), None):
        return Judgement(verdict=Verdict.FAIL, reason=failed.reason, faults=faults, notes=notes, clauses=clauses)
    gaps += [*doubts, *(each.reason or "" for each in clauses if each.verdict is ClauseVerdict.BLOCKED)]
    verdict, reason = (Verdict.BLOCKED, gaps[0]) if gaps else (Verdict.PASS, None)
    return Judgement(verdict=verdict, reason=reason, faults=faults, notes=list(dict.fromkeys(notes)), clauses=clauses)


def unseen_commits(places: Sequence[str]) -> str:
    listed = ", ".join(places[:10]) + (f" and {len(places) - 10} more" if len(places) > 10 else "")
    return (
        f"a commit to {listed} was seen only afterwards, so no kill could be aimed at it. On PostgreSQL, do not "
        "commit inside a procedure or on a connection that bypasses the given URL; with the commit hook, "
        "announce each commit"
    )


def _by_case(check: CheckResult) -> Iterator[tuple[Task, list[Run]]]:
    cases: Sequence[str | None] = check.cases or [None]
    for case in cases:
        yield Task(check=check.name, case=case), [run for run in check.runs if run.task.case == case]


def _gap(first: Task, runs: list[Run], unrun: str) -> str | None:
    """Why one case of a check, whatever it found violated, has not shown all that it would."""
    if stopped := next((run for run in runs if run.violation and not run.went_on), None):
        return f"{stopped.task.title} could not go on after a violation"
    if blocked := next((run for run in runs if run.verdict is Verdict.BLOCKED), None):
        return blocked.reason or "blocked"
    points = {point for run in runs for point in (*run.chosen, *run.shared.values())}
    needed = {first, *(first.model_copy(update={"point": point}) for point in points)}
    if any(run.readings for run in runs):
        needed.add(first.model_copy(update={"again": True}))
    if not needed <= {run.task for run in runs}:
        return unrun
    if hole := _hole_in_sweep(runs):
        return f"some crash points may be missing: {hole}"
    trials = [run for run in runs if run.found is None]
    if not trials or not all(run.clauses or run.violation or run.not_applicable for run in trials):
        return f"{first.title} asserted nothing"
    windows = [run.window for run in trials if run.window]
    if windows and not any(window.side == "inside" for window in windows) and not _closing_commit(trials):
        return f"no kill landed at a moment when {windows[0].text}"
    return None


def _hole_in_sweep(runs: list[Run]) -> str | None:
    recordings = [set(run.found) for run in runs if run.found is not None]
    if unsteady := sorted(name for found in recordings for name in found ^ recordings[0]):
        return (
            f"two recordings disagree on {len(unsteady)} of the crash points, such as `{unsteady[0]}`. "
            "With its workers paused, the backend must take the same steps each time"
        )
    earlier: dict[object, tuple[str, Task]] = {}
    for run in runs:
        for reading in run.readings:
            for owner, outline in reading.outlines.items():
                seen, task = earlier.setdefault((owner, *sorted(reading.commits.items())), (outline, run.task))
                if seen != outline:
                    return (
                        f"the records of {owner} changed with no commit seen, between "
                        f"`{task.point or 'the normal run'}` and `{run.task.point or 'the normal run'}`. "
                        "Every commit must pass FREEZEPROOF_COMMIT_HOOK_URL or FREEZEPROOF_DATABASE_URL"
                    )
    return None


def _closing_commit(runs: list[Run]) -> str | None:
    """A commit before which neither of a window's two facts exists, and after which both do."""
    sides = {point: run.window.side for run in runs if run.window and (point := _aim(run.task, run.window))}
    for point, side in sides.items():
        early = point.operation is None and point.phase == "before" and side == "early"
        if early and sides.get(replace(point, phase="after")) == "late":
            return f"{point.target} #{point.occurrence}"
    return None


def _aim(task: Task, window: Window) -> Point | None:
    """Evidence of release 0.1.0 holds only the boundary's name."""
    if window.point or not (named := re.fullmatch(r"(before|after) commit (.+) #([0-9]{1,9})", task.point or "")):
        return window.point
    return Point("before" if named[1] == "before" else "after", named[2], None, int(named[3]))


def _notes(runs: list[Run]) -> Iterator[str]:
    for recording in (run for run in runs if run.found is not None and not run.task.again):
        killed = {run.task.point for run in runs if run.task.point and run.faults}
        case = f" ({recording.task.case})" if recording.task.case else ""
        yield f"Crash points{case}: {len(recording.found or ())} found, {len(killed)} killed."
        if sharing := sum(point in killed for point in recording.shared.values()):
            yield (
                f"{sharing} more were not tried: they leave the same state as a later one. Only the reference ran "
                "between the two, and it made no commit and no call to a fake service."
            )
    if not any(run.window and run.window.side == "inside" for run in runs) and (commit := _closing_commit(runs)):
        yield f"No crash can split the two facts: {commit} writes both, and kills before and after it passed."


def _judge_module(module: ModuleResult, report: Report) -> ModuleResult:
    obstacles = obstacles_of(module, report)
    readiness = Readiness.NOT_READY if obstacles else Readiness.READY
    return module.model_copy(update={"readiness": readiness, "obstacles": obstacles})


def obstacles_of(module: ModuleResult, report: Report, excused: Collection[str] = ()) -> list[str]:
    rows = {row.id: row for row in report.requirements if row.id in module.requirements}
    obstacles = [
        f"{id} is {row.verdict}" for id, row in rows.items() if row.verdict is not Verdict.PASS and id not in excused
    ]
    obstacles += [
        f"{row.id} is listed under [known]" for row in rows.values() if row.known and row.verdict is Verdict.PASS
    ]
    if unselected := set(module.requirements) - set(rows) - {each.id for each in report.not_tested}:
        obstacles.append(f"{len(unselected)} of its {len(module.requirements)} requirements were not selected")
    return obstacles + obstacles_of_the_run(report)


def obstacles_of_the_run(report: Report) -> list[str]:
    quick = ["the run was at quick grade; READY needs --grade freeze"] if report.grade is not Grade.FREEZE else []
    return quick + ([] if report.complete else ["the run did not finish"])
