"""The commands that read evidence, on that of a program."""

import json
import shutil

import jsonschema
import pytest

from commands import ROOT, report_in
from in_process import freezeproof
from program_files import till

pytestmark = pytest.mark.xdist_group("crash-evidence")
ROW = "effects.crash-before-receipt"
KEYS = {"promises": [{"name": "paid-twice", "effects": "pay", "equals": 2, "supports": [ROW]}]}


@pytest.fixture(scope="module")
def tested(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a program")
    freezeproof("crash", till(folder, "keyless", **KEYS), "--out=bad", status=1, cwd=folder)
    freezeproof("crash", till(folder, **KEYS), "--out=good", cwd=folder)
    return folder


@pytest.fixture
def run(tested, tmp_path):
    shutil.copytree(tested, tmp_path, dirs_exist_ok=True)
    return lambda *arguments, status=0: freezeproof(*arguments, status=status, cwd=tmp_path)


def test_it_verifies_until_a_run_is_dropped(run, tmp_path):
    run("verify", "good")
    run("verify", "bad")
    schema = ROOT / "docs/schemas/Report.json"
    jsonschema.validate(report := report_in(tmp_path / "good"), json.loads(schema.read_text()))

    report["requirements"][0]["checks"][0]["runs"].pop()
    (tmp_path / "good/report.json").write_text(json.dumps(report))
    run("verify", "good", status=1)


def test_compare_shows_the_promise_that_broke(run):
    assert ["shop.paid-twice", "PASS", "FAIL"] in [
        line.split()[:3] for line in run("compare", "good", "bad", status=1).splitlines()
    ]
    run("compare", "bad", "good")


def test_replay_tells_a_fix_from_a_failure(run, tmp_path):
    assert "give its file" in run("replay", "bad", "shop.paid-twice", status=2)
    assert "fixed" in run("replay", "bad", "shop.paid-twice", "--program=crash.toml")
    till(tmp_path, "keyless", **KEYS)
    assert "still failing" in run("replay", "bad", "shop.paid-twice", "--backend=crash.toml", status=1)


def test_the_gate_wants_every_promise_at_every_point_of_this_very_program(run, tmp_path):
    run("gate", "good", "--program=crash.toml")
    assert "shop.paid-twice is FAIL" in run("gate", "bad", status=1)

    run("crash", "crash.toml", "--only=kill before*#1", "--out=part")
    assert "narrowed with --only" in run("gate", "part", status=1)
    (tmp_path / "more.py").touch()
    assert "other sources" in run("gate", "good", "--program=crash.toml", status=1)
    till(tmp_path)
    assert "another program file" in run("gate", "good", "--program=crash.toml", status=1)


def test_a_supported_row_is_shown_beside_the_promise_and_makes_nothing_ready(run, tmp_path):
    assert report_in(tmp_path / "good")["modules"] == []
    summary = (tmp_path / "good/summary.md").read_text().splitlines()
    assert any(ROW in line and "shop.paid-twice | PASS" in line for line in summary)
    assert ROW in (tmp_path / "good/report.html").read_text()

    printed = run("freeze", "effects", "--evidence=good", "--reviewer=R", "--answer=No", status=1)
    assert "makes no module READY" in printed
