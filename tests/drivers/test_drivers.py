"""Real drivers through the relay. Each client stores the notes 1 to 7, by every way that its driver has."""

import subprocess
import sys
from pathlib import Path

import pytest

from relayed import Relayed

HERE = Path(__file__).parent
PYTHON = HERE / ".venv/bin/python"
CLIENTS = {
    "psycopg 2": ([PYTHON, "psycopg2_client.py"], "notes notes notes notes notes one notes"),
    "psycopg 3": ([sys.executable, "psycopg_client.py"], "notes notes one notes notes notes"),
    "asyncpg": ([PYTHON, "asyncpg_client.py"], "notes notes notes notes one notes notes"),
    "node-postgres": (["node", "node_client.mjs"], "notes notes notes notes one notes"),
    "pgx": ([HERE / ".built/pgx_client"], "notes notes notes one notes notes notes"),
}


def run(command, url):
    done = subprocess.run([*command, url], cwd=HERE, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.needs("drivers")
@pytest.mark.parametrize(("command", "commits"), CLIENTS.values(), ids=CLIENTS)
def test_a_driver_sees_no_relay_and_the_relay_sees_all_its_commits(postgres, command, commits):
    with Relayed(postgres) as relayed:
        twin = postgres.create(relayed.database)
        direct = run(command, postgres.url(twin))
        postgres.drop(twin)
        assert "heard" in direct and "refused" in direct

        assert run(command, relayed.url) == direct
        assert relayed.stored() == list(range(1, 8))
        assert relayed.commits == [(table,) for table in commits.split()]
        assert relayed.commits == [each.tables for each in relayed.audit.committed()]
        assert relayed.audit.unoffered() == []
