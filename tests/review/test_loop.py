"""The loop of edit and run, on a stranger's backend."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from commands import FREEZEPROOF, backend_file, report_in, rows_in

pytestmark = [pytest.mark.slow, pytest.mark.needs("postgres", "toxiproxy")]
CRASH, DISTINCT = "acme-tally.crash", "acme-tally.distinct-keys"
RUN = ("run", "--backend", "backend.toml", "--jobs", "1", "--out", "out")


def verdicts(folder):
    return {id: row["verdict"] for id, row in rows_in(folder).items()}


@contextmanager
def started(project, *arguments):
    env = {**os.environ, **project.env, "PYTHONUNBUFFERED": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*FREEZEPROOF, *arguments], cwd=project.folder, env=env, **pipes) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)


def printed_until(process, words):
    printed = ""
    while words not in printed:
        line = process.stdout.readline()
        assert line, printed
        printed += line
    return printed


def test_only_what_failed_is_run_again_at_its_grade_and_seed(project):
    project.break_backend()
    project.run("out", "--seed", 7, status=1)
    project.mend_backend()

    project.run("out", "--failed")

    assert (verdicts(project.folder / "out"), report_in(project.folder / "out")["seed"]) == ({CRASH: "PASS"}, 7)
    assert "no requirement failed" in project.run("out", "--failed", status=2)
    assert "holds no earlier run" in project.run("nowhere", "--failed", status=2)


def test_one_check_runs_alone_and_its_row_cannot_pass_without_the_others(project):
    project.append("acme_pack/checks.py", f'@check("{DISTINCT}")\ndef it_is_never_run(s):\n    s.expect("no", False)')

    printed = project.run("out", "--check", "each_key_*", status=3)

    assert verdicts(project.folder / "out") == {DISTINCT: "BLOCKED"}
    assert f"PASS {DISTINCT}:each_key_counts" in printed
    project("verify", "out")
    assert "did you mean each_key_counts" in project.run("out", "--check", "each_key_count", status=2)


def test_a_run_stops_at_its_first_failure_and_is_resumed_only_if_nothing_has_changed(project):
    project.break_backend()
    project.run("out", "--exit-first", status=1)
    out = project.folder / "out"
    first = {path.name: path.read_text() for path in (out / "histories").iterdir()}
    assert verdicts(out) == {CRASH: "FAIL", DISTINCT: "BLOCKED"}

    project.mend_backend()
    assert "server/main.py" in project.run("out", "--resume", status=2)
    project.break_backend()
    assert "seed: 1 → 2" in project.run("out", "--resume", "--seed", 2, status=2)
    assert "selected (that run had no filter" in project.run("out", "--resume", "--only", CRASH, status=2)
    project.run("out", "--resume", status=1)

    assert verdicts(out) == {CRASH: "FAIL", DISTINCT: "PASS"}
    assert {name: json.loads((out / "histories" / name).read_text()) for name in first} == {
        name: json.loads(text) for name, text in first.items()
    }
    project("verify", "out")
    assert "nothing to go on with" in project.run("out", "--resume", status=2)


def test_the_printed_replay_finds_a_failure_that_is_beside_older_evidence(project):
    project.run("out", "--only", DISTINCT)
    project.break_backend()
    printed = project.run("out", "--exit-first", status=1)

    said = project(*shlex.split(re.search(r"replay: +freezeproof (.*)", printed)[1]), status=1)

    assert verdicts(project.folder / "out") == {DISTINCT: "PASS"}
    assert "still failing" in said and "out/unfinished" in said


def test_a_saved_source_is_built_and_run_again(project):
    project.edit(
        "backend.toml",
        "sources =",
        f'build = ["{sys.executable}", "-c", "import ast; ast.parse(open(\'server/main.py\').read())"]\nsources =',
    )
    with started(project, *RUN, "--only", CRASH, "--watch") as watcher:
        assert "1 PASS" in printed_until(watcher, "Waiting")
        project.edit("server/main.py", "def keys():", "def keys()")
        assert "build: it exited with status 1" in printed_until(watcher, "Waiting")
        project.break_backend()
        printed_until(watcher, "Waiting")
        project.edit("server/main.py", "def keys()", "def keys():")
        printed = printed_until(watcher, "Waiting")
    assert "Changed: server/main.py" in printed and "1 FAIL" in printed
    assert watcher.returncode == 0


def test_a_watched_app_is_imported_again(project):
    app = "from freezeproof_reference.app import create_app\n"
    (project.folder / "mine.py").write_text(app)
    backend_file(project.folder, app="mine:create_app", sources=["mine.py"])
    with started(project, *RUN, "--only", "domain.replay-same-input", "--watch") as watcher:
        assert "1 PASS" in printed_until(watcher, "Waiting")
        (project.folder / "mine.py").write_text(f"{app}raise SystemExit('it was imported again')\n")
        printed = printed_until(watcher, "Waiting")
        assert "could not be imported. Its output ends:" in printed and "it was imported again" in printed
        assert "Judged by" not in printed


def test_at_a_pause_the_backend_still_holds_what_went_wrong(project):
    project.break_backend()
    with started(project, *RUN, "--pause") as run:
        printed = printed_until(run, "Press Enter")
        url, pid = re.search(r"backend: +(\S+) \(process (\d+)", printed).groups()
        assert httpx.get(f"{url}/v1/acme-tally/tally", trust_env=False).json()["total"] == 2
        assert all(f"{name}:" in printed for name in ("files", "world", "token"))
        rest = run.communicate("\n")[0]
    assert run.returncode == 1 and f"FAIL    {CRASH}" in rest
    assert not Path("/proc", pid).exists()


def test_a_backend_that_dies_on_a_valid_request_fails_and_is_replayed(project):
    project.edit("server/main.py", "if key not in keys():", "if print('panic', flush=True) or os._exit(2):")

    printed = project.run("out", "--only", DISTINCT, status=1)

    assert "the process died" in printed and printed.count("panic") == 1
    assert "still failing" in project("replay", "out", DISTINCT, "--backend", "backend.toml", status=1)


def test_serve_puts_a_backend_and_what_it_borrows_behind_one_address(project):
    with started(project, "serve", "--backend", "backend.toml") as server:
        exports = dict(re.findall(r"export (\w+)=(\S+)", printed_until(server, "Ctrl-C")))
        token = {"authorization": f"Bearer {exports['FREEZEPROOF_TOKEN']}"}
        with httpx.Client(base_url=exports["FREEZEPROOF_URL"], headers=token, trust_env=False, timeout=60) as http:
            assert http.post("/v1/acme-tally/count", json={"idempotency_key": "k"}).json()["total"] == 1
            assert http.get("/v1/security/epoch").json()["epoch"] == 0
    assert server.returncode == 0
