import shutil
import subprocess
import sys
from importlib.metadata import version
from types import SimpleNamespace

import pytest

from commands import ROOT, freezeproof, rows_in
from freezeproof import UsageError
from freezeproof._engine.backend_file import Backend
from freezeproof._engine.catalogue import installed_contracts
from freezeproof._onramp.scaffold import write_starter
from freezeproof._report.wanted import wanted_operations


def test_the_first_run_fails_nothing_and_says_what_to_implement(tmp_path):
    folder = tmp_path / "my 后端"
    write_starter("runtime", folder)
    only = ["--only=runtime.cancel-in-flight", "--only=system.journey"]  # In the journey a borrowed owner calls it.

    output = freezeproof("run", "--backend", "backend.toml", "--jobs", 1, *only, cwd=folder, status=3)

    reasons = {row["reason"] for row in rows_in(folder / "evidence").values()}
    assert reasons == {"unsupported: the backend does not offer runtime.start_run"}
    assert output.partition("requirements waiting for it")[2].split()[:2] == ["runtime.start_run", "2"]
    assert "| runtime.start&#95;run | 2 |" in (folder / "evidence/summary.md").read_text()


def test_operations_are_ranked_by_rows_and_not_by_runs():
    def row(*lacking):
        return SimpleNamespace(checks=[SimpleNamespace(runs=[SimpleNamespace(lacks=each) for each in lacking])])

    report = SimpleNamespace(requirements=[row("m.a", "m.a", "m.a", "m.b"), row("m.b", None), row(None)])

    assert wanted_operations(report) == [("m.b", 2), ("m.a", 1)]


def test_a_stranger_s_pack_gets_a_starter_too(tmp_path):
    shutil.copytree(ROOT / "tests/review/project/acme_pack", tmp_path / "site/acme_pack")
    (tmp_path / "site/acme-1.dist-info").mkdir()
    (tmp_path / "site/acme-1.dist-info/METADATA").write_text("Name: acme\nVersion: 1\n")
    (tmp_path / "site/acme-1.dist-info/entry_points.txt").write_text("[freezeproof.packs]\nacme = acme_pack:PACK\n")
    where = {"cwd": tmp_path, "env": {"PYTHONPATH": str(tmp_path / "site")}}

    assert "--backend 'a tally/backend.toml'" in freezeproof("init", "--module", "acme-tally", "a tally", **where)

    assert "serves 0 of 2 operations" in freezeproof("doctor", "--backend", "a tally/backend.toml", **where)


def test_every_module_s_starter_imports_and_names_its_operations(tmp_path):
    for name, contract in installed_contracts().items():
        write_starter(name, tmp_path / name)
        assert Backend.read(tmp_path / name / "backend.toml").file.modules == (name,)
        listed = (tmp_path / name / "adapter/operations.py").read_text()
        assert all(f": {each.request.__name__} -> " in listed for each in contract.operations)
    importing = "import sys; [__import__(f'{name}.adapter.operations') for name in sys.argv[1:]]"

    subprocess.run([sys.executable, "-c", importing, *installed_contracts()], cwd=tmp_path, check=True)


@pytest.mark.parametrize("mine", ["backend.toml", "adapter", "adapter/operations.py"])
def test_nothing_is_overwritten_or_added_beside_what_is_there(tmp_path, mine):
    (tmp_path / mine).parent.mkdir(exist_ok=True)
    (tmp_path / mine).write_text("mine")

    with pytest.raises(UsageError, match="overwrites nothing"):
        write_starter("domain", tmp_path)

    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_wrong_usage_names_its_cause_and_writes_nothing(tmp_path):
    (tmp_path / "a file").touch()

    with pytest.raises(UsageError, match="did you mean effects"):
        write_starter("efects", tmp_path)
    with pytest.raises(UsageError, match="did you mean typescript"):
        write_starter("effects", tmp_path, language="typescrip")
    with pytest.raises(UsageError, match="Not a directory"):
        write_starter("effects", tmp_path / "a file")

    assert [path.name for path in tmp_path.iterdir()] == ["a file"]


@pytest.mark.parametrize(("language", "mine"), [("go", "go.mod"), ("go", "gen"), ("typescript", "contracts")])
def test_no_language_s_starter_or_build_writes_over_what_is_there(tmp_path, language, mine):
    (tmp_path / mine).write_text("mine")

    with pytest.raises(UsageError, match=f"overwrites nothing, and found .*{mine};"):
        write_starter("pipeline", tmp_path, language=language)

    assert [path.name for path in tmp_path.iterdir()] == [mine]


def test_the_command_says_its_version():
    assert freezeproof("--version").strip() == f"freezeproof {version('freezeproof')}"
