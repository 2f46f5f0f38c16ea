"""No mutant is caught by accident."""

import json
import shutil
from pathlib import Path

import pytest

from commands import freezeproof
from freezeproof._engine.mutant_verdicts import Sighting, WatchedRun, judge
from freezeproof._evidence.mutants import MutantEntry, MutantReport
from freezeproof._evidence.runs import Run, Task, Verdict, Violation

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("accidents")]
ROW, CLAUSE = "domain.wrong-citation", "a product that cites a wrong span is refused"
CAUGHT = {
    "names-its-clause": CLAUSE,
    "names-a-pattern": CLAUSE,
    "names-no-clause": CLAUSE,
    "refuses-as-declared": "a valid domain.admit succeeds",
    "raises-as-declared": "domain.admit answers as the contract says",
    "garbles-as-declared": "domain.admit answers as the contract says",
}
SURVIVED = {
    "names-another-clause": f"`{CLAUSE}` was violated, but the mutant names `a product`",
    "never-runs": "the mutant's code never ran",
    "refuses-undeclared": "does not declare with `refuses`: 409",
    "refuses-otherwise": "does not declare with `refuses`: 409",
    "garbles-undeclared": "does not declare with `malformed` or `raises`: 200",
    "garbles-otherwise": "does not declare with `malformed` or `raises`: 200",
}
ERRORS = {
    "one-argument-too-few": "rules.require_excerpt(citation, excerpt): too many positional arguments",
    "arguments-are-swapped": "its `excerpt` would be given `citation`",
    "replaces-a-class": "cannot be replaced",
    "names-another-row": "must name a clause for each of its rows",
    "misspelt": "has no attribute 'mater_id'",
    "bad-sql-is-hidden-by-a-refusal": "no such table: nowhere",
    "returns-nothing": "'NoneType' has no attribute",
    "breaks-a-peer": "ZeroDivisionError",
    "breaks-a-job": "ZeroDivisionError",
    "breaks-a-thread": "ZeroDivisionError",
    "only-logs-its-crash": "ZeroDivisionError",
    "raises-otherwise": "LookupError: meant",
}


def installed(folder):
    """The variables under which `accidents.py` in this folder is a pack's mutants."""
    about = folder / "accidents-1.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: accidents\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[freezeproof.mutants]\naccidents = accidents:MUTANTS\n")
    return {"PYTHONPATH": str(folder)}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    folder = tmp_path_factory.mktemp("accidents")
    shutil.copy(Path(__file__).with_name("accidents.py"), folder)
    only = [f"--only=domain/{name}" for name in {**CAUGHT, **SURVIVED, **ERRORS}]
    printed = freezeproof("mutants", *only, "--jobs=1", "--out", folder / "out", env=installed(folder), status=1)
    results = json.loads((folder / "out/mutants.json").read_text())["mutants"]
    return printed, {each["name"].removeprefix("domain/"): each for each in results}


@pytest.mark.parametrize("name", CAUGHT)
def test_a_mutant_is_caught_as_it_declares(outcome, name):
    printed, result = outcome[0], outcome[1][name]

    assert (result["caught"], result["error"], result["reasons"]) == (True, None, {ROW: CAUGHT[name]})
    assert [each["clause"] for each in result["violations"]] == [CAUGHT[name]]
    assert f"caught domain/{name}\n    FAIL {ROW}: {CAUGHT[name]}\n" in printed


@pytest.mark.parametrize("name", SURVIVED)
def test_a_failure_that_it_does_not_declare_catches_nothing(outcome, name):
    printed, result = outcome[0], outcome[1][name]

    assert (result["caught"], result["error"], result["failed"]) == (False, None, [])
    assert SURVIVED[name] in result["reasons"][ROW]
    assert f"SURVIVED domain/{name}\n    not failed: {ROW}: {result['reasons'][ROW]}\n" in printed


@pytest.mark.parametrize("name", ERRORS)
def test_a_broken_mutant_is_an_error(outcome, name):
    printed, result = outcome[0], outcome[1][name]

    assert (result["caught"], result["failed"]) == (False, [])
    assert ERRORS[name] in result["error"]
    assert f"ERROR domain/{name}\n    {result['error']}\n" in printed


def test_the_three_outcomes_are_counted_apart(outcome):
    assert f"{len(CAUGHT)} caught, {len(SURVIVED)} survived, {len(ERRORS)} in error." in outcome[0]


def test_a_target_that_does_not_exist_is_named(tmp_path):
    source = Path(__file__).with_name("accidents.py").read_text("utf-8")
    (tmp_path / "accidents.py").write_text(source.replace("jobs.send_notice", "jobs.gone"))

    printed = freezeproof("mutants", cwd=tmp_path, env=installed(tmp_path), status=2)

    assert "has no attribute 'gone'" in printed
    assert "accidents.py:" in printed


def test_a_violation_counts_only_in_a_run_in_which_the_mutant_ran():
    entry = MutantEntry(name="domain/some", fault="", must_fail=[ROW], report=None, violates={ROW: CLAUSE})
    violation, ran = Violation(clause=CLAUSE, expected="", seen=""), [Sighting(what="ran")]
    passed = Run(task=Task(check="check", case="one"), verdict=Verdict.PASS)
    failed = Run(
        task=Task(check="check", case="two"), verdict=Verdict.FAIL, violation=violation, violations=[violation]
    )

    elsewhere = judge(entry, {ROW: ["check"]}, [WatchedRun(passed, ran), WatchedRun(failed, [])])

    assert not elsewhere.caught
    assert "never ran" in elsewhere.reasons[ROW]
    assert judge(entry, {ROW: ["check"]}, [WatchedRun(passed, []), WatchedRun(failed, ran)]).caught


def test_a_file_of_the_first_release_opens():
    result = {
        "name": "domain/excerpt-is-taken-on-trust",
        "fault": "Its words are not checked.",
        "must_fail": [ROW],
        "report": None,
        "caught": True,
        "failed": [ROW],
        "reasons": {ROW: CLAUSE},
        "failed_in": [{"check": f"{ROW}:some", "case": None, "point": None, "cold": False, "again": False}],
    }
    stored = {"format": "freezeproof.mutants/1", "mutants": [result]}

    assert MutantReport.model_validate_json(json.dumps(stored)).model_dump(exclude_unset=True) == stored
