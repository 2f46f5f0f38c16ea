"""What waivers of clauses excuse, in a row whose only clauses come from a law."""

import datetime

import pytest

from freezeproof._evidence.report import CheckResult, ClauseResult, RequirementResult, Waiver
from freezeproof._evidence.runs import Clause, Run, Task, Violation
from freezeproof._evidence.waivers import excusing

CLAUSE = "acme.row/keys"
WAIVER = Waiver(covers=CLAUSE, owner="A", reason="B", expires=datetime.date(2999, 1, 1))


@pytest.mark.parametrize(("verdicts", "excused"), [(["PASS"], True), (["PASS", "BLOCKED"], False), ([], False)])
def test_a_check_that_has_no_clause_to_waive_must_itself_have_been_judged(verdicts, excused):
    violation = Violation(clause="a repeat replays", expected="1", seen="2", of=(CLAUSE,))
    failed = Run(task=Task(check="law"), verdict="FAIL", violation=violation, went_on=True)
    scripted = [Run(task=Task(check="scripted"), verdict=each, clauses=[Clause(text="it holds")]) for each in verdicts]
    row = RequirementResult(
        id="acme.row",
        revision=1,
        situation="",
        must_hold="",
        module="acme",
        verdict="FAIL",
        reason="",
        faults=[],
        clauses=(ClauseResult(id=CLAUSE, text="", verdict="FAIL"),),
        checks=[
            CheckResult(name="law", cases=[], runs=[failed], clauses=[CLAUSE]),
            CheckResult(name="scripted", cases=[], runs=scripted),
        ],
    )

    assert excusing(row, [WAIVER]) == ([WAIVER] if excused else [])
