"""What the crash benchmark concludes from its searches. Nothing here is timed."""

import sys

import pytest

from commands import ROOT

sys.path.append(str(ROOT))

from benchmarks.crash import forms, racing
from benchmarks.crash.racing import Amount
from benchmarks.crash.searching import Search, Try


def search(seconds, found=True):
    return Search(1, [Try("first", 1, False, "before"), Try("last", seconds - 2, found)])


@pytest.mark.parametrize(
    ("amounts", "expected"),
    [
        ([Amount(1), Amount(2), Amount(9, True)], "2"),
        ([Amount(1), Amount(2.99, True), Amount(9, True)], "at least 2.9"),
        ([Amount(1, True), Amount(2), Amount(9)], "at least 2"),
        ([Amount(1), Amount(3, True)], "at least 2"),
    ],
)
def test_a_median_says_when_it_rests_on_a_search_that_gave_up(amounts, expected):
    assert str(racing.median(amounts)) == expected


def test_the_tables_count_the_preparation_and_every_try():
    ways = {"crash": [search(10)], "own-order": [search(20)], "random": [search(60, found=False)]}
    lines = list(racing.tables({"shop": ways}))
    assert "| shop | 10 | 20 | at least 60 | at least 6 | at least 3 |" in lines
    assert "| shop | 2 | 2 | at least 2 | at least 1 | at least 1 |" in lines
    assert "| shop | 1 of 1 | 0 of 1 | 0 of 2 | 1, 1, 0 |" in lines


def test_crash_is_not_sooner_where_it_found_nothing():
    ways = {"crash": [search(10, found=False)], "own-order": [search(10, found=False)], "random": [search(60)]}
    assert "| median | | | | 0 | 0 |" in racing.tables({"shop": ways})


def test_every_example_is_measured():
    measured = sorted(map(forms.file_of, forms.BROKEN + forms.MENDED))
    assert measured == sorted((ROOT / "examples/programs").resolve().glob("*/*.toml"))
