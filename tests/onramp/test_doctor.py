import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from commands import backend_file, freezeproof
from freezeproof._engine.backend_file import Backend
from freezeproof._engine.catalogue import Choice
from freezeproof._engine.plan import Wish
from freezeproof._evidence.runs import Grade
from freezeproof._onramp.examination import examine, examine_backend
from freezeproof_faults._workspace import Workspace
from service_manager import service_manager

AILING = [sys.executable, str(Path(__file__).with_name("ailing.py"))]
DETACHING = ["sh", "-c", 'setsid "$@" & echo $! > pid; wait', "sh", *AILING, "none"]
KILL = ["sh", "-c", 'kill -9 "$(cat pid)"']

pytestmark = pytest.mark.xdist_group("doctor")


@pytest.fixture(scope="module")
def workspace(warden):
    """One for all, so that the borrowed modules are imported once."""
    workspace = Workspace(warden)
    with closing(workspace.launcher):
        yield workspace


@pytest.fixture
def findings(workspace, tmp_path, request, monkeypatch):
    def of(**keys):
        if keys.get("store") == "postgres":
            monkeypatch.setattr(workspace, "postgres", request.getfixturevalue("postgres"))
        backend = Backend.read(backend_file(tmp_path, **keys))
        return list(examine_backend(Wish(backend, Choice(), Grade.QUICK, 1), workspace))

    return of


@pytest.fixture
def elsewhere():
    with service_manager() as words:
        yield [*words, *AILING, "none"]


def ailing(ailment, *flags, **keys):
    return {"command": [*AILING, ailment, *flags], **keys}


def on_postgres(keys, *expected):
    return pytest.param({**keys, "store": "postgres"}, *expected, marks=pytest.mark.needs("postgres"))


def assert_one_fault(findings, topic, seen, remedy):
    (fault,) = [each for each in findings if each.level == "FAULT"]
    assert fault.topic == topic
    assert seen in fault.seen
    assert remedy in fault.remedy


@pytest.mark.parametrize(
    ("keys", "topic", "seen", "remedy"),
    [
        ({"command": ["./absent"]}, "start", "could not be started", "must be a program on PATH"),
        ({"app": "absent:create_app"}, "start", "No module named 'absent'", "package.module:factory"),
        (ailing("exits"), "start", "exited before it listened", "keep it in the foreground"),
        (ailing("deaf", startup_timeout=0.5), "start", "did not listen in 0.5 s", "FREEZEPROOF_PORT"),
        (ailing("no reuse"), "start", "Address already in use", "SO_REUSEADDR"),
        (ailing("hangs up"), "describe", "the connection failed", "Listen only once you can answer"),
        (ailing("lacks describe"), "describe", "answered 404", "Serve GET /control/describe"),
        (ailing("no build"), "describe", "build: Input should be", "control.openapi.json"),
        (ailing("other version"), "describe", "speaks contracts 3.0", "same major version"),
        (ailing("other module", modules=["effects"]), "describe", "claims effects", "Make `modules` agree"),
        (ailing("other module"), "describe", "no installed pack has", "install the pack"),
        (ailing("misspelt operation"), "describe", "did you mean effects.register_tool?", "operationId"),
        (ailing("decodes the key"), "token", "a good token was refused", "the text of `identity_key`"),
        (ailing("timeless", "--idle"), "token", "accepts an expired token", "`exp` is judged by real time"),
        (ailing("roleless", "--idle"), "token", "accepts a token without the role", "need `control`"),
        (ailing("lacks work", "--idle"), "work", "for effects it answered 404", "Serve POST /control/work"),
        (ailing("lacks clock", "--idle"), "clock", "answered 404", "`clock: false`"),
        ({"command": DETACHING, "kill": ["./absent"]}, "kill", "`kill` command failed", "first word of `kill`"),
        (ailing("lock file"), "restart", "FileExistsError", "trust no lock file"),
        (ailing("fixed boot id"), "restart", "same boot id", "random `boot_id`"),
        (ailing("silent commits"), "commits", "register_tool succeeded, and no commit", "COMMIT_HOOK_URL"),
        (ailing("second commit"), "commits", "the file store was not seen", "`not_stores`"),
        (ailing("late notice"), "commits", "announced only after", "Wait for both answers"),
        (ailing("other owner"), "commits", "under the name my-service", 'Give "effects" as the `owner`'),
        (ailing("lacks register-tool"), "commits", "no write of effects succeeded", "Fix that call"),
        on_postgres(ailing("writes in a procedure"), "commits", "to tools was not seen", "inside a procedure"),
        on_postgres(ailing("none", modules=["effects", "domain"]), "commits", "under the name", "`application_name`"),
    ],
)
def test_a_fault_is_named_with_its_remedy(findings, keys, topic, seen, remedy):
    assert_one_fault(findings(**keys), topic, seen, remedy)


def test_a_name_that_does_not_lead_to_the_harness_is_suspected(findings):
    found = findings(**ailing("none", advertised_host="127.0.0.2"))  # Loopback too, but the harness is not there.

    assert_one_fault(found, "commits", "no write of effects succeeded", "`advertised_host`, now 127.0.0.2")


def test_each_kind_of_bad_token_is_tried(findings):
    trusting = [each.seen for each in findings(**ailing("trusting", "--idle")) if each.level == "FAULT"]
    plain = [each.remedy for each in findings(**ailing("plain refusals", "--idle")) if each.level == "FAULT"]

    assert trusting == [
        "it accepts no token; it accepts a token signed with another key; it accepts an expired token",
        "it accepts a token without the role",
    ]
    assert len(plain) == 2 and all("application/problem+json" in remedy for remedy in plain)


@pytest.mark.parametrize(
    ("keys", "topic", "seen"),
    [
        (ailing("none", "--idle"), "commits", "effects serves no write yet"),
        (ailing("only cancel"), "commits", "first need effects.register_tool"),
        (
            {"command": ["sh", "-c", 'sleep 600 & exec "$@"', "sh", *AILING, "none"], "survivors": ["sleep"]},
            "kill",
            "but sleep",
        ),
        (ailing("no clock"), "clock", "waits are real"),
        (ailing("later operation"), "describe", "effects.rehearse"),
    ],
)
def test_what_is_allowed_but_limiting_is_a_note(findings, keys, topic, seen):
    found = findings(**keys)

    assert "FAULT" not in {each.level for each in found}
    assert [each.level for each in found if each.topic == topic and seen in each.seen] == ["note"]


@pytest.mark.parametrize("store", ["own", pytest.param("postgres", marks=pytest.mark.needs("postgres"))])
def test_a_sound_backend_that_detaches_is_well_at_every_step(findings, store):
    found = findings(**ailing("stray worker") if store == "postgres" else {"command": DETACHING}, store=store)

    steps = ["start", "describe", "token", "work", "clock", "kill", "restart", "commits"]
    assert [(each.level, each.topic) for each in found] == [("ok", step) for step in steps]


def test_a_server_out_of_sight_is_said_to_be_ended_by_its_own_command(findings, elsewhere):
    found = findings(command=elsewhere, kill=KILL, advertised_host="localhost")

    ((topic, seen),) = [(each.topic, each.seen) for each in found if each.level != "ok"]
    assert topic == "kill" and "only its own `kill` command ends it" in seen and "SIGKILL" not in seen


def test_a_kill_command_that_fails_is_shown_with_its_status_and_output(findings, elsewhere):
    found = findings(command=elsewhere, kill=["sh", "-c", "echo no such container >&2; exit 7"], reply_timeout=2)

    assert_one_fault(found, "kill", "exited with status 7. Its output ends:\nno such container", "`kill` must end")


def test_a_server_out_of_sight_needs_a_kill_command(findings, elsewhere):
    found = findings(command=["sh", "-c", '"$@"; sleep 600', "sh", *elsewhere], reply_timeout=2)

    assert_one_fault(found, "kill", "still listens", "give a `kill` command")


def test_a_fault_exits_with_1_and_the_output_is_inert_and_redacted(tmp_path):
    output = freezeproof("doctor", "--backend", backend_file(tmp_path, **ailing("exits")), cwd=tmp_path, status=1)

    assert all(part in output for part in ("cannot use \\x1b[31m[redacted]", "to fix:", "sources", "1 fault found"))
    assert [path.name for path in tmp_path.iterdir()] == ["backend.toml"]


def machine_findings(folder, grade, **keys):
    return list(examine(Backend.read(backend_file(folder, command=["./absent"], **keys)), grade))[:3]


def test_a_missing_service_is_a_fault_only_where_it_is_needed(tmp_path, monkeypatch):
    monkeypatch.setenv("FREEZEPROOF_POSTGRES_BIN", str(tmp_path))
    monkeypatch.setenv("FREEZEPROOF_TOXIPROXY", str(tmp_path))

    assert [each.level for each in machine_findings(tmp_path, Grade.QUICK)] == ["ok", "note", "note"]
    assert_one_fault(machine_findings(tmp_path, Grade.FREEZE), "Toxiproxy", "not found", "go install")
    assert_one_fault(machine_findings(tmp_path, Grade.QUICK, store="postgres"), "PostgreSQL", "not found", "apt-get")


def test_a_service_that_does_not_start_is_a_fault(tmp_path, monkeypatch):
    for name in ("initdb", "postgres", "toxiproxy"):
        (tmp_path / name).write_text("#!/bin/sh\nexit 1\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("FREEZEPROOF_POSTGRES_BIN", str(tmp_path))
    monkeypatch.setenv("FREEZEPROOF_TOXIPROXY", str(tmp_path / "toxiproxy"))

    assert_one_fault(machine_findings(tmp_path, Grade.FREEZE), "Toxiproxy", "did not start", "FREEZEPROOF_TOXIPROXY")
    assert_one_fault(machine_findings(tmp_path, Grade.QUICK, store="postgres"), "PostgreSQL", "initdb", "POSTGRES_BIN")


@pytest.mark.needs("postgres", "toxiproxy")
def test_a_machine_with_both_services_is_fit_for_freeze_grade(tmp_path):
    found = examine(Backend.read(backend_file(tmp_path, command=["./absent"], store="postgres")), Grade.FREEZE)

    assert [next(found).level for _ in range(3)] == ["ok"] * 3


def test_a_full_disk_is_a_fault(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=0))

    assert_one_fault(machine_findings(tmp_path, Grade.QUICK), "machine", "temporary files", "set TMPDIR")


@pytest.mark.parametrize("build", [["./absent"], ["sh", "-c", "exit 7"]])
def test_a_build_that_fails_is_a_fault(tmp_path, build):
    found = examine(Backend.read(backend_file(tmp_path, command=["true"], build=build)), Grade.QUICK)

    assert [(each.topic, bool(each.remedy)) for each in found if each.level == "FAULT"] == [("build", True)]
