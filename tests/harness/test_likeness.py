"""Two runs are alike when their ids correspond, and not merely when both have ids."""

from typing import NewType

from freezeproof._search.likeness import compared, only_present, outline
from freezeproof_contracts.values import Shape

PartId = NewType("PartId", str)


class Part(Shape):
    id: PartId
    number: int = 0
    rests_on: PartId | None = None
    label: str = ""


def chain(first, second, third, *, on):
    return [Part(id=first, number=1), Part(id=second, number=2), Part(id=third, number=3, rests_on=on)]


def test_ids_are_mapped_from_run_to_run():
    one = outline(chain("aaaaa", "bbbbb", "ccccc", on="bbbbb"))

    assert one == outline(chain("zzzzz", "yyyyy", "xxxxx", on="yyyyy"))
    assert one != outline(chain("zzzzz", "yyyyy", "xxxxx", on="zzzzz"))
    assert only_present(one) == []


def test_an_id_or_a_name_inside_other_text_is_mapped_too():
    one = outline(Part(id="aaaaa", label="aaaaa/key-12"), {"key-12": "(name 1)"})

    assert one == outline(Part(id="bbbbb", label="bbbbb/key-97"), {"key-97": "(name 1)"})
    assert one != outline(Part(id="bbbbb", label="bbbbb/key-970"), {"key-97": "(name 1)"})


def test_records_that_differ_only_in_ids_may_come_in_either_order():
    base = chain("aaaaa", "bbbbb", "ccccc", on=None)
    twins = [Part(id="ddddd", rests_on="aaaaa"), Part(id="eeeee", rests_on="bbbbb")]

    assert outline([*base, *twins]) == outline([*base, *twins[::-1]])
    assert outline([*base, *twins]) != outline([*base[::-1], *twins])


def test_what_cannot_be_mapped_is_listed():
    seen = outline(Part(id="7", rests_on="from-elsewhere"))

    assert (only_present(seen), compared(seen)) == ([".id", ".rests_on"], 2)
