"""A program with no database. It pays for two orders, and notes each in a file. Its arguments name its faults."""

import json
import os
import sys
import time
import urllib.request
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

FAULTS = sys.argv[1:]
PAID = Path(os.environ["DATA"], "paid")
STARTS = 0
if "counts-starts" in FAULTS:
    with Path(os.environ["DATA"], "starts").open("ab") as starts:
        STARTS = starts.write(b".") and starts.tell()


def pay(order):
    headers = {} if "keyless" in FAULTS else {"Idempotency-Key": order}
    body = json.dumps({"order": order, "trace": uuid.uuid4().hex, "at": int(time.time()), "start": STARTS}).encode()
    path = "".join(chr(97 + each % 26) for each in os.urandom(9)) if "erratic" in FAULTS else f"charges/{uuid.uuid4()}"
    urllib.request.urlopen(urllib.request.Request(f"{os.environ['PAY']}/{path}", body, headers)).close()


def work(orders):
    for order in orders:
        if order in (PAID.read_text() if PAID.exists() else ""):
            continue
        for step in (note, pay) if "notes-first" in FAULTS else (pay, note):
            step(order)


def note(order):
    with PAID.open("a") as file:
        file.write(order)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        work("a")
        self.send_response(200)
        self.end_headers()


if "serves" in FAULTS:
    HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
if "locks" in FAULTS:
    Path(os.environ["DATA"], "lock").touch(exist_ok=False)
if "hangs" in FAULTS:
    print("waiting for ever", os.environ.get("PGPASSWORD"), os.environ.get("DATABASE_URL"), flush=True)
    time.sleep(600)
if "mixes-up" in FAULTS and PAID.exists():
    pay("a")
else:
    work("ab")
