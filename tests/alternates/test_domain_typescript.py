"""The TypeScript domain: its rows, and what it promises that no row asks of it."""

import json
import os
import subprocess
from contextlib import closing, contextmanager

import httpx
import pytest

from commands import ROOT, freezeproof, report_in, rows_in
from freezeproof_contracts.domain.contract import CONTRACT
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.values import MAX_BODY_BYTES
from freezeproof_faults._network.ports import Port
from freezeproof_faults.waiting import wait_until

FOLDER = ROOT / "reference_impl/alternates/domain-typescript"
KEY = "k" * 32
pytestmark = [pytest.mark.needs("postgres", "toxiproxy", "node"), pytest.mark.xdist_group("domain-typescript")]


@pytest.fixture(scope="module", autouse=True)
def built():
    subprocess.run(["make", "--silent", "all", "check"], cwd=FOLDER, check=True)


def environment(database_url, port):
    return {
        **os.environ,
        "FREEZEPROOF_PORT": str(port),
        "FREEZEPROOF_DATABASE_URL": database_url,
        "FREEZEPROOF_CONFIG": json.dumps({"instance_id": "test", "identity_key": KEY}),
    }


@contextmanager
def serving(build, database_url):
    with closing(Port()) as port:
        command = ["node", FOLDER / "dist" / build]
        with subprocess.Popen(command, env=environment(database_url, port.number)) as process:
            try:
                assert wait_until(port.accepts, 30)
                headers = {"authorization": f"Bearer {Identity('acme', 'ann').token(KEY)}"}
                with httpx.Client(base_url=f"http://{port.address}", headers=headers, trust_env=False) as client:
                    yield client
            finally:
                process.kill()


def refusal_to_start(build, database_url):
    with closing(Port()) as port:
        command, variables = ["node", FOLDER / "dist" / build], environment(database_url, port.number)
        done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=30)
    assert done.returncode == 1
    return done.stderr


@pytest.mark.long
def test_its_own_rows_and_the_journey_pass_at_freeze_grade(tmp_path):
    """The search and the other system rows would not fit in CI's time. `make release-check` runs them too."""
    ids = {row.id for row in CONTRACT.requirements} - {"domain.model"} | {"system.journey"}
    only = ["--jobs=1", *(f"--only={id}" for id in ids)]

    freezeproof("run", "--backend", FOLDER / "backend.toml", "--grade", "freeze", *only, "--out", tmp_path)

    assert {id: row["verdict"] for id, row in rows_in(tmp_path).items()} == dict.fromkeys(ids, "PASS")
    assert [(each["name"], each["contract_version"]) for each in report_in(tmp_path)["modules"]] == [("domain", "1.0")]
    freezeproof("verify", tmp_path)


def test_bad_input_is_refused_with_its_cause(postgres):
    bodies = {
        b" " * (MAX_BODY_BYTES + 1): ("too_large", str(MAX_BODY_BYTES)),
        b"[" * 100_000 + b"]" * 100_000: ("invalid_request", "nested too deeply"),
        rb'{"idempotency_key": "k", "title": "\ud83d"}': ("invalid_request", "lone surrogate"),
        b'{"idempotency_key": "k", "title": "\xff"}': ("invalid_request", "utf-8"),
        b'{"idempotency_key": "k", "title": "t", "tenant": "other"}': ("invalid_request", "(tenant)"),
    }
    with serving("first.js", postgres.url(postgres.create())) as client:
        for body, (code, cause) in bodies.items():
            problem = client.post("/v1/domain/open-matter", content=body).json()
            assert problem["code"] == code
            assert cause in problem["detail"]

        marked = b'\xef\xbb\xbf{"idempotency_key": "k",\r\n"title": "t"}\r\n'
        assert client.post("/v1/domain/open-matter", content=marked).json()["title"] == "t"
        assert client.get("/control/describe").status_code == 404


def test_history_that_conflicts_stops_the_upgrade_and_loses_nothing(postgres):
    database = postgres.create()
    url = postgres.url(database)
    with serving("first.js", url) as client:
        matter = client.post("/v1/domain/open-matter", json={"idempotency_key": "k", "title": "t"}).json()["id"]
    postgres.query(
        "INSERT INTO receipts (id, tenant, schema_version, created_at, updated_at, idempotency_key, input_hash, "
        "matter_id, mutation, expected_domain_version, prior_domain_version, resulting_domain_version, version_ids, "
        "human_decision_ids, citation_binding_ids, proposal, provenance, principal, authorization_id, security_epoch) "
        "VALUES ('r', 'acme', 1, now(), now(), 'k', 'md5:0', %s, 'write', 0, 0, 1, '{}', '{}', '{}', 'p', '{}', 'ann', "
        "'a', 1)",
        matter,
        database=database,
    )

    assert "hash_algorithm_is_that_of_the_hash" in refusal_to_start("second.js", url)

    assert postgres.query("SELECT id, input_hash, actor FROM receipts", database=database) == [("r", "md5:0", None)]
    assert "from a later build" in refusal_to_start("first.js", url)
