"""A stranger's evidence folder is only data: nothing outside it is read or written, and nothing in it is run."""

import json
import multiprocessing
import os
import re
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from commands import backend_file, report_in
from freezeproof._evidence.folder import claim_folder
from freezeproof._evidence.judging import judged
from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import RunHistory
from in_process import freezeproof, unruly

pytestmark = pytest.mark.xdist_group("strangers")
ROW = "domain.replay-same-input"
COMMANDS = {
    "verify": ("verify", "theirs"),
    "gate": ("gate", "theirs"),
    "freeze": ("freeze", "domain", "--evidence=theirs", "--reviewer=a", "--answer=no", "--backend=backend.toml"),
    "merge": ("merge", "theirs", "--out", "merged"),
    "compare": ("compare", "theirs", "theirs"),
    "replay": ("replay", "theirs", ROW, "--backend", "backend.toml"),
}


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("honest")
    freezeproof("run", "--backend", unruly(folder, "refuses"), "--only", ROW, "--jobs", 1, cwd=folder, status=1)
    return folder / "evidence"


@pytest.fixture(autouse=True)
def folders(honest, tmp_path, monkeypatch):
    """`outside` is sound evidence too, so a command that strayed there would find nothing amiss."""
    monkeypatch.chdir(tmp_path)
    unruly(tmp_path, "refuses")
    for name in ("theirs", "outside"):
        shutil.copytree(honest, name)


def rewrite(document, judge=judged):
    """As a stranger can, with digests, histories and pages that fit."""
    report = judge(Report.model_validate(document))
    shutil.rmtree("theirs")
    with claim_folder(Path("theirs")) as folder:
        folder.begin(report)
        for run in report.runs:
            folder.add(RunHistory(run=run, events=[]))
        folder.finish(report)


def first_run(document):
    return document["requirements"][0]["checks"][0]["runs"][0]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_report_that_is_a_link_or_a_pipe_is_not_opened(command):
    report = Path("theirs/report.json")
    report.unlink()
    report.symlink_to("../outside/report.json")
    assert "through a link" in freezeproof(*COMMANDS[command], status=1)

    report.unlink()
    os.mkfifo(report)
    assert "is missing" in freezeproof(*COMMANDS[command], status=1)


@pytest.mark.parametrize("name", ["attestation.json", "report.html", "histories", "histories/*"])
def test_nor_is_any_other_link_followed(name):
    (path,) = Path("theirs").glob(name)
    path.rename("moved")
    path.symlink_to(Path("moved").absolute())
    for command in ("verify", "gate", "freeze", "merge"):
        assert "through a link" in freezeproof(*COMMANDS[command], status=1)


def test_a_report_with_no_runs_does_not_get_another_folder_listed():
    document = report_in(Path("theirs"))
    document["requirements"][0]["checks"] = []
    rewrite(document)
    Path("theirs/histories").rmdir()
    Path("theirs/histories").symlink_to("../outside")

    assert "through a link" in freezeproof("verify", "theirs", status=1)


def test_writing_over_their_folder_changes_nothing_outside_it(honest):
    before = contents("outside")
    Path("theirs/.report.json.partial").symlink_to("../outside/summary.md")
    Path("theirs/junit.xml").unlink()
    Path("theirs/junit.xml").symlink_to("../outside/summary.md")
    freezeproof("merge", honest, "--out", "theirs", status=1)
    freezeproof("verify", "theirs")

    shutil.rmtree("theirs/histories")
    Path("theirs/histories").symlink_to("../outside/histories")
    assert "is a link" in freezeproof("merge", honest, "--out", "theirs", status=2)
    assert contents("outside") == before


def test_the_paths_and_commands_that_it_names_are_neither_opened_nor_run(tmp_path):
    outside, touch = tmp_path / "outside", f"touch {tmp_path}/outside/marker"
    document = report_in(Path("theirs"))
    document["backend"] |= {"build": f"$({touch})", "sources": [f"{outside}/*", "../outside/*", "outside/*"]}
    document["backend"] |= {"command": ["sh", "-c", touch], "file": "theirs/backend.toml"}
    document["selection"]["packs"] += ["theirs.planted", str(outside)]
    first_run(document)["task"]["point"] = f"../../outside/report.json; {touch}"
    first_run(document)["steps"] = [{"move": ["__import__", "theirs.planted"]}]
    rewrite(document)
    backend_file(Path("theirs"), command=["sh", "-c", touch], kill=["sh", "-c", touch], sources=["../outside/*"])
    Path("theirs/freeze.toml").write_text("not a status file")
    Path("theirs/planted.py").write_text(f"open({str(outside / 'marker')!r}, 'w')")

    def watched():
        """In a process of its own, since an audit hook cannot be removed."""
        reached = []
        events = ("open", "os.scandir", "os.listdir", "os.system", "subprocess.Popen", "import")
        sys.addaudithook(lambda event, details: event in events and reached.append(str(details[:2])))
        for name, status in {"verify": 0, "gate": 1, "freeze": 1, "merge": 1, "compare": 0, "replay": 1}.items():
            freezeproof(*COMMANDS[name], status=status)
        assert "give its backend file" in freezeproof("replay", "theirs", ROW, status=2)
        assert any("theirs/report.json" in each for each in reached)
        assert [each for each in reached if re.search(r"outside(/|'|$)|planted|theirs/\w+\.toml", each)] == []

    process = multiprocessing.get_context("fork").Process(target=watched)
    process.start()
    process.join()
    assert process.exitcode == 0
    assert not (outside / "marker").exists()


@pytest.mark.parametrize(("field", "cause"), [("check", "no check named"), ("case", "no case of the installed check")])
def test_replay_runs_only_an_installed_check_and_case(field, cause):
    document = report_in(Path("theirs"))
    first_run(document)["task"][field] = "os:system"
    Path("theirs/report.json").write_text(json.dumps(document))

    assert cause in freezeproof(*COMMANDS["replay"], status=2)


def test_a_reason_that_its_runs_do_not_give_is_refused():
    document = report_in(Path("theirs"))
    document["requirements"][0]["reason"] = "only the harness was at fault"
    rewrite(document, judge=lambda report: report)

    assert "that its runs do not" in freezeproof("verify", "theirs", status=1)


def test_markup_in_every_string_stays_text_in_the_terminal_and_in_every_file():
    markup = '"><img src=x>[a](b)\x1b[2J\x9b\u202e\n::error::'
    fixed = {"format", "grade", "verdict", "readiness", "needs", "started_at", "finished_at", "commit_witness", "kind"}
    fixed |= {"split", "status"}

    def marked(value):
        if isinstance(value, dict):
            return {name: part if name in fixed else marked(part) for name, part in value.items()}
        if isinstance(value, list):
            return list(map(marked, value))
        return value + markup if isinstance(value, str) else value

    rewrite(marked(report_in(Path("theirs"))))

    shown = [freezeproof(*COMMANDS[name], status=int(name != "verify")) for name in ("verify", "gate", "merge")]
    shown += [freezeproof("compare", "outside", "theirs", status=1), freezeproof(*COMMANDS["replay"], status=2)]
    assert all("<img src=x>[a](b)\\x1b[2J" in each for each in shown)
    written = {path.name: data.decode() for path, data in contents("merged").items()}
    assert not re.findall(r"[\x1b\x9b\u202e]|\n\s*::", "".join([*shown, *written.values()]))
    assert "<img" not in written["report.html"] + written["summary.md"] + written["junit.xml"]
    assert "[a](b)" not in written["summary.md"]
    assert "<img src=x>" in ElementTree.fromstring(written["junit.xml"]).find(".//failure").text
