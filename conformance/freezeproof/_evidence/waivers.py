"""What a waiver excuses. It never changes a verdict."""

import datetime
from collections.abc import Sequence

from freezeproof._evidence.judging import judge_row, obstacles_of
from freezeproof._evidence.report import ClauseVerdict, ModuleResult, Report, RequirementResult, Waiver
from freezeproof._evidence.runs import Verdict


def today() -> datetime.date:
    """In UTC, so that a waiver lapses at the same moment for everyone."""
    return datetime.datetime.now(datetime.UTC).date()


def excusing(row: RequirementResult, waivers: Sequence[Waiver]) -> list[Waiver]:
    """Those that together cover all that kept the row from passing, or none."""
    if row.verdict is Verdict.PASS:
        return []
    if whole := [each for each in waivers if each.covers == row.id]:
        return whole
    unmet = {each.id for each in row.clauses if each.verdict in (ClauseVerdict.FAIL, ClauseVerdict.BLOCKED)}
    runs = [run for check in row.checks for run in check.runs]
    unnamed = any(not each.of for run in runs for each in run.all_violations)
    covering = [each for each in waivers if each.covers in unmet]
    return [] if unnamed or _has_a_gap_in_no_clause(row) or unmet != {each.covers for each in covering} else covering


def _has_a_gap_in_no_clause(row: RequirementResult) -> bool:
    """Where all its clauses come from laws, a scripted check that was not judged leaves none of them BLOCKED."""
    if {each.id for each in row.clauses} - {id for check in row.checks for id in check.clauses}:
        return False
    scripted = [check for check in row.checks if not check.clauses]
    bare = row.model_copy(update={"clauses": (), "needs": None})
    return bool(scripted) and judge_row(bare, scripted, "it did not run").verdict is not Verdict.PASS


def waived(module: ModuleResult, report: Report, waivers: Sequence[Waiver]) -> tuple[list[Waiver], list[str]]:
    """The waivers on which the module leans, and what still stands between it and READY."""
    excused = {row.id: excusing(row, waivers) for row in report.requirements if row.id in module.requirements}
    used = [each for found in excused.values() for each in found]
    return used, obstacles_of(module, report, excused={id for id, found in excused.items() if found})


def standing(module: ModuleResult, report: Report) -> str:
    """Its readiness in words, by the waivers that were in force when the report was written."""
    used, left = waived(module, report, report.waivers)
    return "READY with waivers" if used and not left else module.readiness.value
