import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from commands import FREEZEPROOF
from freezeproof_faults.waiting import wait_until


def living():
    """The parent and the group of each process."""
    found = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent, group = stat.read_text().rpartition(")")[2].split()[:3]
            if state != "Z":
                found[int(stat.parent.name)] = int(parent), int(group)
    return found


def children(*parents):
    return [each for each, (parent, _) in living().items() if parent in parents]


def members(group):
    return [pid for pid, (_, own) in living().items() if own == group]


@pytest.mark.needs("git")
def test_bad_calls_are_refused_and_a_stuck_worker_dies_with_a_killed_harness():
    with subprocess.Popen(
        [*FREEZEPROOF, "serve", "--pack", "delegation"], stdout=subprocess.PIPE, text=True
    ) as harness:
        try:
            printed = ""
            while "Ctrl-C" not in printed and (line := harness.stdout.readline()):
                printed += line
            exports = dict(re.findall(r"export FREEZEPROOF_(\w+)=(\S+)", printed))
            token = {"authorization": f"Bearer {exports['TOKEN']}"}
            with httpx.Client(
                base_url=f"{exports['URL']}/v1/delegation", headers=token, trust_env=False, timeout=60
            ) as http:
                dispatch_amid_bad_calls(http)
            (server,) = children(*children(harness.pid))  # It runs below a keeper.
            (worker,) = children(server)
            assert wait_until(lambda: len(members(worker)) == 2, 60), "its guard never started"
            assert b"FREEZEPROOF" not in Path(f"/proc/{worker}/environ").read_bytes()
            os.kill(worker, signal.SIGSTOP)
        finally:
            harness.kill()
    assert wait_until(lambda: not members(worker), 60)


def dispatch_amid_bad_calls(http):
    def post(route, key="key", **fields):
        return http.post(route, json={"idempotency_key": key, **fields}).json()

    project = post("open-project", title="Site", workspace="--help", repository="../$(site)")
    binding = {"role": "writer", "engine": "local", "model": "small", "tool": "editor"}
    member = post("enlist", name="Writer", **binding)["id"]
    assert post("enlist", name="Another", **binding)["code"] == "key_conflict"
    assert post("enlist", "fp-secret-1", name="Another", **binding)["code"] == "invalid_request"
    assert post("open-task", project_id=project["id"], brief="", assignees=["nobody"])["code"] == "not_found"
    assert post("remember", scope="personal", text="Whose?", source="here")["code"] == "invalid_request"
    task = post("open-task", project_id=project["id"], brief="", assignees=[member, member])
    assert task["assignees"] == [member]
    grant = post("grant", member_id=member, actions=["read"], resources=[project["repository_id"]])
    order = {"task_id": task["id"], "member_id": member, "grant_id": grant["id"], "origin": "user"}
    execution = post("dispatch", **order)
    assert execution["state"] == "running"
    assert post("dispatch", **order) == execution

    archive = http.get("export-all").json()
    *others, last = archive["records"]
    for change in (
        {"tenant": "another"},
        {"task_id": "gone"},
        {"result": "early"},
        {"created_at": "0001-01-01T00:00:00+08:00"},
    ):
        refused = http.post("import-all", json={"archive": archive | {"records": [*others, last | change]}}).json()
        assert (refused["code"], last["id"] in refused["detail"]) == ("bad_archive", True)
    assert http.get("export-all").json() == archive
