"""`freezeproof-research-mcp`."""

import argparse
import asyncio
import os
import re
from contextlib import suppress

import httpx

from freezeproof_contracts.problems import Refusal
from freezeproof_packs.research._mcp.backend import Backend

_TIMEOUT = httpx.Timeout(600, connect=10)  # One verification may wait for many sources in turn.


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="freezeproof-research-mcp",
        description="Serve the tools of a research backend to an MCP client, on standard input and output. Set "
        "FREEZEPROOF_URL to the backend's address and FREEZEPROOF_TOKEN to a bearer token for it. "
        "`freezeproof serve --pack research --contract 2.0` starts a backend, and prints both.",
    )
    parser.parse_args()
    url, token = (os.environ.get(name, "").strip() for name in ("FREEZEPROOF_URL", "FREEZEPROOF_TOKEN"))
    if not _is_address(url):
        parser.error("set FREEZEPROOF_URL to the backend's address, such as http://127.0.0.1:8000")
    if not re.fullmatch(r"[!-~]+", token):
        parser.error("set FREEZEPROOF_TOKEN to a bearer token for the backend, without the word Bearer")
    try:
        with suppress(KeyboardInterrupt):
            asyncio.run(_run(url, token))
    except Refusal as refusal:
        parser.error(f"FREEZEPROOF_URL leads to no research backend that takes FREEZEPROOF_TOKEN: {str(refusal)!r}")


def _is_address(text: str) -> bool:
    with suppress(httpx.InvalidURL):
        url = httpx.URL(text)
        return url.scheme in ("http", "https") and bool(url.host) and (url.port or 0) in range(65536)
    return False


async def _run(url: str, token: str) -> None:
    headers = {"authorization": f"Bearer {token}"}
    async with httpx.AsyncClient(base_url=url, headers=headers, timeout=_TIMEOUT, trust_env=False) as http:
        backend = Backend(http)
        await backend.tools()  # A client shows why a server exited more plainly than why it has no tools.
        from freezeproof_packs.research._mcp.server import serve  # The SDK is slow to import.

        await serve(backend)
