"""However a run ends, it leaves no process behind and no false verdict."""

import contextlib
import json
import os
import resource
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
import pytest

from commands import FREEZEPROOF, REFERENCE, backend_file, report_in, rows_in
from freezeproof._errors import UsageError
from freezeproof._evidence.files import read_report
from freezeproof._evidence.folder import claim_folder
from freezeproof_faults._network.ports import Port
from freezeproof_faults._workspace import Workspace
from freezeproof_faults.errors import Blocked
from freezeproof_faults.postgres.cluster import running_cluster
from freezeproof_faults.waiting import wait_until
from in_process import freezeproof, unruly

pytestmark = pytest.mark.slow
FIRST, SECOND = "domain.replay-same-input", "domain.replay-other-input"
BOTH = ("--only", FIRST, "--only", SECOND, "--jobs", "1")


class Harness:
    """A run whose descendants are all told from other processes by a mark in their environment."""

    def __init__(self, folder):
        self.folder, self.out, self.mark = folder, folder / "evidence", uuid.uuid4().hex
        self.scratch = Path(tempfile.mkdtemp())
        self.scratch.chmod(0o711)

    def start(self, *arguments, until):
        self.process = subprocess.Popen(
            [*FREEZEPROOF, "run", *map(str, arguments)],
            cwd=self.folder,
            env={"RUN_MARK": self.mark, **os.environ, "TMPDIR": str(self.scratch)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        wait_until(lambda: any(self.folder.glob(until)) or self.process.poll() is not None, 300)
        assert any(self.folder.glob(until)), self.process.communicate(timeout=1)

    def start_at_freeze_grade(self, jobs):
        """Without the search, which would come first and take long."""
        self.start("--only", "domain.[!m]*", "--grade", "freeze", "--jobs", jobs, until="evidence/histories/[!.]*")

    def start_and_hold(self):
        """The first row has failed, and the backend is inside a call of the second."""
        self.start("--backend", unruly(self.folder, "waits"), *BOTH, until="waiting")

    def release(self):
        (self.folder / "go").touch()

    def descendants(self):
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if self.mark.encode() in (folder / "environ").read_bytes():
                    found[int(folder.name)] = (folder / "cmdline").read_bytes()
        return found

    def ends_cleanly(self, status):
        """Returns what it printed."""
        output = self.process.communicate(timeout=300)[0]
        assert self.process.returncode == status, output
        assert "Traceback" not in output
        assert wait_until(lambda: not self.descendants(), 60), self.descendants()
        assert list(self.scratch.glob("freezeproof-*")) == []
        return output

    def verdicts(self):
        return {id: row["verdict"] for id, row in rows_in(self.out).items()}


@pytest.fixture
def harness(tmp_path):
    harness = Harness(tmp_path)
    yield harness
    for pid in harness.descendants():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    shutil.rmtree(harness.scratch)


def leave_no_room(pid):
    """The kernel refuses this process every write to a file, as a full disk does. It needs no privilege, or disk."""
    return resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))


@pytest.mark.needs("postgres", "toxiproxy")
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 3), (signal.SIGKILL, -9)], ids=["Ctrl-C", "SIGKILL"])
def test_an_interrupted_run_leaves_a_report_that_says_so(harness, number, status):
    """pact-js-core 192: a server outlived Ctrl-C."""
    harness.start_at_freeze_grade(jobs=2)
    assert len(harness.descendants()) > 5

    (os.killpg if number == signal.SIGINT else os.kill)(harness.process.pid, number)

    harness.ends_cleanly(status)
    assert report_in(harness.out)["complete"] is False
    assert set(harness.verdicts().values()) - {"PASS"} == {"BLOCKED"}
    assert "cut short" in freezeproof("verify", harness.out, status=1)


def test_a_killed_run_keeps_its_failure_and_spares_no_process_that_left_its_group(harness):
    """Kubernetes 76036: a failing run lost its results."""
    harness.start_and_hold()
    assert sum(b"unruly.py" in each and b"keeper" not in each for each in harness.descendants().values()) == 2

    harness.process.kill()

    harness.ends_cleanly(-9)
    assert harness.verdicts() == {FIRST: "FAIL", SECOND: "BLOCKED"}
    (history,) = (harness.out / "histories").iterdir()
    assert json.loads(history.read_text())["run"]["verdict"] == "FAIL"


@pytest.mark.needs("postgres", "toxiproxy")
@pytest.mark.parametrize("service", [b"-host\x00", b"postgres\x00-D"], ids=["Toxiproxy", "PostgreSQL"])
def test_the_death_of_a_service_fails_no_row(harness, service):
    harness.start_at_freeze_grade(jobs=1)

    (pid,) = (pid for pid, command in harness.descendants().items() if service in command)
    os.kill(pid, signal.SIGKILL)

    harness.ends_cleanly(3)
    assert set(harness.verdicts().values()) - {"PASS"} == {"BLOCKED"}


@pytest.mark.needs("postgres")
def test_nor_is_there_a_verdict_when_postgresql_loses_one_process_and_recovers(warden):
    with running_cluster(warden) as cluster:
        workspace, url = Workspace(warden, cluster.postgres), cluster.postgres.url("postgres")
        workspace.require_sound()
        with contextlib.closing(psycopg.connect(url)) as victim, contextlib.closing(psycopg.connect(url)) as witness:
            os.kill(victim.info.backend_pid, signal.SIGKILL)
            with pytest.raises(psycopg.OperationalError):
                witness.execute("SELECT pg_sleep(120)")

        with pytest.raises(Blocked, match="PostgreSQL"):
            workspace.require_sound()


def test_a_backend_is_not_blamed_for_a_full_disk_under_the_scratch_folder(harness):
    harness.start_and_hold()

    for pid in harness.descendants().keys() - {harness.process.pid}:
        leave_no_room(pid)
    harness.release()

    assert "the disk that holds temporary files is full" in harness.ends_cleanly(1)
    assert harness.verdicts() == {FIRST: "FAIL", SECOND: "BLOCKED"}
    assert "503 from domain.open_matter" in "".join(each.read_text() for each in harness.out.glob("histories/*"))


def test_a_disk_that_is_nearly_full_from_the_start_is_named_as_the_cause(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)

    freezeproof("run", "--backend", unruly(tmp_path, "exits"), *BOTH, cwd=tmp_path, status=3)

    assert "the disk that holds temporary files is full" in report_in(tmp_path / "evidence")["halted"]


def test_a_full_disk_under_the_evidence_folder_ends_the_run_and_nothing_verifies(harness):
    harness.start_and_hold()

    leave_no_room(harness.process.pid)
    harness.release()

    assert "could not be written" in harness.ends_cleanly(2)
    assert harness.verdicts() == {FIRST: "FAIL", SECOND: "BLOCKED"}
    assert list(harness.out.rglob("*.partial")) == []
    assert "cut short" in freezeproof("verify", harness.out, status=1)


def test_a_run_that_can_write_nothing_says_so_and_leaves_the_earlier_evidence(tmp_path):
    freezeproof("run", "--backend", unruly(tmp_path, "refuses"), *BOTH, cwd=tmp_path, status=1)
    report = read_report(tmp_path / "evidence")

    with claim_folder(tmp_path / "evidence") as folder, pytest.raises(UsageError, match="could not be written"):
        before = leave_no_room(0)
        try:
            folder.begin(report)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    freezeproof("verify", tmp_path / "evidence")


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 1), (signal.SIGKILL, -9)], ids=["Ctrl-C", "SIGKILL"])
def test_an_interrupted_run_keeps_its_results_beside_the_earlier_evidence(harness, number, status):
    again = ("run", "--backend", unruly(harness.folder, "refuses"), *BOTH)
    freezeproof(*again, cwd=harness.folder, status=1)
    earlier = (harness.out / "attestation.json").read_bytes()
    harness.start_and_hold()

    (os.killpg if number == signal.SIGINT else os.kill)(harness.process.pid, number)

    harness.ends_cleanly(status)
    assert (harness.out / "attestation.json").read_bytes() == earlier
    assert "A later run did not finish" in freezeproof("gate", harness.out, status=1)
    assert rows_in(harness.out / "unfinished")[FIRST]["verdict"] == "FAIL"

    unruly(harness.folder, "refuses")
    freezeproof(*again, cwd=harness.folder, status=1)
    assert (harness.out / "attestation.json").read_bytes() != earlier
    assert not (harness.out / "unfinished").exists()
    freezeproof("verify", harness.out)


def test_runs_side_by_side_share_no_port_and_no_folder(harness):
    """pact-python 1541: parallel runs took the same port."""
    harness.start_and_hold()
    (beside := harness.folder / "beside").mkdir()
    another = ("run", "--backend", unruly(beside, "refuses"), *BOTH)

    assert "another run is writing" in freezeproof(*another, "--out", harness.out, status=2)
    assert "0 PASS, 2 FAIL, 0 BLOCKED" in freezeproof(*another, cwd=beside, status=1)
    harness.release()

    assert "0 PASS, 2 FAIL, 0 BLOCKED" in harness.ends_cleanly(1)


def test_a_port_is_given_to_nobody_else_while_its_backend_is_down():
    """pact-python 1541, in the moment between a kill and a restart."""
    with contextlib.ExitStack() as held:
        ours = [held.enter_context(contextlib.closing(Port())).number for _ in range(300)]
        theirs = set()
        for _ in range(2000):
            with socket.create_server(("127.0.0.1", 0)) as server:
                theirs.add(server.getsockname()[1])
    assert len(set(ours)) == len(ours)
    assert not theirs.intersection(ours)


@pytest.mark.needs("toxiproxy")
def test_proxies_and_settings_left_in_the_shell_do_not_touch_a_run(tmp_path, monkeypatch):
    """pact-js-core 351: proxy variables broke local calls. At freeze grade, so that Toxiproxy's client is tried too."""
    with contextlib.closing(Port()) as nothing_listens:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
            monkeypatch.setenv(name, f"http://{nothing_listens.address}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.setenv(name, "")
        monkeypatch.setenv("FREEZEPROOF_DATABASE_URL", f"postgresql://{nothing_listens.address}/real")
        file = backend_file(tmp_path, app=REFERENCE)
        only = ("--only", "domain.reply-lost-after-commit", "--jobs", 1)
        output = freezeproof("run", "--backend", file, "--grade", "freeze", *only, cwd=tmp_path)
    assert "1 PASS, 0 FAIL, 0 BLOCKED" in output
