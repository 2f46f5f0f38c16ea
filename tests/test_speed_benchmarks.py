"""What the speed benchmarks conclude from what they see. Nothing here is timed."""

import sys
from collections import Counter
from types import SimpleNamespace as Record

import pytest

from commands import ROOT
from freezeproof import UsageError
from freezeproof_contracts.effects.records import Effect

sys.path.append(str(ROOT))

from benchmarks.speed import dispatch, seeds
from benchmarks.speed.figures import Figure
from benchmarks.speed.load import auditing
from benchmarks.speed.load.clients import Journal
from benchmarks.speed.sides import Pair, by_turns
from freezeproof._engine.backend_file import Backend
from freezeproof._evidence.runs import Grade


def receipt(key, number, id=None):
    id = id or key
    return Record(id=id, idempotency_key=key, matter_id="m", resulting_domain_version=number, version_ids=[f"v-{id}"])


def claim_of(receipt):
    return Record(id=receipt.version_ids[0], logical_id=receipt.idempotency_key)


def kinds(findings):
    return {each.kind for each in findings}


FIRST, SECOND = receipt("a", 1), receipt("b", 2)


@pytest.mark.parametrize(
    ("receipts", "without_claim", "expected"),
    [
        ([FIRST, SECOND], None, set()),
        ([FIRST], None, {"lost"}),
        ([FIRST, SECOND], SECOND, {"lost"}),
        ([FIRST, receipt("b", 3)], None, {"lost"}),
        ([FIRST, SECOND, receipt("b", 3, "again")], None, {"doubled"}),
        ([FIRST, SECOND, receipt("refused", 3)], None, {"misreported"}),
    ],
)
def test_the_load_compares_admissions_with_what_was_acknowledged(receipts, without_claim, expected):
    journal = Journal(receipts={"a": [FIRST], "b": [SECOND, SECOND]}, refused=["refused"])
    claims = [claim_of(each) for each in receipts if each is not without_claim]

    assert kinds(auditing.of_admissions(journal, receipts, claims)) == expected


@pytest.mark.parametrize(
    ("head", "numbers", "expected"),
    [(2, [1, 2], set()), (2, [1, 2, 2], {"doubled"}), (2, [2], {"lost"}), (1, [1, 2], {"lost"})],
)
def test_the_load_wants_one_receipt_for_each_domain_version(head, numbers, expected):
    assert kinds(auditing.of_heads({"m": head}, [receipt("a", number) for number in numbers])) == expected


@pytest.mark.parametrize(
    ("stored", "acts", "expected"),
    [
        ({"a": Effect.EXECUTED}, 1, set()),
        ({"a": Effect.EXECUTED}, 2, {"doubled"}),
        ({"a": Effect.EXECUTED, "twin": Effect.UNCONFIRMED}, 1, {"doubled"}),
        ({}, 1, {"lost"}),
        ({"a": Effect.NOT_EXECUTED}, 1, {"lost"}),
        ({"a": Effect.EXECUTED}, 0, {"misreported"}),
    ],
)
def test_the_load_compares_actions_with_what_the_tool_did(stored, acts, expected):
    told = Record(id="a", effect=Effect.EXECUTED)
    journal = Journal(actions={"key": [told]}, reports={"a": [Record(action=told)]})
    actions = [Record(id=id, idempotency_key="key", effect=effect) for id, effect in stored.items()]

    assert kinds(auditing.of_actions(journal, actions, Counter(a=acts))) == expected


@pytest.mark.parametrize(
    ("figure", "row", "is_fault"),
    [
        (Figure("x", 10, 30, ratio_at_least=3), "| x | 10 | 30 | 3 | ratio at least 3 | yes |", False),
        (Figure("x", 10, 29, ratio_at_least=3), "| x | 10 | 29 | 2.9 | ratio at least 3 | **no** |", False),
        (Figure("x", 10, 6, ratio_at_most=0.5), "| x | 10 | 6 | 0.6 | ratio at most 0.5 | **no** |", False),
        (Figure("x", 800, 400, at_most=500), "| x | 800 | 400 | 0.5 | at most 500 | yes |", False),
        (Figure("x", 0, 0, at_most=0), "| x | 0 | 0 |  | at most 0 | yes |", False),
        (Figure("a|b", None, 2, at_most=0), r"| a\|b |  | 2 |  | at most 0 | **no** |", True),
    ],
)
def test_a_figure_says_whether_it_meets_its_aim(figure, row, is_fault):
    assert (figure.row(), figure.is_fault) == (row, is_fault)


def test_the_sides_take_turns_and_each_gets_its_own_results():
    order = []

    def measure(side, turn):
        order.append(side)
        return f"{side} {turn}"

    assert by_turns(Pair("old", "new"), measure) == Pair(["old 0", "old 1"], ["new 0", "new 1"])
    assert order == ["old", "new", "new", "old"]


@pytest.mark.needs("postgres")
def test_a_dispatch_takes_eight_transactions():
    assert dispatch.cost(Backend.reference(Grade.FREEZE)) == (8, 29)


def test_seeds_are_numbers_and_ranges():
    assert seeds.parse("1-3, 9,2") == (1, 2, 3, 9)
    for wrong in ("", "3-1", "one", "1,,2"):
        with pytest.raises(UsageError, match="such as 1-5,9"):
            seeds.parse(wrong)
