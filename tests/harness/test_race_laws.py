"""What the laws of races and durability accept. Their mutants show what they refuse."""

import shutil
from itertools import count

import pytest

from commands import ROOT, backend_file
from freezeproof._checks.check import need_postgres
from freezeproof._engine.backend_file import Backend
from freezeproof._engine.catalogue import Choice, checks_of, installed_packs
from freezeproof._engine.execution import execute, probe
from freezeproof._engine.jobs import open_workspace
from freezeproof._engine.plan import Wish, make_plan
from freezeproof._evidence.runs import Grade, Verdict
from freezeproof._laws.omissions import Omitted
from freezeproof._laws.precedents import Precedents


def run_law(backend, name, choice):
    wish = Wish(backend, choice, Grade.QUICK, 1)
    with open_workspace(Grade.QUICK, postgres=wish.needs_postgres) as workspace:
        plan = make_plan(wish, probe(workspace, wish.spec, wish.pack_names))
        (order,) = plan.orders([check for check in plan.checks if check.name.endswith(name)])
        return execute(workspace, order).run


def test_more_runs_are_made_only_until_an_outcome_is_explained():
    made = count(1)
    precedents = Precedents(
        lambda: [{"winner": True, "reference": next(made)}], lambda: [{"winner": False, "reference": next(made)}]
    )

    seen, expected = precedents.beside({"winner": False, "reference": 0})

    assert seen == expected
    assert next(made) == 4


def test_a_mixture_of_two_orders_has_no_precedent():
    precedents = Precedents(lambda: [{"reply": "a", "stored": "a"}], lambda: [{"reply": "b", "stored": "b"}])

    seen, expected = precedents.beside({"reply": "a", "stored": "b"}, in_any_order=True)

    assert seen != expected


@pytest.mark.parametrize("in_any_order", [False, True])
def test_the_order_of_a_list_counts_unless_it_is_waived(in_any_order):
    precedents = Precedents(lambda: [{"runs[0].key": "a", "runs[1].key": "b"}])

    seen, expected = precedents.beside({"runs[0].key": "b", "runs[1].key": "a"}, in_any_order=in_any_order)

    assert (seen == expected) is in_any_order


def test_nothing_is_judged_by_undisturbed_runs_that_disagree():
    lengths = count(1)
    precedents = Precedents(lambda: [{f"runs[{place}]": True for place in range(next(lengths))}])

    with pytest.raises(Omitted):
        precedents.beside({})


@pytest.mark.slow
@pytest.mark.needs("postgres")
def test_a_backend_that_puts_off_the_loser_of_a_race_passes(tmp_path):
    shutil.copy(ROOT / "tests/backends/optimistic.py", tmp_path)
    file = backend_file(tmp_path, app="optimistic:create_app", modules=["domain"], store="postgres")

    run = run_law(Backend.read(file), "races_of_domain", Choice(only=("system.two-replicas",)))

    assert run.verdict is Verdict.PASS, run.reason
    assert any("INSERT INTO domain_matters" in fault.where for fault in run.faults)


def test_only_a_row_that_is_about_postgresql_goes_untested_on_another_store():
    packs = list(installed_packs().values())
    rows = [row.id for pack in packs for row in pack.requirements]

    assert [id for id in rows if need_postgres(checks_of(packs, id))] == ["system.store-crash"]


@pytest.mark.slow
def test_on_another_store_a_packs_durability_clause_does_not_apply():
    run = run_law(Backend.reference(Grade.QUICK), "durability_of_audit", Choice(packs=("audit",)))

    assert (run.verdict, run.clauses) == (Verdict.PASS, [])
    assert [id.partition("/")[2] for id in run.not_applicable] == ["last-write-survives"]
