"""Each clause has a verdict of its own, and PASS only where a check established it."""

import pytest

from commands import ROOT, backend_file, freezeproof, rows_in
from freezeproof._evidence.judging import judge_row
from freezeproof._evidence.report import CheckResult
from freezeproof._evidence.runs import Clause, Run, Task, Violation
from freezeproof_contracts.requirements import Requirement, clauses_of

ROW = Requirement(
    id="sample.row",
    revision=1,
    situation="It is asked",
    must_hold="One; two",
    clauses=clauses_of("sample.row", {"one": "The first holds", "two": "The second holds"}),
)
ONE, TWO = (each.id for each in ROW.clauses)


def run(*held, broken=None, assumed=(), check="c", **more):
    clauses = [Clause(text=id, of=(id,), assumed=id in assumed) for id in held]
    if broken is not None:
        violation = Violation(clause="it holds", expected="1", seen="2", of=broken)
        more |= {"verdict": "FAIL", "violation": violation, "violations": [violation]}
    return Run(**{"task": Task(check=check), "verdict": "PASS", "clauses": clauses, **more})


def verdicts(*runs, row=ROW, generated=()):
    checks = [
        CheckResult(name=each.task.check, cases=[], runs=[each], clauses=[TWO] if each.task.check in generated else [])
        for each in runs
    ]
    judgement = judge_row(row, checks, "it did not run")
    return [judgement.verdict, *(each.verdict for each in judgement.clauses)]


@pytest.mark.parametrize(
    ("runs", "wanted"),
    [
        ([run(ONE, TWO)], "PASS PASS PASS"),
        ([run(ONE)], "BLOCKED PASS BLOCKED"),
        ([run(ONE, TWO, assumed=[TWO])], "PASS PASS ASSUMED"),
        ([run(ONE, not_applicable={TWO: "it declares none"})], "PASS PASS NOT_APPLICABLE"),
        ([run(ONE, TWO, not_applicable={TWO: "it declares none"})], "PASS PASS PASS"),
        ([run(TWO, broken=(ONE,), went_on=True)], "FAIL FAIL PASS"),
        ([run(ONE, TWO, broken=(ONE,), went_on=True)], "FAIL FAIL PASS"),
        ([run(TWO, broken=(ONE,))], "FAIL FAIL BLOCKED"),
        ([run(ONE, TWO, broken=())], "FAIL BLOCKED BLOCKED"),
        ([run(ONE, TWO), run(check="d", verdict="BLOCKED", reason="it hung")], "BLOCKED BLOCKED BLOCKED"),
    ],
)
def test_the_row_and_its_clauses(runs, wanted):
    assert verdicts(*runs) == wanted.split()


def test_a_generated_check_that_stops_leaves_open_only_its_own_clauses():
    stopped = run(check="law", verdict="BLOCKED", reason="it hung")
    assert verdicts(run(ONE), stopped, generated=["law"]) == ["BLOCKED", "PASS", "BLOCKED"]
    assert verdicts(run(broken=(ONE,)), run(TWO, check="law"), generated=["law"]) == ["FAIL", "FAIL", "PASS"]


def test_no_clause_passes_without_the_fault_that_its_row_needs():
    assert verdicts(run(ONE, TWO), row=ROW.model_copy(update={"needs": "kill"})) == ["BLOCKED"] * 3


@pytest.mark.slow
def test_a_backend_that_breaks_one_clause_learns_that_it_keeps_the_other(tmp_path):
    id, mutant = "domain.replay-other-input", {"FREEZEPROOF_MUTANT": "domain/replay-ignores-the-input"}
    file = backend_file(tmp_path, app="freezeproof_mutants.app:create_app", env=mutant)

    printed = freezeproof("run", "--backend", file, "--only", id, "--out", tmp_path / "out", cwd=ROOT, status=1)

    clauses = {each["id"]: each["verdict"] for each in rows_in(tmp_path / "out")[id]["clauses"]}
    assert clauses == {f"{id}/conflict": "FAIL", f"{id}/history-unchanged": "PASS"}
    assert "FAIL conflict:" in printed and "PASS history-unchanged:" in printed
    assert f'id="{id}/conflict"' in (tmp_path / "out/report.html").read_text()
    freezeproof("verify", tmp_path / "out")
