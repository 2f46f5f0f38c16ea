"""A job worker on PostgreSQL, with leases. Its arguments name its faults and habits."""

import os
import sys
import threading
import time
import urllib.request

import psycopg

HABITS = sys.argv[1:]
CLAIM = """UPDATE jobs SET state = 'running', lease = now() + interval '1 hour'
WHERE id = (SELECT min(id) FROM jobs WHERE state <> 'done' AND lease <= now()) RETURNING id, name"""


LOG = "INSERT INTO events (kind) VALUES (%s)"


def connect():
    return psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)


def every(seconds, action):
    def repeat():
        with connect() as db:
            while True:
                action(db) if callable(action) else db.execute(action)
                time.sleep(seconds)

    threading.Thread(target=repeat, daemon=True).start()


def charge(db, job):
    url = f"{os.environ['PAY']}/charges"
    if "looks-first" in HABITS:  # Safe against any kill, but not against a worker that wakes late.
        if urllib.request.urlopen(url).read() == b'"1"':
            urllib.request.urlopen(url, b"{}").close()
    elif "no-calls" not in HABITS:
        headers = {} if "keyless" in HABITS else {"Idempotency-Key": str(job)}
        urllib.request.urlopen(urllib.request.Request(url, b"{}", headers)).close()
    if "adds" in HABITS:
        db.execute("UPDATE accounts SET balance = balance + 100")
    if "shares-a-table" in HABITS:
        db.execute(LOG, ["credit"])
    record = f"INSERT INTO payments SELECT {job}"
    record += "" if "records-again" in HABITS else " WHERE NOT EXISTS (SELECT FROM payments)"
    db.execute(f"DO $$ BEGIN {record}; COMMIT; END $$" if "procedure" in HABITS else record)


with connect() as db:
    if "prepare" in HABITS:
        db.execute("""
            CREATE TABLE jobs (id serial PRIMARY KEY, name text,
                state text DEFAULT 'todo', lease timestamptz DEFAULT now());
            CREATE TABLE payments (job int);
            CREATE TABLE accounts AS SELECT 0 AS balance;
            CREATE TABLE events (id serial, kind text);
            CREATE TABLE beats (id int PRIMARY KEY, at timestamptz);
            INSERT INTO beats VALUES (1, now());
            INSERT INTO jobs (name) VALUES ('order')""")
        sys.exit()
    if "second-database" in HABITS:
        db.execute(f"CREATE DATABASE own_{os.getpid()}")
    if "beats" in HABITS:
        every(0.2, "UPDATE beats SET at = now()")
    if "shares-a-table" in HABITS:
        every(0.2, lambda db: db.execute(LOG, ["beat"]))
    if "shares-a-path" in HABITS:
        every(0.2, lambda _: urllib.request.urlopen(f"{os.environ['PAY']}/charges", b'{"type": "beat"}').close())
    if "locks" in HABITS:
        db.execute("CREATE TABLE lock ()")
    if "periodic" in HABITS:
        every(0.2, "INSERT INTO jobs (name) VALUES ('tidy')")
    while True:
        for job, name in db.execute(CLAIM).fetchall():
            if name == "order":
                charge(db, job)
            db.execute("UPDATE jobs SET state = 'done' WHERE id = %s", [job])
        if "mails-late" in HABITS and db.execute("SELECT FROM payments").rowcount:
            time.sleep(2)
            urllib.request.urlopen(urllib.request.Request(f"{os.environ['PAY']}/mail", b"", {"Idempotency-Key": "m"}))
            time.sleep(600)
        time.sleep(0.05)
