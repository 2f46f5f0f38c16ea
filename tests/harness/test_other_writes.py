"""However a backend writes, the kill rows see it."""

import pytest

from commands import REFERENCE, ROOT, backend_file, rows_in
from in_process import freezeproof

pytestmark = [pytest.mark.needs("postgres"), pytest.mark.long]


def row_of(folder, id, writes, status):
    app = "other_writes:create_app" if writes else REFERENCE
    (folder / "other_writes.py").write_text((ROOT / "tests/backends/other_writes.py").read_text())
    file = backend_file(folder, app=app, modules=[id.partition(".")[0]], store="postgres", env={"WRITES": writes})
    freezeproof("run", "--backend", file, "--jobs=1", "--only", id, status=status, cwd=folder)
    return rows_in(folder / "evidence")[id]


def test_an_admission_that_autocommits_each_statement_by_fetchval_fails(tmp_path):
    row = row_of(tmp_path, "domain.crash-before-commit", "fetchval", 1)

    runs = [run for check in row["checks"] for run in check["runs"]]
    assert {run["violation"]["kind"] for run in runs if run["violation"]} == {None}, "not by a refusal or a 500"
    assert all(run["task"]["point"] for run in runs if run["violation"])


def test_writes_through_stored_functions_get_as_many_kills_as_plain_ones(tmp_path):
    plain, stored = (row_of(tmp_path, "effects.crash-before-receipt", writes, 0) for writes in ("", "function"))

    kills = [[each["where"] for each in row["faults"] if each["kind"] == "kill"] for row in (plain, stored)]
    assert len(kills[0]) == 6 and kills[1] == kills[0]


def test_a_commit_that_cannot_be_held_blocks_the_kill_row_and_names_its_table(tmp_path):
    hidden = "CREATE TABLE IF NOT EXISTS diary (x int); DO $$ BEGIN INSERT INTO diary VALUES (1); COMMIT; END $$"
    (tmp_path / "hiding.py").write_text(f"""
import os, psycopg
from freezeproof_reference import app
def create_app():
    with psycopg.connect(os.environ["FREEZEPROOF_DATABASE_URL"], autocommit=True) as connection:
        for statement in {hidden!r}.split("; ", 1):
            connection.execute(statement)
    return app.create_app()
""")
    file = backend_file(tmp_path, app="hiding:create_app", modules=["domain"], store="postgres")
    ids = ["domain.crash-before-commit", "domain.matters-are-independent"]

    freezeproof("run", "--backend", file, "--jobs=1", *(f"--only={id}" for id in ids), status=3, cwd=tmp_path)

    killed, other = (rows_in(tmp_path / "evidence")[id] for id in ids)
    assert "a commit to diary was seen only afterwards" in killed["reason"] and other["verdict"] == "PASS"
    assert "audited by PostgreSQL" in (tmp_path / "evidence/summary.md").read_text()
    freezeproof("verify", tmp_path / "evidence")
