import pytest

from freezeproof._engine.traces import Carriers, broken_links
from freezeproof_contracts.tracing import Coverage
from freezeproof_scenarios import PACK

EACH = pytest.mark.parametrize("contract", PACK.contracts, ids=PACK.modules)


@pytest.fixture(scope="module")
def carriers():
    return Carriers.of([PACK])


@EACH
def test_no_item_points_at_nothing(contract, carriers):
    assert list(broken_links(contract, carriers)) == []


@EACH
def test_every_section_of_the_source_is_traced_and_nearly_all_of_it_is_covered(contract):
    items = contract.trace.items
    assert {each.section for each in items} == {f"B14.{number}" for number in range(1, 9)}
    assert sum(each.status is Coverage.COVERED for each in items) >= 0.97 * len(items)


@EACH
def test_each_failure_of_the_matrix_is_carried_by_a_clause(contract):
    matrix = [each for each in contract.trace.items if each.section == "B14.8" and each.status is Coverage.COVERED]
    assert [each.id for each in matrix if not each.clauses] == []
