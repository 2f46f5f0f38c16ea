"""Every way in which a row falls short of PASS."""

import pytest

from freezeproof._evidence.judging import judge_row
from freezeproof._evidence.report import CheckResult
from freezeproof._evidence.runs import Clause, Run, Task, Window
from freezeproof_contracts.requirements import Requirement
from freezeproof_faults.history import Fault

ROW = Requirement(id="sample.row", revision=1, needs="kill", situation="It dies", must_hold="It recovers")
BEFORE, AFTER = "before commit sample #1", "after commit sample #1"
RECORDING = Run(task=Task(check="c"), verdict="PASS", found=[BEFORE, AFTER], chosen=[BEFORE, AFTER])


def kill(point, side="inside", **changes):
    usual = {"verdict": "PASS", "clauses": [Clause(text="it holds")], "faults": [Fault(kind="kill", where=point)]}
    return Run(task=Task(check="c", point=point), window=Window(text="it is half done", side=side), **usual | changes)


def judge(*runs, cases=()):
    return judge_row(ROW, [CheckResult(name="c", cases=list(cases), runs=list(runs))], "it did not run")


def test_kills_at_every_boundary_with_one_in_the_window_pass():
    judgement = judge(RECORDING, kill(BEFORE), kill(AFTER, "outside"))
    assert (judgement.verdict, judgement.notes) == ("PASS", ["Crash points: 2 found, 2 killed."])


def test_a_window_that_one_commit_closes_passes_and_says_so():
    judgement = judge(RECORDING, kill(BEFORE, "early"), kill(AFTER, "late"))
    assert judgement.verdict == "PASS"
    assert "No crash can split the two facts" in judgement.notes[-1]


ASSUMED = {"clauses": [Clause(text="it holds", assumed=True)]}
SHORT_OF_A_PASS = [
    ("it did not run", []),
    ("it did not run", [RECORDING, kill(BEFORE)]),
    ("no kill landed", [RECORDING, kill(BEFORE, "outside"), kill(AFTER, "outside")]),
    ("no kill landed", [RECORDING, kill(BEFORE, "late"), kill(AFTER, "late")]),
    ("asserted nothing", [RECORDING, kill(BEFORE), kill(AFTER, clauses=[])]),
    ("no check asserted anything about the backend", [RECORDING, kill(BEFORE, **ASSUMED), kill(AFTER, **ASSUMED)]),
    ("needs a kill fault", [RECORDING, kill(BEFORE, faults=[]), kill(AFTER, faults=[Fault(kind="wire", where="x")])]),
    ("it hung", [RECORDING, kill(BEFORE), kill(AFTER, verdict="BLOCKED", reason="it hung")]),
]


@pytest.mark.parametrize(("reason", "runs"), SHORT_OF_A_PASS)
def test_anything_less_is_blocked(reason, runs):
    judgement = judge(*runs)
    assert judgement.verdict == "BLOCKED"
    assert reason in judgement.reason


def test_a_case_that_did_not_run_and_a_row_with_no_check_are_blocked():
    assert judge(RECORDING, kill(BEFORE), kill(AFTER), cases=["another"]).verdict == "BLOCKED"
    assert judge_row(ROW, [], "").reason == "no check proves this requirement yet"


def test_one_failure_outweighs_all_else():
    assert judge(RECORDING, kill(BEFORE, verdict="BLOCKED"), kill(AFTER, verdict="FAIL")).verdict == "FAIL"
