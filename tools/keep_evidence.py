"""Writes the files that a user writes, and keeps the evidence that this release's commands make from them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from freezeproof_contracts.versions import LATEST

SOUND = f"""name = "released"
app = "freezeproof_reference.app:create_app"
build = ["true"]
modules = ["audit"]
contract_version = "{LATEST}"
store = "postgres"
sources = ["backend.toml"]
build_timeout = 60
startup_timeout = 180
reply_timeout = 60
advertised_host = "127.0.0.1"
survivors = ["redis-server"]
not_stores = ["*.log"]

[env]
TZ = "UTC"

[upgrade]
from = "freezeproof_reference.app:create_app"
to = ["freezeproof-reference", "--rehearsal"]
back = "freezeproof_reference.rehearsal:create_rollback"

[known]
"domain.upgrade" = "It serves no domain."
"""
WAIVER = """
[[waivers]]
covers = "audit.as-of/audit-fails"
owner = "The reviewer"
reason = "It shows how a waiver is written."
expires = 2999-12-31
"""
BROKEN = f"""name = "released"
app = "freezeproof_mutants.app:create_app"
contract_version = "{LATEST}"
env = {{FREEZEPROOF_MUTANT = "domain/outdated-proposal-is-merged"}}
"""
BROKEN_ROWS = ("domain.model", "domain.upgrade", "effects.crash-before-receipt", "effects.known-not-sent")
PROGRAM = """name = "shop"
setup = [["python", "shop.py", "prepare"]]
command = ["python", "shop.py"]
done = "SELECT bool_and(paid) FROM orders"
watch = "SELECT paid FROM orders"
after_kill = "SELECT 1"
recover_seconds = 60
sources = ["shop.py"]

[env]
DATABASE_URL = "{postgres}"
PAY_URL = "{services.pay}"
OPENAI_BASE_URL = "{services.model}"

[services.pay]
reply = { id = "charge-{n}" }
idempotency_header = "Idempotency-Key"
repeatable = ["POST /ping"]
ignore = ["attempt"]

[services.model]
kind = "openai"
turns = [{ tool = "pay", arguments = { order = 1 } }, { text = "Paid." }]

[[promises]]
name = "paid"
sql = "SELECT count(*) FROM orders WHERE paid"
equals = 1
supports = ["effects.crash-before-receipt"]

[[promises]]
name = "charged"
effects = "pay"
at_least = 1

[[promises]]
name = "answers"
command = ["true"]
"""
SHOP = '''"""Charges twice if it is killed between the call and the commit."""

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
'''


def _freezeproof(folder: Path, *arguments: str, status: int = 0) -> None:
    """Paths are relative to the folder, since the evidence repeats them."""
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run([sys.executable, "-m", "freezeproof", *arguments], cwd=folder, env=env)
    if done.returncode != status:
        sys.exit(f"freezeproof {arguments[0]} exited with {done.returncode}")


def _pack(evidence: Path) -> None:
    shutil.make_archive(str(evidence), "zip", evidence)
    shutil.rmtree(evidence)


def keep_review(folder: Path) -> None:
    """A backend file, a status file, evidence that supports a freeze, and evidence with every verdict."""
    (folder / "backend.toml").write_text(SOUND, "utf-8")
    (folder / "broken.toml").write_text(BROKEN, "utf-8")
    _freezeproof(folder, "run", "--backend=backend.toml", "--pack=audit", "--grade=freeze", "--out=evidence-ready")
    review = ("--backend=backend.toml", "--reviewer=The reviewer", "--answer=No.")
    _freezeproof(folder, "freeze", "audit", "--evidence=evidence-ready", *review)
    with (folder / "freeze.toml").open("a", encoding="utf-8") as status:
        status.write(WAIVER)
    only = (f"--only={id}" for id in BROKEN_ROWS)
    _freezeproof(folder, "run", "--backend=broken.toml", *only, "--out=evidence-failed", status=1)
    _pack(folder / "evidence-ready")
    _pack(folder / "evidence-failed")


def keep_crash_test(folder: Path) -> None:
    """A program, its file, and the evidence of its failure."""
    (folder / "crash.toml").write_text(PROGRAM, "utf-8")
    (folder / "shop.py").write_text(SHOP, "utf-8")
    _freezeproof(folder, "crash", "crash.toml", "--out=evidence-crash", status=1)
    _pack(folder / "evidence-crash")


def keep_mutants(folder: Path) -> None:
    _freezeproof(folder, "mutants", "--only=domain/outdated-proposal-is-merged", "--out=mutants")
    (folder / "mutants/mutants.json").rename(folder / "mutants.json")
    shutil.rmtree(folder / "mutants")
