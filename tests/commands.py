"""Runs the command line as a user does."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
FREEZEPROOF = [sys.executable, "-m", "freezeproof"]
REFERENCE = "freezeproof_reference.app:create_app"
REHEARSAL = "freezeproof_reference.rehearsal:create_app"
ROLLBACK = "freezeproof_reference.rehearsal:create_rollback"


def freezeproof(*arguments, status=0, cwd=None, env=None):
    """Returns all that it printed, having checked its exit status and that it showed no traceback of its own."""
    done = subprocess.run(
        [*FREEZEPROOF, *map(str, arguments)], cwd=cwd, env={**os.environ, **(env or {})}, capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, without_passes(done.stdout) + done.stderr
    return done.stdout + done.stderr


def without_passes(output):
    return "\n".join(line for line in output.splitlines() if not line.startswith(("PASS", "caught", "    FAIL")))


def backend_file(folder, **keys):
    """Values are written as JSON, which for strings and lists is TOML too. A dict becomes a table."""
    lines = [
        f"{key} = {json.dumps(value)}"
        for key, value in {"name": "sample", **keys}.items()
        if not isinstance(value, dict)
    ]
    for table, entries in keys.items():
        if isinstance(entries, dict):
            lines += [f"[{table}]", *(f'"{key}" = {json.dumps(value)}' for key, value in entries.items())]
    path = folder / "backend.toml"
    path.write_text("\n".join(lines) + "\n")
    return path


def report_in(folder):
    return json.loads((folder / "report.json").read_text())


def rows_in(folder):
    return {row["id"]: row for row in report_in(folder)["requirements"]}
