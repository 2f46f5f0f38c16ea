"""The MCP server, as the official SDK's client sees it."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters, types

from commands import FREEZEPROOF, ROOT
from freezeproof_contracts.problems import UNAUTHENTICATED
from freezeproof_contracts.values import MAX_BODY_BYTES
from freezeproof_packs.research.contracts.operations import ROUTES
from freezeproof_packs.research.scenarios import law

pytestmark = pytest.mark.slow

COMMAND = [sys.executable, "-m", "freezeproof_packs.research._mcp"]
START = {"idempotency_key": "start", "query": "Who mends a cloud?", "as_of": "2020-06-01"}
HOSTILE = (
    '"}\n{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"search"}}\r\n\x1b[2J\u2028\u202e'
    "<script>alert(1)</script> '; DROP TABLE research_runs; -- &as_of=1999-01-01#%00 ../ 風箏 🪁 e\u0301"
)


@pytest.fixture(scope="module")
def served():
    """The environment of a terminal into which the lines of `freezeproof serve` were pasted."""
    command = [*FREEZEPROOF, "serve", "--pack", "research", "--contract", "2.0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as harness:
        try:
            printed = ""
            while "Ctrl-C" not in printed and (line := harness.stdout.readline()):
                printed += line
            exports = dict(re.findall(r"export (FREEZEPROOF_\w+)=(\S+)", printed))
            assert len(exports) == 2, printed
            yield {**os.environ, **exports, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        finally:
            harness.send_signal(signal.SIGTERM)


def test_the_example_prints_what_the_readme_says(served, tmp_path):
    readme = (ROOT / "scenarios/freezeproof_packs/research/README.md").read_text("utf-8")
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", readme, re.M | re.S)
    assert [language for language, _ in blocks] == ["python", "text"]
    assert "`freezeproof serve --pack research --contract 2.0`" in readme

    done = subprocess.run(
        [sys.executable, "-c", blocks[0][1]], env=served, cwd=tmp_path, capture_output=True, text=True
    )

    assert (done.stdout, done.stderr) == (blocks[1][1], "")


def talk(env, conversation, **options):
    async def run():
        async with Client(StdioServerParameters(command=COMMAND[0], args=COMMAND[1:], env=env), **options) as client:
            await conversation(client)

    asyncio.run(run())


async def reply(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def problem(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error and result.structured_content is None
    return json.loads(result.content[0].text)


async def names(client):
    return [each.name for each in (await client.list_tools()).tools]


def test_the_reference_is_served_under_its_profile_and_bad_calls_end_nothing(served):
    async def conversation(client):
        await the_profile_gates_both_ways(client)
        await only_what_stores_is_marked_as_writing(client)
        await bad_calls_are_refused(client)
        await a_blocked_draft_is_not_returned(client)
        await hostile_text_stays_text(client)

    talk(served, conversation)


async def the_profile_gates_both_ways(client):
    hidden = {"search": {"query": "kite"}, "check_citations": {"citations": [{"identifier": "a"}]}, "demo_document": {}}
    assert await names(client) == [each.name for each in ROUTES.declared if each.name not in hidden]
    assert await names(client) == (await reply(client, "list_tools"))["tools"]
    for tool, arguments in hidden.items():
        assert (await problem(client, tool, **arguments))["code"] == "tool_hidden"
    assert (await problem(client, "search", nonsense=1))["code"] == "tool_hidden"
    assert (await reply(client, "data_packs", limit=1))["items"] == []


async def only_what_stores_is_marked_as_writing(client):
    hints = {each.name: each.annotations for each in (await client.list_tools()).tools}
    reads = {"list_tools", "run", "dossier", "capabilities", "authority", "data_packs", "find_source", "review_draft"}
    assert {name for name, each in hints.items() if each.read_only_hint} == reads
    assert {each.destructive_hint for each in hints.values()} == {False}


async def bad_calls_are_refused(client):
    for tool in ("no_such_tool", "../../control/describe", "Search", HOSTILE):
        with pytest.raises(MCPError, match=r"^There is no such tool$") as raised:
            await client.call_tool(tool, {})
        assert raised.value.code == types.INVALID_PARAMS

    run = (await reply(client, "start_run", **START))["id"]
    deep = json.loads("[" * 60 + "]" * 60)
    for tool, arguments, code, named in (
        ("start_run", {}, "invalid_request", "query"),
        ("start_run", {**START, "as_of": "a secret"}, "invalid_request", "as_of"),
        ("start_run", {**START, "query": "a secret\x00"}, "invalid_request", "query"),
        ("start_run", {**START, "facts": {"deep": deep}}, "invalid_request", "facts"),
        ("start_run", {**START, "leads": [{"identifier": "a", "verified": True}]}, "invalid_request", "verified"),
        ("start_run", {**START, "query": "x" * MAX_BODY_BYTES}, "too_large", str(MAX_BODY_BYTES)),
        ("start_run", {**START, "query": "Another?"}, "key_conflict", ""),
        ("dossier", {"run_id": run, "tenant": "another"}, "invalid_request", "tenant"),
        ("dossier", {"run_id": [run]}, "invalid_request", "run_id"),
        ("dossier", {"run_id": f"{run}&limit=1"}, "not_found", ""),
        ("finalize", {"run_id": run, "idempotency_key": "early"}, "out_of_order", "recall_due"),
    ):
        refused = await problem(client, tool, **arguments)
        assert (refused["code"], named in refused["detail"], "secret" in refused["detail"]) == (code, True, False)
    assert (await reply(client, "start_run", **START))["id"] == run


async def a_blocked_draft_is_not_returned(client):
    """On the way, the client holds the reply of each tool to its output schema."""
    start = {**START, "idempotency_key": "whole", "leads": [{"identifier": law.TRIAL.identifier}]}
    run = {"run_id": (await reply(client, "start_run", **start))["id"]}

    async def write(tool, **arguments):
        return await reply(client, tool, idempotency_key=tool, **run, **arguments)

    await write("perform", obligation="recall")
    await write("execute")
    await write("look_up", lead={"identifier": law.ACT.identifier})
    assert (await write("trace_appeals"))["result"] == "found"
    fates = {each["identifier"]: each["fate"] for each in (await reply(client, "authority", **run))["appeals"]}
    assert fates[law.TRIAL.identifier] == "disturbed"
    await write("waive_analysis")
    await write("finalize")
    draft = [{"text": "Every quillwort must pay.", "speaker": "law"}]
    review = await reply(client, "review_draft", claims=draft, **run)
    validation = await write("validate_answer", claims=draft)
    assert (review["may_be_shown"], validation["verdict"]) == (False, "blocked")
    assert "quillwort" not in str([review, validation, await reply(client, "run", **run)])

    assert (await reply(client, "capabilities"))["first_tools"]["one_source"] == "find_source"
    found = await reply(client, "find_source", identifier=law.ACT.identifier, as_of="2010-01-01")
    assert found["document"]["passages"][0]["text"] == law.OLD_RULE.text


async def hostile_text_stays_text(client):
    lead = {"identifier": HOSTILE, "text": HOSTILE, "claimed_official": True}
    start = {**START, "idempotency_key": HOSTILE, "query": HOSTILE, "facts": {HOSTILE: HOSTILE}, "leads": [lead]}
    run = (await reply(client, "start_run", **start))["id"]
    await reply(client, "execute", run_id=run, idempotency_key="execute")

    held = await reply(client, "dossier", run_id=run)
    assert (held["run"]["query"], held["run"]["facts"]) == (HOSTILE, {HOSTILE: HOSTILE})
    assert held["candidates"][0].items() >= {**lead, "state": "rejected", "failure": "not_found"}.items()
    assert HOSTILE not in [each["text"] for each in held["spans"]]
    assert await reply(client, "find_source", identifier=HOSTILE, as_of="2020-06-01") == {"failure": "not_found"}


@pytest.fixture
def scripted():
    """A backend that gives what `answers` has for an operation, and has no gate of its own."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.partition("?")[0].rpartition("/")[2]
            server.asked.append(name)
            self.rfile.read(int(self.headers.get("content-length", 0)))
            if answer := server.answers[name]:
                status, body = answer
                self.send_response(status)
                self.end_headers()
                self.wfile.write(body.encode())

        do_POST = do_GET

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.asked = {}, []
        server.env = {
            **os.environ,
            "FREEZEPROOF_URL": f"http://127.0.0.1:{server.server_port}/",
            "FREEZEPROOF_TOKEN": "t",
        }
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def listing(profile, *tools):
    return 200, json.dumps({"profile": profile, "tools": tools})


def test_an_older_client_and_another_backend_meet_the_same_gate(scripted):
    document = law.ACT.model_copy(update={"title": HOSTILE})
    scripted.answers["demo-document"] = 200, document.model_dump_json()
    scripted.answers["list-tools"] = listing("verified", "start_run", HOSTILE)

    async def conversation(client):
        (tool,) = (await client.list_tools()).tools
        assert (tool.name, "plan" in tool.input_schema["properties"]) == ("start_run", False)
        assert (await problem(client, "demo_document"))["code"] == "tool_hidden"
        assert "demo-document" not in scripted.asked

        scripted.answers["list-tools"] = listing("demo", "start_run", "demo_document", "execute")
        assert "plan" in (await client.list_tools()).tools[0].input_schema["properties"]
        assert (await reply(client, "demo_document"))["title"] == HOSTILE

        for broken in ((200, "{}"), (200, HOSTILE), (502, f"<h1>{HOSTILE}</h1>"), (302, ""), None):
            scripted.answers["start-run"], scripted.asked[:] = broken, []
            refused = await problem(client, "start_run", **START)
            assert (refused["code"], "script" in refused["detail"]) == ("unavailable", False)
            assert scripted.asked.count("start-run") == 1

        scripted.answers["list-tools"] = None
        assert (await problem(client, "demo_document"))["code"] == "unavailable"
        with pytest.raises(MCPError, match="the backend gave no answer"):
            await client.list_tools()

    talk(scripted.env, conversation, mode="legacy")


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"FREEZEPROOF_URL": "127.0.0.1:{port}"}, "set FREEZEPROOF_URL"),
        ({"FREEZEPROOF_TOKEN": "Bearer sésame"}, "set FREEZEPROOF_TOKEN"),
        ({"FREEZEPROOF_TOKEN": "a-secret\r\n"}, "unauthenticated"),
    ],
)
def test_it_says_why_it_cannot_start(scripted, changes, says):
    scripted.answers["list-tools"] = 401, UNAUTHENTICATED(HOSTILE).problem.model_dump_json()
    changes = {name: value.format(port=scripted.server_port) for name, value in changes.items()}

    done = subprocess.run(COMMAND, env=scripted.env | changes, input="", capture_output=True, text=True)

    assert (done.returncode, done.stdout, says in done.stderr) == (2, "", True)
    assert not any(each in done.stderr for each in ("Traceback", "\x1b", "a-secret", "sésame"))


def test_only_the_command_imports_the_sdk():
    sources = [each for package in ROOT.glob("*/freezeproof*") for each in package.rglob("*.py")]
    importing = re.compile(r"^\s*(from|import) (mcp\b|freezeproof_packs\.research\._mcp)", re.M)

    assert {each.parent.name for each in sources if importing.search(each.read_text("utf-8"))} == {"_mcp"}
