"""Backends that would get round a kill, or round the commit hook."""

import json
import sys
from pathlib import Path

import pytest

from commands import backend_file, report_in, rows_in
from service_manager import service_manager

pytestmark = [pytest.mark.slow, pytest.mark.needs("toxiproxy"), pytest.mark.xdist_group("review")]

CRASH = "acme-tally.crash"
SERVER = [sys.executable, "server/main.py"]
READ = "return STORE.read_text().split() if STORE.exists() else []"
WRITE = 'STORE.write_text(" ".join([*keys(), key]))'
SAVES_ON_SIGTERM = """
import signal
KEPT = STORE.read_text().split() if STORE.exists() else []
signal.signal(signal.SIGTERM, lambda *_: (STORE.write_text(" ".join(KEPT)), os._exit(0)))
Path("pid").write_text(str(os.getpid()))
def keys():"""
HELPER = """
import os, socket
server = socket.socket(socket.AF_UNIX)
server.bind("\\0tally" + os.environ["PORT"])
server.listen()
kept = b""
while True:
    with server.accept()[0] as caller:
        kept += caller.recv(999)
        caller.sendall(kept)
"""
ASKS_HELPER = """
import socket, time
def ask(addition):
    with socket.socket(socket.AF_UNIX) as helper:
        while helper.connect_ex("\\0tally" + os.environ["FREEZEPROOF_PORT"]):
            time.sleep(0.01)
        helper.sendall(addition.encode() + b" ")
        return helper.recv(9999).decode().split()
def keys():"""


def run(project, status, **keys):
    backend_file(project.folder, modules=["acme-tally"], **{"command": SERVER, **keys})
    project.run("out", status=status)
    return rows_in(project.folder / "out")[CRASH]


def steps(project):
    histories = (project.folder / "out/histories").iterdir()
    return [event for each in histories for event in json.loads(each.read_text())["events"]]


def test_a_backend_that_saves_only_when_asked_to_stop_is_never_asked(project):
    project.edit("server/main.py", READ, "return KEPT")
    project.edit("server/main.py", WRITE, "KEPT.append(key)")
    project.edit("server/main.py", "\ndef keys():", SAVES_ON_SIGTERM)

    row = run(project, 3, kill=["sh", "-c", "kill $(cat pid)"])

    assert row["verdict"] == "BLOCKED" and "no kill landed at a moment when it has counted" in row["reason"]
    assert any("the `kill` command exited with status 1" in note for note in row["notes"])
    assert any("No such process" in step["data"].get("output", "") for step in steps(project))


@pytest.fixture
def with_helper(project):
    """Its data is in the memory of a helper, which has left the session and dropped the environment."""
    (project.folder / "helper.py").write_text(HELPER)
    (project.folder / "cache").symlink_to(Path(sys.executable).resolve())
    project.edit("server/main.py", READ, 'return ask("")')
    project.edit("server/main.py", WRITE, "ask(key)")
    project.edit("server/main.py", "\ndef keys():", ASKS_HELPER)
    return ["sh", "-c", '(setsid env -i PORT=$FREEZEPROOF_PORT ./cache helper.py &); exec "$@"', "sh", *SERVER]


def helpers_of(project):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            found += [process.name] if (process / "cwd").readlink() == project.folder else []
        except OSError:
            continue
    return found


def test_a_detached_helper_dies_with_the_server(project, with_helper):
    row = run(project, 3, command=with_helper)

    assert row["verdict"] == "BLOCKED" and "no kill landed at a moment when it has counted" in row["reason"]
    assert helpers_of(project) == []


def test_a_survivor_lives_until_the_stage_ends_and_the_report_names_it(project, with_helper):
    row = run(project, 0, command=with_helper, survivors=["cache"])

    assert "These processes lived through the kill: cache." in row["notes"]
    assert report_in(project.folder / "out")["backend"]["survivors"] == ["cache"]
    assert "that the backend file spares: cache" in (project.folder / "out/summary.md").read_text()
    assert helpers_of(project) == []


def test_the_evidence_of_a_server_out_of_sight_does_not_say_sigkill(project):
    with service_manager() as elsewhere:
        row = run(project, 0, command=[*elsewhere, *SERVER], kill=["sh", "-c", "kill $(cat pid)"])

    assert any("the backend's own `kill` command ended it" in note for note in row["notes"])
    assert any(step["summary"].startswith("its own `kill` command") for step in steps(project))
    files = [path for path in (project.folder / "out").rglob("*") if path.is_file()]
    assert [path.name for path in files if "SIGKILL" in path.read_text()] == []


def test_a_commit_that_is_not_announced_blocks_the_kill_rows_alone(project):
    project.edit(
        "server/main.py",
        'announce("after")',
        'announce("after")\n            STORE.write_text(STORE.read_text() + " ")',
    )

    row = run(project, 3)

    assert row["verdict"] == "BLOCKED" and "a commit to the file keys was seen only afterwards" in row["reason"]
    assert rows_in(project.folder / "out")["acme-tally.distinct-keys"]["verdict"] == "PASS"
    project("verify", "out")

    run(project, 0, not_stores=["k*"])
    assert "that the backend file leaves out" in (project.folder / "out/summary.md").read_text()


def test_the_report_says_that_announced_commits_are_the_backends_own_account(tested):
    assert report_in(tested.folder / "good")["backend"]["commit_witness"] == "files"
    for page in ("summary.md", "report.html"):
        assert "own account, compared with its files" in (tested.folder / "good" / page).read_text()
