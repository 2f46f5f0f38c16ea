"""Tries again the crash points at which a promise broke."""

from pathlib import Path

from freezeproof._crash.file import Program
from freezeproof._crash.planning import Wish
from freezeproof._crash.running import planned, try_points
from freezeproof._errors import UsageError
from freezeproof._evidence.report import Report, RequirementResult
from freezeproof._evidence.runs import Verdict
from freezeproof._evidence.sources import digest_of_sources
from freezeproof._review.replayed import Replayed


def replay(report: Report, row: RequirementResult, path: Path | None) -> Replayed:
    """The commands come from the file that the user names. The evidence supplies only the names of points."""
    if path is None:
        raise UsageError(f"the evidence is for the program {report.backend.name}; give its file with --program")
    program = Program.read(path)
    failed = [run.task.point or "" for check in row.checks for run in check.runs if run.verdict is Verdict.FAIL]
    with planned(Wish(program, report.grade, report.seed), None) as (plan, jobs):
        promise = row.id.removeprefix(f"{report.backend.name}.")
        if promise not in plan.all_promises:
            raise UsageError(f"{path} has no promise named {promise}")
        points = [point for point in plan.points if any(map(point.leads_to, failed))]
        if not all(any(point.leads_to(name) for point in points) for name in failed):
            points = list(plan.points)  # A fix may remove the very step, and the program's present ones replace it.
        blocked = None
        for histories in try_points(plan, jobs, points):
            history = histories[plan.promises.index(promise)]
            if history.run.verdict is Verdict.FAIL:
                return Replayed("still failing", history.run.reason or "", history)
            blocked = blocked or history.run.reason or ("a commit was not seen" if history.run.unseen_commits else None)
    if blocked:
        return Replayed("not reproduced", f"the replay was BLOCKED: {blocked}")
    assert report.program
    sources = digest_of_sources(program.source_files(through_links=bool(report.backend.source_files)))
    if (report.backend.sources_digest, report.program.file_digest) != (sources, program.digest()):
        return Replayed("fixed", "the program or its file has changed, and the promise now holds at those points")
    unnamed = "" if program.file.sources else ". The file names no `sources`, so a fix cannot be seen"
    return Replayed("not reproduced", f"the promise held, yet nothing has changed; the failure may be rare{unnamed}")
