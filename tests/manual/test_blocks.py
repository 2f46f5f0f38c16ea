"""Every code block of the manual is run, or read by the product, or has a reason why it is not."""

import json
import re
import shutil
import sqlite3
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

import commands
from commands import ROOT, rows_in
from freezeproof._crash.file import Program
from freezeproof._engine.backend_file import Backend
from freezeproof._engine.catalogue import installed_requirements
from freezeproof._review.status import read_status
from freezeproof_contracts.control import CommitNotice
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.requirements import load_requirements
from freezeproof_contracts.tracing import load_trace
from freezeproof_reference.owners.effects.owner import OWNER as EFFECTS
from freezeproof_scenarios.domain import writes
from in_process import freezeproof
from manual_commands import check_command, words_of
from manual_pages import BLOCKS, assert_quoted, folder_of, status_of

FOLLOWED_WHOLE = {
    "docs/tutorial.md": "tests/onramp/test_tutorial.py",
    "docs/crash-tutorial.md": "tests/crash/test_crash_tutorial.py",
    "docs/packs.md": "tests/packs/test_guide.py",
}
NOT_HERE = {
    ("docs/starters.md", "go"): "tests/onramp/test_starters.py builds and runs it",
    ("docs/starters.md", "typescript"): "tests/onramp/test_starters.py builds and runs it",
    ("README.md", "text"): "tests/onramp/test_tutorial.py compares it with the real failure",
    ("docs/crash.md", "python"): "tests/crash/test_crash_tutorial.py runs it on the tutorial's worker",
    ("docs/architecture.md", "text"): "it is a diagram",
}
CHEAP = ("init", "list", "explain", "contracts export", "contracts diff", "verify", "report")
"""The other commands need a backend that the reader writes, or take minutes, or never end. They are only parsed."""
FIRST_LOOK = "freezeproof run --only effects.crash-before-receipt"
tested = set()


def blocks(kind, containing=""):
    """Runs a test on each such block."""
    found = [each for each in BLOCKS if each.kind == kind and containing in each.text]
    found = [each for each in found if each.page not in FOLLOWED_WHOLE]
    assert found, f"the manual has no `{kind}` block with `{containing}`"
    tested.update(found)
    return pytest.mark.parametrize("block", found, ids=str)


def test_no_block_is_untested_without_a_reason():
    left = [each for each in BLOCKS if each not in tested and each.page not in FOLLOWED_WHOLE]

    assert sorted((each.page, each.kind) for each in left) == sorted(NOT_HERE)
    assert [page for page, test in FOLLOWED_WHOLE.items() if page not in (ROOT / test).read_text()] == []


@pytest.fixture(scope="module")
def evidence(tmp_path_factory):
    """From the README's first run."""
    assert FIRST_LOOK in (ROOT / "README.md").read_text("utf-8")
    folder = tmp_path_factory.mktemp("first look")
    commands.freezeproof(*words_of(FIRST_LOOK)[1:], "--jobs", 1, cwd=folder)
    return folder / "evidence"


@pytest.mark.xdist_group("manual")
@pytest.mark.needs("make")
@blocks("sh")
def test_cheap_commands_run_and_the_others_parse(block, tmp_path, request):
    for line in block.text.replace("\\\n", "").splitlines():
        check_command(line, folder_of(block.page))
        if line.startswith(tuple(f"freezeproof {each} " for each in CHEAP)):
            for name in {"evidence", "last-week"}.intersection(words_of(line)):
                shutil.copytree(request.getfixturevalue("evidence"), tmp_path / name)
            freezeproof(*words_of(line)[1:], status=status_of(line), cwd=tmp_path)


def assert_session(block, folder):
    command, _, excerpt = block.text.removeprefix("$ ").partition("\n")
    assert_quoted(excerpt, freezeproof(*words_of(command)[1:], status=status_of(command), cwd=folder))


@blocks("console", "explain")
def test_a_requirement_is_explained_as_shown(block, tmp_path):
    assert_session(block, tmp_path)


@blocks("console", "contracts diff")
def test_a_rewording_is_reported_as_shown(block, tmp_path):
    freezeproof("contracts", "export", tmp_path / "old")
    file = tmp_path / "old/requirements.json"
    rows = json.loads(file.read_text("utf-8"))
    rows["effects.reply-lost"]["must_hold"] = rows["effects.reply-lost"]["must_hold"].replace("never", "then")
    file.write_text(json.dumps(rows))

    assert_session(block, tmp_path)


@pytest.fixture
def records(tmp_path, monkeypatch):
    times = dict.fromkeys(["created_at", "updated_at"], "2026-01-01T00:00:00Z")
    names = dict.fromkeys(["tenant", "id", "matter_id", "logical_id", "receipt_id", "text"], "a")
    good = times | names | {"schema_version": 1, "kind": "claim", "number": 1, "validity": "current"}
    good |= {"content_hash": TEXT_HASH.of({"text": "a"}), "dependencies": [], "citations": []}
    (tmp_path / "good.json").write_text(json.dumps(good))
    (tmp_path / "bad.jsonl").write_text(f"{json.dumps(good)}\n{json.dumps(good | {'text': 'b'})}\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@blocks("console", "validate")
def test_records_are_validated_as_shown(block, records):
    assert_session(block, records)


@blocks("python", "freezeproof.validate")
def test_records_are_validated_from_python(block, records, capsys):
    exec(block.text, {})

    assert capsys.readouterr().out.startswith("bad.jsonl 2 content_hash ")


@blocks("toml backend.toml")
def test_a_backend_file_is_read(block, tmp_path):
    (tmp_path / "backend.toml").write_text(block.text)

    assert Backend.read(tmp_path / "backend.toml").file.known.keys() <= installed_requirements().keys()


@blocks("toml crash.toml")
def test_a_program_file_is_read(block, tmp_path):
    """A block that shows only some keys gets the required ones."""
    rest = "" if "command" in tomllib.loads(block.text) else 'name = "shop"\ncommand = ["worker", "{postgres}"]\n'
    (tmp_path / "crash.toml").write_text(rest + block.text)

    assert Program.read(tmp_path / "crash.toml").on_postgres


@blocks("toml freeze.toml")
def test_a_status_file_is_read(block, tmp_path):
    (tmp_path / "freeze.toml").write_text(block.text)
    status = read_status(tmp_path / "freeze.toml")

    assert status.frozen or status.waivers


@pytest.fixture
def package(block, tmp_path, monkeypatch):
    """The name of a package that holds the block as a file."""
    (tmp_path / "from_the_manual").mkdir()
    (tmp_path / "from_the_manual/__init__.py").touch()
    (tmp_path / "from_the_manual" / block.kind.split()[1]).write_text(block.text)
    monkeypatch.syspath_prepend(tmp_path)
    yield "from_the_manual"
    sys.modules.pop("from_the_manual", None)


@blocks("toml requirements.toml")
def test_a_requirement_is_read_and_is_the_real_one(block, package):
    (shown,) = load_requirements(package)

    assert shown == installed_requirements()[shown.id].model_copy(update={"sections": ()})


@blocks("toml trace.toml")
def test_a_trace_is_read(block, package):
    assert [each.status for each in load_trace(package).items] == ["covered", "omitted"]


@blocks("json CommitNotice")
def test_a_commit_notice_is_read(block):
    assert CommitNotice.model_validate_json(block.text, extra="forbid").phase == "before"


@blocks("sql")
def test_work_that_was_given_up_is_found_and_revived(block):
    """In the columns of the real table, without its constraints."""
    table = EFFECTS.metadata.tables["effects_actions"]
    finding, reviving = block.text.splitlines()
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE TABLE {table.name} ({', '.join(f'[{each.name}]' for each in table.columns)})")
        db.execute(f"INSERT INTO {table.name} (id, created_at, due_at) VALUES ('a', '2026-01-01', '9999-12-31')")

        assert db.execute(finding).fetchall() == [("a", None)]
        db.execute(reviving)
        assert db.execute(finding).fetchall() == []


def with_file(folder, package, name, text):
    """Copies one of our packages and saves a file in it. Returns the environment in which that copy is used."""
    copy = shutil.copytree(ROOT / package, folder / "source" / package.partition("/")[2])
    (copy / name).write_text(text)
    return {"PYTHONPATH": ":".join([str(copy.parent), *filter(None, sys.path)])}


@pytest.mark.slow
@blocks("python", "@check(")
def test_a_check_passes_on_the_reference(block, tmp_path):
    env = with_file(tmp_path, "scenarios/freezeproof_scenarios", "from_the_manual.py", block.text)
    (name,) = re.findall(r"^def (\w+)", block.text, re.MULTILINE)

    commands.freezeproof("run", "--check", name, "--jobs", 1, status=3, cwd=tmp_path, env=env)

    (row,) = rows_in(tmp_path / "evidence").values()  # It is BLOCKED, since its other checks were left out.
    (runs,) = (each["runs"] for each in row["checks"] if each["name"].endswith(name))
    assert [each["verdict"] for each in runs] == ["PASS"] * 3


@pytest.mark.slow
@blocks("python", "@mutant(")
def test_a_mutant_is_caught(block, tmp_path):
    env = with_file(tmp_path, "reference_impl/freezeproof_mutants", "owners/from_the_manual.py", block.text)
    reference = "reference_impl/freezeproof_reference"  # A backend imports the mutants that lie beside the reference.
    (tmp_path / "source/freezeproof_reference").symlink_to(ROOT / reference)
    (line,) = re.findall(r"^freezeproof mutants --only .*", (ROOT / block.page).read_text("utf-8"), re.MULTILINE)

    assert "1 caught, 0 survived" in commands.freezeproof(*words_of(line)[1:], "--jobs", 1, cwd=tmp_path, env=env)


@blocks("python", "-> Write:")
def test_a_situation_is_one_that_the_laws_run(block):
    assert block.text in Path(writes.__file__).read_text("utf-8")


@blocks("python", "sweep(")
def test_a_sweep_is_the_one_that_the_suite_runs(block):
    assert block.text in Path(writes.__file__).read_text("utf-8")


@pytest.mark.slow
@blocks("python", "adapter_shell")
def test_an_adapter_serves_its_operation(block, tmp_path):
    (tmp_path / "acme.py").write_text(block.text)
    (tmp_path / "starter").symlink_to(ROOT / "conformance/freezeproof/_onramp/starter")
    (tmp_path / "adapter_shell").symlink_to(folder_of(block.page) / "adapter_shell")
    file = commands.backend_file(tmp_path, app="acme:create_app")

    assert "build acme-1 serves 1 of" in freezeproof("doctor", "--backend", file)


@blocks("make")
def test_a_makefile_is_that_of_a_real_adapter(block):
    real = (ROOT / "reference_impl/alternates/effects-dbos/Makefile").read_text()

    assert block.text == real.replace("dbos_effects", "acme")
