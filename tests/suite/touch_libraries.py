"""Run by an installed Freezeproof. It imports all of it, and uses the libraries that a short run would not reach."""

import asyncio
import importlib
import os
import pkgutil
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import httpx
from mcp import Client, StdioServerParameters

import freezeproof
from freezeproof._review.frozen import _is_newer
from freezeproof._review.status_writing import record
from freezeproof_packs.delegation.reference.redaction import scrub
from freezeproof_packs.delegation.reference.skills import read_skill

PROGRAMS = Path(sys.executable).parent


def import_everything():
    for name in ("", "_contracts", "_faults", "_packs", "_reference", "_scenarios"):
        package = importlib.import_module(f"freezeproof{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.endswith(("__main__", "migrations.env")):
                importlib.import_module(module.name)


def read_and_write_files():
    status = Path("status.toml")
    status.write_text("# Kept.\n")
    record(status, "domain", {"design": "FROZEN"}, [])
    assert status.read_text().startswith("# Kept.\n")
    assert tomllib.loads(status.read_text())["modules"]["domain"]["design"] == "FROZEN"
    assert _is_newer("0.10.0", "0.9.0")
    assert read_skill("---\nname: filing\ndescription: 'It: files'\n---\nFile it.\n").description == "It: files"
    assert "ghp_" not in scrub(f"Use ghp_{'a1' * 18} to push.", real=True)


async def call_a_tool(env):
    async with Client(StdioServerParameters(command=str(PROGRAMS / "freezeproof-research-mcp"), env=env)) as client:
        assert "start_run" in (await client.call_tool("list_tools", {})).structured_content["tools"]


def serve():
    command = [PROGRAMS / "freezeproof", "serve", "--pack", "research", "--contract", "2.0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            printed = ""
            while "Ctrl-C" not in printed and (line := server.stdout.readline()):
                printed += line
            exports = dict(re.findall(r"export (\w+)=(\S+)", printed))
            assert "swagger" in httpx.get(f"{exports['FREEZEPROOF_URL']}/docs", trust_env=False, timeout=60).text
            asyncio.run(call_a_tool({**os.environ, **exports}))
        finally:
            server.terminate()


import_everything()
read_and_write_files()
serve()
print(freezeproof.__file__)
