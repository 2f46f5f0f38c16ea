import json
import socket
import threading
import time

import jwt
import pytest
import uvicorn
from fastapi.testclient import TestClient

from freezeproof_contracts import control, wire
from freezeproof_contracts.catalogue import LATEST_CONTRACTS
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import Role
from freezeproof_contracts.values import MAX_BODY_BYTES
from freezeproof_reference._head_limit import MAX_HEAD_BYTES, LimitedHead
from freezeproof_reference.app import create_app
from freezeproof_reference.kit.trace import Trace

KEY = "k" * 32
OPERATIONS = [operation for contract in LATEST_CONTRACTS for operation in contract.operations]


def bearer(*roles, key=KEY, **options):
    return {"authorization": f"Bearer {Identity('tenant', 'analyst', frozenset(roles)).token(key, **options)}"}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Not started for testing. Nothing here calls the world."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FREEZEPROOF_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.setenv("FREEZEPROOF_WORLD_URL", "unused")
        patch.setenv("FREEZEPROOF_CONFIG", json.dumps({"instance_id": "a", "identity_key": KEY, "workers_run": False}))
        with TestClient(create_app()) as client:
            yield client


@pytest.mark.parametrize(
    "headers", [{}, bearer(key="x" * 32), bearer(lifetime_seconds=-5)], ids=["none", "other key", "expired"]
)
def test_every_route_needs_a_signed_token(client, headers):
    for operation in OPERATIONS:
        assert client.request(operation.method, operation.path, headers=headers).json()["code"] == "unauthenticated"


def test_an_operation_with_a_role_needs_it(client):
    for operation in (each for each in OPERATIONS if each.role):
        others = bearer(*(set(Role) - {operation.role}))
        assert client.request(operation.method, operation.path, headers=others).json()["code"] == "role_required"


def test_the_controls_are_absent_unless_it_was_started_for_testing(client):
    for operation in control.ROUTES.operations:
        assert client.request(operation.method, operation.path, headers=bearer(*Role)).status_code == 404


@pytest.mark.parametrize(
    ("body", "code"),
    [
        pytest.param(b'{"idempotency_key": "k", "title": "t", "tenant": "other"}', "invalid_request", id="tenant"),
        pytest.param(b'{"idempotency_key": "k", "title": "a\\u0000b"}', "invalid_request", id="NUL"),
        pytest.param(b'{"idempotency_key": "k", "title": "\\ud800"}', "invalid_request", id="surrogate"),
        pytest.param(b"[" * 100_000, "invalid_request", id="nesting"),
        pytest.param(b" " * (MAX_BODY_BYTES + 1), "too_large", id="size"),
    ],
)
def test_bad_input_gets_a_problem_document(client, body, code):
    reply = client.post("/v1/domain/open-matter", content=body, headers=bearer())
    assert (reply.headers["content-type"], reply.json()["code"]) == ("application/problem+json", code)


def signed(**claims):
    good = {"aud": "freezeproof", "exp": int(time.time()) + 600, "tenant": "tenant", "sub": "analyst"}
    return {"authorization": f"Bearer {jwt.PyJWS().encode(json.dumps(good | claims).encode(), KEY)}"}


ODD = [None, True, [None], [["admin"]], {"sub": None}, {"sub": 7}]
ILL_TYPED = [
    *((claim, value) for claim in ("tenant", "sub", "roles", "act", "exp", "nbf", "iat", "aud") for value in ODD),
    *((claim, value) for claim in ("tenant", "sub") for value in (7, "", "x" * 201, "a\0b", "\ud800")),
    *[("roles", "admin"), ("roles", {"admin": 1}), ("act", "effects"), ("exp", "9999999999"), ("exp", float("inf"))],
]


def test_a_signed_token_with_an_ill_typed_claim_is_unauthenticated(client):
    def open_matter(**claims):
        body = {"idempotency_key": "k", "title": "t"}
        return client.post("/v1/domain/open-matter", json=body, headers=signed(**claims)).status_code

    assert open_matter(roles=["unknown"], act={"sub": "effects"}, other=None) == 200
    assert [each for each in ILL_TYPED if open_matter(**dict([each])) != 401] == []


TRACE, PARENT = "ab" * 16, "cd" * 8


@pytest.mark.parametrize(
    ("header", "continued"),
    [
        (f"00-{TRACE}-{PARENT}-00", True),
        (f"01-{TRACE}-{PARENT}-01", True),
        (f"cc-{TRACE}-{PARENT}-09-more", True),
        (f"cc-{TRACE}-{PARENT}-01.more", False),
        (f"00-{TRACE}-{PARENT}-01-more", False),
        (f"ff-{TRACE}-{PARENT}-01", False),
        (f"00-{TRACE}-{'0' * 16}-01", False),
        (f"00-{'0' * 32}-{PARENT}-01", False),
        (f"00-{TRACE.upper()}-{PARENT}-01", False),
        (f"01-{TRACE}-{PARENT}-1", False),
    ],
)
def test_a_trace_is_continued_only_from_a_valid_parent(header, continued):
    trace = Trace.below(header)
    assert (trace.trace_id == TRACE, trace.parent_id) == (continued, PARENT if continued else None)


MANY_KEYS = {f"k{n}": 0 for n in range(50_000)}


@pytest.mark.parametrize(
    ("body", "named"),
    [(MANY_KEYS, "k0: Extra"), ({"mutation": MANY_KEYS}, "mutation.k0: Extra"), ({"scope": [0] * 9000}, "required")],
    ids=["unknown", "nested", "missing"],
)
def test_a_large_body_with_a_wrong_outline_never_reaches_the_validator(client, monkeypatch, body, named):
    monkeypatch.setattr(domain.admit.request, "model_validate_json", None)
    problem = client.post(domain.admit.path, json=body, headers=bearer(*Role)).json()
    assert problem["code"] == "invalid_request"
    assert named in problem["detail"]
    assert problem["detail"].count(";") == 4


@pytest.mark.parametrize("operation", [each for each in OPERATIONS if each.writes], ids=lambda each: each.id)
def test_screening_knows_the_outline_of_every_request(operation):
    assert next(wire.outline_faults(operation.request, {"?": 0}))[0] == "?"
    assert list(wire.outline_faults(operation.request, dict.fromkeys(operation.request.model_fields))) == []


def test_long_headers_are_refused_under_any_server(client):
    reply = client.get(domain.matter.path, headers={"x-long": "x" * MAX_HEAD_BYTES})
    assert reply.json()["code"] == "too_large"


def test_a_header_that_never_ends_is_refused_while_it_is_still_coming():
    server = uvicorn.Server(uvicorn.Config(lambda *_: None, http=LimitedHead, lifespan="off", log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        serving = threading.Thread(target=server.run, args=([listening],), daemon=True)
        serving.start()
        with socket.create_connection(listening.getsockname(), timeout=60) as connection:
            connection.sendall(b"GET / HTTP/1.1\r\nx-long: " + b"x" * 2 * MAX_HEAD_BYTES)
            reply = connection.recv(4096)
        server.should_exit = True
        serving.join()
    assert reply.startswith(b"HTTP/1.1 413 ")
    assert json.loads(reply.partition(b"\r\n\r\n")[2])["code"] == "too_large"
