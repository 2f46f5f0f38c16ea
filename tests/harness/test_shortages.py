"""A machine that runs out of something gets a message, a backend gets no blame, and nothing is left in TMPDIR."""

import errno
import os
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import closing

import pytest

from commands import FREEZEPROOF, ROOT, backend_file, rows_in
from freezeproof_faults._network.listener import Listener
from freezeproof_faults._shortages import shortage
from freezeproof_faults.errors import Blocked
from freezeproof_faults.waiting import wait_until
from in_process import freezeproof, unruly

ROW = "domain.replay-same-input"
ONE = ("--only", ROW, "--jobs", "1")
NO_THREAD = RuntimeError("can't start new thread")
# It refuses every thread after the first few, as the kernel does at `ulimit -u`. That limit does not bind root.
FEW_THREADS = """
import itertools, sys, threading
from freezeproof._cli import main
count, allowed, start = itertools.count(), int(sys.argv.pop(1)), threading.Thread.start
def limited(thread):
    if next(count) >= allowed:
        raise RuntimeError("can't start new thread")
    start(thread)
threading.Thread.start = limited
main()
"""


def ended(command, folder, status):
    """Returns what it printed, once it has left nothing behind."""
    (scratch := folder / "scratch").mkdir()
    env = {**os.environ, "TMPDIR": str(scratch)}
    done = subprocess.run(list(map(str, command)), cwd=folder, env=env, capture_output=True, text=True, timeout=200)
    printed = done.stdout + done.stderr
    assert (done.returncode, "Traceback" in printed) == (status, False), printed
    assert wait_until(lambda: not any(scratch.iterdir()), 30)
    return printed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("limit", "status", "words"), [("-n 20", 2, "raise `ulimit -n` to 256"), ("-S -n 20", 1, "0 PASS, 1 FAIL")]
)
def test_a_low_limit_on_open_files_is_raised_or_named(tmp_path, limit, status, words):
    run = [*FREEZEPROOF, "run", "--backend", unruly(tmp_path, "refuses"), *ONE]

    assert words in ended(["sh", "-c", f'ulimit {limit}; exec "$@"', "sh", *run], tmp_path, status)


@pytest.mark.slow
@pytest.mark.parametrize(("allowed", "status"), [(0, 2), (1, 2), (6, 3)], ids=["main", "in a thread", "in a job"])
def test_a_lack_of_threads_is_named(tmp_path, allowed, status):
    run = [sys.executable, "-c", FEW_THREADS, allowed, "run", "--backend", unruly(tmp_path, "refuses"), *ONE]

    assert "`ulimit -u`" in ended(run, tmp_path, status)


def test_output_that_cannot_be_written_is_named(tmp_path):
    assert "a disk is full" in ended(["sh", "-c", 'exec "$@" >/dev/full', "sh", *FREEZEPROOF, "--help"], tmp_path, 2)


def test_other_errors_are_not_taken_for_a_shortage():
    assert "memory" in shortage(MemoryError())
    assert [shortage(each) for each in (RuntimeError("a bug"), ConnectionResetError(), FileNotFoundError())] == [
        None
    ] * 3


@pytest.mark.parametrize("where", ["accepting", "serving"])
def test_a_connection_that_the_harness_could_not_serve_spoils_the_verdict(monkeypatch, where):
    def fail(*_):
        raise NO_THREAD if where == "accepting" else OSError(errno.EMFILE, "Too many open files")

    with closing(Listener(fail, "127.0.0.1", None)) as listener:
        if where == "accepting":
            monkeypatch.setattr(threading.Thread, "start", fail)
        with socket.create_connection(("127.0.0.1", listener.port.number), timeout=30) as client:
            assert client.recv(1) == b""
        assert wait_until(lambda: listener.errors, 30)

    assert isinstance(listener.errors[0], Blocked)
    assert "ulimit" in str(listener.errors[0])


@pytest.mark.slow
def test_a_killed_backend_leaves_nothing_in_tmpdir(tmp_path, monkeypatch):
    """As `go run` leaves the program that it built. Each start also lists what earlier checks have left."""
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", None)
    litter = f'find "{scratch}" -name "built.*" >> found; mktemp -t built.XXXXXX >> made'
    backend = [sys.executable, "-I", "-S", str(ROOT / "tests/backends/unruly.py"), "refuses"]
    file = backend_file(
        tmp_path, build=["sh", "-c", litter], command=["sh", "-c", f'{litter}; exec "$@"', "sh", *backend]
    )

    freezeproof("run", "--backend", file, *ONE, cwd=tmp_path, status=1)

    assert rows_in(tmp_path / "evidence")[ROW]["verdict"] == "FAIL"
    assert len((tmp_path / "made").read_text().splitlines()) >= 3
    assert ((tmp_path / "found").read_text(), list(scratch.iterdir())) == ("", [])
