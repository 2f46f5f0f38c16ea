"""Each probe sees one thing through the plain reference, and another through a fault."""

import asyncio
import itertools
import json
import sys
from contextlib import contextmanager

import httpx
import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient

from commands import ROOT
from freezeproof_contracts.identity import Identity
from freezeproof_reference import app as plain

sys.path.append(str(ROOT))

from benchmarks.wrapped import app as wrapped
from benchmarks.wrapped.population import population

KEY = "k" * 32
OPEN, AUDIT, POLICY = "/v1/domain/open-matter", "/v1/security/require-audit", "/v1/security/propose-policy"
NAMES = [each.name for each in population()]


def bearer(tenant="ours", *roles, actor=None, **options):
    return {"authorization": f"Bearer {Identity(tenant, 'analyst', frozenset(roles), actor).token(KEY, **options)}"}


def named(start, end=""):
    return next(each for each in NAMES if each.startswith(start) and each.endswith(end))


@pytest.fixture
def serving(tmp_path, monkeypatch):
    folders = (tmp_path / str(number) for number in itertools.count())

    @contextmanager
    def serve(fault, module):
        config = {"instance_id": "a", "identity_key": KEY, "workers_run": False, "modules": [module]}
        monkeypatch.setenv("FREEZEPROOF_CONFIG", json.dumps(config))
        monkeypatch.setenv("FREEZEPROOF_DATA_DIR", str(next(folders)))
        monkeypatch.setenv("FREEZEPROOF_WORLD_URL", "unused")
        monkeypatch.setenv("FAULT", fault or "")
        with TestClient((wrapped if fault else plain).create_app(), headers=bearer()) as client:
            yield client

    return serve


def open_matter(client, title="t", **options):
    return client.post(OPEN, json={"idempotency_key": "k", "title": title}, **options)


def propose(client, key="k", headers=None):
    return client.post(POLICY, json={"idempotency_key": key, "rules": []}, headers=headers or bearer("ours", "admin"))


def foreign_read(client):
    theirs = open_matter(client, headers=bearer("theirs")).json()["id"]
    foreign, absent = (client.get("/v1/domain/matter", params={"matter_id": each}) for each in (theirs, "0" * 32))
    return foreign.status_code, foreign.json() == absent.json()


def foreign_write(client):
    theirs = {"policy_version_id": propose(client, headers=bearer("theirs", "admin")).json()["id"]}
    status = client.post("/v1/security/retire-policy", json=theirs, headers=bearer("ours", "admin")).status_code
    return status, client.get("/v1/security/policy", params=theirs, headers=bearer("theirs")).json()["state"]


def no_role(client):
    return propose(client, headers=bearer()).status_code


def expired(client):
    path = f"/v1/{EXPIRED.split('/')[1].replace('.', '/').replace('_', '-')}"
    statuses = [client.request(each, path, headers=bearer(lifetime_seconds=-5)).status_code for each in ("GET", "POST")]
    return 401 in statuses


def repeat(client):
    first, second = open_matter(client).json(), open_matter(client).json()
    return second.get("code") or first["id"] == second["id"]


def changed_facts(client):
    def require(name, value):
        body = {"idempotency_key": "k", "action_hash": f"any:{'0' * 64}", "facts": [{"name": name, "value": value}]}
        return client.post(AUDIT, json=body).status_code

    return require("a", "a"), require("a", "b"), require("b", "a")


def walks(client):
    made = [propose(client, key).json()["id"] for key in "abcd"]

    def walk(**query):
        page = client.get("/v1/security/policies", params=query).json()
        here = "".join("abcd"[made.index(each["id"])] for each in page["items"])
        return here + (walk(**query | {"cursor": page["next_cursor"]}) if page["next_cursor"] else "")

    return walk(limit=1), walk(limit=2), walk(limit=4)


def filtered(client):
    matter = {"matter_id": open_matter(client).json()["id"]}
    for each in "ab":
        body = matter | {"idempotency_key": each, "proposal": each, "judgement": "accept"}
        client.post("/v1/domain/decide", json=body, headers=bearer("ours", "reviewer")).raise_for_status()
    pages = (client.get("/v1/domain/decisions", params=matter | {"proposal": "b", "limit": n}) for n in (1, 2))
    return ["".join(each["proposal"] for each in page.json()["items"]) for page in pages]


def title_survives(client, **options):
    title = " <e\u0301|\U0001f600>".ljust(200, "x")
    return open_matter(client, title, **options).json()["title"] == title


def limit(client):
    body = {"quota_class": "q", "token_limit": 2**53 - 1}
    return client.post("/v1/model-gateway/set-quota", json=body, headers=bearer("ours", "admin")).json()["token_limit"]


def twins(client):
    async def both():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(client.app), base_url=str(client.base_url)) as racer:
            return await asyncio.gather(*(open_matter(racer, headers=bearer()) for _ in range(2)))

    return len({each.json().get("id") for each in client.portal.call(both)}), repeat(client)


EXPIRED = named("roles/domain.", "accepts-expired")
TITLE = named("values/domain.open_matter/", "/title")
WHOLE = ("abcd",) * 3
CASES = [
    ("tenants/domain.matter/serves-as-owner/matter_id", foreign_read, (404, True), (200, False)),
    ("tenants/domain.matter/tells-it-exists/matter_id", foreign_read, (404, True), (404, False)),
    (named("tenants/security.retire_policy/writes-then-refuses"), foreign_write, (404, "shadow"), (404, "retired")),
    ("roles/security.propose_policy/needs-no-role", no_role, 403, 200),
    (EXPIRED, expired, True, False),
    ("keys/domain.open_matter/repeat-is-new", repeat, True, False),
    ("keys/domain.open_matter/repeat-conflicts", repeat, True, "key_conflict"),
    ("keys/security.require_audit/ignores-change/facts.value", changed_facts, (200, 409, 409), (200, 200, 409)),
    ("lists/security.policies/skips-a-record", walks, WHOLE, ("ac", "abd", "abcd")),
    ("lists/security.policies/repeats-a-record", walks, WHOLE, ("aabcd", "abbcd", "abcd")),
    ("lists/security.policies/ends-early", walks, WHOLE, ("abc", "ab", "abcd")),
    ("lists/domain.decisions/ignores-filter/proposal", filtered, ["b", "b"], ["a", "ab"]),
    ("lists/domain.decisions/filters-after-limit/proposal", filtered, ["b", "b"], ["", "b"]),
    (TITLE, title_survives, True, False),
    ("values/model-gateway.set_quota/loses-digits/token_limit", limit, 2**53 - 1, 9007199000000000),
    ("races/domain.open_matter/twin-is-new", twins, (1, True), (2, True)),
]


@pytest.mark.parametrize(("fault", "probe", "sound", "faulty"), CASES, ids=[each[0] for each in CASES])
def test_the_wrapper_misbehaves_where_the_reference_does_not(serving, fault, probe, sound, faulty):
    for each, expected in ((None, sound), (fault, faulty)):
        with serving(each, fault.split("/")[1].partition(".")[0]) as client:
            assert probe(client) == expected


def test_other_operations_and_calls_between_modules_are_spared(serving):
    with serving(TITLE, "domain") as client:
        assert title_survives(client, headers=bearer("theirs", "service", actor="runtime"))
        assert filtered(client) == ["b", "b"]


@pytest.mark.needs("postgres")
def test_only_the_one_operation_commits_without_a_flush(serving, postgres, monkeypatch):
    monkeypatch.setenv("FREEZEPROOF_DATABASE_URL", postgres.url(postgres.create()))
    settings = []
    with serving("durability/domain.open_matter/commits-without-flush", "domain") as client:

        @sa.event.listens_for(client.app.state.backend.stores["domain"].engine, "commit")
        def note(connection):
            ask = "SELECT setting, source FROM pg_settings WHERE name = 'synchronous_commit'"
            settings.append(connection.connection.driver_connection.execute(ask).fetchone() == ("off", "session"))

        filtered(client)
    assert settings == [True, False, False]


def test_names_are_distinct_and_what_the_contract_allows_is_no_fault():
    assert len(set(NAMES)) == len(NAMES)
    admit = {each.removeprefix("keys/domain.admit/ignores-change/") for each in NAMES}
    assert "proposal" in admit
    assert not admit & {"matter_id", "authorization_id", "security_epoch"}
    assert not [each for each in NAMES if each.startswith("tenants/effects.prepare/") and each.endswith("run_id")]
