"""From the runs of a row's checks to a verdict for each of its clauses."""

from collections.abc import Mapping, Sequence

from freezeproof._evidence.report import CheckResult, ClauseResult, ClauseVerdict
from freezeproof_contracts.requirements import RowClause


def judge_clauses(
    clauses: Sequence[RowClause], checks: Sequence[CheckResult], gaps: Mapping[str, str]
) -> tuple[ClauseResult, ...]:
    """`gaps` says, by name, why a check has not shown all that it would."""
    return tuple(
        ClauseResult(id=each.id, text=each.text, verdict=verdict, reason=reason)
        for each in clauses
        for verdict, reason in [_judge(each.id, checks, gaps)]
    )


def _judge(id: str, checks: Sequence[CheckResult], gaps: Mapping[str, str]) -> tuple[ClauseVerdict, str | None]:
    runs = [run for check in checks for run in check.runs]
    if violation := next((each for run in runs for each in run.violations if id in each.of), None):
        return ClauseVerdict.FAIL, str(violation)
    # What a check would have asserted after it stopped is unknown, so it leaves open all that it may bear on.
    bearing = [check for check in checks if id in check.clauses] or [check for check in checks if not check.clauses]
    if gap := next((gaps[check.name] for check in bearing if check.name in gaps), None):
        return ClauseVerdict.BLOCKED, gap
    if held := [each for run in runs for each in run.clauses if id in each.of]:
        if all(each.assumed for each in held):
            return ClauseVerdict.ASSUMED, "only a module borrowed from the reference enforced it"
        return ClauseVerdict.PASS, None
    if why := next((run.not_applicable[id] for run in runs if id in run.not_applicable), None):
        return ClauseVerdict.NOT_APPLICABLE, why
    return ClauseVerdict.BLOCKED, f"no check asserted {id}"
