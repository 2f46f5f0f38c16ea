"""The review from end to end, as a stranger with a pack of their own would go through it."""

import hashlib
import json
import re
import subprocess
import sys
import tomllib

import pytest

from commands import backend_file, report_in, rows_in

pytestmark = [pytest.mark.slow, pytest.mark.needs("toxiproxy"), pytest.mark.xdist_group("review")]
FREEZE = ("freeze", "acme-tally", "--reviewer", "the reviewer", "--answer", "没有。", "--backend", "backend.toml")
CRASH = "acme-tally.crash"


def test_the_whole_review(project):
    assert "| acme-tally | 2 | 0 | 0 | READY |" in (project.folder / "good/summary.md").read_text()
    project("verify", "good")
    assert f"{CRASH} is FAIL" in project(*FREEZE, "--evidence", "bad", status=1)
    status = project.folder / "freeze.toml"
    assert not status.exists()
    status.write_bytes('\ufeff# Ours.\r\n\r\n[modules.acme-tally]\r\nmodule_detail_freeze = "NOT_YET"\r\n'.encode())

    project(*FREEZE, "--evidence", "good")

    assert "# Ours." in status.read_text()
    entry = tomllib.loads(status.read_text())["modules"]["acme-tally"]
    assert (entry["module_detail_freeze"], entry["reviewer"], entry["question_nine"]) == (
        "FROZEN",
        "the reviewer",
        "没有。",
    )
    assert entry.keys() >= {"date", "backend", "contract_digest", "evidence_digest"}
    assert not entry.keys() & {"implementation_authorization", "quality_proven", "production_readiness"}
    project("gate", "good", "--status", "freeze.toml")

    project.break_backend()
    assert "other sources" in project("gate", "good", status=1)
    assert f"{CRASH} is FAIL" in project("gate", "bad", status=1)
    project.mend_backend()

    project.edit("backend.toml", "acme <b>", "another")
    assert "not another" in project("gate", "good", status=1)
    project.edit("backend.toml", "another", "acme <b>")

    project.edit("acme_pack/__init__.py", "total: Count", "total: int")
    assert "contract has changed since it was frozen" in project("gate", "good", status=1)
    project.edit("acme_pack/__init__.py", "total: int", "total: Count")

    project.edit("good/summary.md", "READY", "FROZEN")
    assert "summary.md does not have the digest" in project("verify", "good", status=1)
    project("gate", "good", status=1)


def test_shards_are_partial_until_they_are_merged(project):
    for shard in (1, 2):
        project.run(f"shard-{shard}", "--grade", "freeze", "--shard", f"{shard}/2")
    assert "1 of its 2 requirements were not selected" in project("gate", "shard-1", status=1)

    project("merge", "shard-1", "shard-2", "--out", "merged")

    assert "PASS acme-tally" in project("gate", "merged", "--backend", "backend.toml")
    assert "sources digest" in project("merge", "shard-1", "bad", "--out", "mixed", status=2)


def test_a_later_pass_never_erases_a_failure(project):
    project.edit("backend.toml", 'sources = ["server/**"]', "")
    project.break_backend()
    project.run("first", "--only", CRASH, status=1)
    project.mend_backend()
    project.run("second")
    assert "quick grade" in project("gate", "second", status=1)

    for order in (("first", "second"), ("second", "first")):
        project("merge", *order, "--out", "merged", status=1)
        assert rows_in(project.folder / "merged")[CRASH]["verdict"] == "FAIL"
    project("verify", "merged")
    assert "not reproduced" in project("replay", "first", CRASH, "--backend", "backend.toml", status=3)


def test_replay_tells_a_fix_from_a_failure(project):
    assert "give its backend file" in project("replay", "bad", CRASH, status=2)
    assert "fixed" in project("replay", "bad", CRASH, "--backend", "backend.toml")
    project.break_backend()
    assert "still failing" in project("replay", "bad", CRASH, "--backend", "backend.toml", status=1)


def test_a_backend_that_detaches_and_exits_is_killed(project):
    given = 'echo "$FREEZEPROOF_WORLD_URL" "$FREEZEPROOF_COMMIT_HOOK_URL" "$FREEZEPROOF_CONFIG" > given'
    start = f'{given}; setsid "{sys.executable}" server/main.py & echo $! > "$FREEZEPROOF_DATA_DIR/pid"'
    kill = 'kill -9 "$(cat "$FREEZEPROOF_DATA_DIR/pid")"'
    keys = {"command": ["sh", "-c", start], "kill": ["sh", "-c", kill], "advertised_host": "localhost"}
    backend_file(project.folder, modules=["acme-tally"], **keys)

    project.run("detached", "--only", CRASH)

    assert [fault["kind"] for fault in rows_in(project.folder / "detached")[CRASH]["faults"]] == ["kill", "kill"]
    hosts = re.findall(r"http://([^:]+):", (project.folder / "given").read_text())
    assert len(hosts) > 2 and set(hosts) == {"localhost"}


def test_compare_shows_what_changed(project):
    lines = [line.split() for line in project("compare", "good", "bad", status=1).splitlines()]
    assert [CRASH, "PASS", "FAIL"] in [line[:3] for line in lines]
    assert ["acme-tally", "READY", "NOT_READY"] in lines
    assert [f"{CRASH}/counts-once", "PASS", "FAIL"] in lines
    project("compare", "bad", "good")


def test_a_run_that_lacks_rows_is_worse_whatever_they_were(project):
    project.run("fewer", "--grade", "freeze", "--only", "acme-tally.distinct-keys")

    for earlier in ("good", "bad"):
        assert "not run" in project("compare", earlier, "fewer", status=1)
    project("compare", "fewer", "good")


def test_the_attestation_binds_the_run(tested):
    attestation, report = (
        json.loads((tested.folder / "bad/attestation.json").read_text()),
        report_in(tested.folder / "bad"),
    )
    files = {str(path.relative_to(tested.folder / "bad")) for path in (tested.folder / "bad").rglob("*.*")}
    subjects = {each["name"]: each["digest"]["sha256"] for each in attestation["subject"]}
    assert subjects.keys() == files - {"attestation.json"} | {"sources/server/main.py"}
    broken = (tested.folder / "server/main.py").read_text().replace("if key not in keys():", "if key:")
    assert subjects["sources/server/main.py"] == hashlib.sha256(broken.encode()).hexdigest()
    predicate = attestation["predicate"]
    assert (predicate["result"], predicate["failedTests"]) == ("FAILED", [CRASH])
    bound = {each["name"]: each for each in predicate["configuration"]}
    assert bound.keys() == {"run", "backend-sources", "backend-launch", "contract/acme-tally", "catalogue", "suite"}
    assert bound["backend-sources"]["digest"]["sha256"] == report["backend"]["sources_digest"]
    assert bound["run"]["annotations"]["services"]["toxiproxy"][0].isdigit()


def test_the_pytest_plugin_gives_each_row_as_a_test_under_xdist(project):
    project.break_backend()
    command = [sys.executable, "-m", "pytest", "-n", "2", "-rA", "--freezeproof", "--freezeproof-backend=backend.toml"]
    done = subprocess.run(command, cwd=project.folder, env={"PATH": "", **project.env}, capture_output=True, text=True)
    assert "1 failed, 1 passed" in done.stdout, done.stdout + done.stderr
    assert f"FAILED freezeproof::{CRASH}" in done.stdout
    assert re.search(r"expected +total = 1\n.*seen +total = 2", done.stdout)
