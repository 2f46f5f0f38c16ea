"""Charges twice if it is killed between the call and the commit."""

import os
import sys
from urllib.request import urlopen

import psycopg

sys.tracebacklimit = 0  # The evidence keeps what is printed, and a traceback names this machine's folders.

with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as db:
    if "prepare" in sys.argv:
        db.execute("CREATE TABLE orders AS SELECT 1 AS id, false AS paid")
    elif db.execute("SELECT id FROM orders WHERE NOT paid").fetchall():
        urlopen(f"{os.environ['PAY_URL']}/charges", b"{}").close()
        db.execute("UPDATE orders SET paid = true")
