"""A backend that serves `effects.register_tool`, and is sound but for the ailment that its argument names."""

import base64
import hmac
import json
import os
import sys
import time
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

AILMENT = sys.argv[1]
CONFIG = json.loads(os.environ["FREEZEPROOF_CONFIG"])
DATABASE = os.environ.get("FREEZEPROOF_DATABASE_URL")
DESCRIPTION = {
    "modules": CONFIG["modules"] or ["effects"],
    "operations": ["effects.register_tool"],
    "contract_version": "1.0",
    "build": "1",
    "store_revision": "1",
    "boot_id": uuid.uuid4().hex,
    "limits": CONFIG["limits"],
    "clock": True,
} | {
    "no build": {"build": None},
    "other version": {"contract_version": "3.0"},
    "other module": {"modules": ["efects"]},
    "misspelt operation": {"operations": ["effects.register-tool"]},
    "later operation": {"operations": ["effects.rehearse"], "contract_version": "1.9"},
    "fixed boot id": {"boot_id": "1", "operations": []},
    "no clock": {"clock": False, "operations": []},
    "only cancel": {"operations": ["effects.cancel"]},
}.get(AILMENT, {"operations": []} if "--idle" in sys.argv else {})


def refusal_of(token):
    if AILMENT == "trusting":
        return None
    if token.count(".") != 2:
        return 401, "unauthenticated"
    signed, _, signature = token.rpartition(".")
    claims = json.loads(base64.urlsafe_b64decode(signed.partition(".")[2] + "=="))
    key = bytes.fromhex(CONFIG["identity_key"]) if AILMENT == "decodes the key" else CONFIG["identity_key"].encode()
    forged = base64.urlsafe_b64decode(signature + "==") != hmac.digest(key, signed.encode(), "sha256")
    if forged or (claims["exp"] < time.time() and AILMENT != "timeless"):
        return 401, "unauthenticated"
    return (403, "role_required") if not claims["roles"] and AILMENT != "roleless" else None


def connect():
    import psycopg

    return psycopg.connect(DATABASE, autocommit=True)


def commit():
    if DATABASE:
        with connect() as db:
            db.execute("CREATE TABLE IF NOT EXISTS tools (id int)")
            insert = "INSERT INTO tools VALUES (1)"
            db.execute(f"DO $$ BEGIN {insert}; COMMIT; END $$" if AILMENT == "writes in a procedure" else insert)
        return
    import urllib.request

    for phase in {"silent commits": [], "late notice": ["after"]}.get(AILMENT, ["before", "after"]):
        notice = {"owner": "my-service" if AILMENT == "other owner" else "effects", "phase": phase}
        urllib.request.urlopen(os.environ["FREEZEPROOF_COMMIT_HOOK_URL"], json.dumps(notice).encode()).close()
        if AILMENT == "second commit":
            with Path(os.environ["FREEZEPROOF_DATA_DIR"], "store").open("a") as file:
                file.write(phase)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        request = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        name = self.path.rpartition("/")[2]
        if AILMENT == "hangs up":
            return
        if refusal := refusal_of(self.headers.get("authorization", "").partition(" ")[2]):
            self.refuse(*refusal)
        elif f"lacks {name}" == AILMENT:
            self.refuse(404, "not_found")
        elif name == "register-tool":
            commit()
            times = dict.fromkeys(["created_at", "updated_at"], "2030-01-01T00:00:00Z")
            self.reply(200, {**request, **times, "id": "1", "tenant": "tenant-a", "schema_version": 1})
        else:
            self.reply(200, {"describe": DESCRIPTION, "work": {"steps": 0, "more": False}, "clock": request}[name])

    do_POST = do_GET

    def refuse(self, status, code):
        media_type = "application/json" if AILMENT == "plain refusals" else "application/problem+json"
        self.reply(status, {"title": "No", "status": status, "code": code}, media_type)

    def reply(self, status, document, media_type="application/json"):
        self.send_response(status)
        self.send_header("content-type", media_type)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_):
        pass


class Server(HTTPServer):
    allow_reuse_address = AILMENT != "no reuse"


if AILMENT == "exits":
    sys.exit(f"cannot use \x1b[31m{CONFIG['identity_key']}")
if AILMENT == "deaf":
    time.sleep(600)
if AILMENT == "lock file":
    Path(os.environ["FREEZEPROOF_DATA_DIR"], "lock").touch(exist_ok=False)
if AILMENT == "stray worker":
    connection = connect()
    if worker := os.fork():
        os.setpgid(worker, worker)
        Path("pid").write_text(str(worker))
    else:
        time.sleep(600)
Server(("127.0.0.1", int(os.environ["FREEZEPROOF_PORT"])), Handler).serve_forever()
