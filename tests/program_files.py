"""Program files for the two programs in `crash/programs`."""

import shutil
import sys

import tomlkit

from commands import ROOT, report_in
from freezeproof._evidence.files import read_report
from freezeproof._report.crash_points import lines_of

PAY = {"pay": {"reply": "{n}", "idempotency_header": "Idempotency-Key"}}


def program_file(folder, **keys):
    shutil.copytree(ROOT / "tests/crash/programs", folder, dirs_exist_ok=True)
    document = {"name": "shop", "sources": ["*.py"], "services": PAY, **keys}
    path = folder / "crash.toml"
    path.write_text(tomlkit.dumps({key: value for key, value in document.items() if value is not None}))
    return path


def till(folder, *faults, **keys):
    command = [sys.executable, "-I", "-S", "till.py", *faults]
    return program_file(folder, **{"command": command, "env": {"DATA": "{data_dir}", "PAY": "{services.pay}"}, **keys})


def worker(folder, *habits, **keys):
    usual = {
        "setup": [[sys.executable, "worker.py", "prepare"]],
        "command": [sys.executable, "worker.py", *habits],
        "done": "SELECT state = 'done' FROM jobs WHERE name = 'order'",
        "after_kill": "UPDATE jobs SET lease = now()",
        "env": {"DATABASE_URL": "{postgres}", "PAY": "{services.pay}"},
    }
    return program_file(folder, **{**usual, **keys})


def outcomes(folder):
    """By crash point, the first words of what came of it."""
    return {line.point: line.outcome.partition(" (")[0] for line in lines_of(read_report(folder))}


def harmed(folder):
    return {point: outcome for point, outcome in outcomes(folder).items() if outcome != "fine"}


def verdicts(folder):
    return {row["id"].rpartition(".")[2]: row["verdict"] for row in report_in(folder)["requirements"]}
