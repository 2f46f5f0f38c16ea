import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from freezeproof_packs.delegation.reference import command_main

COMMAND = Path(command_main.__file__).with_name("bin") / "delegation"


def run(*arguments, door=None, given=b""):
    env = {"PATH": os.defpath, "DELEGATION_PYTHON": sys.executable} | ({"DELEGATION_DOOR": str(door)} if door else {})
    done = subprocess.run(
        [COMMAND, *arguments], input=given, env=env, pass_fds=[door] if door else [], capture_output=True
    )
    assert b"Traceback" not in done.stderr
    return done


def test_outside_a_worker_it_says_who_can_use_it():
    assert (run("--help").returncode, run("status").returncode) == (0, 2)
    assert b"only a worker" in run("status").stderr


@pytest.mark.parametrize(
    ("given", "code"),
    [
        (b"{id: 1}", "invalid_request"),
        (b"\xff", "invalid_request"),
        (b"[" * 100_000, "invalid_request"),
        (b" " * (4 * 1024 * 1024 + 1), "too_large"),
        ("\ufeff{}\r\n".encode(), "unavailable"),
    ],
    ids=["no JSON", "no text", "deep", "long", "sound, but the server has gone"],
)
def test_a_call_that_cannot_be_made_prints_a_problem(given, code):
    ours, server = socket.socketpair()
    server.close()
    with ours:
        done = run("status", "-", door=ours.fileno(), given=given)
    assert (done.returncode, json.loads(done.stdout)["code"]) == (1, code)
