"""One-shot commands and servers, with no database."""

import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from in_process import freezeproof
from program_files import PAY, harmed, outcomes, program_file, till, verdicts

CALL = "call pay POST /charges/*"


def crash(file, *arguments, status=0):
    return freezeproof("crash", file, *arguments, status=status, cwd=file.parent)


def test_a_sound_command_is_fine_at_every_call_and_its_commits_are_said_to_be_unseen(tmp_path):
    printed = crash(till(tmp_path))

    points = [f"kill {side} {CALL} #{n}" for n in (1, 2) for side in ("before", "after")]
    assert outcomes(tmp_path / "evidence") == dict.fromkeys(
        [*points, *(f"lost reply to {CALL} #{n}" for n in (1, 2))], "fine"
    )
    for text in (printed, *((tmp_path / "evidence" / page).read_text() for page in ("summary.md", "report.html"))):
        assert "no PostgreSQL, so they were not seen" in text


@pytest.mark.parametrize(
    ("faults", "point", "outcome"),
    [
        (["keyless"], f"kill after {CALL} #1", "done twice"),
        (["keyless"], f"lost reply to {CALL} #2", "done twice"),
        (["notes-first"], f"kill before {CALL} #2", "lost"),
        (["counts-starts"], f"kill before {CALL} #2", "done differently"),
        (["locks"], f"kill after {CALL} #2", "stuck"),
        (["keyless", "mixes-up"], f"kill before {CALL} #2", "done twice"),  # As many calls as ever, but not the same.
    ],
)
def test_with_no_promises_an_ending_is_compared_with_the_unharmed_one(tmp_path, faults, point, outcome):
    printed = crash(till(tmp_path, *faults, recover_seconds=1 if outcome == "stuck" else 30), "--only", point, status=1)

    assert outcomes(tmp_path / "evidence") == {point: outcome}
    assert f"{point}  {outcome} (" in printed


@pytest.mark.parametrize(
    ("fault", "service"), [("counts-starts", {"ignore": ["st*"]}), ("keyless", {"repeatable": ["POST /charges/*"]})]
)
def test_a_difference_can_be_declared_harmless(tmp_path, fault, service):
    crash(till(tmp_path, fault, services={"pay": {**PAY["pay"], **service}}), "--only=kill after*#1")


def test_each_kind_of_promise_is_a_row_of_its_own(tmp_path):
    promises = [
        {"name": "at most two", "effects": "pay", "at_most": 2},
        {"name": "both", "effects": "pay", "at_least": 2},
        {"name": "noted", "command": ["grep", "-x", "ab", "{data_dir}/paid"]},
        {"name": "unharmed", "command": ["sh", "-c", 'test "$(stat -c %Y ${DATA}/paid)" -gt 0 && echo {{kept}}']},
    ]

    crash(till(tmp_path, "keyless", promises=promises), "--only=kill after*#1", status=1)

    failed = {name for name, verdict in verdicts(tmp_path / "evidence").items() if verdict != "PASS"}
    assert failed == {"same-effects", "at most two"}


def test_a_command_that_judges_is_shown_with_its_output(tmp_path):
    judge = ["sh", "-c", 'test ! -e "$DATA/restarted" || { echo the books are wrong; exit 4; }']
    keys = {"promises": [{"name": "books", "command": judge}], "after_kill": ["touch", "{data_dir}/restarted"]}

    printed = crash(till(tmp_path, **keys), "--only=kill after*#1", "--only=books", status=1)

    assert verdicts(tmp_path / "evidence") == {"books": "FAIL"}
    assert "broke books (its command exited with status 4)" in printed and "the books are wrong" in printed


@pytest.mark.parametrize(("faults", "expected"), [([], set()), (["keyless"], {"kill after", "lost reply to"})])
def test_the_client_of_a_server_is_run_again_when_it_fails(tmp_path, faults, expected):
    post = "import urllib.request; urllib.request.urlopen('http://127.0.0.1:{port}/', b'')"
    env = {"DATA": "{data_dir}", "PAY": "{services.pay}", "PORT": "{port}"}

    crash(till(tmp_path, "serves", *faults, client=[sys.executable, "-c", post], env=env), status=bool(expected))

    assert harmed(tmp_path / "evidence") == {f"{each} {CALL}": "done twice" for each in expected}
    assert len(outcomes(tmp_path / "evidence")) == 3


@pytest.fixture
def mock():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.paths.append(self.path.rpartition("/")[0])
            self.send_response(201)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_calls_reach_the_users_own_mock_and_are_counted_on_the_way(tmp_path, mock):
    file = till(tmp_path, services={"pay": {"upstream": f"http://127.0.0.1:{mock.server_port}/v2/"}})

    crash(file, "--only=kill after*#1", status=1)

    assert list(outcomes(tmp_path / "evidence").values()) == ["done twice"]
    assert mock.paths == ["/v2/charges"] * (2 + 2 + 3)


def test_a_mock_that_is_down_blocks_the_run(tmp_path, mock):
    mock.shutdown()
    mock.server_close()
    file = till(tmp_path, services={"pay": {"upstream": f"http://127.0.0.1:{mock.server_port}"}})

    assert "services.pay.upstream did not answer" in crash(file, status=3)


def test_a_model_may_be_asked_again_unless_a_promise_counts_it(tmp_path):
    ask = """import os, openai
chats = openai.OpenAI(api_key="any").chat.completions
said = chats.create(model="m", messages=[dict(role="user", content="?")], stream=True)
assert "".join(each.choices[0].delta.content or "" for each in said) == "It is paid."
"""
    file = program_file(
        tmp_path,
        command=[sys.executable, "-c", ask],
        env={"OPENAI_BASE_URL": "{services.model}"},
        services={"model": {"kind": "openai", "turns": [{"text": "It is paid."}]}},
        promises=[{"name": "thrifty", "effects": "model", "equals": 1}],
    )

    printed = crash(file, "--only=kill after*", status=1)

    assert "taken to be harmless: model POST /chat/completions" in printed
    assert verdicts(tmp_path / "evidence") == {"finishes": "PASS", "same-effects": "PASS", "thrifty": "FAIL"}


def test_listing_tries_nothing_and_writes_nothing(tmp_path):
    printed = crash(till(tmp_path, "keyless"), "--list", "--only=kill*")

    assert printed.count("kill ") == 4 and "lost reply" not in printed
    assert not (tmp_path / "evidence").exists()


@pytest.mark.parametrize(
    ("faults", "keys", "status", "words"),
    [
        (
            [],
            {"setup": [["sh", "-c", "echo no such table; exit 5"]]},
            3,
            ["set-up failed", "status 5", "no such table"],
        ),
        ([], {"command": ["sh", "-c", "echo bad flag; exit 9"]}, 1, ["normal run", "status 9", "bad flag"]),
        ([], {"promises": [{"name": "one", "effects": "pay", "equals": 1}]}, 1, ["normal run", "broke one"]),
        ([], {"command": ["true"]}, 3, ["has no crash point"]),
        (["erratic"], {}, 3, ["normal runs disagree"]),
    ],
)
def test_trouble_before_any_fault_is_reported_as_that(tmp_path, faults, keys, status, words):
    file = till(tmp_path, *faults, **keys)

    for printed in (crash(file, "--list", status=status), crash(file, status=status)):
        assert [each for each in words if each not in printed] == []
    assert "PASS" not in verdicts(tmp_path / "evidence").values()
    freezeproof("verify", tmp_path / "evidence")


@pytest.mark.long
def test_a_command_that_never_finishes_is_shown_and_inherits_no_database(tmp_path, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgresql:///real")
    monkeypatch.setenv("PGPASSWORD", "real")

    printed = crash(till(tmp_path, "hangs", recover_seconds=1), status=1)

    assert "a normal run did not finish" in printed and "waiting for ever None None" in printed


def test_a_killed_program_leaves_nothing_in_tmpdir(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    command = ["sh", "-c", 'mktemp >> made; exec "$@"', "sh", sys.executable, "-I", "-S", "till.py"]

    crash(till(tmp_path, command=command), "--only=kill after*#1")

    made = (tmp_path / "made").read_text().splitlines()
    assert len(made) >= 3
    assert list(filter(os.path.exists, made)) == []
