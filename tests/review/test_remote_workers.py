"""The pytest plugin's evidence, from pytest-xdist workers that are reached over sockets."""

import os
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager

import pytest

from commands import report_in, rows_in
from freezeproof_faults._network.ports import Port

pytestmark = [pytest.mark.slow, pytest.mark.needs("postgres", "toxiproxy")]
CRASH, DISTINCT = "acme-tally.crash", "acme-tally.distinct-keys"
DIES = f"""
import os

def pytest_runtest_call(item):
    if item.name == "{DISTINCT}":
        os._exit(1)
"""


@contextmanager
def worker(project):
    """It has a checkout of its own, and shares no folder with the process that gathers."""
    with closing(Port()) as port:
        command = [sys.executable, "-u", "-m", "execnet.script.socketserver", port.address]
        options = {"cwd": project.folder, "env": {**os.environ, **project.env}, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **options) as process:
            try:
                assert any("Accept" in line for line in process.stdout)
                yield f"--tx=socket={port.address}//chdir={project.folder}"
            finally:
                process.kill()


def pytest_on(project, machines, *options):
    with ExitStack() as stack:
        workers = [stack.enter_context(worker(each)) for each in machines]
        ours = ["--freezeproof", "--freezeproof-backend=backend.toml", "--freezeproof-out=out", *options]
        command = [sys.executable, "-m", "pytest", "--dist=load", "--max-worker-restart=0", *workers, *ours]
        return subprocess.run(
            command, cwd=project.folder, env={**os.environ, **project.env}, capture_output=True, text=True
        )


@pytest.fixture
def machines(project, tmp_path):
    return [project.copy(tmp_path / name) for name in ("one", "other")]


def test_remote_workers_give_the_evidence_that_run_gives(project, machines):
    done = pytest_on(project, machines, "--freezeproof-grade=freeze")

    assert done.returncode == 0, done.stdout + done.stderr
    assert not any((each.folder / "out").exists() for each in machines)
    files = [
        {path.relative_to(top) for path in top.rglob("*")} for top in (project.folder / "out", project.folder / "good")
    ]
    assert files[0] == files[1]
    assert "PASS acme-tally" in project("gate", "out", "--backend", "backend.toml")


def test_the_row_of_a_worker_that_dies_is_blocked_and_the_rest_is_kept(project, machines):
    for each in machines:
        (each.folder / "conftest.py").write_text(DIES)

    done = pytest_on(project, machines)

    assert done.returncode != 0
    assert {id: row["verdict"] for id, row in rows_in(project.folder / "out").items()} == {
        CRASH: "PASS",
        DISTINCT: "BLOCKED",
    }


def test_workers_with_other_sources_give_no_evidence(project, machines):
    machines[1].append("server/main.py", "# Another.")

    done = pytest_on(project, machines)

    assert done.returncode == 1, done.stdout + done.stderr
    assert "did not test the same thing" in report_in(project.folder / "out")["halted"]
    project("verify", "out", status=1)
