"""The sweep of writing operations: what it covers, what it compares, and what it reports."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import NewType

import pytest

from freezeproof._engine.backend_file import Backend
from freezeproof._engine.catalogue import Choice
from freezeproof._engine.execution import execute, probe
from freezeproof._engine.jobs import open_workspace
from freezeproof._engine.plan import Wish, make_plan
from freezeproof._evidence.runs import Grade, Verdict
from freezeproof._search.likeness import accidents, outline, without
from freezeproof_contracts.catalogue import LATEST_CONTRACTS
from freezeproof_contracts.values import Shape
from freezeproof_scenarios import PACK

OrderId = NewType("OrderId", str)


class Order(Shape):
    id: OrderId
    placed_at: datetime
    reference: str | None
    state: Verdict = Verdict.PASS
    note: str = "as agreed"


def order(number, **changes):
    usual = {"id": str(number), "placed_at": datetime.fromtimestamp(number, UTC), "reference": f"remote-{number}"}
    return Order(**usual | changes)


@pytest.mark.parametrize("contract", LATEST_CONTRACTS, ids=lambda each: each.name)
def test_every_writing_operation_is_swept_by_a_row_of_its_owner(contract):
    own = {row.id for row in contract.requirements}
    swept = [id for check in PACK.checks if own.issuperset(check.requirements) for id in check.sweeps]

    assert sorted(swept) == sorted(each.id for each in contract.operations if each.writes)


@pytest.mark.parametrize(
    ("harmed", "alike"),
    [
        ([order(3)], True),
        ([], False),
        ([order(3), order(4)], False),
        ([order(3, reference=None)], False),
        ([order(3, state="FAIL")], False),
        ([order(3, note="")], False),
    ],
)
def test_only_what_varies_by_itself_is_overlooked(harmed, alike):
    varying = accidents([(outline([order(1)]), outline([order(2)]))])

    assert (without(varying, outline(harmed)) == without(varying, outline([order(1)]))) is alike


def test_a_state_is_never_taken_to_vary_by_itself():
    assert accidents([(outline(order(1)), outline(order(1, state="FAIL")))]) == set()


def test_freeze_grade_kills_at_all_that_is_found_and_quick_grade_at_a_sample():
    wish = Wish(Backend.reference(Grade.QUICK), Choice(only=("domain.model",)), Grade.QUICK, 1)
    with open_workspace(Grade.QUICK, postgres=False) as workspace:
        plan = make_plan(wish, probe(workspace, wish.spec, wish.pack_names))
        (asked,) = plan.orders([check for check in plan.checks if check.sweeps])
        quick, freeze = (execute(workspace, replace(asked, grade=grade)).run for grade in (Grade.QUICK, Grade.FREEZE))

    assert (quick.verdict, freeze.verdict) == ("PASS", "PASS")
    found = {each.operation: each.found for each in freeze.swept}
    assert found["domain.decide"] == ["before commit domain #1", "after commit domain #1", "after the reply"]
    assert {each.operation: each.killed for each in freeze.swept} == found
    assert [fault.where for fault in freeze.faults] == [f"{id}: {point}" for id in found for point in found[id]]
    assert {each.operation: each.found for each in quick.swept} == found
    assert sum(len(each.killed) for each in quick.swept) == len(quick.faults) < len(freeze.faults)
    assert {"before commit domain #1", "after commit domain #1"} & {*quick.swept[1].killed, *quick.swept[2].killed}
    assert "after the reply" in {*quick.swept[1].killed, *quick.swept[2].killed}, "of a write that some read shows"
