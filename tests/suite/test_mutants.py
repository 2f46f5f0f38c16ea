"""Every mutant is caught, and every row has one."""

import json
from zlib import crc32

import pytest

from commands import ROOT, freezeproof
from freezeproof._engine.catalogue import checks_of, installed_packs, installed_requirements, with_all_clauses
from freezeproof._engine.mutation import choose_mutants

CATCHES = ROOT / "tests/suite/catches.json"
SHARES = [
    "system audit research",
    "application capability domain effects",
    "evaluation knowledge model-gateway",
    "runtime security delegation pipeline",
]


def test_every_row_and_every_fault_from_the_field_has_a_mutant_in_some_share():
    mutants = choose_mutants(" ".join(SHARES).split(), ())

    assert mutants == choose_mutants((), ())
    assert {id for each in mutants for id in each.must_fail} == installed_requirements().keys()
    assert len({each.report for each in mutants if each.report}) >= 24


def test_every_mutant_fits_what_it_replaces_and_names_the_whole_clause_for_each_row():
    mutants = choose_mutants((), ())

    assert {each.name: each.error for each in mutants if each.error} == {}
    assert [each.name for each in mutants if list(each.violates) != each.must_fail] == []
    assert [clause for each in mutants for clause in each.violates.values() if "*" in clause] == []


def test_every_clause_has_a_mutant_that_must_violate_it():
    """A clause that a generated check brings is the same code in every row, so one row will do for it."""
    mutants, rows, packs = choose_mutants((), ()), installed_requirements(), list(installed_packs().values())
    named = {id for each in mutants for id in each.clauses}
    clauses = {
        id: {each.id for each in with_all_clauses(row, checks_of(packs, id)).clauses} for id, row in rows.items()
    }
    own = {each.id for row in rows.values() for each in row.clauses}
    brought = {name for pack in packs for check in pack.checks for name in check.brings}

    assert [id for id in rows if not clauses[id]] == []
    assert own - named == set()
    assert brought - {id.partition("/")[2] for id in named} == set()
    assert named - set().union(*clauses.values()) == set()


def sample_of(mutants):
    """One for every second requirement, and those reported from the field. `make release-check` runs them all."""
    one = {id: each for each in sorted(mutants, key=lambda m: crc32(m.name.encode())) for id in each.must_fail}
    chosen = [one[id] for id in sorted(one)[::2]]
    return [each for each in mutants if each.report or each in chosen]


@pytest.mark.long
@pytest.mark.needs("postgres", "git")
@pytest.mark.parametrize("share", SHARES)
def test_no_mutant_survives(tmp_path, share, pytestconfig):
    mutants = choose_mutants(share.split(), ())
    mutants = mutants if pytestconfig.getoption("whole") else sample_of(mutants)
    only = [f"--only={each.name}" for each in mutants]

    freezeproof("mutants", *only, "--jobs=1", "--earlier", CATCHES, "--out", tmp_path)

    results = json.loads((tmp_path / "mutants.json").read_text())["mutants"]
    wanted = {each.name: each.violates for each in mutants}
    assert {each["name"]: each["reasons"] for each in results} == wanted


@pytest.mark.slow
def test_an_earlier_catch_that_no_longer_exists_changes_nothing(tmp_path):
    name = "domain/outdated-proposal-is-merged"
    stale = {"name": name, "failed_in": [{"check": "domain.gone:gone", "point": "nowhere"}]}
    (tmp_path / "earlier.json").write_text("\ufeff" + json.dumps({"mutants": [stale]}) + "\r\n")
    (tmp_path / "other.json").write_text("[]")

    assert "1 caught" in freezeproof("mutants", "--only", name, "--jobs=1", "--earlier=earlier.json", cwd=tmp_path)
    assert "is not a mutants.json" in freezeproof("mutants", "--earlier=other.json", cwd=tmp_path, status=2)
