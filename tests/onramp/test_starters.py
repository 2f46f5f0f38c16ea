"""The Go and TypeScript starters: as `init` writes them, and then with the few operations in effects/."""

import json
import os
import re
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx
import jwt
import pytest

from commands import ROOT, freezeproof, rows_in
from freezeproof._engine.backend_file import Backend
from freezeproof_contracts.effects.records import ACTION_HASH
from freezeproof_contracts.identity import Identity
from freezeproof_faults.waiting import wait_until

pytestmark = pytest.mark.slow
KEY = "k" * 32
ALICE = Identity("acme", "alice", frozenset({"admin", "control"}))
TOOL = {"tool": "mail", "version": "1", "operations": [{"name": "send", "effect_class": "non_idempotent_write"}]}
PROPOSAL = {"idempotency_key": "k", "tool": "mail", "operation": "send", "target": "bob"}
ALLOW = {
    **dict.fromkeys(("id", "tenant", "principal", "resource", "purpose", "data_class", "reason"), "x"),
    **dict.fromkeys(("created_at", "updated_at", "expires_at"), "2030-01-01T00:00:00Z"),
    "schema_version": 1,
    "epoch": 1,
    "action": "call_tool",
    "outcome": "allow",
    "state": "allowed",
}
LANGUAGES = [
    pytest.param(name, marks=[pytest.mark.needs(tool, "make"), pytest.mark.xdist_group(f"starter-{name}")])
    for name, tool in (("go", "go"), ("typescript", "npm"))
]


@pytest.fixture(scope="module", params=LANGUAGES)
def starter(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param) / "my 后端"
    freezeproof("init", "--module", "effects", "--language", request.param, folder)
    written = {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}
    untouched = freezeproof("doctor", "--backend", "backend.toml", cwd=folder)
    operations, check = {
        "go": ("operations.go", ["go", "vet", "."]),
        "typescript": ("src/operations.ts", ["make", "check"]),
    }[request.param]
    shutil.copy(Path(__file__).parent / "effects" / Path(operations).name, folder / operations)
    subprocess.run(["make"], cwd=folder, check=True)
    subprocess.run(check, cwd=folder, check=True)
    return SimpleNamespace(folder=folder, written=written, untouched=untouched)


@contextmanager
def serving(starter, data, env=None, **config):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    given = {
        "FREEZEPROOF_PORT": str(port),
        "FREEZEPROOF_DATA_DIR": str(data),
        "FREEZEPROOF_CONFIG": json.dumps({"instance_id": "a", "identity_key": KEY, "unheard_of": 1, **config}),
    }
    command = Backend.read(starter.folder / "backend.toml").file.command
    with (
        subprocess.Popen(command, cwd=starter.folder, env=os.environ | given | (env or {})) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=bearer(ALICE), trust_env=False, timeout=60) as http,
    ):

        def listens():
            with suppress(httpx.ConnectError):
                return http.get("/").status_code == 404
            return False

        try:
            assert wait_until(listens, 60)
            yield http
        finally:
            process.kill()


@contextmanager
def other_side(answers):
    """It plays the peers, the fake services and the commit hook. A path with no answer gets none."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            path = self.path.partition("?")[0]
            heard.append((path, self.headers.get("authorization"), json.loads(body or "{}")))
            if answer := answers.get(path) or answers.get(heard[-1][2].get("phase")):
                self.send_response(answer.get("status") if "code" in answer else 200)
                self.end_headers()
                self.wfile.write(json.dumps(answer).encode())

        do_GET = do_POST

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", heard
        finally:
            server.shutdown()


def bearer(identity):
    return {"authorization": f"Bearer {identity.token(KEY)}"}


def refusal(reply):
    assert reply.headers["content-type"] == "application/problem+json", reply.text
    assert reply.json()["status"] == reply.status_code
    return reply.status_code, reply.json()["code"]


def prepared(http, **fields):
    http.post("/v1/effects/register-tool", json=TOOL).raise_for_status()
    return http.post("/v1/effects/prepare", json=PROPOSAL | fields).raise_for_status().json()


def test_it_builds_as_written_and_doctor_finds_no_fault(starter):
    assert "serves 0 of" in starter.untouched
    assert "No faults found" in starter.untouched


def test_its_sources_are_all_that_was_written_and_nothing_that_was_built(starter):
    sources = Backend.read(starter.folder / "backend.toml").source_files()

    assert set(sources) == starter.written - {"backend.toml", ".gitignore", ".npmrc"}


def test_a_few_operations_pass_a_crash_requirement(starter, tmp_path):
    only = "effects.crash-before-receipt"

    freezeproof("run", "--backend", starter.folder / "backend.toml", "--jobs", 1, "--only", only, "--out", tmp_path)

    assert rows_in(tmp_path)[only]["verdict"] == "PASS"


@pytest.mark.parametrize(("language", "file"), [("go", "operations.go"), ("typescript", "operations.ts")])
def test_the_manual_quotes_those_operations(language, file):
    (quoted,) = re.findall(rf"```{language}\n(.+?)```", (ROOT / "docs/starters.md").read_text("utf-8"), re.DOTALL)

    assert quoted in (Path(__file__).parent / "effects" / file).read_text("utf-8")


def test_it_refuses_what_the_protocol_forbids(starter, tmp_path):
    def proposal(parameters):
        return json.dumps(PROPOSAL).encode()[:-1] + b', "parameters": ' + parameters + b"}"

    bodies = [b"", b"[]", b"{}", json.dumps(PROPOSAL | {"tenant": "other"}), json.dumps(PROPOSAL | {"tool": 1})]
    bodies += map(proposal, [b'{"a": "\xff"}', rb'{"a": "\ud800"}', b'{"a": 9007199254740992}', b'{"a": 1e999}'])
    bodies += [proposal(b'{"a":' * depth + b"1" + b"}" * depth) for depth in (33, 100_000)]
    queries = ["limit=0", "limit=x", "limit=1.5", "limit=null", "limit=1&limit=1", "unknown=1", "effect=nonsense"]
    nested = TOOL | {"operations": [TOOL["operations"][0] | {"unknown": 1}]}
    claims = {"aud": "freezeproof", "exp": 2**33, "tenant": "acme", "sub": "alice"}
    tokens = [claims | each for each in ({"aud": "x"}, {"tenant": ""}, {"sub": 1}, {"roles": "admin"}, {"exp": None})]

    with serving(starter, tmp_path) as http:
        invalid = [http.post("/v1/effects/prepare", content=each) for each in bodies]
        invalid += [http.get(f"/v1/effects/actions?{each}") for each in queries]
        invalid += [http.get("/v1/effects/action"), http.post("/v1/effects/register-tool", json=nested)]
        assert [refusal(each) for each in invalid] == [(400, "invalid_request")] * len(invalid)
        for each in tokens:
            header = {"authorization": f"Bearer {jwt.encode(each, KEY)}"}
            assert refusal(http.get("/v1/effects/actions", headers=header)) == (401, "unauthenticated"), each
        roleless = bearer(Identity("acme", "bob"))
        assert refusal(http.post("/v1/effects/register-tool", json=TOOL, headers=roleless)) == (403, "role_required")
        assert refusal(http.get("/v1/effects/prepare")) == (405, "method_not_allowed")
        assert refusal(http.post("/v1/effects/prepare", content=b" " * (6 << 20))) == (413, "too_large")
        assert refusal(http.get("/control/describe")) == (404, "not_found")
        assert http.get("/v1/effects/actions").json() == {"items": []}
        assert prepared(http, parameters=json.loads('{"a":' * 32 + "1" + "}" * 32))


def test_defaults_hashes_tenants_and_the_clock(starter, tmp_path):
    parameters = {"b": None, "a": ["灯😀<", 1.5, 2**53 - 1, "\\ud800"]}
    with serving(starter, tmp_path, testing=True, workers_run=False) as http:
        http.post("/control/clock", json={"offset_seconds": 10**10}).raise_for_status()
        action = prepared(http, parameters=parameters, run_id=None)
        stranger = http.get(
            "/v1/effects/action", params={"action_id": action["id"]}, headers=bearer(Identity("x", "y"))
        )
        listed = http.get("/v1/effects/actions?limit=1").json()["items"]

    assert (action["tenant"], action["parameters"], action["needs_approval"]) == ("acme", parameters, False)
    assert "run_id" not in action
    assert action["action_hash"] == ACTION_HASH.of(action)
    ahead = datetime.fromisoformat(action["created_at"]) - datetime.now(UTC)
    assert round(ahead.total_seconds(), -4) == 10**10
    assert refusal(stranger) == (404, "not_found")
    assert listed == [action]


@pytest.mark.parametrize(("unanswered", "stored"), [("before", False), ("after", True)])
def test_a_commit_waits_for_the_hook(starter, tmp_path, unanswered, stored):
    answers = {"before": {"ok": True}, "after": {"ok": True}}
    with other_side(answers) as (url, heard), serving(starter, tmp_path, {"FREEZEPROOF_COMMIT_HOOK_URL": url}) as http:
        http.post("/v1/effects/register-tool", json=TOOL).raise_for_status()
        del answers[unanswered]

        assert refusal(http.post("/v1/effects/prepare", json=PROPOSAL)) == (503, "unavailable")

        assert bool(http.get("/v1/effects/actions").json()["items"]) == stored
    assert [body["phase"] for _, _, body in heard] == ["before", "after", "before", *["after"] * stored]


def test_peers_get_a_service_token_and_their_silence_or_refusal_comes_back(starter, tmp_path):
    answers = {}
    with other_side(answers) as (url, heard), serving(starter, tmp_path, {"FREEZEPROOF_PEERS_URL": url}) as http:
        dispatch = {"action_id": prepared(http)["id"]}
        outcomes = []
        for answer in (None, {"outcome": "allow"}, {"title": "No", "status": 409, "code": "key_conflict"}):
            answers["/v1/security/authorize"] = answer
            outcomes.append(refusal(http.post("/v1/effects/dispatch", json=dispatch)))

    assert outcomes == [(503, "unavailable"), (503, "unavailable"), (409, "key_conflict")]
    assert [Identity.from_header(header, KEY) for _, header, _ in heard] == [ALICE.acted_for_by("effects")] * 3


def test_unless_they_are_paused_workers_finish_what_was_left(starter, tmp_path):
    answers = {"/v1/security/authorize": ALLOW, "/tools/lookup": {"status": "executed"}}
    with other_side(answers) as (url, heard):
        env, config = {"FREEZEPROOF_PEERS_URL": url}, {"services": {"tools": url}}
        with serving(starter, tmp_path, env, workers_run=False, **config) as http:
            query = {"action_id": prepared(http)["id"]}
            assert http.post("/v1/effects/dispatch", json=query).json()["action"]["state"] == "attempting"
        with serving(starter, tmp_path, env, **config) as http:
            assert wait_until(lambda: "receipt" in http.get("/v1/effects/action", params=query).json(), 60)

    assert [(path, header) for path, header, _ in heard[1:]] == [("/tools/call", None), ("/tools/lookup", None)]
