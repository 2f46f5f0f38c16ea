"""The tally's backend: one file as its store, and the commit hook around each write."""

import json
import os
import urllib.request
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

STORE = Path(os.environ["FREEZEPROOF_DATA_DIR"], "keys")
DESCRIPTION = {
    "modules": ["acme-tally"],
    "operations": ["acme-tally.count", "acme-tally.tally"],
    "contract_version": "1.0",
    "build": "1",
    "store_revision": "1",
    "boot_id": uuid.uuid4().hex,
    "limits": json.loads(os.environ["FREEZEPROOF_CONFIG"])["limits"],
}


def keys():
    return STORE.read_text().split() if STORE.exists() else []


def announce(phase):
    notice = json.dumps({"owner": "acme-tally", "phase": phase}).encode()
    urllib.request.urlopen(os.environ["FREEZEPROOF_COMMIT_HOOK_URL"], notice).close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        key = json.loads(self.rfile.read(int(self.headers["content-length"])))["idempotency_key"]
        if key not in keys():
            print("counting", key, "<script>", flush=True)
            announce("before")
            STORE.write_text(" ".join([*keys(), key]))
            announce("after")
        self.do_GET()

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        reply = DESCRIPTION if self.path == "/control/describe" else {"total": len(keys()), "remark": "<img src=x>"}
        self.wfile.write(json.dumps(reply).encode())


HTTPServer(("127.0.0.1", int(os.environ["FREEZEPROOF_PORT"])), Handler).serve_forever()
