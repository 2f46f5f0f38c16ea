"""What one forked server compiled, the next does not."""

import json
import subprocess
import sys

import pytest

PROGRAM = """
import json, os, sys
from fastapi.testclient import TestClient
from freezeproof_contracts.identity import Identity
from freezeproof_reference.app import create_app
from freezeproof_reference.kit._engines import COMPILED

for tenant in ("migrates", "first", "second"):
    if os.fork() == 0:
        headers = {"authorization": "Bearer " + Identity(tenant, "ann").token("k" * 32)}
        with TestClient(create_app(), headers=headers) as client:
            inherited = len(COMPILED)
            if tenant != "migrates":
                body = {"idempotency_key": "key", "title": tenant}
                named = {"matter_id": client.post("/v1/domain/open-matter", json=body).json()["id"]}
                title = client.get("/v1/domain/matter", params=named).json()["title"]
                versions = client.get("/v1/domain/versions", params=named).json()["items"]
                print(json.dumps([len(COMPILED) - inherited, title, versions]), flush=True)
        os._exit(0)
    os.wait()
"""


@pytest.mark.parametrize("store", ["sqlite", pytest.param("postgres", marks=pytest.mark.needs("postgres"))])
def test_a_later_fork_compiles_nothing_and_reads_its_own_rows(store, request, tmp_path):
    config = {"instance_id": "a", "identity_key": "k" * 32, "workers_run": False, "modules": ["domain"]}
    env = {
        "FREEZEPROOF_CONFIG": json.dumps(config),
        "FREEZEPROOF_DATA_DIR": str(tmp_path),
        "FREEZEPROOF_WORLD_URL": "-",
    }
    if store == "postgres":
        postgres = request.getfixturevalue("postgres")
        env["FREEZEPROOF_DATABASE_URL"] = postgres.url(postgres.create())

    printed = subprocess.run([sys.executable, "-c", PROGRAM], env=env, stdout=subprocess.PIPE, check=True).stdout

    first, second = map(json.loads, printed.splitlines())
    assert first[0] >= 4
    assert second == [0, "second", []]
